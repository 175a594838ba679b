"""Watches and Unwatch: listing and cancelling what is watched for."""

import re
from dataclasses import replace

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.notices import any_of, described
from pearl_agent.english.streams import UnclearStream, stream_called
from pearl_agent.english.watching import (
    CANCELLINGS,
    LISTINGS,
    picked,
)
from pearl_agent.errors import InputError
from pearl_agent.memory.phrases import bare, pattern_of
from pearl_agent.memory.watches import Standing, Watch
from pearl_agent.names import fold
from pearl_agent.query import Scene
from pearl_agent.times import format_time
from pearl_agent.tools.watch_fields import watches_in

_WHICH = "I cannot tell which watch that is. Give a name, or its words or number from /watches."


@tool("Watches", response_format="content_and_artifact", extras={"examples": LISTINGS})
def watches(runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """List the watches."""
    return _listing(runtime.context), Finding(ends_as="watch")


def _listing(context: Context) -> str:
    listed, stream = context.watches.listed(context.view), context.view.stream
    if not listed:
        return "There are no watches."

    def start(standing: Standing) -> str:
        is_later = context.time < standing.time
        is_ahead = is_later and context.watches.is_ahead(standing, stream, context.time)
        return f", from {format_time(standing.time)} on" * is_ahead

    if not listed[2:] and all(s.watch == Watch(s.watch.scene) and not start(s) for s in listed):
        return f"I'll tell you when {any_of([each.watch for each in listed])}."
    lines = (f"Watch {each.id}: {described(each.watch)}{start(each)}." for each in listed)
    return "\n".join(["I'll tell you of these.", *lines])


@tool(
    "Unwatch",
    parse_docstring=True,
    response_format="content_and_artifact",
    extras={"usage": "NAME|NUMBER|all", "examples": CANCELLINGS},
)
def unwatch(runtime: ToolRuntime[Context], name: str = "") -> tuple[str, Finding]:
    """Cancel watches.

    Args:
        name: A name, number or words; none for all.
    """
    context = runtime.context
    listed = context.watches.listed(context.view)
    is_a_name = fold(name) in map(fold, context.names())
    numbers = None if is_a_name else picked(name, [each.id for each in listed])
    if numbers is None:
        chosen = _chosen(context, re.sub(r"(?i)^all (?:of )?", "", name), listed)
    else:
        chosen = [each for each in listed if each.id in numbers]
        if listed and (len(chosen) < len(numbers) or not numbers):
            raise InputError(_WHICH)
    context.watches.cancel(chosen, context.view)
    told = any_of([each.watch for each in chosen])
    text = f"I'll no longer tell you when {told}." if chosen else "There was no such watch."
    return text, Finding(ends_as="watch")


def _chosen(context: Context, text: str, listed: list[Standing]) -> list[Standing]:
    """By their very words, by a name or a stream alone, by what they await, or by spoken words."""
    if same := [each for each in listed if fold(described(each.watch)) == fold(text)]:
        return same
    alone = fold(re.sub(r"(?i)^(?:the|my) |'s$", "", text))
    names = {fold(name): name for name in context.names()}
    said = [names.get(part) for part in re.split(r",? (?:and|or) |, ", alone)]
    said = [names[alone]] if alone in names else said
    if all(said):
        return [s for s in listed if any(_mentions(s.watch.scene, n) for n in said if n)]
    if re.fullmatch(r"(?:a |any )?strangers?", alone):
        return [each for each in listed if each.watch.scene.strangers]
    if placed := [s for s in listed if s.watch.stream and _is_called(context, text, s.watch)]:
        return placed
    try:
        wanted = watches_in(context, text)
    except InputError as error:
        spoken = [s for s in listed if s.watch.scene.says and _mentions(s.watch.scene, text)]
        if spoken or not listed:
            return spoken
        raise InputError(_WHICH) from error
    for each in wanted:
        if unknown := [name for name in each.scene.names if name not in context.names()]:
            raise InputError(context.unknown(unknown))
    exact = [each for each in listed if each.watch in wanted]
    return exact or [each for each in listed if any(_fits(each.watch, it) for it in wanted)]


def _is_called(context: Context, text: str, known: Watch) -> bool:
    try:
        stream = stream_called(text, context.memory.streams(), context.view.stream.name)
    except UnclearStream:
        return False
    return stream.name == known.stream


def _fits(known: Watch, said: Watch) -> bool:
    """Whatever is left unsaid may be anything."""
    if said.scene.says:
        is_alike = bool(known.scene.says) and _mentions(known.scene, said.scene.says)
    else:
        first, second = (
            it.scene.but(edge=None) if it.scene.edge == "arrives" else it.scene
            for it in (known, said)
        )
        is_alike = first == second
    unsaid = {f: getattr(known, f) for f in ("stream", "hours", "seconds") if not getattr(said, f)}
    return is_alike and known == replace(said, scene=known.scene, until=known.until, **unsaid)


def _mentions(scene: Scene, words: str) -> bool:
    pattern = pattern_of(words)
    return words in (*scene.names, scene.says) or bool(
        pattern and pattern.search(bare(scene.says or ""))
    )
