"""Sentences about who is where, and stand-ins for names that no model knows."""

import re
from collections.abc import Sequence

from pearl_agent.agent.context import Context
from pearl_agent.english.names import replace_names
from pearl_agent.english.places import place_of
from pearl_agent.english.statements import joined
from pearl_agent.memory import Concept
from pearl_agent.perception.perceiver import BEINGS, PERSON
from pearl_agent.recognition.seen import Seen
from pearl_agent.types import Evidence

_DESCRIBING_WORDS = 6


def be(names: Sequence[str], *, past: bool = False) -> str:
    """ "Mira is" or "Mira and Tom were"."""
    verbs = ("was", "were") if past else ("is", "are")
    return f"{joined(names)} {verbs[len(names) > 1]}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def at(context: Context, seen: Seen) -> str:
    """ "at 1:20", with the video's name if it is another."""
    return f"at {context.moment.cite(Evidence(seen.stream, seen.time, seen.time))}"


def strangers(count: int) -> str:
    return "someone I don't know" if count == 1 else f"{count} others I don't know"


def whereabouts(seen: Seen, name: str) -> str:
    """ "on the left, with Tom"."""
    company = [other for other in seen.visible if other != name]
    return place_of(seen.visible[name]) + (f", with {joined(company)}" if company else "")


def noun_for(concept: Concept) -> str:
    """The kind of thing, and nothing that could answer a question about its looks."""
    label = concept.views[-1].label
    if concept.kind == "action" or label == PERSON:
        return PERSON
    return "character" if label in BEINGS else label or "subject"


def described(context: Context, text: str) -> str:
    """The text with each name replaced by a few words on what it looks like."""

    def stand_in(name: str) -> str:
        phrase = re.split(r",| (?:with|and) ", context.concept(name).description)[0]
        return " ".join(phrase.split()[:_DESCRIBING_WORDS])

    return replace_names(text, context.names(), stand_in)
