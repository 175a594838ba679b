"""A turn whose one tool call was planned by another agent."""

from collections import deque

from pearl_agent.agent.context import Context
from pearl_agent.agent.planners import Plan
from pearl_agent.agent.state import Reply, Step, TurnState, steps_of
from pearl_agent.agent.turn import run_turn
from pearl_agent.agent.turn_graph import build_turn_graph
from pearl_agent.agent.turns import Turn
from pearl_agent.assistant import Assistant
from pearl_agent.errors import InputError
from pearl_agent.models.interface import ToolCall
from pearl_agent.tools.rewrite_query import rewrite_query


def call_alone(assistant: Assistant, call: ToolCall, context: Context) -> Turn:
    """The tool's own text is the answer, since the caller does the composing."""
    tools = {tool.name: tool for tool in (rewrite_query, *assistant.tools)}
    if call.name not in tools:
        raise InputError(f"--method {assistant.settings.method} has no {call.name}.")

    def plan(context: Context, state: TurnState) -> Plan:
        return Plan([] if steps_of(state) else [call], "model")

    def compose(context: Context, steps: list[Step]) -> Reply:
        return Reply(steps[0].text, steps[0].finding.evidence)

    graph = build_turn_graph([tools[call.name]], plan, compose).compile(checkpointer=False)
    with assistant.models.right_of_way.taken():
        (turn,) = deque(run_turn(graph, context), maxlen=1)
    assert isinstance(turn, Turn)
    if turn.kind == "definition":
        assistant.library.names_changed()
    return turn
