"""Rewrite_Query: names mean nothing to the embedder, so they become descriptions."""

from collections.abc import Mapping

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english import words
from pearl_agent.english.mentions import names_in, replace_names, unmarked


@tool("Rewrite_Query", parse_docstring=True, response_format="content_and_artifact")
def rewrite_query(query: str, runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """Replace the names in a question by what they look like. Do this before a search.

    Args:
        query: The question, with its names.
    """
    context = runtime.context
    descriptions = {concept.name: concept.description for concept in context.concepts_in(query)}
    if not descriptions:
        return query, Finding(tell=False)
    plain = replace_names(query, descriptions, descriptions.__getitem__)
    brief = context.prompts(
        "rewrite", query=unmarked(query, descriptions), descriptions=descriptions
    )
    # Two tokens a word leave room for the rewrite, and none for rambling.
    rewritten = context.ask(brief, max_tokens=2 * len(plain.split())).strip('"')
    return rewritten if _is_faithful(rewritten, plain, descriptions) else plain, Finding(tell=False)


def _is_faithful(rewritten: str, plain: str, descriptions: Mapping[str, str]) -> bool:
    """Whether the names are gone, and the question and the descriptions are still there."""
    wanted = set(words.words_of(plain)) - words.FUNCTION_WORDS
    kept = wanted & set(words.words_of(rewritten))
    is_one_line = "\n" not in rewritten
    return is_one_line and not names_in(rewritten, descriptions) and len(kept) >= 0.8 * len(wanted)
