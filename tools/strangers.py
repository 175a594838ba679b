"""Strangers: those who have been seen but not named."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.paraphrase import times_in_words
from pearl_agent.english.places import place_of
from pearl_agent.recognition.strangers import strangers
from pearl_agent.types import Evidence

_LISTED = 8


@tool("Strangers", response_format="content_and_artifact")
def list_strangers(runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """List the strangers, each with a number and a picture."""
    context = runtime.context
    every = sorted(strangers(context.sight).values(), key=lambda each: each.last_seen)
    if not every:
        return "I have seen no stranger.", Finding(ends_as="answer")
    lines, cited = [], []
    for stranger in every[-_LISTED:]:
        visits, shown = stranger.visits, ""
        if picture := next(stranger.pictures(), None):
            cited.append(Evidence(picture.stream, picture.still.time, picture.still.time))
            shown = (
                f" Pictured {place_of(picture.subject.box)} at {context.moment.cite(cited[-1])}."
            )
        last = f"{'last ' * bool(visits[1:])}at {context.moment.cite(visits[-1])}"
        lines.append(f"{stranger.name}: seen {times_in_words(len(visits))}, {last}.{shown}")
    if every[_LISTED:]:
        lines.append(f"`pearl memory strangers` lists all {len(every)}.")
    lines.append(f'To name one, say "{every[-1].name} is" and the name.')
    return "\n".join(lines), Finding(tuple(cited), ends_as="answer")
