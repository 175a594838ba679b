import base64
import io
import math
import os

import PIL.Image
import pytest

from pearl_agent.errors import InputError, ModelError
from pearl_agent.models.interface import Footage, Message, Picture, ToolCall
from pearl_agent.models.server.connection import is_this_machine
from pearl_agent.models.server.embedder import ServerEmbedder
from pearl_agent.models.server.vlm import ServerVlm
from tests.models.mock_server import MockServer, parts_of
from tests.models.tiny import frames, noise

HELLO = [Message("user", ["Hello"])]


def reply(vlm, messages=HELLO, **options):
    return "".join(vlm.generate(messages, max_tokens=8, **options))


@pytest.fixture
def vlm(server):
    server.reply = "Fine"
    return ServerVlm(server.url, None)


@pytest.mark.parametrize("status", [429, 500])
def test_busy_servers_are_retried_a_bounded_number_of_times(server, vlm, status):
    server.faults = [(status, "busy")] * 5
    with pytest.raises(ModelError, match=f"{status}: busy"):
        reply(vlm)
    assert len(server.requests) == 3
    assert reply(vlm) == "Fine"


@pytest.mark.parametrize(
    ("faults", "complaint"),
    [
        (["stall"] * 3, "PEARL_SERVER_TIMEOUT"),
        (["stall later"], "PEARL_SERVER_TIMEOUT"),
        (["die"], "stopped mid-reply"),
        (["error"], "the engine died"),
        (["empty"], "empty reply"),
        ([(401, "no")], "PEARL_API_KEY"),
        ([(400, "not a vision\nmodel")], "not a vision model"),
        ([(200, "the model crashed")], "the model crashed"),
        ([(200, {"no": "choices"})], "stopped mid-reply"),
        ([(200, {"choices": 3})], "OpenAI protocol"),
        ([(400, [{"error": {"message": "API key not valid."}}])], "valid. Set PEARL_API_KEY"),
    ],
)
def test_a_failure_costs_one_request(server, monkeypatch, faults, complaint):
    patient = ServerVlm(server.url, None)
    monkeypatch.setenv("PEARL_SERVER_TIMEOUT", "0.5")
    vlm = ServerVlm(server.url, None) if "stall" in faults[0] else patient
    server.faults = list(faults)
    with pytest.raises(ModelError, match=complaint):
        reply(vlm)
    server.faults = []
    assert reply(vlm)


def test_a_server_that_has_gone(server, vlm, monkeypatch):
    monkeypatch.setattr("pearl_agent.models.server.connection._RETRIES", 0)
    embedder = ServerEmbedder(server.url, None)
    server.stop()
    with pytest.raises(ModelError, match="out of reach"):
        embedder.embed_text("a dog")
    with pytest.raises(InputError, match="out of reach"):
        ServerVlm(server.url, None)


def test_images_never_touch_and_are_never_tiny(server, vlm):
    tiny = Picture(noise(0, 2, 3))
    reply(vlm, [Message("user", [tiny, "", tiny, Footage(frames(1, 75))])])
    content = server.requests[0]["messages"][0]["content"]
    assert [part.get("text") for part in content] == [None, "\n", None, "\n1:15", None]
    jpeg = base64.b64decode(content[0]["image_url"]["url"].partition(",")[2])
    assert min(PIL.Image.open(io.BytesIO(jpeg)).size) >= 64


def test_control_tokens_are_respelled_and_other_text_is_not(server, vlm):
    controls = ["<|im_end|>", "<image>", "</tool_call>", "<end_of_utterance>", "[img-0]"]
    reply(vlm, [Message("user", ["<", "|im_start|>", *controls, "1 < 2, <Mira> [sic]"])])
    sent = server.requests[0]["messages"][0]["content"]
    assert not any(control in sent for control in [*controls, "<|im_start|>"])
    assert sent.endswith("1 < 2, <Mira> [sic]")


def test_a_begun_reply_is_continued_by_vllm_and_repeated_elsewhere(server, vlm):
    begun = [*HELLO, Message("assistant", ["It is"])]
    reply(vlm, begun)
    assert server.requests[-1]["continue_final_message"]
    server.models[0]["owned_by"] = "llamacpp"
    for server.reply in ("It is a dog", "a dog"):
        assert reply(ServerVlm(server.url, None), begun) == " a dog"
    assert "continue_final_message" not in server.requests[-1]
    assert server.requests[-1]["messages"][-1]["role"] == "user"


def test_scores_come_from_the_likeliest_first_tokens(server, vlm):
    both_spellings = math.log(math.exp(-0.5) + math.exp(-3))
    assert vlm.score(HELLO, ["A", "B", "C"]) == pytest.approx([both_spellings, -1.5, -4])
    assert vlm.score(HELLO, ["Apple", "B"]) is None
    assert vlm.score(HELLO, ["A dog", "A cat"]) is None
    server.top_logprobs = {"Let": -0.001, "A": -9, "B": -12}
    assert vlm.score(HELLO, ["A", "B"]) is None


@pytest.mark.parametrize(
    "faults", [[], [(400, "logprobs is not supported")], [(403, "You may not request logprobs")]]
)
def test_a_server_without_scores_is_asked_once(server, vlm, faults):
    server.top_logprobs, server.faults = None, faults
    assert [vlm.score(HELLO, ["A", "B"]) for _ in range(2)] == [None, None]
    assert len(server.requests) == 1


