"""The tools' schemas as a model gets them: short and, for a small one, cut to fit the message."""

from collections.abc import Sequence
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from pearl_agent.agent.usage import schema_of
from pearl_agent.english.allowed import Allowed

Schema = dict[str, Any]

_OF_A_FRAME = ("who", "whether", "how_many", "what")
_TEXT = {"type": "string", "pattern": r"^[\w ,'-]{3,80}$"}
_EDGE = {"enum": ["arrives", "leaves"]}


def shortened(tools: Sequence[BaseTool]) -> list[Schema]:
    """Without defaults and nulls, and with a field that several lookups share described once."""
    schemas, described = [convert_to_openai_tool(tool) for tool in tools], set[str]()
    for schema in schemas:
        fields = schema["function"]["parameters"].get("properties", {})
        for name, field in fields.items() if "asks" in fields else ():
            field = {**field, **field.get("anyOf", [{}])[0]}
            dropped = {"default", "anyOf"}
            if field.get("description") in described:
                dropped.add("description")
            fields[name] = {key: value for key, value in field.items() if key not in dropped}
            described.add(field.get("description", ""))
    return schemas


def narrowed(tools: Sequence[BaseTool], allowed: Allowed) -> list[Schema]:
    """With Converse, which takes no arguments here, as the way to decline."""
    schemas = [bare("Converse")]
    for tool in tools:
        offered = schema_of(tool).get("properties", {})
        if "asks" not in offered or not set(allowed.fields) <= set(offered):
            continue
        for asks in _asks_of(tool.name, allowed):
            values = _values(asks, allowed)
            needed = {"asks", "question", *allowed.fields}
            needed |= {"who"} if asks in {"when", "how_long", "gap", "how_often"} else set()
            is_a_claim = asks == "whether" or (tool.name == "Search_Stream" and asks != "what")
            needed |= {"shows"} if is_a_claim else set()
            if set(allowed.fields) <= set(values):
                fields = {name: value for name, value in values.items() if name in offered}
                schemas.append(_tool(tool.name, _object(fields, [*needed & set(fields)])))
    return schemas


def bare(name: str) -> Schema:
    """A tool with no arguments, where it only matters that it is chosen."""
    return _tool(name, _object({}, []))


def _asks_of(tool: str, allowed: Allowed) -> list[str]:
    if tool == "Look":
        return [asks for asks in allowed.asks if allowed.now and asks in _OF_A_FRAME]
    earlier = [asks for asks in allowed.asks if not (allowed.now and asks in _OF_A_FRAME)]
    if tool == "Search_Stream":
        return [asks for asks in earlier if asks in {"who", "whether", "when", "what"}]
    return [asks for asks in earlier if asks not in {"what", "whether"} and tool == "Sightings"]


def _values(asks: str, allowed: Allowed) -> Schema:
    """In the order of the prompt's examples."""
    count = len(allowed.names)
    names = {"type": "array", "items": {"enum": allowed.names}, "minItems": 1, "maxItems": count}
    given = set(allowed.fields)
    values: dict[str, tuple[Schema, object]] = {
        "asks": ({"const": asks}, True),
        "who": (names, count),
        "without": (names, count and "without" in given),
        "besides": (names, count and "besides" in given),
        "strangers": ({"const": True}, "strangers" in given),
        "alone": ({"const": True}, "alone" in given),
        "edge": (_EDGE, asks in {"when", "how_often"}),
        "nth": ({"enum": allowed.nths}, "nth" in given),
        "shows": (_TEXT, True),
        "question": (_TEXT, asks == "what"),
        "period": ({"const": allowed.period}, allowed.period),
    }
    return {name: schema for name, (schema, is_offered) in values.items() if is_offered}


def _object(properties: Schema, required: list[str]) -> Schema:
    closed = {"type": "object", "additionalProperties": False}
    return {**closed, "properties": properties, "required": sorted(required)}


def _tool(name: str, parameters: Schema) -> Schema:
    return {"type": "function", "function": {"name": name, "parameters": parameters}}
