"""Rename_Concept: another name for a concept, or one concept made of two."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.names import checked_name
from pearl_agent.english.words import fold
from pearl_agent.errors import InputError


@tool("Rename_Concept", parse_docstring=True, response_format="content_and_artifact")
def rename_concept(old: str, new: str, runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """Change a name when the user asks for it. If the new name is known too, the two are merged.

    Args:
        old: The name until now.
        new: The name from now on.
    """
    context = runtime.context
    old, new = context.concept(old).name, checked_name(new)
    # A merge cannot be undone, so a model must not be talked into one by text in the video.
    if not all(fold(name) in fold(context.request.text) for name in (old, new)):
        raise InputError("Both names must come from you. Try /rename OLD to NEW.")
    is_merge = fold(new) != fold(old) and fold(new) in map(fold, context.names())
    context.memory.rename(context.view.stream, context.time, old, new)
    new = context.concept(new).name
    context.watches.rename(old, new)
    text = f"{old} and {new} are now one: {new}." if is_merge else f"{old} is now called {new}."
    return text, Finding(concepts=(new,), ends_as="correction")
