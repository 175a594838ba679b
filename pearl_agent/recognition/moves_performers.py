"""Telling whose motion is whose."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from pearl_agent.recognition.moves_shape import Swarm
from pearl_agent.types import Box

_CELLS = 32
"""Rows of the map on which patches of motion are found."""
_FAINT = 0.1
"""A cell with less than this share of the typical moving cell's motion is empty."""
_MINOR = 0.05
"""A patch with less than this share of all motion is a speck."""
_REACH = 0.6
"""How far a limb reaches out of a person's box, in heights of the box."""


def performers(swarm: Swarm, people: Sequence[Box] = ()) -> list[Swarm]:
    """The motion of each body, most first: by the boxes where they reach, else by nearness."""
    owner = np.full(swarm.x.shape, -1)
    if people:
        distances = np.array([_distance(swarm, box) for box in people])
        owner = np.where(distances.min(axis=0) <= _REACH, distances.argmin(axis=0), -1)
    masks = [owner == index for index in range(len(people))]
    weights = swarm.weights()
    if weights[owner < 0].sum() > _MINOR:
        masks += _bodies(swarm, weights * (owner < 0))
    masks.sort(key=lambda mask: -weights[mask].sum())
    return [swarm.only(mask).active() for mask in masks if weights[mask].sum() > _MINOR]


def _distance(swarm: Swarm, box: Box) -> np.ndarray:
    """From each point to the box's upright centre line, less its half width, in box heights."""
    aspect = swarm.aspect[:, None]
    across = np.abs(swarm.x - box.centre[0] * aspect) - (box.right - box.left) / 2 * aspect
    beyond = np.maximum(0, np.maximum(box.top - swarm.y, swarm.y - box.bottom))
    return np.asarray((across + beyond) / max(box.bottom - box.top, 1e-3))


def _bodies(swarm: Swarm, weights: np.ndarray) -> list[np.ndarray]:
    """Masks of the points of each body. Patches nearer than their own size are limbs of one."""
    rows, columns = (swarm.y * _CELLS).astype(int), (swarm.x * _CELLS).astype(int)
    width = columns.max() + 1
    cells = rows * width + columns
    totals = np.bincount(cells.ravel(), weights.ravel(), _CELLS * width).reshape(_CELLS, width)
    density = cv2.GaussianBlur(totals, (3, 3), 0)
    typical = np.vdot(density, density) / density.sum()
    _, patches, stats, centres = cv2.connectedComponentsWithStats(
        (density > _FAINT * typical).astype(np.uint8)
    )
    patch = patches.ravel()[cells]
    major = np.flatnonzero(np.bincount(patch.ravel(), weights.ravel())[1:] > _MINOR) + 1
    sizes = stats[major, cv2.CC_STAT_HEIGHT]
    apart = np.linalg.norm(centres[major, None] - centres[major], axis=2)
    count, body = connected_components(apart < np.maximum(sizes[:, None], sizes))
    if not count:
        return []
    # Faint motion goes to the nearest patch, if that is within the patch's own size.
    away = np.hypot(
        columns[..., None] - centres[major, 0], rows[..., None] - centres[major, 1]
    ) / stats[major, 2:4].max(axis=1)
    owner = np.where(away.min(axis=2) < 1, body[away.argmin(axis=2)], -1)
    for index, label in enumerate(major):
        owner[patch == label] = body[index]
    return [(owner == index) & (weights > 0) for index in range(count)]
