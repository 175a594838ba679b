"""What the footage says to a query: data, never a sentence."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from pearl_agent.names import stranger_called
from pearl_agent.query import Query, Scene
from pearl_agent.types import Box, Evidence

CERTAIN = 6.0
"""Log odds are kept within this, either way."""
UNNAMED = 3.0
"""The detector also finds beings where there are none, so a stranger is never certain."""
UNSURE = 1.5
"""Log odds nearer to zero than this are too weak to build on alone."""
BRIDGED = 0.5
"""The log odds of a frame that lies in a visit although it missed the visitor."""

Doubt = Literal[
    "likeness", "picture", "unwatched", "unmeasured", "uncounted", "unnamed", "unheard", "speaker"
]
"""Why there is no answer: a match is too weak; the picture does not settle it; the stretch was
not seen; what someone does is not timed, counted or ranked; things are not counted; a
stranger is only followed, not looked at; the stretch was not listened to; nothing tells who
spoke."""


def bounded(odds: float) -> float:
    return max(-CERTAIN, min(CERTAIN, odds))


class Sighting(NamedTuple):
    box: Box
    odds: float
    """Log odds that this is the one named."""
    stranger: int | None = None
    """The number that they go by if they have no name."""
    has_face: bool = False


@dataclass(frozen=True)
class Seen:
    """Who is in one frame, or in a row of frames in which that does not change."""

    stream: str
    time: float
    found: Mapping[str, Sighting]
    """The best candidate for each name that has one, however poor."""
    beings: tuple[Sighting, ...] = ()
    """Everyone who is clearly there, with the log odds that they have no name."""
    further: float = 0.0
    """Seconds from the first of the frames to the last."""

    @property
    def last(self) -> float:
        return self.time + self.further

    @property
    def samples(self) -> int:
        return round(self.further) + 1

    def odds(self, name: str | None) -> float:
        """That a name is here or, for None, a stranger."""
        if name is None:
            return max((being.odds for being in self.beings), default=-UNNAMED)
        return self.found[name].odds if name in self.found else -CERTAIN

    @property
    def visible(self) -> dict[str, Box]:
        """From left to right."""
        here = [(name, each.box) for name, each in self.found.items() if each.odds > 0]
        return dict(sorted(here, key=lambda pair: pair[1].centre))

    @property
    def unsure(self) -> list[str]:
        return [name for name, each in self.found.items() if -UNSURE < each.odds <= 0]

    @property
    def unnamed(self) -> list[Sighting]:
        """Those who clearly have no name."""
        return [being for being in self.beings if being.odds >= UNSURE]

    @property
    def strangers(self) -> list[Box]:
        return [being.box for being in self.unnamed]

    def with_labels(self, numbers: Collection[int]) -> "Seen":
        """With these strangers among the names, as "Stranger 3"."""
        found, beings = dict(self.found), list(self.beings)
        for at, (box, odds, number, _) in enumerate(beings):
            if number and number in numbers and odds >= UNSURE:
                found[stranger_called(number)] = Sighting(box, odds)
                beings[at] = Sighting(box, -odds, number)
        return replace(self, found=found, beings=tuple(beings))


@dataclass(frozen=True)
class Hit:
    """A stretch in which a scene holds: a visit, a gap between two, or a move."""

    stream: str
    start: float
    end: float
    name: str | None = None
    """Whose it is, where the query picks among everyone. None is a stranger."""
    move: str | None = None
    ongoing: bool = False
    frames: tuple[Seen, ...] = field(default=(), compare=False, repr=False)

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.stream, self.start, self.end)


class Quote(NamedTuple):
    """An utterance, or several that one phrase runs through."""

    stream: str
    start: float
    end: float
    text: str
    speaker: str | None = None
    """Only if a subtitle names one."""

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.stream, self.start, self.end)


@dataclass(frozen=True)
class Result:
    query: Query
    value: bool | float | None = None
    """The verdict, the count or the seconds."""
    names: tuple[str | None, ...] = ()
    """Who it is, best first. None is a stranger."""
    measures: Mapping[str | None, float] = field(default_factory=dict)
    """For a rank, everyone's figure, from the top down."""
    streams: Mapping[str | None, str] = field(default_factory=dict)
    """Where each of those figures is a time, whose time it is."""
    strangers: tuple[int, ...] = ()
    """The numbers of the strangers among them. Without a face, one may have several."""
    distinct: int = 0
    """How many of those are surely different: by their faces, or from being seen at once."""
    hits: tuple[Hit, ...] = ()
    """What the answer rests on, in time order."""
    evidence: tuple[Evidence, ...] = ()
    """Best first. For a "no", where it was looked for."""
    frame: Seen | None = None
    """The frame that the question is about."""
    unmet: Scene | None = None
    """What the question took for granted, but was not seen. `value` is how often it was."""
    doubt: Doubt | None = None
    seconds: float = 0.0
    """The time that the hits cover. What two cameras saw at once counts once."""
    visits: int = 0
    """How many the hits are. One that a brief outage parts counts once."""

    pictures: tuple[Seen, ...] = ()
    """The present frame of each stream, for a question about now that had several to look at."""
    parts: tuple["Result", ...] = ()
    """Who is in each of those, where the answer is all of them together."""
    unwatched: tuple[Evidence, ...] = ()
    """The stretches that matter to the answer and in which a camera was down."""

    quotes: tuple[Quote, ...] = ()
    """The speech that the answer rests on, in time order."""
    closest: bool = False
    """The quotes are only the nearest to what was asked for: in meaning, or else in time."""
    unheard: tuple[Evidence, ...] = ()
    """The stretches that matter to the answer and were not listened to."""
    cues: tuple["Result", ...] = ()
    """When the anchors happened, for a query that is about speech or is anchored to it."""
    within: tuple["Result", ...] = ()
    """The answer at each quote of a spoken anchor. The other fields are those of the last."""

    # What the options of a multiple-choice question are scored against.
    odds: Mapping[str | None, float] = field(default_factory=dict)
    """Log odds that each name is there or, for "who", is the answer."""
    holds: float | None = None
    """Log odds of a yes, where the answer is a matter of degree."""
    fits: Mapping[str, float] = field(default_factory=dict)
    """What else was learnt for or against each option, by its text."""
    box: Box | None = None
    """For "who", the likeliest subject."""

    @property
    def heard(self) -> tuple[Evidence, ...]:
        """All the speech that an answer from it may quote."""
        inner = (each for result in (*self.cues, *self.within) for each in result.heard)
        return tuple(dict.fromkeys([*(quote.evidence for quote in self.quotes), *inner]))

    @property
    def settled(self) -> bool:
        """False if it takes the model's words for `frame` to answer."""
        is_open = self.query.asks == "what" and self.query.question and not self.names
        return not (is_open and self.frame) or bool(self.unmet or self.doubt)
