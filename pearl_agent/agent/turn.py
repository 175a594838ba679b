"""Running the turn graph once, as a stream of events that ends in a `Turn`."""

import time
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from typing import Any, cast

from langchain_core.messages import HumanMessage
from langgraph.graph.state import CompiledStateGraph

from pearl_agent.agent.caveats import not_watched, not_yet_indexed
from pearl_agent.agent.context import Cancelled, Context
from pearl_agent.agent.state import Reply, TurnState, concepts_of, steps_of
from pearl_agent.agent.turns import Event, Turn
from pearl_agent.english.wording import as_read
from pearl_agent.errors import InputError, PearlError
from pearl_agent.memory import Exchange
from pearl_agent.types import Evidence

MAX_TURN_LENGTH = 4000
_MAX_GRAPH_STEPS = 200
"""Each name in a message takes two."""


def run_turn(graph: CompiledStateGraph[Any, Any, Any, Any], context: Context) -> Generator[Event]:
    began, request = time.perf_counter(), context.request
    state = TurnState(messages=[HumanMessage(request.text)], timings=[])
    try:
        check_message(request.text)
        chunks = graph.stream(
            state,
            {"recursion_limit": _MAX_GRAPH_STEPS},
            context=context,
            stream_mode=["custom", "values"],
        )
        with closing(cast(Generator[tuple[str, Any]], chunks)) as stream:
            for mode, chunk in stream:
                if mode == "values":
                    state = chunk
                    continue
                try:
                    yield chunk
                except BaseException:
                    request.cancel.set()  # Else closing the graph waits for the whole answer.
                    raise
        reply = state["reply"]
    except Cancelled:
        reply = Reply("Cancelled.", kind="error")
    except PearlError as error:
        reply = Reply(str(error), kind="error")
    turn = _conclude(context, state, reply, time.perf_counter() - began)
    heard = (*reply.heard, *(each for step in steps_of(state) for each in step.finding.heard))
    yield _record(context, turn, tuple(dict.fromkeys(heard)))


def check_message(text: str) -> None:
    if not text.strip():
        raise InputError("The message is empty. Ask a question, or name something.")
    if len(text) > MAX_TURN_LENGTH:
        raise InputError(f"A message can have up to {MAX_TURN_LENGTH:,} characters. Shorten it.")


def _conclude(context: Context, state: TurnState, reply: Reply, seconds: float) -> Turn:
    steps = steps_of(state)
    timings: dict[str, float] = defaultdict(float)
    for stage, spent in state["timings"]:
        timings[stage] += spent
    looks = [step.finding.visible for step in steps if step.finding.visible is not None]
    searched = any(step.finding.searched for step in steps)
    results = [step.finding.result for step in steps if step.finding.result]
    queries = tuple(result.query for result in results)
    caveats = []
    if reply.kind == "answer" and not reply.passes:
        caveats = [not_yet_indexed(context) if searched else "", not_watched(context, results)]
    return Turn(
        time=context.time,
        input=context.request.text,
        kind=reply.kind,
        answer=" ".join([reply.answer, *filter(None, caveats)]),
        concepts=tuple(dict.fromkeys(concepts_of(steps) + reply.concepts)),
        evidence=reply.evidence,
        visible=looks[-1] if looks else None,
        calls=tuple(step.call for step in steps),
        passes=reply.passes,
        seconds=seconds,
        timings=dict(timings),
        queries=queries,
        downloads=tuple(each for step in steps for each in step.finding.downloads),
        reading=" ".join(as_read(query, context.moment) for query in queries),
    )


def _record(context: Context, turn: Turn, heard: tuple[Evidence, ...]) -> Turn:
    if context.request.history and context.memory.writable and turn.kind != "error":
        stream = context.view.stream.name
        exchange = Exchange(
            stream,
            turn.time,
            turn.input,
            turn.answer,
            turn.kind,
            turn.concepts,
            turn.evidence,
            heard,
            context.request.conversation,
        )
        context.readings.keep(exchange, turn.queries)
        context.memory.record(exchange)
    return turn
