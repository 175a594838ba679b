"""Correct_Concept: "that isn't Mira"."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.naming import subject_meant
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
    concept, still = context.concept(name), context.moment.current[-1]
    if concept.kind == "action":
        raise InputError(
            f"{concept.name} is a move, and learns only from examples. Give this move its own name."
        )
    meant = context.sight.subject_of(concept.name)
    if not meant or subject or context.request.box:
        meant = subject_meant(
            context, concept.name, context.now.image, subject, is_now=True
        ).subject
    context.memory.reject(
        context.view.stream,
        context.time,
        concept.name,
        frames=[still],
        box=meant.box,
        features=meant.features,
        face=meant.face,
    )
    text = f"Noted: the one {place_of(meant.box)} is not {concept.name}."
    evidence = (context.evidence(min(still.time, context.time), context.time),)
    return text, Finding(evidence, (concept.name,), ends_as="correction")
