"""What moved in a stretch of video, in a form small enough to keep with every clip."""

import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

POINTS = 64
STEP = np.dtype(
    [
        ("time", "<f8"),  # Of the later of the two frames compared.
        ("energy", "<f4"),  # Moving area times distance moved, in picture heights.
        ("aspect", "<f4"),  # The picture's width over its height.
        # Moving points, drawn so that each stands for an equal share of the energy.
        ("x", "u1", POINTS),  # 256ths of the width.
        ("y", "u1", POINTS),  # 256ths of the height.
        ("heading", "u1", POINTS),  # 256ths of a turn, clockwise from rightwards.
        ("distance", "u1", POINTS),  # 1024ths of the height.
    ]
)
_HEADER = struct.Struct("<Bd")
_VERSION = 1


@dataclass(frozen=True, eq=False)
class Motion:
    """Steps of about a tenth of a second, in time order. Still steps are left out."""

    steps: NDArray[np.void] = field(default_factory=lambda: np.empty(0, STEP))
    end: float = 0.0
    """The time up to which the video was watched, which may be long after the last step."""

    def __len__(self) -> int:
        return len(self.steps)

    def between(self, start: float, end: float) -> "Motion":
        times = self.steps["time"]
        return Motion(self.steps[(start < times) & (times <= end)], end)

    @classmethod
    def join(cls, parts: Iterable["Motion"]) -> "Motion":
        """Parts of one stream as a whole. They may overlap and come in any order."""
        parts = [cls(), *parts]
        steps = np.concatenate([part.steps for part in parts])
        _, order = np.unique(steps["time"], return_index=True)
        return cls(steps[order], max(part.end for part in parts))

    def to_bytes(self) -> bytes:
        return _HEADER.pack(_VERSION, self.end) + zlib.compress(self.steps.tobytes())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Motion":
        """No bytes are no motion. Raises ValueError for anything else not from `to_bytes`."""
        if not data:
            return cls()
        try:
            version, end = _HEADER.unpack_from(data)
            steps = zlib.decompress(data[_HEADER.size :])
        except (struct.error, zlib.error) as error:
            raise ValueError("The motion record is damaged.") from error
        if version != _VERSION:
            raise ValueError(f"The motion record has the unknown version {version}.")
        return cls(np.frombuffer(steps, STEP), end)
