"""Rename_Concept: another name for a concept, or one concept made of two."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.naming import name_stranger
from pearl_agent.agent.state import Finding, is_by_a_model
from pearl_agent.errors import InputError
from pearl_agent.names import checked_name, fold, stranger_in


@tool("Rename_Concept", parse_docstring=True, response_format="content_and_artifact")
def rename_concept(old: str, new: str, runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """Change a name when the user asks for it. If the new name is known too, the two are merged.

    Args:
        old: The name until now.
        new: The name from now on.
    """
    context = runtime.context
    is_a_label = context.recognises and fold(old) not in map(fold, context.names())
    number = stranger_in(old) if is_a_label else None
    old, new = old if number else context.concept(old).name, checked_name(new)
    is_merge = fold(new) != fold(old) and fold(new) in map(fold, context.names())
    # A merge cannot be undone, so no model makes one; nor may it make up either name of a renaming.
    is_typed = all(fold(name) in fold(context.request.text) for name in (old, new))
    if is_by_a_model(runtime.state) and (is_merge or not is_typed):
        raise InputError("Both names must come from you. Try /rename OLD to NEW.")
    if number:
        return name_stranger(context, number, new)
    context.memory.rename(context.view.stream, context.time, old, new)
    new = context.concept(new).name
    text = f"{old} and {new} are now one: {new}." if is_merge else f"{old} is now called {new}."
    return text, Finding(concepts=(new,), ends_as="correction")
