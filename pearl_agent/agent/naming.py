"""Which subject a naming or a correction is about."""

import re
from dataclasses import replace

from pearl_agent.agent.context import Context
from pearl_agent.agent.defining import Shown, remember
from pearl_agent.agent.descriptions import describe_crop
from pearl_agent.agent.state import Finding
from pearl_agent.english.paraphrase import joined, times_in_words
from pearl_agent.english.places import place_of
from pearl_agent.errors import InputError
from pearl_agent.names import fold, stranger_called, stranger_in
from pearl_agent.recognition.choosing import Choice, choose_subject
from pearl_agent.recognition.identity import as_track, fits
from pearl_agent.recognition.pointing import read_pointer
from pearl_agent.recognition.strangers import strangers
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
            is_mistaken = other in sight.now.visible and fold(other) != fold(name)
            if is_mistaken and (subject := sight.subject_of(other)):
                return Choice(subject, [])
    others = {each: views for each, views in sight.galleries.items() if fold(each) != fold(name)}
    return choose_subject(image, words, perceiver, context.models.embedder, others)


def taken_for(context: Context, subject: Subject) -> tuple[str, float] | None:
    """The known name that a subject would be given, and how good the match is."""
    galleries = context.sight.galleries
    scores = fits([as_track(subject)], [*galleries.values()]).score[0].tolist()
    score, name = max(zip(scores, galleries, strict=True), default=(0, ""))
    return (name, score) if score > 0 else None


def name_stranger(context: Context, number: int, name: str) -> tuple[str, Finding]:
    """Their best pictures become views of the name, as photos would."""
    label, stranger = stranger_called(number), strangers(context.sight).get(number)
    pictures = list(stranger.pictures()) if stranger else []
    if not stranger or not pictures:
        raise InputError(context.unknown([label]))
    known = next((c for c in context.view.concepts() if fold(c.name) == fold(name)), None)
    if stranger_in(name) or (known and known.kind == "action"):
        raise InputError(f"{name} is not a name for someone. Choose another.")
    visits, (_, still, subject) = stranger.visits, pictures[0]
    description = describe_crop(
        context, name, subject.box.grown(0.05).crop(still.frame().image), ""
    )
    for _, still, subject in pictures:
        remember(context, name, Shown("entity", [still], None), description, subject)
    name = context.concept(name).name
    text = f"{label} is {name}, whom I have seen {times_in_words(len(context.sightings(name)))}."
    return text, Finding(tuple(visits[::-1][:4]), (name,), ends_as="definition")


def which_one(name: str, choice: Choice) -> str:
    subjects = sorted([choice.subject, *choice.rivals], key=lambda subject: subject.box.centre)
    places = [place_of(subject.box) for subject in subjects]
    if len(set(places)) < len(places):
        places = ["on the left", *["in the middle"] * (len(places) > 2), "on the right"]
    return f"Which one is {name}: the one {joined(places, 'or')}?"
