"""A question that picks streams, as a plain question to each of them."""

import re
from collections.abc import Callable

from pearl_agent.english.saying import saying_in, sentences_of
from pearl_agent.english.setting import Setting
from pearl_agent.english.streams import UnclearStream, find_stream
from pearl_agent.names import tidy
from pearl_agent.query import Query

Reader = Callable[[str, Setting], list[Query]]
"""Reads words that pick no stream."""

_THERE = "in the video"
"""Stands for the words that pick one."""
_ONLY_THERE = re.compile(rf"(?:and )?(?:(?:what|how) about )?{_THERE}\W*", re.I)
_GOING_IN = re.compile(
    r"\b(?:(went)|go(?:es|ing)?|gone(?! in ))(?= (?:back )?(?:in|into|to) )", re.I
)
_COMING_FROM = re.compile(
    r"\b(?:c[oa]m|arriv|enter|return|got|get|walk)\w* (?:\w+ )?from (?!\d|noon|midnight)", re.I
)
_WHICH = re.compile(
    r"^(?:[io]n )?(?:which|what) (?:camera|room|video|recording|stream|file)s? "
    r"(?P<verb>is|are|was|were|did) (?P<rest>.+?)(?: [io]n)?(?P<end>(?: (?:right )?now)?[?.!]*)$"
    r"|^where (?P<has>has|have) (?P<who>.+) been\b(?P<when>.*)",
    re.I,
)
_EACH = re.compile(
    r"\b[io]n (?:both|each|every|all)(?: of)?(?: the)? "
    r"(?:(?P<cameras>camera)|(?P<files>video|recording|file)|stream)s?\b",
    re.I,
)
_MOST_STREAMS = 6
"""Those that "in each video" is answered for."""


def read_by_stream(text: str, setting: Setting, read: Reader) -> list[Query]:
    """Each query's times are those of its stream. Raises `UnclearStream`."""
    if setting.streams[1:] and not _is_spoken(text, setting):
        text = _WHICH.sub(_as_where_or_when, tidy(text))
        if each := _EACH.search(text):
            return _of_each(each, setting, read)
    stream, text = without_stream(text, setting)
    if stream and setting.last and _ONLY_THERE.fullmatch(text):
        return [_moved(setting.last.query, stream, setting)]
    if stream:
        return [q.but(stream=q.stream or stream) for q in read(text, setting.within(stream))]
    queries, kept = read(text, setting), setting.last and setting.last.query.stream
    # A follow-up keeps the stream of the last question.
    if kept and any(query.stream == kept and query.is_windowed for query in queries):
        return read(text, setting.within(kept))
    return queries


def without_stream(text: str, setting: Setting) -> tuple[str | None, str]:
    """The stream, unless it is the memory's only one, and the words that are left to read."""
    is_spoken = _is_spoken(text, setting)
    said = text if is_spoken else _GOING_IN.sub(lambda verb: "came" if verb[1] else "come", text)
    stand_in = "" if is_spoken else _THERE
    stream, rest = find_stream(
        said, setting.streams, setting.stream, names=setting.names, stand_in=stand_in
    )
    if not stream or (is_spoken and _was_all_said(text, setting)):
        return None, text
    if not is_spoken and _COMING_FROM.search(text):
        raise UnclearStream(
            f"I do not follow where someone comes from. Ask who left {stream.name}."
        )
    rest = re.sub(rf"\b(?:out of|outside(?: of)?) {_THERE}", "out of the picture", rest, flags=re.I)
    return stream.name if setting.streams[1:] else None, rest


def _is_spoken(text: str, setting: Setting) -> bool:
    return any(saying_in(each, setting.was_said) for each in sentences_of(text))


def _was_all_said(text: str, setting: Setting) -> bool:
    """ "See you on Monday" is all words if that is what was said."""
    saying = saying_in(text, setting.was_said)
    return bool(saying and saying.tail[1:] and setting.was_said(saying.tail.strip(" ?.!")))


def _as_where_or_when(asked: re.Match[str]) -> str:
    """Either answer names the streams."""
    if asked["has"]:
        return f"when {asked['has']} {asked['who']} been here{asked['when']}"
    if asked["verb"].lower() in {"is", "are"}:
        return f"where {asked['verb']} {asked['rest']}{asked['end']}"
    return f"when {asked['verb']} {asked['rest']} here{asked['end']}"


def _of_each(each: re.Match[str], setting: Setting, read: Reader) -> list[Query]:
    text = f"{each.string[: each.start()]}{_THERE}{each.string[each.end() :]}"
    kind = [s for s in setting.streams if each["files" if s.epoch is None else "cameras"]]
    if len(streams := kind or setting.streams) > _MOST_STREAMS:
        raise UnclearStream(
            f"That is {len(streams)} streams. Ask about one, or about none for all."
        )
    return [q.but(stream=s.name) for s in streams for q in read(text, setting.within(s.name))]


def _moved(query: Query, stream: str, setting: Setting) -> Query:
    """ "And in the yard?" is about the same time of day."""
    shift = setting.within(stream).shift(query.stream or setting.stream, stream) or 0.0
    start, end = (None if time is None else time + shift for time in (query.start, query.end))
    return query.but(stream=stream, start=start, end=end, options=())
