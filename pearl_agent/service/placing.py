"""A message that names no stream may ask anything, but must not name someone on a guessed one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import wraps

from langchain_core.tools import BaseTool, StructuredTool

from pearl_agent.agent.state import Finding
from pearl_agent.english.paraphrase import joined
from pearl_agent.methods import Method

POINTING = ("Register_Concept", "Correct_Concept")
"""The tools that take "this" to be in the present frame."""


def which_of(streams: Sequence[str]) -> str:
    return f"On which stream: {joined(streams, 'or')}? Choose one, and say it again."


def unplaced(method: Method, streams: Sequence[str]) -> Method:
    """The method, with the tools that point at someone asking which stream is meant instead."""

    def asking_back(tool: BaseTool) -> BaseTool:
        assert isinstance(tool, StructuredTool) and tool.func

        @wraps(tool.func)
        def ask(*_: object, **__: object) -> tuple[str, Finding]:
            return which_of(streams), Finding(ends_as="question")

        return tool.model_copy(update={"func": ask})

    tools = (asking_back(tool) if tool.name in POINTING else tool for tool in method.tools)
    return replace(method, tools=tuple(tools))
