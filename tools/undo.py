"""Undo: taking back the last change to names."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding, is_by_a_model
from pearl_agent.english.changes import undone
from pearl_agent.errors import InputError
from pearl_agent.recognition.undoing import undo as take_back


@tool("Undo", response_format="content_and_artifact", extras={"typed": True})
def undo(runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """Take back the last naming, correction, rename or merge."""
    if is_by_a_model(runtime.state):
        raise InputError("Only you can take a change back. Try /undo.")
    if (context := runtime.context).request.by_agent:
        raise InputError("Only the user can take a change back, in the chat or on the page.")
    steps = take_back(context.memory, context.sight.looks.impressions)
    names = [name for step in steps for name in step[1:] if name in context.names()]
    return undone(steps), Finding(concepts=tuple(names), ends_as="correction")
