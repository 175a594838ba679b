"""Samples with their place on the picture's timeline, from any track that FFmpeg decodes."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

Samples = NDArray[np.int16]
"""A row for each instant and a column for each channel."""

_ASIDES = Disposition.comment | Disposition.visual_impaired
"""A director's commentary, or a narrator who describes the picture."""


class Shape(NamedTuple):
    rate: int
    channels: int


FOR_MODELS = Shape(16_000, 1)
FOR_PEOPLE = Shape(48_000, 2)


class Sound(NamedTuple):
    time: float
    """Of the first sample, in seconds from the start of the stream."""
    samples: Samples


class Tape:
    """Hands out sound that has neither gap nor end, cut to the sample."""

    def __init__(self, pieces: Generator[Samples], start: float, shape: Shape) -> None:
        self.start, self._pieces, self._rate = start, pieces, shape.rate
        self._rest: Samples = np.zeros((0, shape.channels), np.int16)
        self._taken = 0

    def take(self, until: float) -> Sound:
        """All from the end of what was last taken."""
        time = self.start + self._taken / self._rate
        wanted = max(0, round((until - time) * self._rate))
        pieces, count = [self._rest], len(self._rest)
        while count < wanted:
            pieces.append(next(self._pieces))
            count += len(pieces[-1])
        samples, self._rest = np.split(np.concatenate(pieces), [wanted])
        self._taken += wanted
        return Sound(time, samples)

    def close(self) -> None:
        self._pieces.close()


def main_track(container: InputContainer) -> av.AudioStream | None:
    """The track that a player would choose."""
    return min(
        container.streams.audio,
        key=lambda track: (
            track.codec_context is None,
            not track.disposition & Disposition.default,
            bool(track.disposition & _ASIDES),
        ),
        default=None,
    )


class Mixer:
    """Brings frames to one shape. A broadcast may change from stereo to 5.1 at any frame."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._given: tuple[str, str, int] | None = None
        self._resampler = av.AudioResampler()

    def mix(self, frame: av.AudioFrame) -> Iterator[Samples]:
        rate, channels = self._shape
        if self._given != (given := (frame.format.name, frame.layout.name, frame.sample_rate)):
            # For whole numbers FFmpeg scales a downmix so that it cannot clip.
            self._resampler = av.AudioResampler("s16", "mono" if channels == 1 else "stereo", rate)
            self._given = given
        frame.pts = None  # The resampler refuses times that go back.
        for mixed in self._resampler.resample(frame):
            yield np.asarray(mixed.to_ndarray(), np.int16).reshape(-1, channels)
