"""Places in the picture, read from words and put into words."""

import re

from pearl_agent.query import Place
from pearl_agent.types import Box

_OF_THE_PICTURE = r"(?! of\b(?! the (?:frame|picture|screen|image|scene|shot)))"
_LEAD = r"\b(?:the|far|upper|lower|top|bottom)[ -]"
_PART = r"\b(?=[ -](?:left|right|middle|cent|half|part|of)|\W*$)"
_PATTERNS: dict[Place, str] = {
    "left": rf"(?:{_LEAD}|^)left\b(?: side| edge)?+{_OF_THE_PICTURE}",
    "right": rf"(?:{_LEAD}right\b|^right(?= side|\W*$))(?: side| edge)?+{_OF_THE_PICTURE}",
    "middle": rf"\b(?:middle|cent(?:er|re))\b(?![ -](?:left|right)){_OF_THE_PICTURE}",
    "top": rf"\b(?:upper|(?<!on )top){_PART}{_OF_THE_PICTURE}",
    "bottom": rf"\b(?:lower|bottom){_PART}{_OF_THE_PICTURE}",
    "left_of": r"\bleft of\b(?! the (?:frame|picture|screen))",
    "right_of": r"\bright of\b(?! the (?:frame|picture|screen))",
    "above": r"\b(?:above|higher)\b",
    "below": r"\b(?:below|beneath|lower (?:down|than))\b",
    "nearer": r"\b(?:foreground|(?:clos|near)er to the camera)\b",
    "farther": r"\b(?:background|f[au]rther (?:away|back|from))\b",
    "between": r"\bbetween\b",
    "beside": r"\b(?:next to|beside|near|closest to|nearest)\b",
}
IN_WORDS: dict[Place, str] = {
    "left": "on the left",
    "right": "on the right",
    "middle": "in the middle",
    "top": "at the top",
    "bottom": "at the bottom",
    "left_of": "to the left of",
    "right_of": "to the right of",
    "nearer": "in the foreground",
    "farther": "in the background",
}


def places_in(text: str) -> tuple[Place, ...]:
    return tuple(place for place, pattern in _PATTERNS.items() if re.search(pattern, text, re.I))


def place_of(box: Box) -> str:
    """ "on the left", "in the upper right" or "in the middle"."""
    x, y = box.centre
    across = "left" if x < 0.38 else "right" if x > 0.62 else "middle"
    if box.bottom < 0.55 or box.top > 0.45:
        return f"in the {'upper' if y < 0.5 else 'lower'} {across}"
    return "in the middle" if across == "middle" else f"on the {across}"
