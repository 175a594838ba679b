"""Which words of a sentence need a look at the picture, and which only say who is there or when."""

import re
from collections.abc import Iterable

from pearl_agent.english import words
from pearl_agent.english.names import replace_names

_BEING_SEEN = words.listed(
    """present absent missing gone visible screen onscreen frame picture scene shot view video
    camera image footage clip sight see appear appearance show spot come arrive enter leave go
    return disappear back away around room find anywhere somewhere whereabouts exist feature"""
)
_ANYBODY = words.listed(
    """person people character individual subject figure group man men woman women boy girl child
    children kid guy animal pet creature friend stranger name named unnamed unknown know known
    recognise recognize different else two three four follow following introduce define
    identify"""
)
_TIME = words.listed(
    """current currently point instant moment earlier previously recently recent most first last
    latest time times long often many much ago far yet ever today right immediately shortly
    directly order total anymore"""
)
_LIGHT = words.listed(
    """do happen together alone instead never cannot tell can't isn't locate located
    position make perform rep repetition"""
)
_EMPTY = words.FUNCTION_WORDS | words.MOVES | _BEING_SEEN | _ANYBODY | _TIME | _LIGHT
_SIDE = re.compile(
    r"\b(?:the|far|upper|lower|top|bottom) (?:left|right|back)\b|\b(?:left|right) of\b"
    r"|\b(?:beside|next to|near|between|behind|above|below|in front of)\b"
)
_TIME_ADVERBS = re.compile(
    r",? ?\b(?:(?:right |just )?now|currently|at (?:this|the) moment|earlier|previously"
    r"|most recently|in the (?:frame|picture|scene|video)(?! of))\b",
    re.I,
)


def content_words(text: str, known: Iterable[str]) -> list[str]:
    """Empty for "Was Mira on screen earlier?"; ["holding", "cup"] for "Is she holding a cup?"."""
    text = replace_names(text, known, lambda _: "someone").lower()
    sides = [word for match in _SIDE.findall(text) for word in match.split() if word != "the"]
    said = [words.stem(word) for word in words.words_of(_SIDE.sub("", text))]
    return sides + [word for word in said if not ({word, *words.lemmas(word).values()} & _EMPTY)]


def timeless(text: str) -> str:
    """The text without "now" and "earlier", which mean nothing beside a single picture."""
    return words.tidy(_TIME_ADVERBS.sub("", text))


def as_caption(text: str) -> str:
    """A question reduced to what would be seen: "Who held a cup earlier?" gives "held a cup"."""
    dropped = words.QUESTION_WORDS | words.AUXILIARIES | words.listed("doing first last time")
    kept = [word for word in words.words_of(timeless(text)) if word not in dropped]
    return " ".join(kept)
