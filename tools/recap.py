"""Recap: what happened in a stretch of the stream, scene by scene."""

import re
from itertools import pairwise

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.compose.budget import spread
from pearl_agent.agent.context import Context
from pearl_agent.english.streams import find_stream
from pearl_agent.memory.moment import Still
from pearl_agent.models.change import changed_share
from pearl_agent.models.interface import Footage, Picture
from pearl_agent.types import Evidence

_MOST_SCENES = 6
_MOST_COMPARED = 240
"""Clips whose pictures are compared, spread over the period, so that hours cost seconds."""
_NEW_SCENE = 0.05
"""The share of the picture that must change between two clips for a scene to end there."""
_MOST_NOTICES = 1000
"""How far back, past the notices raised meanwhile, to look for the user's last message."""
_EVERYTHING = re.compile(r"(?:everything|all|it|(?:the|this) (?:whole )?\w+)(?: so far)?", re.I)


@tool(
    "Recap",
    parse_docstring=True,
    return_direct=True,
    response_format="content_and_artifact",
    extras={
        "examples": [
            "what happened while I was away",
            "what happened while I was gone",
            "what happened while I was out",
            "what did I miss",
            "what have I missed",
            "catch me up",
            "recap",
            "give me a recap",
            "give me a recap of {period}",
            "recap {period}",
            "what happened in {period}",
            "summarise {period}",
            "summarize {period}",
        ]
    },
)
def recap(runtime: ToolRuntime[Context], period: str = "") -> tuple[str, list[Evidence]]:
    """Tell what has happened, in time order, such as while the user was away.

    Args:
        period: Such as "the last 5 minutes" or "monday.mp4". Empty for since their last message.
    """
    context, period = _in_its_stream(runtime.context, period)
    start, end = _span(context, period)
    if not (clips := _clips(context, start, end)):
        if context.view.stream.epoch is not None:
            return f"I wasn't watching {context.view.stream.name} at that time.", []
        return f"I saw nothing in {context.moment.when(start, end)}.", []
    scenes = _scenes(context, clips, min(_MOST_SCENES, context.models.max_frames))
    frames = context.models.max_frames // len(scenes) if context.models.vlm.info.capable else 1
    named = [concept.name for concept in context.view.concepts() if concept.kind == "entity"]
    sightings = {name: context.sightings(name) for name in named}
    lines, cited = [], []
    for scene in scenes:
        stills = [_middle(context, clip) for clip in spread(scene, frames)]
        whole = context.evidence(scene[0].start, scene[-1].end)
        names = [name for name, seen in sightings.items() if _is_in(context, whole, name, seen)]
        who = f" ({', '.join(names)})" if names else ""
        lines.append(f"{runtime.context.moment.cite(whole)}{who}: {_describe(context, stills)}")
        cited.append(whole)
    return "\n".join(lines), cited


def _in_its_stream(context: Context, period: str) -> tuple[Context, str]:
    """A stream without a period is all of it."""
    streams, own = context.view.streams(), context.view.stream.name
    stream, rest = find_stream(f"in {period}", streams, own, names=context.names())
    if not stream:
        return context, period
    return context.of(stream.name), rest.removeprefix("in ") or "everything"


def _span(context: Context, period: str) -> tuple[float, float]:
    if _EVERYTHING.fullmatch(period.strip()) and not re.search("last|past|first", period, re.I):
        return 0.0, context.time
    if period.strip():
        return context.span(period)
    # Messages of the last moments are part of coming back, not of going away.
    here, returned = context.view.stream.name, context.time - 1
    messages = [each for each in context.exchanges(_MOST_NOTICES) if each.kind != "notice"]
    times = [each.time for each in messages if each.stream == here and each.time < returned]
    return max(times, default=0.0), context.time


def _clips(context: Context, start: float, end: float) -> list[Evidence]:
    """The clips of the period, the current one included, cut to fit it."""
    stored = [clip for clip in context.view.clips(start, end) if context.moment.is_past(clip)]
    spans = [clip.evidence for clip in stored if clip.times] + [context.moment.current_clip]
    cut = [context.evidence(max(start, span.start), min(end, span.end)) for span in spans]
    return [span for span in cut if span.start < span.end]


def _scenes(context: Context, clips: list[Evidence], most: int) -> list[list[Evidence]]:
    """Runs of clips, parted where the picture changes most."""
    places = spread(range(len(clips)), _MOST_COMPARED)
    pictures = (_middle(context, clips[place]).frame().image for place in places)
    changes = {
        place: changed_share(*pair)
        for place, pair in zip(places[1:], pairwise(pictures), strict=True)
    }
    greatest = sorted(changes, key=lambda place: -changes[place])[: most - 1]
    cuts = sorted(place for place in greatest if changes[place] >= _NEW_SCENE)
    return [clips[first:last] for first, last in pairwise([0, *cuts, len(clips)])]


def _middle(context: Context, clip: Evidence) -> Still:
    context.check_cancelled()
    return spread(context.moment.stills(clip), 1)[0]


def _is_in(context: Context, scene: Evidence, name: str, sightings: list[Evidence]) -> bool:
    """A sighting runs on across a missed frame, so a frame of the scene must show them too."""
    return any(
        each.stream == scene.stream and each.start < scene.end and scene.start < each.end
        for each in sightings
    ) and any(
        name in seen.visible and seen.time < scene.end
        for seen in context.sight.past((scene.start, scene.end))
    )


def _describe(context: Context, stills: list[Still]) -> str:
    frames = [still.frame() for still in stills]
    shown = Footage(frames) if frames[1:] else Picture(frames[0].image)
    reply = context.ask(shown, "\n" + context.prompts("recap"), max_tokens=32)
    # A small model that has answered goes on to invent.
    return re.split(r"(?<=\w\w[.!?])\s|\n", reply)[0] or "I cannot tell."
