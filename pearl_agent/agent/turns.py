"""What a turn gives back, while it runs and when it ends."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pearl_agent.memory.downloads import Download
from pearl_agent.models.interface import ToolCall
from pearl_agent.query import Query
from pearl_agent.types import Evidence

Kind = Literal[
    "definition", "answer", "question", "correction", "watch", "notice", "declined", "error"
]
"""`question` is the assistant asking back, when it cannot tell which subject is meant.
`declined` is a message that was not understood, or that the footage cannot answer."""


@dataclass(frozen=True)
class Pass:
    """One reply to a multiple-choice question, with its options in one order."""

    choice: int | None
    """The slot chosen, or None for an unclear reply."""
    scores: tuple[float, ...] | None = None
    """A log-probability for each slot, where the model gives them."""
    text: str = ""


@dataclass(frozen=True)
class Turn:
    """The result of one message."""

    time: float
    input: str
    kind: Kind
    answer: str
    concepts: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    """Best first."""
    visible: tuple[str, ...] | None = None
    """Who was recognised in the present frame, if the turn looked."""
    calls: tuple[ToolCall, ...] = ()
    passes: tuple[Pass, ...] = ()
    seconds: float = 0.0
    timings: Mapping[str, float] = field(default_factory=dict)
    """Seconds spent in each tool, and in `plan` and `compose`."""
    queries: tuple[Query, ...] = ()
    """The message as it was understood: one for each of its questions."""
    reading: str = ""
    """The same in plain words."""
    downloads: tuple[Download, ...] = ()
    """What it saved for a remote caller."""

    @property
    def query(self) -> Query | None:
        return self.queries[0] if self.queries else None

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(call.name for call in self.calls)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "time": self.time,
            "input": self.input,
            "kind": self.kind,
            "answer": self.answer,
            "concepts": list(self.concepts),
            "tools": list(self.tools),
            "evidence": [asdict(evidence) for evidence in self.evidence],
            **({} if self.visible is None else {"visible": list(self.visible)}),
            **({"downloads": [d.to_json() for d in self.downloads]} if self.downloads else {}),
            "query": self.query and self.query.to_json(),
            "seconds": round(self.seconds, 3),
        }


@dataclass(frozen=True)
class ToolResult:
    name: str
    text: str


@dataclass(frozen=True)
class Token:
    """The next piece of the answer."""

    text: str


Event = ToolCall | ToolResult | Token | Turn
"""A turn yields each tool's call and result, the answer piece by piece, and last the `Turn`."""
