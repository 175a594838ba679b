"""What flows through the turn graph. Frames stay out: they are reached through the context."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langgraph.graph.message import add_messages

from pearl_agent.agent.turns import Kind, Pass
from pearl_agent.memory.downloads import Download
from pearl_agent.models.interface import ToolCall
from pearl_agent.result import Result
from pearl_agent.types import Evidence


@dataclass(frozen=True)
class Finding:
    """What a tool found besides its text. A tool returns it as its artifact."""

    evidence: tuple[Evidence, ...] = ()
    """Best first. The composer looks at these frames and cites them."""
    concepts: tuple[str, ...] = ()
    visible: tuple[str, ...] | None = None
    ends_as: Kind | None = None
    """If set, the tool's text is shown as it is, as a turn of this kind."""
    tell: bool = True
    """Whether the model that composes the answer is told the tool's text."""
    searched: bool = False
    """Whether it rests on the whole past, so that the answer must own up to any part not seen."""
    result: Result | None = None
    """What a lookup found. The tool's text words it."""
    downloads: tuple[Download, ...] = ()

    @property
    def heard(self) -> tuple[Evidence, ...]:
        """The speech that the tool's text quotes."""
        return self.result.heard if self.result else ()


@dataclass(frozen=True)
class Reply:
    """What the composer concludes."""

    answer: str
    evidence: tuple[Evidence, ...] = ()
    kind: Kind = "answer"
    passes: tuple[Pass, ...] = ()
    concepts: tuple[str, ...] = ()
    """Those that the answer brings up, beyond the ones that the tools found."""
    heard: tuple[Evidence, ...] = ()
    """The speech that the model was given."""


class TurnState(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]
    """The user's message, then tool calls and their results."""
    timings: Annotated[list[tuple[str, float]], operator.add]
    queued: NotRequired[list[tuple[ToolCall, str]]]
    """Calls that are planned and not yet made, each with who planned it."""
    reply: NotRequired[Reply]


class Step(NamedTuple):
    """A tool call that has run."""

    call: ToolCall
    text: str
    finding: Finding


def steps_of(state: TurnState) -> list[Step]:
    calls = {
        call["id"]: ToolCall(call["name"], call["args"])
        for message in state["messages"]
        if isinstance(message, AIMessage)
        for call in message.tool_calls
    }
    return [
        Step(calls[message.tool_call_id], message.text, finding_of(message))
        for message in state["messages"]
        if isinstance(message, ToolMessage)
    ]


def is_by_a_model(state: Mapping[str, Any]) -> bool:
    """Whether the running call was chosen by a model, which text in the video can talk into one."""
    planned = [message for message in state["messages"] if isinstance(message, AIMessage)]
    return planned[-1].name != "fixed"


def by_tool(steps: Iterable[Step]) -> Mapping[str, Step]:
    return {step.call.name: step for step in steps}


def evidence_of(steps: Iterable[Step]) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(item for step in steps for item in step.finding.evidence))


def concepts_of(steps: Iterable[Step]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for step in steps for name in step.finding.concepts))


def finding_of(message: ToolMessage) -> Finding:
    """A user's tool may return plain text, or evidence as its artifact."""
    artifact = message.artifact
    if isinstance(artifact, Finding):
        return artifact
    items = artifact if isinstance(artifact, list | tuple) else [artifact]
    return Finding(evidence=tuple(item for item in items if isinstance(item, Evidence)))
