"""Tool calls as Qwen models write them: JSON between `<tool_call>` tags."""

import json
import re

from pearl_agent.models.interface import ToolCall

TOOL_CALL_TOKENS = 384
"""The longest reply that a model may spend on one step's calls."""


def parse_tool_calls(reply: str) -> list[ToolCall]:
    """The well-formed calls in a reply, in order."""
    calls = []
    for opening in re.finditer(r"<tool_call>\s*|\A\s*(?=\{)", reply):
        try:
            call, _ = json.JSONDecoder().raw_decode(reply, opening.end())
        except ValueError:
            continue
        if isinstance(call, dict):
            calls.append(make_tool_call(call.get("name"), call.get("arguments")))
    return [call for call in calls if call]


def make_tool_call(name: object, arguments: object) -> ToolCall | None:
    """A call whose arguments are a JSON object, decoded or not; None for anything else."""
    if isinstance(arguments, str) and arguments:
        try:
            arguments = json.loads(arguments)
        except ValueError:
            return None
    arguments = arguments or {}
    if isinstance(name, str) and isinstance(arguments, dict):
        return ToolCall(name, arguments)
    return None
