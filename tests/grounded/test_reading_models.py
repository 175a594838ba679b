"""What the grammar cannot read goes to a model, which is held to what the message says."""

import json

import pytest
from langchain_core.tools import tool

from pearl_agent import ToolCall
from pearl_agent.query import Query
from tests.fakes import ScriptedModel
from tests.models.mock_server import MockServer

ODD = "when did Tom leg it"
LEFT = ToolCall("Sightings", {"asks": "when", "who": ["tom"], "edge": "leaves"})


@tool(return_direct=True)
def brightness() -> str:
    """Measure how bright the picture is."""
    return "Bright."


@pytest.fixture
def reading(open_assistant, fake_models, stage):
    """An assistant that knows Tom, with a reader that makes these calls, a list for each try."""

    def open_(*calls, capable=False, tools=(), **settings):
        fake_models.reader = ScriptedModel(calls=calls, capable=capable)
        settings = {"method": "grounded", "reader": "scripted", **settings}
        assistant = open_assistant(stage, tools, **settings)
        assistant.advance(9)
        assistant.ask("This is Tom.")
        assistant.advance(20)
        return assistant

    return open_


def test_what_the_grammar_reads_costs_no_model(reading, fake_models):
    assert reading(capable=True).ask("When did Tom leave?").kind == "answer"
    assert fake_models.reader.prompts == []


@pytest.mark.parametrize("capable", [False, True])
def test_a_models_fields_become_the_query(reading, capable):
    turn = reading([LEFT], capable=capable).ask(ODD)
    assert turn.query == Query(asks="when", who=["Tom"], edge="leaves")
    assert (turn.evidence[0].start, turn.evidence[0].end) == (4, 11)


def test_without_a_reader_or_with_the_fixed_planner_it_is_declined(reading):
    assert reading([LEFT], planner="fixed").ask(ODD).kind == "declined"


def test_a_small_vlm_is_not_asked_to_read(named, fake_models):
    fake_models.vlm.calls = [[LEFT]]
    assert named(20, ODD).kind == "declined"


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"asks": "rank"}, "a rank needs `by`"),
        ({"asks": "how_often", "who": ["Tom"], "nth": 2}, "`nth` is only for"),
        ({"asks": "when", "period": "at teatime"}, "is not a period"),
        ({"query": ODD}, "Fill in `asks`"),
    ],
)
def test_a_refused_call_comes_back_to_be_mended(reading, fake_models, arguments, fault):
    turn = reading([ToolCall("Sightings", arguments)], [LEFT], capable=True).ask(ODD)
    assert turn.calls == (LEFT,)
    assert fault in fake_models.reader.prompts[1]


def test_a_model_that_cannot_mend_it_is_declined(reading):
    wrong = [ToolCall("Sightings", {"asks": "rank"})]
    assert reading(wrong, wrong, wrong, capable=True).ask(ODD).kind == "declined"


@pytest.mark.parametrize(
    ("message", "call"),
    [
        (ODD, ToolCall("Sightings", {"asks": "who"})),
        ("when did Tom leg it with the vase, eh what", LEFT),
        ("when did Tom leg it after the storm", LEFT),
        ("wann ist Tom abgehauen", LEFT),
        (ODD, ToolCall("Rename_Concept", {"old": "Tom", "new": "leg"})),
    ],
)
def test_a_small_model_may_not_drop_words_or_change_anything(reading, message, call):
    assistant = reading([call])
    assert assistant.ask(message).kind == "declined"
    assert [concept.name for concept in assistant.concepts()] == ["Tom"]


@pytest.mark.parametrize("capable", [False, True])
@pytest.mark.parametrize("message", ["measure the light for me", "Is the picture on the wall dim?"])
def test_a_users_tool_needs_no_trigger_words(reading, message, capable):
    assistant = reading([ToolCall("brightness", {})], tools=[brightness], capable=capable)
    assert assistant.ask(message).answer == "Bright."


def test_a_question_to_the_picture_stays_one_if_no_tool_of_the_users_fits(reading):
    assistant = reading([ToolCall("Look", {})], tools=[brightness])
    assert assistant.ask("Did Tom wave?").query.shows == "{Tom} waving"


def test_no_model_merges_two_names(reading):
    assistant = reading([ToolCall("Rename_Concept", {"old": "Tom", "new": "Mira"})], capable=True)
    assistant.ask("This is Mira.")
    assert assistant.ask("Tom, Mira, whatever, sort it out").kind == "error"
    assert len(assistant.concepts()) == 2


def test_a_reader_behind_a_server(open_assistant, stage):
    server = MockServer()
    function = {"name": LEFT.name, "arguments": json.dumps(LEFT.arguments)}
    server.tool_calls = [{"id": "1", "type": "function", "function": function}]
    try:
        assistant = open_assistant(stage, method="grounded", reader_url=server.url)
        assistant.advance(9)
        assistant.ask("This is Tom.")
        assert assistant.ask(ODD).query.edge == "leaves"
    finally:
        server.stop()
    offered = {each["function"]["name"]: each["function"] for each in server.requests[0]["tools"]}
    assert {"query", "asks", "who", "after"} <= set(
        offered["Sightings"]["parameters"]["properties"]
    )
    assert len(json.dumps(server.requests[0]["tools"])) < 12_000  # About 3,000 tokens.
    assert "options" not in offered["Sightings"]["parameters"]["properties"]
