"""The words that point at one subject: "the tall woman with a hat, second from the left"."""

import re
from dataclasses import dataclass
from typing import Literal

Cue = Literal[
    "left", "right", "middle", "top", "bottom", "front", "back", "tall", "short", "big", "small"
]

_AT = r"(?:on|at|in|to|from|near|towards?) (?:the |my |your |our )?(?:far |very )?"
_NOT_OF_THE_PICTURE = (
    r"(?! (?:hand(?![ -]side)|arm|leg|foot|eye|ear|shoulder|wrist|now|here|there)\b)"
)
_PLACES: dict[Cue, str] = {
    "left": rf"(?:{_AT})?left(?:-?most|[ -]hand side| side)?{_NOT_OF_THE_PICTURE}",
    "right": rf"(?:{_AT})?right(?:-?most|[ -]hand side| side)?{_NOT_OF_THE_PICTURE}"
    r"(?! (?:in|at|by|next|behind|beside)\b)",
    "middle": rf"(?:{_AT})?(?:middle(?![ -]aged)|cent(?:re|er|ral))|in between",
    "top": r"(?:at|near) the top|upper(?:most)?|topmost|highest",
    "bottom": rf"(?:{_AT})bottom|lower|lowest",
    "front": rf"{_AT}(?:front(?! of)|foreground)|(?:near|clos)e(?:st|r)(?: to the camera|(?! to))",
    "back": rf"{_AT}(?:back(?! of)|background)|f[au]rthest(?: away)?",
}
_SIZES: dict[Cue, str] = {
    "tall": r"tall(?:er|est)?",
    "short": r"short(?:er|est)?",
    "big": r"big(?:ger|gest)?|large(?:r|st)?",
    "small": r"small(?:er|est)?|little|tiny",
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_AFTER_THE_NOUN = re.compile(
    r",|(?<=\w) (?:in|on|at|by|to|of|with|without|near|next|beside|behind|under|over|above|below"
    r"|between|from|who|whose|that|which|here|there|i|we|you|dressed|seated|shown|held|parked"
    r"|(?!(?:painting|building|drawing|duckling|earring|string)\b)\w{3,}ing)\b"
)
_FILLER = re.compile(r"\b(?:the|an?|my|our|your|his|her|their|this|that|other|one|ones)\b")


@dataclass(frozen=True)
class Pointer:
    noun: str
    """What it is, with any words before it: "red mug". Empty for "the one"."""
    looks: str
    """The phrase without its cues; empty if nothing else was said."""
    cues: tuple[Cue, ...]
    skip: int
    """How many subjects come before it: 1 for "second from the left"."""


def read_pointer(phrase: str) -> Pointer:
    text = " ".join(phrase.lower().split())
    cues: list[Cue] = []
    skip = 0
    if ordinal := re.search(rf"\b({'|'.join(_ORDINALS)})\b(?=.*\b(?:left|right)\b)", text):
        skip = _ORDINALS.index(ordinal[1])
        text = text.replace(ordinal[1], "", 1)
    for cue, pattern in _PLACES.items():
        text, found = re.subn(rf"\b(?:{pattern})\b", ",", text)
        cues += [cue] * bool(found)
    text = re.sub(r"^(?:the)?[ ,]+", "", text)
    end = match.start() if (match := _AFTER_THE_NOUN.search(text)) else len(text)
    head, rest = text[:end], text[end:]
    # Past the noun, size belongs to something else: "the man with short hair".
    for cue, pattern in _SIZES.items():
        head, found = re.subn(rf"\b(?:{pattern})\b(?!-)", "", head)
        cues += [cue] * bool(found)
    noun = " ".join(_FILLER.sub("", head).split())
    rest = " ".join(rest.replace(",", " ").split())
    return Pointer(noun, f"{noun} {rest}".strip(), tuple(cues), skip)