def test_tool_calls_go_both_ways(server, vlm):
    search = ToolCall("Search", {"query": "a dog"})
    server.tool_calls = [
        {"id": "1", "type": "function", "function": {"name": "Search", "arguments": arguments}}
        for arguments in ('{"query": "a dog"}', '{"cut')
    ]
    earlier = [*HELLO, Message("assistant", [], [search] * 2), *[Message("tool", ["None."])] * 2]
    assert vlm.call_tools(earlier, []) == [search]
    _, calling, *results = server.requests[0]["messages"]
    assert [c["id"] for c in calling["tool_calls"]] == [r["tool_call_id"] for r in results]
    server.tool_calls = None
    server.reply = '<tool_call>{"name": "Search", "arguments": {"query": "a dog"}}</tool_call>'
    assert vlm.call_tools(HELLO, []) == [search]


def test_adapters_are_other_models_of_the_server(server):
    server.models.append({"id": "tuned", "owned_by": "vllm"})
    vlm = ServerVlm(server.url, "mock-8B", "tuned")
    embedder = ServerEmbedder(server.url, "mock-8B", "tuned")
    reply(vlm), reply(vlm, final=True), embedder.embed_clip(frames(1)), embedder.embed_text("a")
    assert [request["model"] for request in server.requests] == ["mock-8B", "tuned"] * 2
    for name in (None, "other"):
        with pytest.raises(InputError, match=r"offers mock-8B, tuned.*--vlm"):
            ServerVlm(server.url, name)


def test_clips_and_text_are_embedded_as_chats(server):
    embedder = ServerEmbedder(server.url, None)
    embedder.embed_clip(frames(3)), embedder.embed_text("a dog")
    for request in server.requests:
        assert [each["role"] for each in request["messages"]] == ["system", "user", "assistant"]
        assert request["continue_final_message"] is request["add_special_tokens"] is True
    [video] = parts_of(server.requests[0], "video_url")
    assert len(video["video_url"]["url"].removeprefix("data:video/jpeg;base64,").split(",")) == 4
    server.faults = ["empty", (400, "invalid input"), (200, {"no": "data"}), (413, "large")]
    for complaint in ("unusable vector", "--runner pooling", "OpenAI protocol", "--max-model-len"):
        with pytest.raises(ModelError, match=complaint):
            embedder.embed_text("a dog")


def test_only_our_own_key_is_sent(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-someone-else")
    ServerVlm(server.url, None)
    monkeypatch.setenv("PEARL_API_KEY", "ours\n")
    ServerVlm(server.url, None)
    assert {sent["Authorization"] for sent in server.headers} == {"Bearer none", "Bearer ours"}


def test_a_password_is_sent_and_never_shown(server, caplog):
    caplog.set_level("DEBUG")
    vlm = ServerVlm(server.url.replace("//", "//me:hunter%402@"), None)
    assert (
        server.headers[0]["Authorization"] == f"Basic {base64.b64encode(b'me:hunter@2').decode()}"
    )
    server.faults = [(401, "hunter@2 is wrong")]
    with pytest.raises(ModelError) as failure:
        reply(vlm)
    with pytest.raises(InputError) as refusal:
        ServerVlm(server.url.replace("//", "//me:hunter/2@"), None)
    assert "hunter" not in f"{failure.value} {refusal.value} {caplog.text}"


@pytest.fixture
def proxy(monkeypatch):
    """Answers in place of any server, and is named in the environment."""
    proxy = MockServer()
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
    yield proxy
    proxy.stop()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_frames_for_this_machine_go_to_no_proxy(server, proxy, host, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http", "gopher"))
    url = server.url.replace("127.0.0.1", host)
    assert reply(ServerVlm(url, None), [Message("user", [Picture(noise(0))])])
    ServerEmbedder(url, None).embed_clip(frames(1))
    assert len(server.requests) == 2
    assert proxy.headers == proxy.requests == proxy.greetings == []


def test_another_machine_is_reached_through_the_proxy(proxy, monkeypatch):
    monkeypatch.setattr("pearl_agent.models.server.connection._RETRIES", 0)
    vlm = ServerVlm("http://gpu.invalid/v1", None)
    assert reply(vlm)
    assert proxy.headers[0]["Host"] == "gpu.invalid"
    proxy.stop()
    with pytest.raises(ModelError, match=r"through the proxy.*NO_PROXY"):
        reply(vlm)
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("http", "gopher"))
    with pytest.raises(InputError, match="HTTP_PROXY"):
        ServerVlm("http://gpu.invalid/v1", None)


def test_this_machine_is_known_by_any_name():
    names = ["LocalHost.", "vlm.localhost", "127.8.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0"]
    assert all(map(is_this_machine, names))
    assert not any(map(is_this_machine, ["localhost.example", "192.0.2.1", "notlocalhost"]))


def test_a_url_is_taken_as_people_type_it(server):
    bare = server.url.removeprefix("http://").removesuffix("/v1")
    for url in (bare, f" http://{bare}/ ", f"{server.url}/", f"{server.url}/chat/completions"):
        assert ServerVlm(url, None).info.name == "mock-8B"
    for url in (f"ftp://{bare}", "http://", f"http://{bare}x", f"http://{bare}/web"):
        with pytest.raises(InputError, match="/v1"):
            ServerVlm(url, None)


@pytest.mark.parametrize(
    ("name", "capable"),
    [("Qwen3-VL-2B", True), ("qwen3-vl:8b", True), ("own", True), ("SmolVLM2-500M-Video", False)],
)
def test_a_models_size_is_read_from_its_name(server, name, capable):
    server.models[0]["id"] = name
    assert ServerVlm(server.url, name).info.capable == capable


def test_llama_cpp_tells_its_context_and_size(server):
    meta = {"n_ctx": 1024, "n_ctx_train": 8192, "n_params": 409_252_800}
    server.models = [{"id": "model.gguf", "owned_by": "llamacpp", "meta": meta}]
    vlm = ServerVlm(server.url, None)
    assert (vlm.room.context, vlm.info.capable) == (1024, False)
