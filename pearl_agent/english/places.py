"""Places in the picture, read from words and put into words."""

import math
import re
from collections.abc import Callable, Sequence

from pearl_agent.english import words
from pearl_agent.types import Box

_OF_THE_PICTURE = r"(?! of (?!the (?:frame|picture|screen|image|scene|shot)))"
_LEAD = r"\b(?:the|far|upper|lower|top|bottom)[ -]"
_PART = r"\b(?=[ -](?:left|right|middle|cent|half|part|of)|\W*$)"
# The words, the axis that they speak of, and where on it they put a subject.
_PLACES = [
    (rf"(?:{_LEAD}|^)left\b(?: side| edge)?+", 0, 0.2),
    (rf"(?:{_LEAD}right\b|^right(?= side|\W*$))(?: side| edge)?+", 0, 0.8),
    (r"\b(?:middle|cent(?:er|re))\b(?![ -](?:left|right))", 0, 0.5),
    (rf"\b(?:upper|(?<!on )top){_PART}", 1, 0.25),
    (rf"\b(?:lower|bottom){_PART}", 1, 0.75),
]
_SPREAD = 0.2
"""How far, in picture widths, a subject may be from where the words put it."""

_ORDERS: dict[str, Callable[[Box, Box], bool]] = {
    r"left of": lambda one, other: one.centre[0] < other.centre[0],
    r"right of": lambda one, other: one.centre[0] > other.centre[0],
    r"above|higher": lambda one, other: one.centre[1] < other.centre[1],
    r"below|beneath|lower (?:down|than)": lambda one, other: one.centre[1] > other.centre[1],
    r"foreground|(?:clos|near)er to the camera": lambda one, other: _nearer(one, other),
    r"background|f[au]rther (?:away|back|from)": lambda one, other: _nearer(other, one),
}
_BESIDE = re.compile(r"\b(?:next to|beside|near|closest to|nearest)\b")
_BESIDE_SPREAD = 0.5
_UNTRUE = -3.0
NEAR_ENOUGH = 0.75
"""A place with a log-likelihood above minus this is where the subject is."""
PLACE_WORDS = words.listed(
    """left right middle center centre upper lower top bottom far side edge corner half part
    higher foreground background standing sitting of to beside next near between above below"""
)


def fit_in_picture(text: str, box: Box) -> float | None:
    """Log-likelihood of "in the upper left" for a box; None if the text names no such place."""
    misses = [
        (box.centre[axis] - aim) / _SPREAD
        for pattern, axis, aim in _PLACES
        if re.search(pattern + _OF_THE_PICTURE, text.lower())
    ]
    return -sum(miss**2 for miss in misses) / 2 if misses else None


def fit_among(text: str, box: Box, others: Sequence[Box]) -> float | None:
    """The same for "left of", "above", "between" or "next to" the others."""
    if not others:
        return None
    text = text.lower()
    fits = [
        _UNTRUE * sum(not holds(box, other) for other in others) / len(others)
        for pattern, holds in _ORDERS.items()
        if re.search(rf"\b(?:{pattern})\b", text)
    ]
    if re.search(r"\bbetween\b", text):
        across = [other.centre[0] for other in others]
        fits.append(0.0 if min(across) < box.centre[0] < max(across) else _UNTRUE)
    if _BESIDE.search(text):
        fits.append(-min(math.dist(box.centre, other.centre) for other in others) / _BESIDE_SPREAD)
    return sum(fits) if fits else None


def _nearer(one: Box, other: Box) -> bool:
    return one.bottom + one.area > other.bottom + other.area


def place_of(box: Box) -> str:
    """ "on the left", "in the upper right" or "in the middle"."""
    x, y = box.centre
    across = "left" if x < 0.38 else "right" if x > 0.62 else "middle"
    if box.bottom < 0.55 or box.top > 0.45:
        return f"in the {'upper' if y < 0.5 else 'lower'} {across}"
    return "in the middle" if across == "middle" else f"on the {across}"
