"""Watch, Watches and Unwatch: "tell me when Mira comes in"."""

from typing import Annotated

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent import reading
from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.paraphrase import joined
from pearl_agent.english.presence import awaited, noticed
from pearl_agent.errors import InputError
from pearl_agent.lookup.scenes import about, deeds_of
from pearl_agent.lookup.watches import holds
from pearl_agent.names import fold
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Moves
from pearl_agent.tools.fields import scene_with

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
) -> tuple[str, Finding]:
    """Raise a notice whenever someone appears, leaves, makes a named move or says some words.

    Args:
        event: Such as "Mira comes in", "someone does Windmill" or "someone says goodbye".
        scene: The same as fields, in place of the words.
    """
    context = runtime.context
    given = [Scene(**reading.scene_fields(context, dict(scene)))] if scene else []
    scenes = given or reading.read_watch(context, event)
    if not scenes or (scene := scenes[0]).shows:
        raise InputError(
            "I can watch for someone appearing, leaving, making a move that you have named, or "
            'saying something. Try "Tell me when Mira comes in".'
        )
    if unknown := [name for name in scene.names if name not in context.names()]:
        raise InputError(context.unknown(unknown))
    if scene.says:
        return _listen_for(context, [each.but(nth=None) for each in scenes])
    scene = scene.but(again=False, nth=None, edge=scene.edge if scene.edge == "leaves" else None)
    watches = [about(scene, name) for name in scene.among] or [scene]
    seen, deeds = context.sight.now, Moves(context.sight).now() if scene.move else []
    already = [each for each in watches if holds(each, seen, deeds)]
    for each in watches:
        context.watches.add(each, context.time if each in already else None)
    text = f"I'll tell you when {joined([*map(awaited, watches)], 'or')}."
    if already and not scene.edge:
        done = [(deed.by, deed.move) for deed in deeds_of(already[0], deeds, seen.visible)]
        text = f"{noticed(already[0], seen, next(iter(done), None))[:-1]} now. {text[:-1]} again."
    return text, Finding(concepts=scene.names, ends_as="watch")


def _listen_for(context: Context, scenes: list[Scene]) -> tuple[str, Finding]:
    for scene in scenes:
        context.watches.listen_for(scene, context.time)
    text = f"I'll tell you when {joined([*map(awaited, scenes)], 'or')}."
    if scenes[0].speakers:
        text += " I cannot tell voices apart, so it may be someone else."
    if context.time > _LATE and not context.view.listened():
        text += " But so far I wasn't listening to this stream."
    return text, Finding(concepts=scenes[0].names, ends_as="watch")


@tool(
    "Watches",
    response_format="content_and_artifact",
    extras={"examples": ["what are you watching for", "list the watches"]},
)
def watches(runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """List the watches."""
    listed = [*map(awaited, runtime.context.watches.listed())]
    text = f"I'll tell you when {joined(listed, 'or')}." if listed else "There are no watches."
    return text, Finding(ends_as="watch")


@tool(
    "Unwatch",
    parse_docstring=True,
    response_format="content_and_artifact",
    extras={
        "usage": "NAME|all",
        "examples": [
            "stop watching for {name}",
            "stop listening for {name}",
            "stop telling me when {name}",
            "cancel the watch for {name}",
            "cancel all watches",
            "stop watching",
        ],
    },
)
def unwatch(runtime: ToolRuntime[Context], name: str = "") -> tuple[str, Finding]:
    """Cancel watches.

    Args:
        name: Cancel those that mention this name, or these words. Leave it out to cancel all.
    """
    context = runtime.context
    if fold(name) in {"", "all"}:
        dropped = context.watches.cancel(None)
    elif context.watches.listening() and (spoken := _words_in(context, name)):
        dropped = [each for words in spoken for each in context.watches.cancel(words)]
    else:
        concepts = context.concepts_in(name) or [context.concept(name)]
        dropped = [each for concept in concepts for each in context.watches.cancel(concept.name)]
    told = joined([*map(awaited, dropped)], "or")
    text = f"I'll no longer tell you when {told}." if dropped else "There was no such watch."
    return text, Finding(ends_as="watch")


def _words_in(context: Context, text: str) -> list[str]:
    """Those of "someone says goodbye", or of "goodbye" unless that is a name."""
    scenes = reading.read_watch(context, text)
    if not any(scene.says or scene.names for scene in scenes):
        scenes = reading.read_watch(context, f"someone mentions {text}")
    return [scene.says for scene in scenes if scene.says]
