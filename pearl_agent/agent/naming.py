"""Which subject a naming or a correction is about."""

import re
from dataclasses import replace

from pearl_agent.agent.context import Context
from pearl_agent.english.paraphrase import joined
from pearl_agent.english.places import place_of
from pearl_agent.names import fold
from pearl_agent.recognition.choosing import Choice, choose_subject
from pearl_agent.recognition.identity import Look, timeline
from pearl_agent.recognition.pointing import read_pointer
from pearl_agent.types import Image, Subject

_CORRECTING = re.compile(r"\W*(?:no|nope|wrong|actually|sorry)\b", re.I)


def is_correcting(context: Context) -> bool:
    return bool(_CORRECTING.match(context.request.text))


def subject_meant(context: Context, name: str, image: Image, words: str, *, is_now: bool) -> Choice:
    perceiver, sight = context.sight.looks.perceiver, context.sight
    if context.request.box and is_now:
        drawn = perceiver.subject_at(image, context.request.box)
        # The user's noun lets the detector find again what it has no word of its own for.
        return Choice(replace(drawn, label=drawn.label or read_pointer(words).noun), [])
    if is_now and not words and is_correcting(context):
        # "No, that's Tofu" is about whoever was just called something else.
        said = [each for exchange in reversed(context.history) for each in exchange.concepts]
        for other in [*said, *sight.now.visible]:
            if other in sight.now.visible and fold(other) != fold(name):
                return Choice(sight.matches[other].subject, [])
    others = {each: views for each, views in sight.galleries.items() if fold(each) != fold(name)}
    return choose_subject(image, words, perceiver, context.models.embedder, others)


def taken_for(context: Context, subject: Subject) -> tuple[str, float] | None:
    """The known name that a subject would be given, and how good the match is."""
    matches = timeline([Look(0, 0, [subject])], context.sight.galleries)[0]
    return next(((name, each.score) for name, each in matches.items() if each.score > 0), None)


def which_one(name: str, choice: Choice) -> str:
    subjects = sorted([choice.subject, *choice.rivals], key=lambda subject: subject.box.centre)
    places = [place_of(subject.box) for subject in subjects]
    if len(set(places)) < len(places):
        places = ["on the left", *["in the middle"] * (len(places) > 2), "on the right"]
    return f"Which one is {name}: the one {joined(places, 'or')}?"
