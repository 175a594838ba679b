import asyncio
import json

import pytest
from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent import Assistant, Context, Evidence, InputError, Picture, Settings, ToolCall
from pearl_agent.cli import main
from tests.fakes import colour_of

TOOLS_FILE = '''
from __future__ import annotations

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from clock_words import PREFIX
from pearl_agent import Context


@tool
def clock(runtime: ToolRuntime[Context]) -> str:
    """Tell the time."""
    return f"{PREFIX} {runtime.context.time:g}"
'''


@tool(response_format="content_and_artifact", extras={"examples": ["look for {colour} paint"]})
def find_colour(colour: str, runtime: ToolRuntime[Context]) -> tuple[str, list[Evidence]]:
    """Find when the picture had a colour."""
    context = runtime.context
    times = [f.time for f in context.frames(0, context.time) if colour_of(f.image) == colour]
    return f"{len(times)} frames were {colour}.", [context.evidence(times[0], times[-1] + 1)]


@pytest.fixture(params=["paper", "grounded"])
def watching(open_assistant, video, request):
    def watch(*tools, **settings):
        assistant = open_assistant(video, tools, method=request.param, **settings)
        assistant.advance(10)
        return assistant

    return watch


def test_a_command_shows_the_output_as_it_is_and_asks_no_model(watching, fake_models):
    turn = watching(find_colour).ask("/find_colour green")
    assert (turn.kind, turn.answer) == ("answer", "3 frames were green.")
    assert turn.evidence == (Evidence("colours", 3, 6),)
    assert not fake_models.vlm.prompts


def test_an_example_phrase_reaches_it_and_its_findings_reach_the_answer(watching, fake_models):
    turn = watching(find_colour).ask("Could you look for green paint?")
    assert turn.calls == (ToolCall("find_colour", {"colour": "green"}),)
    assert Evidence("colours", 3, 6) in turn.evidence
    assert "3 frames were green." in fake_models.vlm.prompts[-1]
    assert "green #" in fake_models.vlm.prompts[-1]


def test_a_model_that_calls_tools_can_pick_it(watching, fake_models):
    fake_models.vlm.calls = [[ToolCall("find_colour", {"colour": "blue"})]]
    turn = watching(find_colour, planner="model").ask("Anything azure so far?")
    assert turn.tools == ("find_colour",)
    assert Evidence("colours", 6, 9) in turn.evidence


def test_other_questions_do_not_reach_it(watching):
    assert "find_colour" not in watching(find_colour).ask("What colour is the paint?").tools


def test_the_context_holds_nothing_after_the_turn(watching):
    @tool
    def peek(runtime: ToolRuntime[Context]) -> str:
        """Try to see everything."""
        context = runtime.context
        seen = {
            "now": colour_of(context.now.image),
            "frames": [frame.time for frame in context.frames(0, 1000)],
            "clips": [clip.end for clip in context.view.clips()],
            "names": context.names(),
            "cited": context.evidence(0, 1000).end,
            "model": context.ask(Picture(context.now.image), "What is this?"),
        }
        return json.dumps(seen)

    assistant = watching(peek)
    assistant.ask("This is Mira.")
    assert json.loads(assistant.ask("/peek", at=4.5).answer) == {
        "now": "green",
        "frames": [0, 1, 2, 3, 4],
        "clips": [3],
        "names": [],
        "cited": 4.5,
        "model": "A green thing.",
    }


@pytest.mark.parametrize("error", [KeyError("lost"), SystemExit("lost"), InputError("lost")])
def test_an_exception_costs_only_its_turn(watching, error):
    @tool
    def broken() -> str:
        """Fail."""
        raise error

    assistant = watching(broken)
    turn = assistant.ask("/broken")
    assert turn.kind == "error"
    assert "lost" in turn.answer
    assert assistant.ask("What is this?").kind == "answer"


def test_arguments_are_converted_and_a_bad_one_is_named(watching):
    @tool
    def repeat(word: str, times: int = 2) -> str:
        """Repeat a word."""
        return word * times

    assistant = watching(repeat)
    assert assistant.ask("/repeat ha").answer == "haha"
    assert assistant.ask('/repeat "h a" 3').answer == "h ah ah a"
    assert "argument times" in assistant.ask("/repeat ha times=often").answer
    assert assistant.ask("/repeat").answer.startswith("Usage: /repeat WORD")


def test_an_async_tool_works_from_sync_and_async_code(watching):
    @tool
    async def later(runtime: ToolRuntime[Context]) -> str:
        """Wait, then tell the time."""
        await asyncio.sleep(0)
        return f"{runtime.context.time:g}"

    assistant = watching(later)
    assert assistant.ask("/later").answer == asyncio.run(assistant.aask("/later")).answer == "10"


def test_a_tool_replaces_the_built_in_one_of_its_name(open_assistant, video):
    @tool("Search_Stream", response_format="content_and_artifact")
    def search(query: str, runtime: ToolRuntime[Context]) -> tuple[str, Evidence]:
        """Always the first second."""
        return "Found.", runtime.context.evidence(0, 1)

    assistant = open_assistant(video, [search])
    assistant.advance(10)
    assert assistant.ask("What was there earlier?").evidence[0] == Evidence("colours", 0, 1)


def test_a_file_of_tools_may_import_its_neighbours(fake_models, video, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(TOOLS_FILE)
    (tmp_path / "clock_words.py").write_text("PREFIX = 'It is'")
    (tmp_path / "script.txt").write_text("2 /clock")
    arguments = ["run", video, tmp_path / "script.txt", "--tools", tmp_path / "mine.py", "--json"]
    assert main(list(map(str, arguments))) == 0
    assert json.loads(capsys.readouterr().out)["answer"] == "It is 2"


@pytest.mark.parametrize(
    ("code", "cause"),
    [("def f(:", "SyntaxError"), ("raise SystemExit(3)", "SystemExit"), ("x = 1", "no tool")],
)
def test_a_bad_file_is_refused(video, tmp_path, code, cause):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(InputError, match=cause):
        Assistant(video, settings=Settings(tools=tmp_path / "mine.py"))


@pytest.mark.parametrize("examples", ["say {word}", [1], ["say {other}"], ["{word} or {word}"]])
def test_bad_examples_are_refused_at_the_start(open_assistant, video, examples):
    @tool(extras={"examples": examples})
    def say(word: str) -> str:
        """Say a word."""
        return word

    with pytest.raises(InputError, match="of say"):
        open_assistant(video, [say])


def test_a_plain_function_is_refused(open_assistant, video):
    with pytest.raises(InputError, match="@tool"):
        open_assistant(video, [len])
