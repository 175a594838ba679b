"""Scripts of `TIME text` lines, and replaying one."""

import logging
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pearl_agent import files
from pearl_agent.agent.turn import MAX_TURN_LENGTH
from pearl_agent.agent.turns import Turn
from pearl_agent.assistant import Assistant
from pearl_agent.config import Settings
from pearl_agent.errors import InputError
from pearl_agent.ingest.opening import memory_path
from pearl_agent.session.clerk import Clerk
from pearl_agent.times import format_time, parse_time
from pearl_agent.toolkit import Models
from pearl_agent.video.source import Source

log = logging.getLogger(__name__)

_STRIDE = 4.0
"""Seconds of video between two reports of progress."""
_LEAD = 20.0
"""Seconds by which decoding may run ahead, too few to fill the queue of clips."""


class Line(NamedTuple):
    time: float
    text: str


Timed = TypeVar("Timed", bound=tuple[Any, ...])


def read_script(path: Path) -> list[Line]:
    return read_lines(path, read_line)


def read_lines(path: Path, read: Callable[[str], Timed]) -> list[Timed]:
    """In the order of their times, which come first. Blank lines and # comments are skipped."""
    text = files.without_controls(files.read_text(path, files.SCRIPT))
    rows = text.replace("\N{NO-BREAK SPACE}", " ").split("\n")
    lines = []
    for number, row in enumerate(map(str.strip, rows), 1):
        if row and not row.startswith("#"):
            try:
                lines.append(read(row))
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
    if not lines:
        raise InputError(f"{path} has no turns. Write lines such as `0:43 This is Mira.`")
    return sorted(lines, key=lambda line: line[0])


def read_line(row: str) -> Line:
    typed, *text = row.split(maxsplit=1)
    time = parse_time(typed[:40])
    if not text:
        raise InputError(f"nothing follows the time. Write, for example, `{typed} This is Mira.`")
    if len(text[0]) > MAX_TURN_LENGTH:
        raise InputError(f"a turn can have up to {MAX_TURN_LENGTH:,} characters. Shorten it.")
    return Line(time, text[0])


def play(assistant: Assistant, to: float, progress: Callable[[float], None]) -> None:
    """`advance`, with reports of how far it is. The video is decoded while the models work."""
    while not assistant.ended and assistant.time + _STRIDE < to:
        assistant.advance(assistant.time + _STRIDE, wait=assistant.lag > _LEAD)
        progress(max(0.0, assistant.time - assistant.lag))
    assistant.advance(to)


def ready_at(
    time: float,
    source: Source,
    settings: Settings,
    models: Models,
    progress: Callable[[float], None],
) -> Assistant:
    """An assistant that has played a file to a time while the models for answering were loaded.

    A memory that was made for it is removed again if one of them cannot be.
    """

    def check(reached: float) -> None:
        if models.failure:
            raise models.failure
        progress(reached)

    if source.live:
        return Assistant(source, settings=settings, models=models, load="all")
    is_new = not (path := memory_path(source, settings)).exists()
    assistant = Assistant(source, settings=settings, models=models, load="indexing")
    try:
        play(assistant, time, check)
        assistant.load_models()
    except BaseException as error:
        assistant.close()
        if is_new and error is models.failure:
            shutil.rmtree(path)
        raise
    return assistant


def _strides(assistant: Assistant, to: float) -> Iterator[float]:
    while not assistant.ended and assistant.time + _STRIDE < to:
        assistant.advance(assistant.time + _STRIDE)
        yield assistant.time
    assistant.advance(to)
    yield assistant.time


def replay(
    assistant: Assistant, lines: list[Line], progress: Callable[[float], None]
) -> Iterator[Turn]:
    """Each turn at its time, which for a live source counts from now, and any notices between."""
    origin, clerk = 0.0, Clerk(assistant)
    assistant.library.watches.is_replaying = True
    if assistant.source and assistant.source.live:
        assistant.advance(0)
        origin = assistant.time
    for line in lines:
        for time in _strides(assistant, origin + line.time):
            progress(time)
            yield from assistant.notices()
        if assistant.ended and assistant.shot and line.time > assistant.shot.time + 1:
            end = format_time(assistant.shot.time)
            log.warning("The video ends at %s, before %s.", end, format_time(line.time))
        turn = clerk.turn_for(line.text) or assistant.ask(line.text)
        if clerk.over.is_set():
            return
        yield turn
