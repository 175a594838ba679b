"""Correct_Concept: "that isn't Mira"."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.correcting import Pictured, deny
from pearl_agent.agent.naming import named_and_gone, subject_meant
from pearl_agent.agent.state import Finding
from pearl_agent.english.places import place_of
from pearl_agent.errors import InputError


@tool("Correct_Concept", parse_docstring=True, response_format="content_and_artifact")
def correct_concept(
    name: str, runtime: ToolRuntime[Context], subject: str = ""
) -> tuple[str, Finding]:
    """Learn that someone or something in the picture does not have a name that it was given.

    Args:
        name: The name that the user says is wrong.
        subject: The user's words for which one is meant, if any.
    """
    context = runtime.context
    concept = context.concept(name)
    if concept.kind == "action":
        raise InputError(
            f"{concept.name} is a move, and learns only from examples. Give this move its own name."
        )
    shown = _shown(context, concept.name, subject)
    text = f"Noted: the one {place_of(shown.subject.box)} is not {concept.name}."
    text += deny(context, concept, shown)
    return text, Finding(shown.evidence(context), (concept.name,), ends_as="correction")


def _shown(context: Context, name: str, words: str) -> Pictured:
    is_pointed_at = bool(words or context.request.box)
    if not is_pointed_at and (gone := named_and_gone(context)) and gone[0].name == name:
        return gone[1]
    meant = None if is_pointed_at else context.sight.subject_of(name)
    meant = meant or subject_meant(context, name, context.now.image, words, is_now=True).subject
    return Pictured.now(context, meant)
