"""A prompt is thinned to what the server takes, and no answer comes from a part of one."""

import pytest

from pearl_agent.errors import ModelError
from pearl_agent.models.interface import Footage, Message, Picture
from pearl_agent.models.server.vlm import ServerVlm
from tests.models.mock_products import LmStudio, Ollama, Unknown, Vllm, start
from tests.models.mock_server import parts_of
from tests.models.tiny import frames, noise

__all__ = ["start"]

PROMPT = [Message("user", ["Mira:", Picture(noise(0, 90, 70)), Footage(frames(31)), "Who?"])]
OVERFLOWS = [
    (400, "request (9000 tokens) exceeds the available context size (2048 tokens)"),
    (400, "This model's maximum context length is 2048 tokens. However, you requested 9000."),
    (400, "The decoder prompt (length 9000) is longer than the maximum model length of 2048."),
    (400, "The input token count (9000) exceeds the maximum number of tokens allowed (2048)."),
    (400, "Exceeded maximum number of images (10) allowed in the request."),
    (413, "<html>nginx</html>"),
    (200, "Context size has been exceeded."),
]
OTHERS = [
    (400, "temperature must be at most 2, the maximum"),
    (400, "Tool names may have a maximum of 64 characters"),
    (400, "context canceled"),
    (400, "Up to 4 stop sequences; yours are too long"),
    (429, "Too many tokens per minute"),
]


def reply(vlm, messages=PROMPT):
    return "".join(vlm.generate(messages, max_tokens=8))


def sent(server):
    return [len(parts_of(request, "image_url")) for request in server.requests]


def who(request):
    return "Mira" if "Mira:" in str(parts_of(request, "text")) else "A stranger"


@pytest.mark.parametrize(("cost", "fitting"), [(138, 5), (1024, 3)])
def test_ollama_is_never_given_cause_to_drop_a_reference(start, cost, fitting, caplog):
    server = start(Ollama, picture_tokens=cost, reply=who)
    assert reply(ServerVlm(server.url, "me/vision")) == "Mira"
    assert (sent(server), server.cuts) == ([fitting], 0)
    assert "OLLAMA_CONTEXT_LENGTH" in caplog.text


def test_ollama_tells_its_context_and_the_models_size(start, monkeypatch):
    server = start(Ollama, context=32768, size="507.48M")
    monkeypatch.setenv("PEARL_SERVER_CONTEXT", "65536")
    vlm = ServerVlm(server.url, None)
    assert (vlm.kind.name, vlm.room.context, vlm.info.capable) == ("Ollama", 32768, False)


def test_each_size_of_picture_is_counted_once_and_a_lone_picture_never(start):
    server = start(Vllm, picture_tokens=2000)
    vlm = ServerVlm(server.url, None)
    reply(vlm, [Message("user", [Picture(noise(0, 200, 300))])])
    reply(vlm), reply(vlm)
    assert sent(server) == [1, 16, 16]
    assert [len(parts_of(request, "image_url")) for request in server.greetings] == [0, 1, 1]


def test_an_answer_from_a_cut_prompt_is_never_shown(start):
    server = start(Unknown, reply=who)
    vlm = ServerVlm(server.url, None)
    assert reply(vlm) == reply(vlm) == "Mira"
    assert sent(server) == [32, 16, 8, 8]


def test_a_cut_below_the_reported_context_fails_that_reply_alone(start):
    server = start(Ollama, context=32768, reply=who)
    vlm = ServerVlm(server.url, None)
    assert vlm.room.context == 32768
    server.context = 16384
    with pytest.raises(ModelError, match="read only"):
        reply(vlm)
    assert reply(vlm) == "Mira"


def test_cut_text_is_an_error(start):
    vlm = ServerVlm(start(Unknown).url, None)
    with pytest.raises(ModelError, match=r"read only .* PEARL_SERVER_CONTEXT"):
        vlm.call_tools([Message("user", [" la" * 6000])], [])


def test_a_count_that_leaves_out_the_cache_is_no_cut(start):
    server, seen = start(Unknown, context=10**6, reply=who), []

    def uncached(request):
        seen.append(request["messages"])
        return 1 if seen.count(request["messages"]) > 1 else Unknown.tokens(server, request)

    server.read, server.tokens = lambda request: request, uncached
    vlm = ServerVlm(server.url, None)
    assert reply(vlm) == reply(vlm) == "Mira"
    assert sent(server) == [32, 32]


@pytest.mark.parametrize("overflow", ["event", "body", "empty", "nothing"])
@pytest.mark.parametrize("asked", ["reply", "score"])
def test_lm_studio_overflows_inside_a_200(start, overflow, asked):
    server = start(LmStudio, overflow=overflow, picture_tokens=400, counts=False, reply="Fine")
    vlm = ServerVlm(server.url, None)
    for _ in range(2):
        assert reply(vlm) == "Fine" if asked == "reply" else vlm.score(PROMPT, ["A", "B"])
    assert sent(server) == [32, 16, 16]


def test_lm_studio_tells_its_context(start):
    server = start(LmStudio, picture_tokens=400)
    assert reply(ServerVlm(server.url, None))
    assert sent(server) == [19]


def test_an_image_limit_is_learnt_once(start, caplog):
    server = start(Vllm, images=5)
    vlm = ServerVlm(server.url, None)
    assert reply(vlm) == reply(vlm)
    assert sent(server) == [32, 5, 5]
    assert caplog.text.count("--limit-mm-per-prompt") == 1


@pytest.mark.parametrize("fault", OVERFLOWS)
def test_an_overflow_thins_the_frames_for_a_while(server, fault, monkeypatch):
    server.faults = [fault]
    vlm = ServerVlm(server.url, None)
    assert reply(vlm) == reply(vlm)
    monkeypatch.setattr("pearl_agent.models.server.chat._TRUSTED_SECONDS", 0)
    reply(vlm)
    first, second, third, last = sent(server)
    assert first == last == 32
    assert 10 <= second == third < 32


@pytest.mark.parametrize("fault", [*OTHERS, OVERFLOWS[-1]])
def test_a_failure_that_fewer_frames_do_not_mend_cuts_none(server, fault):
    server.faults = [fault] * 9
    vlm = ServerVlm(server.url, None)
    with pytest.raises(ModelError, match=fault[1]):
        reply(vlm)
    assert fault not in OTHERS or set(sent(server)) == {32}
    server.faults = []
    reply(vlm)
    assert sent(server)[-1] == 32


def test_a_server_that_can_refuse_has_the_last_word_on_text(start):
    server = start(Vllm)
    server.models[0]["max_model_len"] = 1000
    vlm = ServerVlm(server.url, None)
    assert reply(vlm, [Message("user", [" elephant" * 900])])
    with pytest.raises(ModelError, match="--max-model-len"):
        reply(vlm, [Message("user", [" elephant" * 1000])])
