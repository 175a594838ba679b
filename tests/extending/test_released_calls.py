"""The tools' string arguments, and the JSON of a turn, as the first release had them."""

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from pearl_agent import Context


@pytest.fixture
def assistant(open_assistant, stage):
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(9)
    assistant.ask("This is Tom.")
    assistant.advance(13)
    return assistant


@pytest.mark.parametrize(
    ("name", "arguments", "part"),
    [
        ("Sightings", {"query": "When was Tom last seen?"}, "0:10"),
        ("Sightings", {"query": "Tom"}, "0:04-0:11"),
        ("Look", {}, "someone I don't know"),
        ("Look", {"query": "Is Tom here?"}, "not here"),
        ("Search_Stream", {"query": "something red"}, "0:0"),
        ("Match_Move", {}, "move"),
        ("Retrieve_Concepts", {"query": "Where is Tom?"}, "Tom: "),
        ("Watch", {"event": "Tom comes in"}, "Tom appears"),
        ("Converse", {"message": "Who do you know?"}, "Tom"),
    ],
)
def test_another_agent_passes_words(assistant, name, arguments, part):
    graph = StateGraph(MessagesState, context_schema=Context)
    agent = graph.add_node("tools", ToolNode(assistant.tools)).add_edge(START, "tools").compile()
    call = AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": "1"}])
    state = agent.invoke({"messages": [call]}, context=assistant.context())
    assert part in state["messages"][-1].text


def test_a_command_takes_words(assistant):
    assert assistant.ask("/sightings how long was Tom here").query.asks == "how_long"


def test_a_replacement_for_a_lookup_is_still_given_the_words(open_assistant, stage):
    @tool("Sightings", return_direct=True)
    def mine(query: str) -> str:
        """Repeat the question."""
        return query

    assistant = open_assistant(stage, [mine], method="grounded")
    assistant.advance(9)
    assert assistant.ask("Who was here?").answer == "Who was here?"


def test_a_turn_keeps_its_keys_and_its_tools(assistant):
    turn = assistant.ask("Is Tom here?").to_json()
    released = "time input kind answer concepts tools evidence visible seconds"
    assert set(turn) == {*released.split(), "query"}
    assert (turn["tools"], turn["concepts"]) == (["Retrieve_Concepts", "Look"], ["Tom"])
