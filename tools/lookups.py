"""Look, Sightings, Search_Stream and Match_Move: a query's fields in, a result out."""

from typing import Any

from langchain_core.tools import BaseTool, StructuredTool
from langgraph.prebuilt import ToolRuntime
from pydantic import ConfigDict, create_model

from pearl_agent.agent import reading
from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Finding
from pearl_agent.english.streams import UnclearStream
from pearl_agent.english.wording import worded
from pearl_agent.errors import InputError
from pearl_agent.lookup import search
from pearl_agent.lookup.answer import answer
from pearl_agent.result import Result
from pearl_agent.tools.converse import not_understood
from pearl_agent.tools.fields import fields_of_query
from pearl_agent.types import Evidence

_WHEN = "period after before during nearest nth stream"


def find(context: Context, text: str) -> list[Evidence]:
    if not (query := reading.roughly(context, text)).says:
        return search.find(context.sources, query)
    result = answer(context.sources, query)
    return list(result.evidence) if result.quotes else []


def _visible(context: Context, result: Result) -> tuple[str, ...] | None:
    """Who is in the present frames that were looked at."""
    if not result.query.now or result.doubt == "unwatched":
        return None
    sight = context.sight.of(result.query.stream or context.view.stream.name)
    return tuple(dict.fromkeys(n for seen in result.pictures or [sight.now] for n in seen.visible))


def _lookup(name: str, description: str, example: str, offered: str, default: str = "") -> BaseTool:
    def run(runtime: ToolRuntime[Context], **arguments: Any) -> tuple[str, Finding]:
        context, text = runtime.context, arguments["query"] or default
        if not text and not arguments["asks"]:
            raise InputError(f'{name} needs a question, such as "{example}"')
        try:
            query = reading.query_of(context, name, {**arguments, "query": text})
        except UnclearStream as error:
            return str(error), Finding(ends_as="declined")
        if not query and name == "Search_Stream":
            query = reading.roughly(context, text)
            query = query if query.says else query.but(asks="what", shows=None, question=text)
        if not query:
            return not_understood(context, text)
        if unknown := context.unknown_among(query.all_names):
            return context.unknown(unknown), Finding(ends_as="answer")
        result = answer(context.sources, query)
        names = [*result.names, *(each for hit in result.hits for each in (hit.name, hit.move))]
        return worded(result, context.moment), Finding(
            result.evidence,
            tuple(dict.fromkeys(filter(None, [*query.who, *names]))),
            _visible(context, result),
            searched=not (result.query.now or query.says),
            result=result,
        )

    fields = fields_of_query(offered.split(), example)
    config = ConfigDict(arbitrary_types_allowed=True)
    schema = create_model(name, __config__=config, runtime=(ToolRuntime[Context], ...), **fields)
    return StructuredTool.from_function(
        run,
        name=name,
        description=description,
        args_schema=schema,
        response_format="content_and_artifact",
        extras={"usage": "[QUESTION]" if default else "QUESTION"},
    )


look = _lookup(
    "Look",
    "Answer a question about the present picture: who is there, where, and what it shows.",
    "Who is here?",
    "who without among besides strangers alone place shows question stream",
    default="Who is here?",
)
sightings = _lookup(
    "Sightings",
    "Tell from the timeline who was in view, when, how long, how often, and in what order.",
    "Who was with Mira in the last five minutes?",
    f"who without among besides strangers alone edge again by at_least at_most guess {_WHEN}",
)
search_moments = _lookup(
    "Search_Stream",
    "Find an earlier moment by what was said, or was shown: a deed, clothes, a thing or a place.",
    "What did Mira pick up?",
    f"who shows says topic question {_WHEN}",
)
match_move = _lookup(
    "Match_Move",
    "Tell which named movement is being made or was made, by whom, when and how many times.",
    "How many times did Mira do Windmill?",
    "who move now period nth stream",
    default="Which move is this?",
)
