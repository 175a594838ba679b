"""The turn graph: plan, run tools, plan again, and at last compose the answer."""

import time
from collections.abc import Callable, Sequence
from typing import Literal

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.runtime import Runtime

from pearl_agent.agent.context import Context
from pearl_agent.agent.planners import Plan
from pearl_agent.agent.state import Reply, Step, TurnState, evidence_of, steps_of
from pearl_agent.agent.tool_calls import run_tool
from pearl_agent.agent.turns import Kind

Composer = Callable[[Context, list[Step]], Reply]
TurnGraph = StateGraph[TurnState, Context, TurnState, TurnState]


def build_turn_graph(
    tools: Sequence[BaseTool], planner: Callable[[Context, TurnState], Plan], composer: Composer
) -> TurnGraph:
    def plan(state: TurnState, runtime: Runtime[Context]) -> dict[str, object]:
        began = time.perf_counter()
        runtime.context.check_cancelled()
        # One call at a time, so that a second name knows which subject the first one took.
        queued, steps = state.get("queued", []), steps_of(state)
        if not queued or steps[-1].finding.ends_as in {"error", "question"} or _is_refused(steps):
            calls, by = planner(runtime.context, state)
            queued = [(call, by) for call in calls]
        number = len(state["messages"])
        requests = [
            AIMessage(
                "",
                name=by,
                tool_calls=[
                    {"name": call.name, "args": dict(call.arguments), "id": f"call-{number}"}
                ],
            )
            for call, by in queued[:1]
        ]
        timings = [("plan", time.perf_counter() - began)]
        return {"messages": requests, "queued": queued[1:], "timings": timings}

    def compose(state: TurnState, runtime: Runtime[Context]) -> dict[str, object]:
        began = time.perf_counter()
        steps = steps_of(state)
        reply = _verbatim(steps) or composer(runtime.context, steps)
        return {"reply": reply, "timings": [("compose", time.perf_counter() - began)]}

    def after_plan(state: TurnState) -> Literal["tools", "planned"]:
        last = state["messages"][-1]
        return "tools" if isinstance(last, AIMessage) and last.tool_calls else "planned"

    graph = StateGraph(TurnState, context_schema=Context)
    graph.add_node("plan", plan)
    graph.add_node("tools", ToolNode(tools, wrap_tool_call=run_tool, handle_tool_errors=False))
    # A conditional edge cannot be re-routed, so users' nodes hang on this one. Compose waits.
    graph.add_node("planned", lambda state: None)
    graph.add_node("compose", compose, defer=True)
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", after_plan)
    graph.add_edge("tools", "plan")
    graph.add_edge("planned", "compose")
    graph.add_edge("compose", END)
    return graph


def _is_refused(steps: list[Step]) -> bool:
    """Whether a name was unknown, so that there is nothing to look up."""
    return steps[-1].call.name == "Retrieve_Concepts" and bool(steps[-1].finding.ends_as)


def _verbatim(steps: list[Step]) -> Reply | None:
    """A confirmation or an error needs no model, unless a question came with it."""
    ended = [step for step in steps if step.finding.ends_as]
    if not steps or not (kind := steps[-1].finding.ends_as):
        return None
    kinds = [step.finding.ends_as for step in ended]
    weightiest: tuple[Kind, ...] = ("error", "question", "correction")
    return Reply(
        " ".join(dict.fromkeys(step.text for step in ended)),
        evidence_of(ended),
        next((each for each in weightiest if each in kinds), kind),
    )
