"""Streams: the videos and cameras that the memory holds."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.times import format_time

_EXAMPLES = [
    example.format(kind)
    for kind in ("streams", "videos", "recordings", "cameras")
    for example in ("list the {}", "list my {}", "which {} do you have", "what {} do you have")
]


@tool("Streams", response_format="content_and_artifact", extras={"examples": _EXAMPLES})
def list_streams(runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """List the videos and cameras."""
    context, lines = runtime.context, []
    for place, stream in enumerate(context.memory.streams(), 1):
        is_this = stream.id == context.view.stream.id
        seen = context.memory.seconds_seen(stream)
        facts = ["a camera"] * (stream.epoch is not None)
        facts += ["this one" if is_this else f"{format_time(seen)} seen"]
        lines.append(f"{place}. {stream.name} ({', '.join(facts)})")
    return "\n".join(lines), Finding(ends_as="answer")
