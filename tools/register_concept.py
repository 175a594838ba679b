"""Register_Concept as in the paper: the present frame or the current clip, and a description."""

from typing import Literal

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.defining import footage_to_define, remember
from pearl_agent.agent.descriptions import describe_action, describe_entity
from pearl_agent.agent.state import Finding
from pearl_agent.names import checked_name


@tool("Register_Concept", parse_docstring=True, response_format="content_and_artifact")
def register_concept(
    name: str,
    runtime: ToolRuntime[Context],
    kind: Literal["entity", "action"] = "entity",
    subject: str = "",
    period: str = "",
    photo: str = "",
) -> tuple[str, Finding]:
    """Remember the name that the user has just given to a person, animal, thing or movement.

    Args:
        name: The name, exactly as the user wrote it.
        kind: "action" for a movement, otherwise "entity".
        subject: The user's words for which one is meant, such as "the dog on the left".
        period: When a movement was shown, if the user says, such as "the last 3 seconds".
        photo: A picture file that the user named, to use instead of the present frame.
    """
    context, name = runtime.context, checked_name(name)
    shown = footage_to_define(runtime, name, kind, period, photo)
    frames = [still.frame() for still in shown.stills]
    if shown.kind == "action":
        description = describe_action(context, name, frames)
    else:
        description = describe_entity(context, name, frames[-1].image, subject)
    return remember(context, name, shown, description)
