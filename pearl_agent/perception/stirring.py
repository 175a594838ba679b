"""Whether a subject has moved at all since the frame before, as a picture on a wall never does."""

from collections.abc import Sequence

import cv2
import numpy as np

from pearl_agent.perception.features import Matrix
from pearl_agent.types import Box, Image

_GRID = (16, 16)
_SAME = 0.97
"""The correlation of two crops that differ only by noise, compression or brightness."""
_FLAT = 4.0
"""Levels of 255. A crop with less contrast than this is mostly noise."""


def stirred(boxes: Sequence[Box], before: Image, now: Image) -> tuple[bool | None, ...]:
    """It stays unknown where somebody larger is close enough to have made the change."""

    def has_stirred(box: Box) -> bool | None:
        if np.mean((_pattern(box, before) - _pattern(box, now)) ** 2) / 2 < 1 - _SAME:
            return False
        larger = (other for other in boxes if other.area > 2 * box.area)
        return None if any(other.grown(0.5).intersection(box) for other in larger) else True

    return tuple(map(has_stirred, boxes))


def _pattern(box: Box, image: Image) -> Matrix:
    grey = cv2.resize(box.crop(image), _GRID, interpolation=cv2.INTER_AREA).mean(axis=2)
    return np.asarray((grey - grey.mean()) / max(grey.std(), _FLAT), np.float32)
