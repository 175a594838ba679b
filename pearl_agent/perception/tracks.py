"""A track: one person, animal or thing, followed through a stretch of a stream, without a name."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pearl_agent.perception.perceiver import BEINGS, CLEAR, PERSON
from pearl_agent.types import Box, Face, Vector
from pearl_agent.video.segmenter import SAMPLE_SECONDS

Span = tuple[float, float]

BLOCK = 120.0
"""Seconds that are tracked, and stored, together. A track that goes on is stored in pieces."""
MOST_VIEWS, MOST_FACES = 6, 3

_FIRST_VIEWS = 2
"""Always kept: someone who then sits for hours with their back turned is known by them."""
_PICTURE_SIZED = 0.08
_PATIENCE = 10
"""Frames without a stir, after which something that has stayed in place is not alive."""
_STRAY_STIRS = 0.05
_LONGEST_SAMPLE = 3.5 * SAMPLE_SECONDS
"""Under load, two samples in a row may be dropped."""


def block_of(time: float) -> int:
    return math.floor(time / BLOCK)


def ends_of(times: Sequence[float]) -> dict[float, float]:
    """A sample lasts until the next one, unless nothing was watched in between."""
    return {
        time: later if later - time < _LONGEST_SAMPLE else time + SAMPLE_SECONDS
        for time, later in zip(times, [*times[1:], math.inf], strict=False)
    }


def stretches_of(times: Sequence[float]) -> list[Span]:
    return joined(ends_of(times).items())


def joined(spans: Iterable[Span], gap: float = SAMPLE_SECONDS / 2) -> list[Span]:
    """Spans in the order of their starts, with those that all but touch made one."""
    whole: list[Span] = []
    for start, end in spans:
        if whole and start - whole[-1][1] < gap:
            whole[-1] = whole[-1][0], max(end, whole[-1][1])
        else:
            whole.append((start, end))
    return whole


class Step(NamedTuple):
    time: float
    box: Box
    confidence: float


class View(NamedTuple):
    """One way that a subject has looked."""

    features: Vector
    weight: float
    """The summed quality of the frames in which it looked so. A good one counts 1."""


@dataclass(eq=False)
class Track:
    stream: str
    label: str
    path: list[Step]
    """Where it was found, in time order. It was there in between too."""
    start: float
    end: float
    best: Step
    """Where it is seen best."""
    views: list[View]
    faces: list[Face] = field(default_factory=list)
    has_borrowed: bool = False
    """Whether `faces` are those of an earlier track in the same clothes."""
    is_alive: bool = False
    stirs: int = 0
    stills: int = 0
    """Frames in which it had, and had not, changed since the one before."""
    part_of: int | None = None
    """The place in its block of a stronger track that it lies in or around."""
    apart_from: tuple[int, ...] = ()
    """The places of those that it was often seen beside, and that are thus somebody else."""
    stranger: int | None = None
    recorded: float = 0.0
    """The Unix time at which it happened or, in a file, was indexed."""

    @property
    def is_inert(self) -> bool:
        """Whether it is small and has never moved, like a photo on a wall or a toy on a shelf."""
        is_still = self.stills >= _PATIENCE and self.stirs <= 1 + _STRAY_STIRS * self.stills
        return is_still and not self.is_alive and self.best.box.area < _PICTURE_SIZED

    @property
    def is_picture(self) -> bool:
        """An animal may lie as still as that, so only a person is taken for a picture of one."""
        return self.is_inert and self.label == PERSON

    @property
    def is_being(self) -> bool:
        """Whether somebody is clearly there, name or no name."""
        confidences = sorted(step.confidence for step in self.path)
        is_clear = confidences[2 * (len(confidences) - 1) // 3] >= CLEAR
        return self.label in BEINGS and (is_clear or bool(self.own_faces)) and not self.is_inert

    @property
    def own_faces(self) -> list[Face]:
        return [] if self.has_borrowed else self.faces

    def overlaps(self, other: "Track") -> bool:
        return self.stream == other.stream and self.start < other.end and other.start < self.end

    def take_over(self, earlier: "Track") -> None:
        """Carry on from a track of the same subject, with all that it had learnt."""
        self.views = key_views([*earlier.views, *self.views])
        self.faces = best_faces([*earlier.own_faces, *self.faces])
        self.is_alive |= earlier.is_alive
        self.stirs, self.stills = self.stirs + earlier.stirs, self.stills + earlier.stills
        self.stranger = earlier.stranger

    def begin_still(self) -> None:
        """It was found where nothing had changed, so it did not come in."""
        self.stills += _PATIENCE


def key_views(views: Sequence[View]) -> list[View]:
    """The first and the weightiest, in the order given."""
    later = sorted(range(_FIRST_VIEWS, len(views)), key=lambda at: -views[at].weight)
    kept = sorted(later[: MOST_VIEWS - _FIRST_VIEWS])
    return [*views[:_FIRST_VIEWS], *(views[at] for at in kept)]


def best_faces(faces: Sequence[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: -face.quality)[:MOST_FACES]
