"""Both transports, through the SDK's own client."""

import asyncio
import base64
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from pearl_agent import Settings
from pearl_agent.errors import InputError
from pearl_agent.memory import Memory
from pearl_agent.service.mcp_tools import build_mcp
from pearl_agent.service.stored import Stored
from pearl_agent.video.pictures import decode_jpeg
from tests.fakes import colour_of
from tests.service.serving import PATIENCE

PAPER = {"Register_Concept", "Retrieve_Concepts", "Rewrite_Query", "Search_Stream"}


@asynccontextmanager
async def over_http(served, **how):
    async with (
        httpx2.AsyncClient(headers=served.headers, timeout=PATIENCE, trust_env=False) as http,
        Client(streamable_http_client(f"{served.url}/mcp", http_client=http), **how) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content or result.content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def check_reading(client):
    tools = (await client.list_tools()).tools
    others = {"Ask", "Streams", "Timeline", "Watch", "Watches", "Notices", "Frame"}
    assert {tool.name for tool in tools} == PAPER | others
    assert not {"photo", "path", "folder"} & {
        p for t in tools for p in t.input_schema["properties"]
    }

    assert (await call(client, "Streams"))["streams"][0]["name"] == "stage"
    found = await call(client, "Retrieve_Concepts", query='Is "Tom" with Mira?')
    assert found["concepts"] == ["Tom", "Mira"]
    rewritten = (await call(client, "Rewrite_Query", query="Where is Tom?"))["answer"]
    assert "blue" in rewritten and "Tom" not in rewritten
    best = (await call(client, "Search_Stream", query="something green"))["evidence"][0]
    assert best["start"] < 15 and best["end"] > 11
    assert (await call(client, "Ask", text="When did you last see Tom?"))["concepts"] == ["Tom"]

    timeline = await call(client, "Timeline", names=["mira"], limit=1)
    assert (round(timeline["visits"][0]["start"]), timeline["more"]) == (19, 1)
    _, picture = await call(client, "Frame", time=13)
    assert colour_of(decode_jpeg(base64.b64decode(picture.data))) == "green"
    assert await call(client, "Notices", after=7) == {"notices": [], "last": 7}

    assert "'stage'" in await refusal(client, "Frame", stream="attic")
    assert "no argument 'at'. It takes stream, time." in await refusal(client, "Frame", at=3)
    assert "Nobody" in await refusal(client, "Timeline", names=["Zed"])
    await refusal(client, "Ask", text="/forget Tom")


async def check_writing(client):
    assert "Only the user" in await refusal(client, "Ask", text="undo that")
    assert (await call(client, "Register_Concept", name="Gus", at=13))["kind"] == "definition"
    assert len((await call(client, "Timeline", names=["Gus"]))["visits"]) == 1
    assert (await call(client, "Watch", event="Gus comes in"))["kind"] == "watch"
    (watch,) = (await call(client, "Watches"))["watches"]
    assert "Gus" in watch["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http(served, hold, mode):
    async def use():
        async with over_http(served, mode=mode) as client:
            await check_reading(client)
            await check_writing(client)
            hold.begin()
            asking = asyncio.create_task(call(client, "Ask", text="What was Mira wearing?"))
            await asyncio.to_thread(served.wait_until, lambda: hold.writing)
            asking.cancel()

    asyncio.run(use())
    served.wait_until(lambda: not hold.writing)


def test_over_stdio_while_the_service_writes(served, tmp_path):
    memory = ["--memory", str(tmp_path / "memory")]
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "tests.service.faked", "mcp", *memory],
        cwd=Path(__file__).parents[2],
    )

    async def use():
        async with Client(command) as client:
            await check_reading(client)
            assert "being written" in await refusal(client, "Register_Concept", name="Gus", at=13)
            await refusal(client, "Ask", text="Tell me when Mira comes in.")
            served.ask("This is Ann.", at=13)
            assert (await call(client, "Timeline", names=["Ann"]))["visits"]

    asyncio.run(use())


def test_a_stored_memory_is_written_to_without_being_held(served, tmp_path):
    served.close()

    async def use():
        async with Client(build_mcp(Stored(Settings(memory=tmp_path / "memory")))) as client:
            await check_writing(client)
            with Memory(tmp_path / "memory") as memory:
                assert "Gus" in [concept.name for concept in memory.concepts()]

    asyncio.run(use())
    with pytest.raises(InputError, match="no memory"):
        Stored(Settings(memory=tmp_path / "nothing"))


def test_with_several_streams_a_naming_must_say_which(serve, brief):
    served = serve(f"hall={brief.red}", f"yard={brief.blue}")

    async def use():
        async with over_http(served) as client:
            assert "hall or yard" in await refusal(client, "Register_Concept", name="Mira")
            turn = await call(client, "Register_Concept", name="Mira", stream="yard")
            assert turn["evidence"][0]["stream"] == "yard"

    asyncio.run(use())
