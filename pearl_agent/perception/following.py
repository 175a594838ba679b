"""Carrying the boxes of one sample over to the next, where that leaves nothing unexplained."""

from collections.abc import Sequence

import cv2
import numpy as np

from pearl_agent.models.change import NEWCOMER, changed_cells
from pearl_agent.types import Box, Image

_WIDTH = 128
_SMALLEST = 4
"""Pixels at that width. A smaller box has too little pattern to be found again."""
_REACH = 0.5
"""How far a subject is looked for, as a share of its own size."""
_SAME_PATTERN = 0.8
"""The correlation below which its outline may have changed, or somebody else have come in front."""
_MARGIN = 0.1


def follow(boxes: Sequence[Box], before: Image, now: Image) -> list[Box] | None:
    """Where each is now. None if one is lost, or if anything has changed away from them all."""
    if before.shape != now.shape or not boxes:
        return None
    size = _WIDTH, max(1, round(_WIDTH * now.shape[0] / now.shape[1]))
    first, second = (
        np.asarray(cv2.resize(each, size, interpolation=cv2.INTER_AREA), np.uint8)
        for each in (before, now)
    )
    found = [moved for box in boxes if (moved := _find(box, first, second))]
    if len(found) < len(boxes):
        return None
    unexplained = changed_cells(before, now)
    for box in (*boxes, *found):
        box.grown(_MARGIN).crop(unexplained)[:] = 0
    return found if unexplained.mean() < NEWCOMER else None


def _find(box: Box, before: Image, now: Image) -> Box | None:
    height, width = now.shape[:2]
    pattern, area = box.crop(before), box.grown(_REACH)
    if min(pattern.shape[:2]) < _SMALLEST or not pattern.std(axis=(0, 1)).any():
        return None
    fits = cv2.matchTemplate(area.crop(now), pattern, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(fits)
    if best < _SAME_PATTERN:
        return None
    right = (int(area.left * width) + x - int(box.left * width)) / width
    down = (int(area.top * height) + y - int(box.top * height)) / height
    return Box(*np.clip(np.add(box, (right, down, right, down)), 0, 1).tolist())
