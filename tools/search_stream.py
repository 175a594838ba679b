"""Search_Stream as in the paper: the K clips nearest the query, each with N neighbours."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding, concepts_of, steps_of
from pearl_agent.english.mentions import replace_names
from pearl_agent.english.periods import find_period
from pearl_agent.lookup.clips import nearest_clips
from pearl_agent.types import Evidence


@tool("Search_Stream", parse_docstring=True, response_format="content_and_artifact")
def search_stream(query: str, runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """Find the earlier clips that best match a description.

    Args:
        query: What to look for, in words that describe how it looks. Use no names.
    """
    context = runtime.context
    best = [clip for clip, _ in nearest_clips(context.sources, query, context.settings.top_k)]
    neighbours = context.settings.neighbours
    if neighbours is None:
        named = concepts_of(steps_of(runtime.state))  # type: ignore[arg-type]
        kinds = {context.concept(name).kind for name in named}
        neighbours = 0 if kinds == {"action"} else 1
    around = [near for clip in best for near in context.view.around(clip, neighbours)]
    found = [clip for clip in dict.fromkeys(best + around) if context.moment.is_past(clip)]
    spans = ", ".join(context.moment.cite(clip.evidence) for clip in best)
    text = f"Best clips: {spans}." if best else "There are no earlier clips."
    return text, Finding(tuple(clip.evidence for clip in found), tell=False, searched=True)


def find_by_description(context: Context, text: str) -> list[Evidence]:
    """The paper's search, with each name plainly replaced by its description."""
    period, text = find_period(text)
    described = {concept.name: concept.description for concept in context.concepts_in(text)}
    query = replace_names(text, described, described.__getitem__)
    span = context.span(period.text) if period else None
    return [
        clip.evidence
        for clip, _ in nearest_clips(context.sources, query, context.settings.top_k, span)
    ]
