"""Thinking is switched off in each server's terms, and reasoning is never an answer or a score."""

import json

import pytest

from pearl_agent.errors import ModelError
from pearl_agent.models.interface import Message, ToolCall
from pearl_agent.models.server.vlm import ServerVlm
from tests.models.mock_products import (
    MUSING,
    Gemini,
    Ollama,
    OpenAi,
    Thinker,
    Vllm,
    signature_of,
    start,
)

__all__ = ["start"]

HELLO = [Message("user", ["Hello"])]
THINKERS = [
    {"field": "reasoning"},
    {"field": "reasoning_content"},
    {"field": None},
    {"field": None, "opening": ""},
    {"field": None, "opening": "[THINK]", "closing": "[/THINK]"},
]


def reply(vlm, messages=HELLO):
    return "".join(vlm.generate(messages, max_tokens=8))


@pytest.mark.parametrize(
    ("product", "settings"),
    [(Vllm, {}), (Ollama, {}), (OpenAi, {"efforts": ["none", "low"]}), (OpenAi, {"efforts": []})],
)
def test_thinking_is_switched_off(start, product, settings):
    server = start(product, reply="Fine", **settings)
    vlm = ServerVlm(server.url, None)
    assert list(vlm.generate(HELLO, max_tokens=8)) == list("Fine")
    assert not vlm.thinks
    assert vlm.score(HELLO, ["A", "B"])
    assert [request["temperature"] for request in server.requests] == [0, 0]


@pytest.mark.parametrize("owner", ["system", "a gateway"])
@pytest.mark.parametrize("efforts", [["minimal", "low"], ["low", "high"], ["high"]])
def test_a_reasoning_model_of_openai_gets_its_least_effort(start, efforts, owner):
    server = start(OpenAi, reply="Fine", efforts=efforts)
    server.models[0]["owned_by"] = owner
    vlm = ServerVlm(server.url, None)
    assert reply(vlm) == "Fine"
    assert vlm.score(HELLO, ["A", "B"]) is None
    [request] = server.requests
    assert request.get("reasoning_effort", "high") == efforts[0]


@pytest.mark.parametrize("settings", THINKERS, ids=str)
def test_a_model_that_thinks_anyway_is_waited_for(start, settings, caplog):
    server = start(Thinker, reply="It is a dog", **settings)
    vlm = ServerVlm(server.url, None)
    assert vlm.score(HELLO, ["A", "B"]) is None
    assert reply(vlm) == "It is a dog"
    assert reply(vlm, [*HELLO, Message("assistant", ["It is"])]) == " a dog"
    assert caplog.text.count("mock-8B thinks") == 1


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_reasoning_that_never_ends_is_refused_by_name(start, opening):
    server = start(Thinker, field=None, opening=opening, musing=MUSING * 40)
    with pytest.raises(ModelError, match=r"mock-8B .* thinks .* Instruct"):
        next(ServerVlm(server.url, None).generate(HELLO, max_tokens=8))


@pytest.mark.parametrize("settings", THINKERS[:3], ids=str)
@pytest.mark.parametrize("asked", ["reply", "score"])
def test_a_model_that_thinks_only_about_hard_questions(start, settings, asked):
    server = start(Thinker, reply="Fine", **settings)
    server.complete = lambda request, text: ({"content": text}, "stop", {})
    vlm = ServerVlm(server.url, None)
    assert not vlm.thinks
    del server.complete
    server.top_logprobs = {"A": -0.5} if settings["field"] else {"<think>": 0, "A": -9}
    assert reply(vlm) == "Fine" if asked == "reply" else vlm.score(HELLO, ["A", "B"]) is None


def test_a_first_token_that_the_server_keeps_out_of_the_text_is_no_score(server):
    server.complete = lambda request, text: ({"reasoning_content": "\n"}, "stop", {})
    assert ServerVlm(server.url, None).score(HELLO, ["A", "B"]) is None


def test_thinking_that_shows_only_in_the_count_costs_no_whole_answer(server):
    vlm = ServerVlm(server.url, None)
    assert not vlm.thinks
    server.complete = lambda request, text: ({"content": "Fine"}, "stop", {"total_tokens": 99})
    assert reply(vlm) == "Fine"
    assert vlm.thinks


def test_a_call_that_was_only_thought_of_is_not_made(start):
    musing = '<tool_call>{"name": "Forget"}</tool_call>'
    server = start(Thinker, field=None, musing=musing, reply="<function=Look></function>")
    assert ServerVlm(server.url, None).call_tools(HELLO, []) == [ToolCall("Look", {})]


@pytest.mark.parametrize("said", ["temperature of the GPU is too high", "an invalid argument"])
def test_a_refusal_for_another_cause_changes_no_option(start, said):
    server = start(Ollama, reply="Fine", faults=[(400, said)] * 4)
    vlm = ServerVlm(server.url, None)
    with pytest.raises(ModelError, match=said):
        reply(vlm)
    server.faults = []
    assert reply(vlm) == "Fine"
    assert server.requests[-1] == server.requests[0]


@pytest.mark.parametrize("owner", ["google", "a gateway"])
def test_gemini_gets_its_signatures_back_in_a_whole_turn(
    start, owner, open_assistant, fake_models, video
):
    search = {"name": "Search_Stream", "arguments": json.dumps({"query": "green"})}
    server = start(Gemini, reply="Green.", tool_calls=[{"function": search}])
    server.models[0]["owned_by"] = owner
    vlm = fake_models.vlm = ServerVlm(server.url, "gemini-pro")
    assistant = open_assistant(video, planner="model")
    assistant.advance(10)
    assert assistant.ask("What came after red?").answer == "Green."
    _, second = (request for request in server.requests if "tools" in request)
    assert signature_of(second["messages"][-2]["tool_calls"][0]) == "signed1"

    by_the_grammar = [Message("assistant", [], [ToolCall("Look", {})]), Message("tool", ["Mira."])]
    assert vlm.call_tools([*HELLO, *by_the_grammar], []) == []
