"""What happens around every tool call: events, timing, and errors as results."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolInvocationError
from langgraph.types import Command

from pearl_agent.agent.context import Cancelled, Context
from pearl_agent.agent.state import Finding, finding_of
from pearl_agent.agent.turns import ToolResult
from pearl_agent.errors import PearlError
from pearl_agent.models.interface import ToolCall


def run_tool(
    request: ToolCallRequest, execute: Callable[[ToolCallRequest], ToolMessage | Command[Any]]
) -> ToolMessage | Command[Any]:
    call, runtime = request.tool_call, request.runtime
    context: Context = runtime.context  # type: ignore[assignment]
    context.check_cancelled()
    runtime.stream_writer(ToolCall(call["name"], call["args"]))
    began = time.perf_counter()
    try:
        result = execute(request)
    except Cancelled:
        raise
    except (Exception, SystemExit) as error:
        if not isinstance(error, PearlError | ToolInvocationError) and _is_ours(request.tool):
            raise
        result = ToolMessage(
            _explain(call["name"], error),
            tool_call_id=call["id"],
            artifact=Finding(ends_as="error"),
            status="error",
        )
    if not isinstance(result, ToolMessage):
        return result
    finding = finding_of(result)
    if not finding.ends_as and (
        context.request.text.startswith("/") or (request.tool and request.tool.return_direct)
    ):
        result.artifact = replace(finding, ends_as="answer")
    runtime.stream_writer(ToolResult(call["name"], result.text))
    timing = (call["name"], time.perf_counter() - began)
    return Command(update={"messages": [result], "timings": [timing]})


def _is_ours(tool: BaseTool | None) -> bool:
    """A bug in a built-in tool stays fatal; one in a user's tool costs only its turn."""
    module = getattr(getattr(tool, "func", None), "__module__", None) or ""
    return module.startswith("pearl_agent.")


def _explain(name: str, error: BaseException) -> str:
    if isinstance(error, PearlError):
        return str(error)
    if isinstance(error, ToolInvocationError):
        problem = (error.filtered_errors or error.source.errors())[0]
        argument = ".".join(map(str, problem["loc"]))
        return f"{name} cannot use its argument {argument}: {problem['msg']}."
    return f"{name} failed with {type(error).__name__}: {error}"
