"""Giving a name to a subject, and which subject a naming or a correction is about."""

import re
from dataclasses import replace

from pearl_agent.agent.context import Context
from pearl_agent.agent.correcting import Pictured, pictured_in
from pearl_agent.agent.defining import Shown, check_kind, concept_called, remember, still_of
from pearl_agent.agent.descriptions import describe_crop, describe_entity
from pearl_agent.agent.offers import last_turn
from pearl_agent.agent.state import Finding
from pearl_agent.english.changes import renamed
from pearl_agent.english.paraphrase import joined, times_in_words
from pearl_agent.english.places import place_of
from pearl_agent.errors import InputError
from pearl_agent.memory import Concept, Exchange
from pearl_agent.memory.moment import Still
from pearl_agent.names import checked_name, fold, stranger_called, stranger_in
from pearl_agent.perception.perceiver import PERSON, Perceiver
from pearl_agent.recognition.choosing import Choice, choose_subject
from pearl_agent.recognition.galleries import RECOGNISED, Galleries
from pearl_agent.recognition.identity import as_track, fits
from pearl_agent.recognition.pointing import read_pointer
from pearl_agent.recognition.strangers import strangers
from pearl_agent.types import Image, Subject

_WHICH = "Which one is "
_CORRECTING = re.compile(r"\W*(?:no|nope|wrong|actually|sorry)\b", re.I)


def is_correcting(context: Context) -> bool:
    return bool(_CORRECTING.match(context.request.text))


def subject_meant(context: Context, name: str, image: Image, words: str, *, is_now: bool) -> Choice:
    perceiver, sight = _perceiver(context), context.sight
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


def subject_called(context: Context, name: str, still: Still) -> Subject:
    """The subject of a frame that is most like a name."""
    subjects = _perceiver(context).subjects(image := still.frame().image)
    if not subjects or name not in context.sight.galleries:
        return subject_meant(context, name, image, "", is_now=False).subject
    scores = fits([*map(as_track, subjects)], [context.sight.galleries[name]]).score
    return subjects[scores[:, 0].argmax()]


def named_and_gone(context: Context) -> tuple[Concept, Pictured] | None:
    """Whom the last turn named, if nobody is there any more for a correction to be about."""
    last = last_turn(context)
    if not last or last.kind != "definition" or not last.concepts:
        return None
    concept, now = concept_called(context, last.concepts[-1]), context.sight.now
    if not concept or now.beings or concept.name in now.visible:
        return None
    return (concept, shown) if (shown := pictured_in(context, concept.views[-1])) else None


def taken_for(context: Context, shown: Pictured) -> dict[str, float]:
    """The names that a subject would be given, best first, and how good each match is."""
    galleries, trail = context.sight.galleries, Galleries(context.sight.looks).trail_of
    if not galleries:
        return {}
    scores = fits([trail(shown.subject, shown.time).track], [*galleries.values()]).score[0]
    ranked = sorted(zip(scores.tolist(), galleries, strict=True), reverse=True)
    return {name: score for score, name in ranked if score > 0}


def name_subject(
    context: Context,
    name: str,
    shown: Pictured,
    noun: str = "",
    place: str = "",
    sentence: str = "",
) -> tuple[str, Finding]:
    still, subject, _ = shown
    description = describe_crop(
        context, name, subject.box.grown(0.05).crop(still.frame().image), noun
    )
    footage = Shown("entity", [still], next(iter(shown.evidence(context)), None))
    text, finding = remember(
        context, name, footage, description, subject, place=place, sentence=sentence
    )
    is_faceless = subject.label == PERSON and not subject.face
    if is_faceless and shown.time is None and _perceiver(context).reads_faces:
        text += " I found no face in that photo, so I may take others for them. Try another."
    return text, finding


def name_photo(context: Context, name: str, photo: Image) -> str:
    """For a photo that comes with no message, and so can be asked nothing about."""
    name, still = checked_name(name), still_of(context, photo)
    check_kind(concept_called(context, name), "entity")
    image, sentence = still.frame().image, f"This is {name}."
    if not context.recognises:
        description = describe_entity(context, name, image, "")
        return remember(context, name, Shown("entity", [still], None), description)[0]
    shown = Pictured(still, subject_meant(context, name, image, "", is_now=False).subject, None)
    twins = taken_for(context, shown)
    text, _ = name_subject(context, name, shown, sentence=sentence)
    if max(twins.values(), default=0) >= RECOGNISED and fold(name) not in map(fold, twins):
        text += f" I had taken this one for {next(iter(twins))}. If they are the same, merge them."
    return text


def rename(context: Context, old: str, new: str) -> tuple[str, Finding]:
    old = context.concept(old).name
    is_merge = fold(new) != fold(old) and fold(new) in map(fold, context.names())
    context.memory.rename(context.view.stream, context.time, old, new, context.request.id)
    new = context.concept(new).name
    return renamed(old, new, is_merge=is_merge), Finding(concepts=(new,), ends_as="correction")


def name_stranger(context: Context, number: int, name: str) -> tuple[str, Finding]:
    """Their best pictures become views of the name, as photos would."""
    label, stranger = stranger_called(number), strangers(context.sight).get(number)
    pictures = list(stranger.pictures()) if stranger else []
    if not stranger or not pictures:
        raise InputError(context.unknown([label]))
    known = concept_called(context, name)
    if stranger_in(name) or (known and known.kind == "action"):
        raise InputError(f"{name} is not a name for someone. Choose another.")
    visits, (_, still, subject) = stranger.visits, pictures[0]
    description = describe_crop(
        context, name, subject.box.grown(0.05).crop(still.frame().image), ""
    )
    for _, still, subject in pictures:
        shown = Shown("entity", [still], None)
        remember(context, name, shown, description, subject, sentence=f"This is {name}.")
    name = context.concept(name).name
    text = f"{label} is {name}, whom I have seen {times_in_words(len(context.sightings(name)))}."
    return text, Finding(tuple(visits[::-1][:4]), (name,), ends_as="definition")


def which_one(name: str, choice: Choice) -> str:
    subjects = sorted([choice.subject, *choice.rivals], key=lambda subject: subject.box.centre)
    places = [place_of(subject.box) for subject in subjects]
    if len(set(places)) < len(places):
        places = ["on the left", *["in the middle"] * (len(places) > 2), "on the right"]
    return f"{_WHICH}{name}: the one {joined(places, 'or')}?"


def asked_which(context: Context) -> Exchange | None:
    """The last turn, if it ended in `which_one`."""
    asked = context.asked_back
    return asked if asked and asked.concepts and _WHICH in asked.answer else None


def _perceiver(context: Context) -> Perceiver:
    perceiver = context.models.perceiver
    context.memory.bind("perceiver", perceiver.name)
    return perceiver
