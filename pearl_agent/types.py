"""Values shared by every layer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""Height x width x 3, RGB, upright, with square pixels."""

Vector = NDArray[np.float32]
"""One dimension, unit length."""


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture and its time in seconds from the start of its stream."""

    time: float
    image: Image


class Box(NamedTuple):
    """Part of a picture, in fractions of its width and height from the top left."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(0.0, self.right - self.left) * max(0.0, self.bottom - self.top)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def intersection(self, other: "Box") -> float:
        """The area that the two boxes share."""
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:])).area

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.intersection(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def grown(self, margin: float) -> "Box":
        """This box with `margin` of its own size added on each side, kept inside the picture."""
        x, y = margin * (self.right - self.left), margin * (self.bottom - self.top)
        return Box(
            max(0.0, self.left - x),
            max(0.0, self.top - y),
            min(1.0, self.right + x),
            min(1.0, self.bottom + y),
        )

    def crop(self, image: Image) -> Image:
        """The pixels inside the box; at least one."""
        height, width = image.shape[:2]
        x, y = min(int(self.left * width), width - 1), min(int(self.top * height), height - 1)
        return image[
            y : max(y + 1, round(self.bottom * height)), x : max(x + 1, round(self.right * width))
        ]


class Face(NamedTuple):
    vector: NDArray[np.float32]
    """Two that lie within a distance of 1 are one person's."""
    quality: float
    """From 0 to 1: how large and how plainly a face it is."""


@dataclass(frozen=True, eq=False)
class Subject:
    """Somebody or something found in a picture, not yet given a name."""

    box: Box
    label: str
    """The detector's class. A hint only: cartoon rabbits are often "teddy bear"."""
    confidence: float
    features: Vector
    """What it looks like, for comparison with the views of a concept."""
    face: Face | None = None
    stirred: bool | None = None
    """Whether its pixels have changed since the frame before, if that can be told."""


@dataclass(frozen=True)
class Look:
    """What the detector saw in one sampled frame."""

    stream: str
    time: float
    clip_start: float
    subjects: tuple[Subject, ...]


@dataclass(frozen=True)
class Evidence:
    """A stretch of a stream that an answer rests on, in seconds."""

    stream: str
    start: float
    end: float


@dataclass(frozen=True)
class Utterance:
    """Words that were heard or subtitled. They are known from their end on."""

    start: float
    end: float
    text: str
