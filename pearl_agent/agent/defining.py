"""What a definition points at, and storing it. Both methods' Register_Concept go through here."""

import math
from dataclasses import dataclass
from typing import Literal

from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.compose.budget import spread
from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding, is_by_a_model
from pearl_agent.english.definitions import defining_sentence
from pearl_agent.errors import InputError
from pearl_agent.memory import Concept
from pearl_agent.memory.moment import STORED_SIDE, Still
from pearl_agent.names import fold, now_called
from pearl_agent.types import Box, Evidence, Image, Subject
from pearl_agent.video.pictures import encode_jpeg, read_photo, shrink

MAX_ACTION_FRAMES = 32


@dataclass(frozen=True)
class Shown:
    kind: Literal["entity", "action"]
    stills: list[Still]
    evidence: Evidence | None
    """None for a photo."""


def footage_to_define(
    runtime: ToolRuntime[Context],
    name: str,
    kind: Literal["entity", "action"],
    period: str,
    photo: str,
) -> Shown:
    """The present frame or a photo for an entity; the stated span or current clip for an action."""
    context, moment = runtime.context, runtime.context.moment
    if photo and is_by_a_model(runtime.state):
        raise InputError("A photo must be named by you. Try /define NAME photo.jpg.")
    if photo and context.request.remote:
        raise InputError("I read no file for a remote caller. Upload the photo instead.")
    span = context.request.span or (context.span(period) if period else None)
    known = concept_called(context, name)
    # "This is Windmill" shows a known movement again.
    is_action = kind == "action" or span or (known and known.kind == "action" and not photo)
    check_kind(known, "action" if is_action else "entity")
    if photo and not is_action:
        return Shown("entity", [still_of(context, read_photo(photo))], None)
    if not is_action:
        now = moment.current[-1]
        return Shown("entity", [now], context.evidence(min(now.time, context.time), context.time))
    evidence = context.evidence(*span) if span else moment.current_clip
    if not span and evidence.end - evidence.start < 1:
        # The clip has only just begun, so the movement was in the one before.
        before = context.view.clips(evidence.start - 0.5, evidence.start)
        evidence = context.evidence(before[0].start, evidence.end) if before else evidence
    stills = moment.stills(evidence)
    if not stills or evidence.start >= context.time > 0:
        raise InputError("I have not seen that stretch of the video. Try 'the last 3 seconds'.")
    return Shown("action", spread(stills, MAX_ACTION_FRAMES), evidence)


def concept_called(context: Context, name: str) -> Concept | None:
    return next((c for c in context.view.concepts() if fold(c.name) == fold(name)), None)


def check_kind(known: Concept | None, kind: Literal["entity", "action"]) -> None:
    if known and known.kind != kind:
        what = "a movement" if known.kind == "action" else "someone or something"
        raise InputError(f"{known.name} is already the name of {what}. Choose another name.")


def still_of(context: Context, photo: Image) -> Still:
    time = context.time if math.isfinite(context.time) else 0.0
    return Still(time, encode_jpeg(shrink(photo, STORED_SIDE)))


def remember(
    context: Context,
    name: str,
    shown: Shown,
    description: str,
    subject: Subject | None = None,
    box: Box | None = None,
    motion: bytes | None = None,
    place: str = "",
    sentence: str = "",
) -> tuple[str, Finding]:
    is_new = fold(name) not in map(fold, context.names())
    heir = context.heir_of(name)
    context.memory.define(
        context.view.stream,
        context.time,
        name,
        shown.kind,
        sentence=sentence or defining_sentence(context.request.text, name),
        description=description,
        frames=shown.stills,
        vector=context.embed(description),
        start=shown.evidence.start
        if shown.evidence and (subject or shown.kind == "action")
        else None,
        label=subject.label if subject else "",
        box=subject.box if subject else box,
        features=subject.features if subject else None,
        face=subject.face if subject else None,
        motion=motion,
        photo=shown.evidence is None,
        change=context.request.id,
    )
    # The same naming again, in a script's second run, is of whatever the first has become.
    concept = concept_called(context, name) or context.heir_of(name) or context.concept(name)
    became = f" {now_called(name, concept.name)}" if fold(name) != fold(concept.name) else ""
    if heir and not became:
        became = f" The earlier {now_called(name, heir.name)}"
    name = concept.name
    text = f"I'll remember {name}{place}: {description}."
    text = text if is_new else f"I've added a view of {name}{place}."
    evidence = (shown.evidence,) if shown.evidence else ()
    return text + became, Finding(evidence, concepts=(name,), ends_as="definition")
