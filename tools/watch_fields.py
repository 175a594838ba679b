"""A watch from the words and fields that a tool is given."""

from contextlib import suppress
from datetime import datetime

from pearl_agent.agent import reading
from pearl_agent.agent.context import Context
from pearl_agent.english.conditions import Conditions, checked_length, conditions_of, parted
from pearl_agent.english.paraphrase import joined, spaced
from pearl_agent.english.saying import saying_in
from pearl_agent.english.streams import UnclearStream, find_stream, stream_called
from pearl_agent.english.watching import (
    comes_from_somewhere,
    is_misread,
    plainer,
    read_watch,
)
from pearl_agent.english.words import LONGEST_SENTENCE
from pearl_agent.errors import InputError
from pearl_agent.lookup.scenes import about
from pearl_agent.memory import Stream
from pearl_agent.memory.watches import Watch
from pearl_agent.names import labels_in
from pearl_agent.query import Scene

_IN_VIEW = "in the picture"
_NOT_UNDERSTOOD = (
    "I can watch for someone appearing, staying, leaving, making a move that you have named, or "
    'saying something. Try "Tell me when Mira comes in".'
)


def watches_in(
    context: Context,
    event: str,
    scene: Scene | None = None,
    *,
    stream: str = "",
    hours: str = "",
    seconds: float = 0,
) -> list[Watch]:
    """One for each of "Mira or Tom". Raises unless every word is understood."""
    if len(event) > LONGEST_SENTENCE:
        raise InputError(f"A watch can have up to {LONGEST_SENTENCE} characters. Shorten it.")
    own = context.view.stream.name
    event = read_watch(event) or read_watch(event.replace(" me if ", " me when ", 1)) or event
    saying = saying_in(f"when {event}")
    is_spoken = bool(saying and not saying.lead)
    wording = parted(event, spoken=is_spoken)
    conditions = conditions_of(wording, clock_of(context))
    if hours:
        conditions = _hours_in(context, hours)._replace(seconds=conditions.seconds)
    if seconds:
        conditions = conditions._replace(seconds=checked_length(seconds))
    streams, rest = context.memory.streams(), wording.rest
    place, rest = _spoken_in(context, rest) if is_spoken else _seen_in(context, rest)
    place = stream_called(stream, streams, own) if stream else place
    labels = [*labels_in(" ".join(scene.names) if scene else "" if is_spoken else rest)]
    if unnamed := [label for label in labels if label not in context.names()]:
        raise InputError(
            f"I cannot watch for {unnamed[0]}, since a stranger may get another number on coming "
            f'back. Name them first, as in "{unnamed[0]} is Sam", or watch for any stranger.'
        )
    scenes = [scene] if scene else reading.read_watch(context, rest)
    lasts = bool(conditions.seconds)
    if not scenes or any(s.shows or is_misread(rest * (not scene), s, lasts=lasts) for s in scenes):
        names = joined([each.name for each in streams])
        raise InputError(spaced(_NOT_UNDERSTOOD, f"The streams are {names}." * bool(streams[1:])))
    return [
        Watch(each, place.name if place else None, *conditions)
        for it in scenes
        for each in _awaited(it, conditions)
    ]


def _seen_in(context: Context, text: str) -> tuple[Stream | None, str]:
    """The stream that an event names, and the event without it."""
    known = context.memory.streams(), context.view.stream.name
    place, rest = find_stream(plainer(text), *known, names=context.names(), stand_in=_IN_VIEW)
    if place and comes_from_somewhere(text):
        raise InputError(f'I do not follow where someone comes from. Try "leaves {place.name}".')
    return place, plainer(rest if place else text)


def _spoken_in(context: Context, text: str) -> tuple[Stream | None, str]:
    """Words that name no stream are part of what is to be said."""
    known = context.memory.streams(), context.view.stream.name
    with suppress(UnclearStream):
        place, rest = find_stream(text, *known, names=context.names())
        return place, rest if place else text
    return None, text


def _hours_in(context: Context, text: str) -> Conditions:
    for wording in parted(text), parted(f"between {text}"):
        if not (wording.rest or wording.has_duration):
            return conditions_of(wording, clock_of(context))
    raise InputError(f'"{text}" are no hours. Write them like "between 10 pm and 6 am".')


def _awaited(scene: Scene, conditions: Conditions) -> list[Scene]:
    if scene.says:
        return [scene.but(nth=None)]
    # Arriving differs from being there only for one who came before the hours began.
    is_kept = scene.edge == "leaves" or (conditions.hours and not conditions.seconds)
    scene = scene.but(again=False, nth=None, edge=scene.edge if is_kept else None)
    return [about(scene, name) for name in scene.among] or [scene]


def clock_of(context: Context) -> datetime:
    epoch = context.view.stream.epoch
    return (
        datetime.now() if epoch is None else datetime.fromtimestamp(epoch + context.moment.present)
    )
