"""The values that a memory stores and returns. Times are seconds from the start of a stream."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pearl_agent.types import Box, Evidence, Face, Subject, Vector

Kind = Literal["entity", "action"]
Role = Literal["embedder", "perceiver"]

Matrix = NDArray[np.float32]
"""One vector a row."""

Sample = tuple[float, bytes]
"""A frame's time and its JPEG."""


@dataclass(frozen=True)
class Stream:
    """One video or camera."""

    id: int
    name: str
    location: str
    fingerprint: str
    epoch: float | None
    """The Unix time of second 0, for a live stream."""
    position: float
    """Where the user stopped watching."""


@dataclass(frozen=True)
class Clip:
    """A few seconds of a stream, and the times of the frames kept from them."""

    id: int
    stream: str
    start: float
    end: float
    times: tuple[float, ...]
    indexed: bool = field(compare=False)
    """Whether search can find it yet."""

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.stream, self.start, self.end)


class Said(NamedTuple):
    """A stored utterance."""

    id: int
    stream: str
    start: float
    end: float
    text: str

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.stream, self.start, self.end)


@dataclass(frozen=True)
class ConceptView:
    """One occasion on which the user said what a name does, or does not, refer to."""

    id: int
    stream: str
    time: float
    start: float
    """Where an action's span begins; otherwise `time`."""
    sentence: str
    description: str
    box: Box | None
    features: Vector | None = field(compare=False, repr=False)
    motion: bytes | None = field(repr=False)
    photo: bool
    """Whether it came from a picture file rather than from the stream."""
    label: str = ""
    """The detector's noun for the subject, such as "dog"; empty if no detector found it."""
    face: Face | None = field(default=None, compare=False, repr=False)

    @property
    def subject(self) -> Subject | None:
        if self.box is None or self.features is None:
            return None
        return Subject(self.box, self.label, 1.0, self.features, self.face)


@dataclass(frozen=True)
class Concept:
    """A named person, thing or movement."""

    name: str
    kind: Kind
    description: str
    """From the latest view that has one."""
    views: tuple[ConceptView, ...]
    rejected: tuple[ConceptView, ...]
    """What the user said that it is not."""
    was: tuple[str, ...] = ()
    """Its earlier names, and those of concepts that were merged into it."""


@dataclass(frozen=True)
class Exchange:
    """One turn of the conversation."""

    stream: str
    time: float
    input: str
    answer: str
    kind: str
    concepts: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    heard: tuple[Evidence, ...] = ()
    """The speech that the answer draws on. The turn is erased with any of it."""
    conversation: str = ""
    """Empty in the terminal; a client of the service chooses its own."""
