"""Tools from elsewhere: a file of the user's, and installed packages."""

import asyncio
import re
import runpy
import sys
from collections.abc import Iterable
from functools import wraps
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool

from pearl_agent import files
from pearl_agent.agent.usage import schema_of
from pearl_agent.errors import InputError

ENTRY_POINT_GROUP = "pearl_agent.tools"


def extra_tools(file: Path | None, given: Iterable[BaseTool]) -> list[BaseTool]:
    """Installed tools, then the file's, then those given. A later one replaces its namesake."""
    given = list(given)
    if strays := [each for each in given if not isinstance(each, BaseTool)]:
        raise InputError(f"{strays[0]!r} is not a tool. Mark it with LangChain's @tool.")
    tools = [*_installed_tools(), *(_tools_in(file) if file else ()), *given]
    for tool in tools:
        _check_examples(tool)
    return [_blocking(tool) for tool in tools]


def _installed_tools() -> list[BaseTool]:
    """Each entry point names a tool, a list of tools, or a module that holds some."""
    tools = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP)):
        try:
            found = entry.load()
        except Exception as error:
            raise InputError(
                f"The plugin {entry.value} fails with {_one_line(error)}. Fix or uninstall it."
            ) from error
        if isinstance(found, BaseTool):
            found = [found]
        tools += _tools_among(found if isinstance(found, list | tuple) else vars(found).values())
    return tools


def _tools_in(path: Path) -> list[BaseTool]:
    """Every tool at the top level of a Python file."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check --tools.")
    files.read_bytes(path, files.TOOLS)  # Python would read any amount.
    # It may import the files beside it, but those must not hide an installed package.
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        tools = _tools_among(runpy.run_path(str(path)).values())
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} cannot be loaded: {_one_line(error)}") from error
    if not tools:
        raise InputError(f"{path} holds no tool. Mark a function with LangChain's @tool.")
    return tools


def _tools_among(values: Iterable[object]) -> list[BaseTool]:
    return [value for value in values if isinstance(value, BaseTool)]


def _check_examples(tool: BaseTool) -> None:
    """A bad phrase would otherwise break every turn, or catch every message."""
    examples = (tool.extras or {}).get("examples", [])
    if not isinstance(examples, list | tuple) or not all(isinstance(e, str) for e in examples):
        raise InputError(f"The examples of {tool.name} must be a list of phrases.")
    for example in examples:
        slots = re.findall(r"\{(\w+)\}", example)
        if len(set(slots) & set(schema_of(tool).get("properties", ()))) < len(slots):
            raise InputError(
                f"The example {example!r} of {tool.name} cannot be filled in. "
                "Each {name} must be a different argument of the tool."
            )


def _blocking(tool: BaseTool) -> BaseTool:
    """An `async def` tool as the graph needs it, which calls each tool on a thread of its own."""
    if not isinstance(tool, StructuredTool) or tool.func or not (coroutine := tool.coroutine):
        return tool

    @wraps(coroutine)
    def run(*args: Any, **kwargs: Any) -> Any:
        return asyncio.run(coroutine(*args, **kwargs))  # type: ignore[arg-type]

    return tool.model_copy(update={"func": run})


def _one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
