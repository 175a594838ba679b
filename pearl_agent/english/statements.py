"""Turning words around: the start of the sentence that answers a question, and lists of names."""

import re
from collections.abc import Sequence

from pearl_agent.english import words
from pearl_agent.english.content import timeless

_PARTICLES = words.listed("up down out off on at with to into in over like")


def joined(items: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def opening_of_answer(question: str, name: str) -> str | None:
    """What follows the name: " is holding" for "What is Mira holding?", or "'s hat is"."""
    pattern = (
        r"(?:and )?(what|where)(?: colou?r| kind of \w+)?(?: (is|are|was|were|did|does)|('s)) "
        rf"{re.escape(name)}('s)? ?(.*?)\??"
    )
    match = re.fullmatch(pattern, timeless(question), re.I)
    if not match:
        return None
    auxiliary, rest = (match[2] or "is").lower(), words.words_of(match[5])
    if match[4]:
        is_plain = 0 < len(rest) <= 2 and not rest[-1].endswith("ing")
        return (
            f"'s {' '.join(rest)} {auxiliary}" if is_plain and auxiliary in words.COPULAS else None
        )
    verb = rest[0] if rest else ""
    particle = rest[1:2] if rest[1:] and rest[1] in _PARTICLES and not _has_object(rest) else []
    if auxiliary in words.COPULAS:
        said = [verb, *particle] if verb.endswith("ing") and verb != "doing" else []
        return " " + " ".join([auxiliary, *said])
    if verb == "do":
        return " was" if auxiliary == "did" else " is"
    forms = words.inflections(verb).get("VBD" if auxiliary == "did" else "VBZ")
    return " " + " ".join([forms[0], *particle]) if forms else None


def _has_object(rest: list[str]) -> bool:
    """In "put in the box" the second word is no particle; in "look at" it is."""
    return len(rest) > 2 and rest[2] in words.DETERMINERS


def length_in_words(seconds: float) -> str:
    minutes, second = divmod(max(1, round(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    parts = [(hours, "hour"), (minute, "minute"), (0 if hours else second, "second")]
    return " ".join(f"{n} {unit}{'s' * (n != 1)}" for n, unit in parts if n)


def times_in_words(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
