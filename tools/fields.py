"""A query's fields as a tool's arguments, in as few words as a model needs to fill them in."""

from collections.abc import Collection
from typing import Annotated, Any, get_args

from pydantic import Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from pearl_agent.query import Asks, Query, Scene

_ANCHORS = ("after", "before", "during")


def scene_with(*offered: str) -> WithJsonSchema:
    """The whole of a scene, spelt out for each anchor of each tool, would fill a small context."""
    names = {"type": "array", "items": {"type": "string"}}
    kinds = {"edge": {"enum": ["arrives", "leaves"]}, "nth": {"type": "integer"}}
    kinds |= {"who": names, "shows": {"type": "string"}, "move": {"type": "string"}}
    kinds |= {"says": {"type": "string"}}
    kinds |= {flag: {"type": "boolean"} for flag in ("strangers", "alone", "topic")}
    properties = {name: kinds[name] for name in offered}
    return WithJsonSchema(
        {"type": "object", "properties": properties, "additionalProperties": False}
    )


def fields_of_query(offered: Collection[str], example: str) -> dict[str, Any]:
    """For `create_model`. A model is shown those `offered`; the grammar may fill in any other."""
    asks = Annotated[Asks | None, WithJsonSchema({"enum": list(get_args(Asks))})]
    fields: dict[str, Any] = {
        "query": (str, Field("", description=f'The question in words, such as "{example}"')),
        "asks": (asks, Field(None, description=Query.model_fields["asks"].description)),
    }
    for name, info in Query.model_fields.items():
        fields.setdefault(name, (info.annotation, info))
    fields["period"] = str, Field("", description='As typed, such as "the last 5 minutes".')
    for name in _ANCHORS:
        fields[name] = (
            Annotated[Scene | None, scene_with("who", "edge", "nth", "shows", "says")],
            None,
        )
    for name in fields.keys() - {"query", "asks", *offered}:
        fields[name] = SkipJsonSchema[fields[name][0]], fields[name][1]  # type: ignore[misc]
    return fields
