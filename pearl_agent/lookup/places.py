"""How well a box fits a place in the picture, or among others."""

import math
from collections.abc import Callable, Collection, Sequence

from pearl_agent.query import Place
from pearl_agent.types import Box

# The axis that a place speaks of, and where on it a subject is then expected.
_AIMS = {
    "left": (0, 0.2),
    "right": (0, 0.8),
    "middle": (0, 0.5),
    "top": (1, 0.25),
    "bottom": (1, 0.75),
}
_SPREAD = 0.2
"""How far, in picture widths, a subject may be from there."""
_ORDERS: dict[Place, Callable[[Box, Box], bool]] = {
    "left_of": lambda one, other: one.centre[0] < other.centre[0],
    "right_of": lambda one, other: one.centre[0] > other.centre[0],
    "above": lambda one, other: one.centre[1] < other.centre[1],
    "below": lambda one, other: one.centre[1] > other.centre[1],
    "nearer": lambda one, other: one.bottom + one.area > other.bottom + other.area,
    "farther": lambda one, other: one.bottom + one.area < other.bottom + other.area,
}
_BESIDE_SPREAD = 0.5
_UNTRUE = -3.0


def fit_of(places: Collection[Place], box: Box, others: Sequence[Box]) -> float | None:
    """A log-likelihood. None if there is no place, or none that can be judged."""
    fits = [
        -(((box.centre[axis] - aim) / _SPREAD) ** 2) / 2
        for place, (axis, aim) in _AIMS.items()
        if place in places
    ]
    if others:
        fits += [
            _UNTRUE * sum(not holds(box, other) for other in others) / len(others)
            for place, holds in _ORDERS.items()
            if place in places
        ]
        across = [other.centre[0] for other in others]
        if "between" in places:
            fits.append(0.0 if min(across) < box.centre[0] < max(across) else _UNTRUE)
        if "beside" in places:
            fits.append(-min(math.dist(box.centre, o.centre) for o in others) / _BESIDE_SPREAD)
    return sum(fits) if fits else None
