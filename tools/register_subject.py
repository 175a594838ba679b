"""Register_Concept under the grounded method: one subject's crop, or a stretch of motion."""

from dataclasses import replace
from typing import Literal

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.correcting import Pictured, deny
from pearl_agent.agent.defining import Shown, concept_called, footage_to_define, remember
from pearl_agent.agent.descriptions import describe_action
from pearl_agent.agent.naming import (
    asked_which,
    is_correcting,
    name_subject,
    named_and_gone,
    subject_meant,
    taken_for,
    which_one,
)
from pearl_agent.agent.offers import Offer
from pearl_agent.agent.state import Finding
from pearl_agent.english.definitions import read_definitions
from pearl_agent.english.mentions import MARKED
from pearl_agent.english.places import place_of
from pearl_agent.errors import InputError
from pearl_agent.names import checked_name, fold, now_called
from pearl_agent.perception.perceiver import PERSON, SAME_BOX
from pearl_agent.recognition.choosing import may_be_a_person
from pearl_agent.recognition.galleries import RECOGNISED, UNMISTAKABLE
from pearl_agent.recognition.moves import nearest, performer
from pearl_agent.recognition.moves_matching import place_of_movement
from pearl_agent.recognition.pointing import read_pointer
from pearl_agent.tools.register_concept import register_concept


@tool(
    register_concept.name,
    description=register_concept.description,
    args_schema=register_concept.args_schema,
    response_format="content_and_artifact",
)
def register_subject(
    name: str,
    runtime: ToolRuntime[Context],
    kind: Literal["entity", "action"] = "entity",
    subject: str = "",
    period: str = "",
    photo: str = "",
) -> tuple[str, Finding]:
    context, name = runtime.context, checked_name(name)
    shown = footage_to_define(runtime, name, kind, period, photo)
    if shown.kind == "action":
        return _register_move(context, name, shown)
    asked = asked_which(context)
    is_reply = bool(asked and subject and not photo and fold(asked.concepts[-1]) == fold(name))
    if asked and is_reply and (stills := context.moment.stills(asked.evidence[-1])):
        # It is about the frame that was asked about, though the video has played on.
        shown = Shown("entity", stills[-1:], asked.evidence[-1])
    still, noun = shown.stills[-1], read_pointer(subject).noun
    is_now = shown.evidence is not None and still is context.moment.current[-1]
    is_bare = is_now and not subject and not context.request.box
    gone = named_and_gone(context) if is_bare and is_correcting(context) else None
    if gone and fold(gone[0].name) != fold(name):
        return _correct(context, gone[0].name, name, gone[1], noun, "")
    choice = subject_meant(context, name, still.frame().image, subject, is_now=is_now)
    # Where there is no conversation, nobody could answer; a second question would be nagging.
    if choice.rivals and context.request.history and is_now and not is_reply:
        evidence = (shown.evidence,) if shown.evidence else ()
        return which_one(name, choice), Finding(evidence, (name,), ends_as="question")

    meant = choice.subject
    others = [each for each in context.sight.now.beings if each.box.overlap(meant.box) <= SAME_BOX]
    place = f" ({place_of(meant.box)})" if is_reply or (is_now and others) else ""
    pictured = Pictured(still, meant, shown.evidence.start if shown.evidence else None)
    twins = taken_for(context, pictured)
    twin = next((each for each in twins if fold(each) != fold(name)), None)
    if twin and is_correcting(context) and shown.evidence:
        return _correct(context, twin, name, pictured, noun, place)
    if not twin or twins[twin] < RECOGNISED or fold(name) in map(fold, twins):
        return name_subject(context, name, pictured, noun, place)
    return _meet(context, twin, twins[twin], name, pictured, noun, place)


def _meet(
    context: Context, twin: str, score: float, name: str, shown: Pictured, noun: str, place: str
) -> tuple[str, Finding]:
    """A name for a subject that seems to have another."""
    heir, known = context.heir_of(name), concept_called(context, name)
    if heir and heir.name == twin:
        text = f"{now_called(name, twin)} That is {twin}."
        return text, Finding(shown.evidence(context), (twin,), ends_as="answer")
    if score >= UNMISTAKABLE and shown.time is not None and _may_ask(context, shown, noun):
        offer = Offer("correct", twin, known.name) if known else Offer("rename", twin, name)
        return offer.text, Finding(shown.evidence(context), offer[1:3], ends_as="question")
    text, finding = name_subject(context, name, shown, noun, place)
    if not context.request.history or _has_other_names(context):
        return f"{text} I had taken this one for {twin}.", finding
    offer = Offer("named", twin, finding.concepts[-1])
    return f"{text} {offer.text}", replace(finding, concepts=offer[1:3])


def _may_ask(context: Context, shown: Pictured, noun: str) -> bool:
    """Not where nobody could answer, or the user has left no doubt of what they mean."""
    request = context.request
    # The detector may have found only the one who holds it.
    is_held = shown.subject.label == PERSON and not may_be_a_person(noun)
    is_explicit = request.box or MARKED.search(request.text)
    can_answer = request.history and context.memory.writable
    return can_answer and not (is_explicit or is_held or _has_other_names(context))


def _has_other_names(context: Context) -> bool:
    """A reply could not say which of them it is about."""
    return len(read_definitions(context.request.text, context.names())[0]) > 1


def _correct(
    context: Context, wrong: str, name: str, shown: Pictured, noun: str, place: str
) -> tuple[str, Finding]:
    # The models run first, so that their failure changes nothing.
    text, finding = name_subject(context, name, shown, noun, place)
    taken_off = deny(context, context.concept(wrong), shown)
    return f"Then that is not {wrong}.{taken_off} {text}", replace(finding, ends_as="correction")


def _register_move(context: Context, name: str, shown: Shown) -> tuple[str, Finding]:
    assert shown.evidence
    start, end = shown.evidence.start, shown.evidence.end
    motion = context.moment.motion(start, end)
    if not (place := place_of_movement(motion)):
        span = context.moment.cite(shown.evidence)
        raise InputError(
            f"I recorded no movement at {span}. Say when it was, such as "
            f'"call the last 3 seconds {name}".'
        )
    description = describe_action(context, name, [still.frame() for still in shown.stills])
    frames = context.sight.past((start, end)) or [context.sight.now]
    body = performer(place, nearest(frames, (start + end) / 2))
    return remember(context, name, shown, description, box=body, motion=motion.to_bytes())
