"""Watch: "tell me when Mira comes in"."""

from typing import Annotated

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent import reading
from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.notices import any_of, raised
from pearl_agent.english.paraphrase import spaced
from pearl_agent.errors import InputError
from pearl_agent.lookup.scenes import deeds_of
from pearl_agent.lookup.watches import odds_for
from pearl_agent.memory.watches import Watch
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Moves
from pearl_agent.tools.fields import scene_with
from pearl_agent.tools.watch_fields import clock_of, watches_in

_STALE = 5.0
_LATE = 10.0
"""Seconds of a stream by which some of it has been listened to, if any will be."""


@tool(
    "Watch", parse_docstring=True, response_format="content_and_artifact", extras={"usage": "EVENT"}
)
def watch(
    runtime: ToolRuntime[Context],
    event: str = "",
    scene: Annotated[
        Scene | None, scene_with("who", "strangers", "alone", "move", "edge", "says", "topic")
    ] = None,
    stream: str = "",
    hours: str = "",
    seconds: float = 0,
) -> tuple[str, Finding]:
    """Notify when someone comes, goes, moves or speaks, or stays or is gone for `seconds`.

    Args:
        hours: Such as "after 10 pm".
    """
    context = runtime.context
    given = Scene(**reading.scene_fields(context, dict(scene))) if scene else None
    wanted = watches_in(context, event, given, stream=stream, hours=hours, seconds=seconds)
    for each in wanted:
        _check(context, each)
    names, first = tuple(dict.fromkeys(n for w in wanted for n in w.scene.names)), wanted[0]
    text, held = f"I'll tell you when {any_of(wanted)}.", []
    if not first.scene.says and first.covers(context.view.stream, context.time) and _sees(context):
        seen, deeds = context.sight.now, Moves(context.sight).now() if first.scene.move else []
        held = [each for each in wanted if odds_for(each.scene, seen, deeds) > 0]
        is_open = not first.hours or first.hours.hold_at(clock_of(context).timestamp())
        if held and is_open and not first.seconds and first.scene.edge != "leaves":
            done = [(deed.by, deed.move) for deed in deeds_of(held[0].scene, deeds, seen.visible)]
            present = raised(held[0], seen, next(iter(done), None), placed=False)
            is_plain, awaited = first == Watch(first.scene), any_of(wanted)
            again = f"when {awaited} again" if is_plain else f"the next time {awaited}"
            text = f"{present[:-1]} now. I'll tell you {again}."
    context.watches.add(context.view, wanted, held)
    text = spaced(text, *_caveats(context, first, held=first in held))
    return text, Finding(concepts=names, ends_as="watch")


def _sees(context: Context) -> bool:
    """Whether there is a present frame. That of a camera which is down shows the past."""
    try:
        return bool(context.moment.current) and context.moment.idle < _STALE
    except InputError:
        return False


def _check(context: Context, wanted: Watch) -> None:
    if unknown := [name for name in wanted.scene.names if name not in context.names()]:
        raise InputError(context.unknown(unknown))
    if wanted.seconds and (wanted.scene.move or wanted.scene.says):
        raise InputError("I can time a stay or an absence, but no move or speech. Leave that out.")
    meant = [each for each in context.memory.streams() if wanted.stream in {None, each.name}]
    if wanted.needs_clock and all(each.epoch is None for each in meant):
        raise InputError(
            f"{wanted.stream or context.view.stream.name} has no clock, as only a live stream has, "
            "so I cannot tell the time of day in it. Leave the time out."
        )


def _caveats(context: Context, wanted: Watch, *, held: bool) -> list[str]:
    scene, is_file = wanted.scene, context.view.stream.epoch is None
    is_here = wanted.stream in {None, context.view.stream.name}
    is_unheard = scene.says and is_here and context.time > _LATE and not context.view.listened()
    caveats = {
        "I cannot tell voices apart, so it may be someone else.": scene.speakers,
        "But so far I wasn't listening to this stream.": is_unheard,
        "I count from now.": wanted.seconds and held != (scene.edge == "leaves"),
        "That is for the cameras only: a file has no clock.": (
            wanted.needs_clock and is_file and is_here
        ),
    }
    return [text for text, applies in caveats.items() if applies]
