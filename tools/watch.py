"""Watch, Watches and Unwatch: "tell me when Mira comes in"."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.names import unknown_names
from pearl_agent.english.questions import read_clause
from pearl_agent.english.statements import joined
from pearl_agent.english.words import fold
from pearl_agent.errors import InputError
from pearl_agent.lookup.watches import Watch
from pearl_agent.recognition.moves import Moves


@tool("Watch", parse_docstring=True, response_format="content_and_artifact")
def watch(event: str, runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """Raise a notice whenever someone appears, leaves or makes a named move from now on.

    Args:
        event: Such as "Mira comes in", "Tom leaves" or "someone does Windmill".
    """
    context = runtime.context
    if unknown := unknown_names(f"is {event}", context.names()):
        raise InputError(context.unknown(unknown))
    clause, moves = read_clause(event, context.names()), Moves(context.sight)
    named = [name for name in clause.names if name in moves.examples]
    if clause.has_content and not named:
        raise InputError(
            "I can watch for someone appearing, leaving or making a move that you have named. "
            'Try "Tell me when Mira comes in".'
        )
    who = [name for name in clause.names if name not in named]
    groups = [(name,) for name in who] if " or " in event and who else [tuple(who)]
    watches = [Watch(names, move, clause.leaving) for names in groups for move in named or [None]]  # type: ignore[list-item]
    seen, deeds = context.sight.now, moves.now() if named else []
    already = [each for each in watches if each.holds(seen, deeds)]
    for each in watches:
        context.watches.add(each, context.time if each in already else None)
    text = f"I'll tell you when {joined([str(each) for each in watches], 'or')}."
    if already and not clause.leaving:
        text = f"{already[0].notice(seen, deeds)[:-1]} now. {text[:-1]} again."
    return text, Finding(concepts=clause.names, ends_as="watch")


@tool(
    "Watches",
    response_format="content_and_artifact",
    extras={"examples": ["what are you watching for", "list the watches"]},
)
def watches(runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """List the watches."""
    listed = [str(each) for each in runtime.context.watches.listed()]
    text = f"I'll tell you when {joined(listed, 'or')}." if listed else "There are no watches."
    return text, Finding(ends_as="watch")


@tool(
    "Unwatch",
    parse_docstring=True,
    response_format="content_and_artifact",
    extras={
        "examples": [
            "stop watching for {name}",
            "stop telling me when {name}",
            "cancel the watch for {name}",
            "cancel all watches",
            "stop watching",
        ]
    },
)
def unwatch(runtime: ToolRuntime[Context], name: str = "") -> tuple[str, Finding]:
    """Cancel watches.

    Args:
        name: Cancel those that mention this name. Leave it out to cancel all.
    """
    context = runtime.context
    if fold(name) in {"", "all"}:
        dropped = context.watches.cancel(None)
    else:
        concepts = context.concepts_in(name) or [context.concept(name)]
        dropped = [each for concept in concepts for each in context.watches.cancel(concept.name)]
    told = joined([str(each) for each in dropped], "or")
    text = f"I'll no longer tell you when {told}." if dropped else "There was no such watch."
    return text, Finding(ends_as="watch")
