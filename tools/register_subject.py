"""Register_Concept under the grounded method: one subject's crop, or a stretch of motion."""

from dataclasses import replace
from typing import Literal

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.defining import Shown, footage_to_define, remember
from pearl_agent.agent.descriptions import describe_action, describe_crop
from pearl_agent.agent.naming import is_correcting, subject_meant, taken_for, which_one
from pearl_agent.agent.state import Finding
from pearl_agent.english.places import place_of
from pearl_agent.errors import InputError
from pearl_agent.names import checked_name, fold
from pearl_agent.perception.perceiver import PERSON, SAME_BOX
from pearl_agent.recognition.moves import nearest, performer
from pearl_agent.recognition.moves_matching import place_of_movement
from pearl_agent.recognition.pointing import read_pointer
from pearl_agent.tools.register_concept import register_concept

_UNMISTAKABLE = 0.8
"""A match this good is the same subject in much the same frame."""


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
    asked = context.asked_back
    is_reply = bool(asked and subject and not photo and fold(asked.concepts[-1]) == fold(name))
    if asked and is_reply and (stills := context.moment.stills(asked.evidence[-1])):
        # It is about the frame that was asked about, though the video has played on.
        shown = Shown("entity", stills[-1:], asked.evidence[-1])
    still = shown.stills[-1]
    image = still.frame().image
    is_now = shown.evidence is not None and still is context.moment.current[-1]
    choice = subject_meant(context, name, image, subject, is_now=is_now)
    # Where there is no conversation, nobody could answer; a second question would be nagging.
    if choice.rivals and context.request.history and is_now and not is_reply:
        evidence = (shown.evidence,) if shown.evidence else ()
        return which_one(name, choice), Finding(evidence, (name,), ends_as="question")

    meant, twin = choice.subject, taken_for(context, choice.subject)
    crop = meant.box.grown(0.05).crop(image)
    description = describe_crop(context, name, crop, read_pointer(subject).noun)
    others = [each for each in context.sight.now.beings if each.box.overlap(meant.box) <= SAME_BOX]
    place = f" ({place_of(meant.box)})" if is_reply or (is_now and others) else ""
    text, finding = remember(context, name, shown, description, meant, place=place)
    is_faceless = meant.label == PERSON and not meant.face
    if is_faceless and not shown.evidence and context.sight.looks.perceiver.reads_faces:
        text += " I found no face in that photo, so I may take others for them. Try another."
    if not twin or fold(twin[0]) == fold(name):
        return text, finding
    if is_correcting(context) and shown.evidence:
        context.memory.reject(
            context.view.stream,
            context.time,
            twin[0],
            frames=[still],
            box=meant.box,
            features=meant.features,
            face=meant.face,
        )
        return f"Then that is not {twin[0]}. {text}", replace(finding, ends_as="correction")
    if twin[1] >= _UNMISTAKABLE:
        text += f' That looks just like {twin[0]}. If so, say "merge {name} into {twin[0]}".'
    return text, finding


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
