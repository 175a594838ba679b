"""Retrieve_Concepts: the concepts that a question and its options mention."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.names import unknown_names


@tool("Retrieve_Concepts", parse_docstring=True, response_format="content_and_artifact")
def retrieve_concepts(
    query: str, runtime: ToolRuntime[Context], like: str = ""
) -> tuple[str, Finding]:
    """Look up the named people, things and movements that a question mentions.

    Args:
        query: The question, with any pronoun replaced by the name that it stands for.
        like: A description to find a concept by, when the user does not say its name.
    """
    context = runtime.context
    options = context.request.options
    # A multiple-choice question gets an answer whatever it mentions.
    if not options and (unknown := unknown_names(query, context.names())):
        return context.unknown(unknown), Finding(ends_as="answer")
    concepts = [c for text in [query, *options] for c in context.concepts_in(text)]
    if like:
        concepts += context.view.concepts_like(context.embed(like), 1)
    described = {concept.name: concept.description for concept in concepts}
    text = "; ".join(f"{name}: {description}" for name, description in described.items())
    return text or "No known name.", Finding(concepts=tuple(described), tell=False)
