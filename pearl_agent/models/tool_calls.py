"""Tool calls as Qwen models write them: JSON between `<tool_call>` tags, or from 3.5 on XML."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pearl_agent.models.interface import ToolCall

TOOL_CALL_TOKENS = 384
"""The longest reply that a model may spend on one step's calls."""

_MOST_OPENINGS = 64
"""More than fit in so many tokens. Each that fails may have been read to the end of the reply."""
_OPENING = re.compile(r"<function=([^<>\n]+)>|<tool_call>\s*|\A\s*(?=\{)")
_BODY = re.compile(r"((?:(?!<function=).)*?)</function>", re.DOTALL)
# Models sometimes leave a parameter unclosed.
_PARAMETER = re.compile(
    r"<parameter=([^<>\n]+)>\n?(.*?)\n?(?:</parameter>|(?=<parameter=)|\Z)", re.DOTALL
)
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}


def parse_tool_calls(reply: str, tools: Sequence[Mapping[str, Any]] = ()) -> list[ToolCall]:
    """The well-formed calls in a reply, in order. `tools` tell which of XML's values are text."""
    calls: list[ToolCall | None] = []
    at = 0
    for _ in range(_MOST_OPENINGS):
        if not (opening := _OPENING.search(reply, at)):
            break
        at = opening.end()
        if name := opening[1]:
            if body := _BODY.match(reply, at):
                calls.append(_from_xml(name.strip(), body[1], tools))
                at = body.end()
            continue
        try:
            written, at = json.JSONDecoder().raw_decode(reply, at)
        except (ValueError, RecursionError):
            at = max(at, 1)
            continue
        for call in written if isinstance(written, list) else [written]:  # SmolLM2 writes a list.
            if isinstance(call, dict):
                calls.append(make_tool_call(call.get("name"), call.get("arguments")))
    return [call for call in calls if call]


def make_tool_call(name: object, arguments: object) -> ToolCall | None:
    """A call whose arguments are a JSON object, decoded or not; None for anything else."""
    if isinstance(arguments, str) and arguments:
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return None
    arguments = arguments or {}
    if isinstance(name, str) and isinstance(arguments, dict):
        return ToolCall(name, arguments)
    return None


def _from_xml(name: str, body: str, tools: Sequence[Mapping[str, Any]]) -> ToolCall:
    functions = {tool["function"]["name"]: tool["function"] for tool in tools}
    fields = functions.get(name, {}).get("parameters", {}).get("properties", {})
    texts = {key.strip(): text for key, text in _PARAMETER.findall(body)}
    return ToolCall(name, {key: _value(text, fields.get(key, {})) for key, text in texts.items()})


def _value(text: str, field: Mapping[str, Any]) -> Any:
    """XML has no quotes, so only the schema tells the name "007" from a number."""
    types = str([each.get("type") for each in field.get("anyOf", [field])])
    word = text.strip().lower()
    if "string" in types:
        return None if "null" in types and word in ("null", "none") else text
    try:
        return _CONSTANTS[word] if word in _CONSTANTS else json.loads(text)
    except (ValueError, RecursionError):
        return text
