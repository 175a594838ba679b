"""Words and tool arguments as queries. The agent meets the English reader here and nowhere else."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import ValidationError

from pearl_agent.agent.context import Context
from pearl_agent.agent.introductions import own_name
from pearl_agent.english import allowed, reader
from pearl_agent.english.mentions import replace_names
from pearl_agent.english.periods import Period
from pearl_agent.english.setting import Earlier, Setting
from pearl_agent.english.streams import UnclearStream, stream_called
from pearl_agent.english.timing import period_fields
from pearl_agent.errors import InputError
from pearl_agent.lookup.answer import takes_a_search
from pearl_agent.lookup.transcript import Transcript
from pearl_agent.memory import Exchange
from pearl_agent.models.interface import ToolCall
from pearl_agent.names import fold, labels_in, marked, stranger_called, stranger_in
from pearl_agent.perception.perceiver import BEINGS
from pearl_agent.query import ANY_MOVE, ANY_WORDS, Query, Scene
from pearl_agent.result import Result
from pearl_agent.types import Evidence

LOOKUPS = ("Look", "Sightings", "Search_Stream", "Match_Move")
_ROLES = ("who", "without", "among", "besides")


def load_dictionaries() -> None:
    """Spares the first message about a second."""
    reader.read_questions("Was Mira waering a hat?", Setting(["Mira"], 0))


def read(context: Context, text: str, results: Sequence[Result] = ()) -> list[Query]:
    """A query for each question of a message, or none if any word of it is not understood."""
    answers = [tuple(filter(None, result.names)) for result in results]
    setting = replace(_in_conversation(context), answers=answers)
    if options := context.request.options:
        return [reader.read_with_options(text, options, setting)]
    return reader.read_questions(text, setting)


def roughly(context: Context, text: str) -> Query:
    """For a search that is wanted whatever the words are."""
    return reader.read_search(text, _setting(context))


def read_watch(context: Context, event: str) -> list[Scene]:
    return reader.read_events(event, _setting(context))


def nearest_question(context: Context, text: str) -> Query:
    return reader.nearest_question(text, _setting(context))


def allowed_by(context: Context, text: str) -> allowed.Allowed | None:
    return allowed.allowed_by(text, _in_conversation(context))


def call_for(query: Query, text: str) -> ToolCall:
    """The call that answers a query. Its words go along, for a tool that replaces one of ours."""
    if query.says:
        tool = "Search_Stream"
    elif query.move:
        tool = "Match_Move"
    elif query.now:
        tool = "Look"
    else:
        tool = "Search_Stream" if takes_a_search(query) else "Sightings"
    return ToolCall(tool, {"query": text, **query.model_dump(mode="json", exclude_defaults=True)})


def query_of(context: Context, tool: str, arguments: Mapping[str, Any]) -> Query | None:
    """From the fields if they say what is asked; else from the words, if those are understood."""
    fields = {name: value for name, value in arguments.items() if value not in (None, "", (), [])}
    text, period = fields.pop("query", ""), fields.pop("period", "")
    if "asks" not in fields:
        query = next(iter(read(context, text)), None) if text else None
        is_past = tool in {"Sightings", "Search_Stream"}
        return query.but(now=False) if query and is_past else query
    setting = _setting(context)
    if "stream" in fields:
        fields["stream"] = stream_called(
            str(fields["stream"]), setting.streams, setting.stream
        ).name
        setting = setting.within(fields["stream"])
    if period:
        fields |= period_fields(*Period(period).bounds(setting.time, setting.epoch))
    fields |= {"now": True} if tool == "Look" else {}
    fields |= {"move": fields.get("move", ANY_MOVE)} if tool == "Match_Move" else {}
    if fields["asks"] == "said" or "says" in fields:
        fields.setdefault("says", ANY_WORDS)
        fields.pop("question", None)
        fields["asks"] = "said" if fields["asks"] == "what" else fields["asks"]
    if fields["asks"] == "what" and tool != "Match_Move":
        fields.setdefault("question", text or None)
    if context.request.options and "options" not in fields:
        fields["options"] = read(context, context.request.text)[0].options
    try:
        return Query(**scene_fields(context, fields))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "its arguments"
        raise InputError(
            f"{tool} cannot use {where}: {problem['msg'].removeprefix('Value error, ')}."
        ) from None


def scene_fields(context: Context, fields: Mapping[str, Any]) -> dict[str, Any]:
    """With each name spelt as it was given, and in braces among free words."""
    known = {fold(name): name for name in context.names()}

    def spelt(name: Any) -> Any:
        return (
            known.get(fold(name).strip("{}"), known.get(fold(name), name))
            if isinstance(name, str)
            else name
        )

    mended = dict(fields)
    for field, value in fields.items():
        if field in _ROLES:
            mended[field] = [*map(spelt, value if isinstance(value, list | tuple) else [value])]
        elif field in {"move", "guess"}:
            mended[field] = spelt(value)
        elif field in {"shows", "question"} and isinstance(value, str):
            mended[field] = replace_names(value, known.values(), marked)
        elif isinstance(value, Mapping | Scene):
            mended[field] = scene_fields(context, dict(value))
    return mended


def _setting(context: Context) -> Setting:
    concepts = context.view.concepts()
    firsts = {concept.name: concept.views[0] for concept in concepts if concept.views}
    labels = {concept.name: concept.views[-1].label for concept in concepts if concept.views}
    transcript = cache(lambda: Transcript(context.view.speech(all_streams=True)))
    return Setting(
        [concept.name for concept in concepts],
        context.moment.present,
        context.view.stream.epoch,
        moves=[concept.name for concept in concepts if concept.kind == "action"],
        kinds={name: label for name, label in labels.items() if label not in {"", *BEINGS}},
        was_said=lambda phrase: bool(transcript().with_words(phrase)),
        own_name=lambda: own_name(context),
        here=lambda: _here(context),
        namings={
            name: Evidence(view.stream, view.start, view.start) for name, view in firsts.items()
        },
        stream=context.view.stream.name,
        streams=context.view.streams(),
        present_of=lambda stream: _present_of(context, stream),
    )


def _present_of(context: Context, stream: str) -> float:
    try:
        return context.moment.of(stream).present
    except InputError as error:
        raise UnclearStream(str(error)) from None


def _here(context: Context) -> list[str | None]:
    if not context.recognises or context.moment.is_down:
        return []
    seen = context.sight.now
    numbers = (being.stranger for being in seen.unnamed)
    return [*seen.visible, *(stranger_called(number) if number else None for number in numbers)]


def _read_again(exchange: Exchange, setting: Setting) -> list[Query]:
    shift = setting.shift(exchange.stream, setting.stream) or 0.0
    try:
        return reader.read_questions(exchange.input, replace(setting, time=exchange.time + shift))
    except InputError:  # Its stream or its period means nothing from here.
        return []


def _in_conversation(context: Context) -> Setting:
    setting = _setting(context)

    def is_known(name: str) -> bool:
        return name in setting.names or bool(stranger_in(name))

    for exchange in context.history:
        last, named = setting.last, tuple(n for n in exchange.concepts if is_known(n))
        labels = set(labels_in(exchange.answer))
        if not named and exchange.kind == "answer" and len(labels) == 1:
            named = tuple(labels)
        if exchange.kind in {"answer", "declined"}:
            queries = context.readings.of(exchange)
            if queries is None:  # It was asked in an earlier sitting.
                queries = _read_again(exchange, setting)
            last = None
            for query in queries[-1:]:
                answered = tuple(name for name in named if name not in query.all_names)
                answered = answered or (named[:1] if query.among else ())
                named = answered + query.who if len(answered) == 1 and not query.who else named
                if all(map(is_known, query.all_names)):
                    last = Earlier(query, answered, next(iter(exchange.evidence), None))
        setting = replace(setting, last=last, recent=[*filter(None, [named]), *setting.recent])
    return replace(setting, recent=[*filter(None, [context.just_named()]), *setting.recent])
