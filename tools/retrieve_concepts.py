"""Retrieve_Concepts: the concepts that a question and its options mention."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.mentions import unknown_names


@tool("Retrieve_Concepts", parse_docstring=True, response_format="content_and_artifact")
def retrieve_concepts(
    query: str, runtime: ToolRuntime[Context], like: str = "", who: list[str] | None = None
) -> tuple[str, Finding]:
    """Look up the named people, things and movements that a question mentions.

    Args:
        query: The question, with any pronoun replaced by the name that it stands for.
        like: A description to find a concept by, when the user does not say its name.
        who: The names, if they are known already. The question is then not read for any.
    """
    context = runtime.context
    options = context.request.options
    # A multiple-choice question gets an answer whatever it mentions.
    known = context.names()
    unknown = unknown_names(query, known) if who is None else context.unknown_among(who)
    if unknown and not options:
        return context.unknown(unknown), Finding(ends_as="answer")
    if who is None:
        concepts = [c for text in [query, *options] for c in context.concepts_in(text)]
    else:
        concepts = [context.concept(name) for name in who if name in known]
    if like:
        concepts += context.view.concepts_like(context.embed(like), 1)
    described = {concept.name: concept.description for concept in concepts}
    text = "; ".join(f"{name}: {description}" for name, description in described.items())
    return text or "No known name.", Finding(concepts=tuple(described), tell=False)
