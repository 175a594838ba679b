"""Rename_Concept: another name for a concept, or one concept made of two."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.naming import name_stranger, rename
from pearl_agent.agent.offers import Offer, last_turn
from pearl_agent.agent.state import Finding, is_by_a_model
from pearl_agent.english.corrections import asks_to_merge
from pearl_agent.errors import InputError
from pearl_agent.names import checked_name, fold, stranger_in


@tool("Rename_Concept", parse_docstring=True, response_format="content_and_artifact")
def rename_concept(old: str, new: str, runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """Change a name when the user asks for it.

    Args:
        old: The name until now.
        new: The name from now on.
    """
    context = runtime.context
    is_typed = all(fold(name) in fold(context.request.text) for name in (old, new))
    if fold(old) in {"him", "her", "it", "this", "that"} - {*map(fold, context.names())}:
        old = _talked_about(context)
    is_a_label = context.recognises and fold(old) not in map(fold, context.names())
    number = stranger_in(old) if is_a_label else None
    old, new = old if number else context.concept(old).name, checked_name(new)
    # After a rewind, the name may be one that is given only later.
    holders = [*context.view.concepts(), *context.memory.concepts()]
    taken = next((c for c in holders if fold(c.name) == fold(new) != fold(old)), None)
    taken = None if not taken or old in taken.was else taken
    # No model makes a merge; nor may it make up either name of a renaming.
    if is_by_a_model(runtime.state) and (taken or not is_typed):
        raise InputError("Both names must come from you. Try /rename OLD to NEW.")
    if number:
        return name_stranger(context, number, new)
    if asks_to_merge(context.request.text):
        new = new if taken or fold(new) == fold(old) else context.concept(new).name
    elif context.memory.writable and taken and taken.kind == context.concept(old).kind:
        question = Offer("merge", old, taken.name).text
        return question, Finding(concepts=(old, taken.name), ends_as="question")
    return rename(context, old, new)


def _talked_about(context: Context) -> str:
    last = last_turn(context)
    names = last.concepts if last and last.concepts else [*context.visible()]
    if len(names) != 1:
        raise InputError("Say whose name is to change, as in /rename Tom to Thomas.")
    return names[0]
