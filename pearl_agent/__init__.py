"""PEARL Agent: name something in a video, then ask about it now or in the past."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pearl_agent.agent.context import Context
    from pearl_agent.agent.turns import Token, ToolResult, Turn
    from pearl_agent.assistant import Assistant
    from pearl_agent.config import Settings
    from pearl_agent.errors import InputError, PearlError
    from pearl_agent.models.interface import Picture, ToolCall
    from pearl_agent.toolkit import Models
    from pearl_agent.types import Box, Evidence, Frame

__all__ = [
    "Assistant",
    "Box",
    "Context",
    "Evidence",
    "Frame",
    "InputError",
    "Models",
    "PearlError",
    "Picture",
    "Settings",
    "Token",
    "ToolCall",
    "ToolResult",
    "Turn",
]

# Imported on first use, lightest first, so that `pearl --help` does not wait for LangGraph.
_MODULES = "errors types models.interface agent.turns config toolkit agent.context assistant"


def __getattr__(name: str) -> object:
    for module in _MODULES.split() if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
