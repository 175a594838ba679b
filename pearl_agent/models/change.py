"""How much a picture has changed, so that models need not look at the same thing twice."""

import numpy as np
import PIL.Image

from pearl_agent.types import Image

NEWCOMER = 0.005
"""Half of the share of a picture that a cat takes up across a room."""
_GRID = (32, 32)
_NOTICEABLE = 14
"""Levels of 255. Averaged over a cell, sensor noise and compression stay far below this."""


def changed_share(before: Image, after: Image) -> float:
    """The part of the picture, from 0 to 1, whose colour is noticeably different."""
    return float(changed_cells(before, after).mean()) if before.shape == after.shape else 1.0


def changed_cells(before: Image, after: Image) -> Image:
    """A coarse grid over the picture, with 1 where it has changed and 0 elsewhere."""
    first, second = (
        np.asarray(PIL.Image.fromarray(image).resize(_GRID, PIL.Image.Resampling.BOX), np.int16)
        for image in (before, after)
    )
    return np.asarray(np.abs(first - second).max(axis=2) > _NOTICEABLE, np.uint8)
