"""Export_Clip: a part of the stream as an MP4 file in the working folder."""

import itertools
import re
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.english.periods import find_period
from pearl_agent.errors import InputError, PearlError
from pearl_agent.times import format_time
from pearl_agent.types import Evidence, Frame
from pearl_agent.video.file import FileSource
from pearl_agent.video.opening import open_source
from pearl_agent.video.pixels import MAX_FRAME_SIDE
from pearl_agent.video.sound import FOR_PEOPLE, Tape
from pearl_agent.video.source import Source
from pearl_agent.video.writing import write_mp4

_LEAD_IN = re.compile(
    r"^(?:me )?(?:(?:the|that|this|an?) )?(?:part|bit|clip|moment|scene|video)\b"
    r" ?(?:(?:where|when|in which|of|with)\b)? ?",
    re.I,
)
_PRESENT = {"", "this", "that", "it"}


@tool(
    "Export_Clip",
    parse_docstring=True,
    return_direct=True,
    response_format="content_and_artifact",
    extras={"examples": ["save {what}", "export {what}"]},
)
def export_clip(runtime: ToolRuntime[Context], what: str = "") -> tuple[str, list[Evidence]]:
    """Save a part of the video as an MP4 file. Use it only when the user asks to save or export.

    Args:
        what: What happens in that part, or a period such as "the last 10 seconds".
    """
    context = runtime.context
    part = _locate(context, what)
    source = _original(context, part)
    if source and source.duration:
        if part.start >= source.duration:
            source.close()
            raise InputError(f"The video ended at {format_time(source.duration)}, before that.")
        part = replace(part, end=min(part.end, source.duration))
    with _new_file(part) as path:
        if source:
            with closing(source), _sound(source, part) as sound:
                fps = _frame_rate(source, part)
                write_mp4(path, _played(context, source, part, fps), fps, sound)
        else:
            write_mp4(path, _stored(context, part), 1)
    quality = "" if source else " It has the frames that memory keeps, one a second."
    return f"Saved {context.moment.cite(part)} as {path}.{quality}", [part]


def _locate(context: Context, what: str) -> Evidence:
    wanted = _LEAD_IN.sub("", what.strip())
    period, rest = find_period(wanted, has_clock=context.view.stream.epoch is not None)
    if period and not _LEAD_IN.sub("", rest):
        found = [context.evidence(*context.span(period.text))]
    elif wanted.lower() in _PRESENT:
        found = [context.moment.current_clip]
    else:
        found = context.find(wanted)
    if not found or found[0].end <= found[0].start or not context.moment.stills(found[0]):
        raise InputError(
            f'I have no footage of "{wanted or "this"}" to save. '
            'Try "save the last 10 seconds" or "save from 0:12 to 0:20".'
        )
    return found[0]


def _original(context: Context, part: Evidence) -> Source | None:
    """The file that the part came from, if it still lies there. Memory outlives its source."""
    stream = context.memory.stream(part.stream)
    if stream.epoch is None and "://" not in stream.location and Path(stream.location).is_file():
        with suppress(InputError):
            source = open_source(Path(stream.location))
            return source if source.fingerprint == stream.fingerprint else None
    return None


def _sound(source: Source, part: Evidence) -> AbstractContextManager[Tape | None]:
    track = source.soundtrack if isinstance(source, FileSource) else None
    return closing(track.tape(part.start, FOR_PEOPLE)) if track else nullcontext()


def _frame_rate(source: Source, part: Evidence) -> float:
    with closing(source.shots(part.start)) as shots:
        durations = [shot.duration for shot in itertools.islice(shots, 30)]
    return min(60.0, max(1.0, round(len(durations) / (sum(durations) or 1), 2)))


def _played(context: Context, source: Source, part: Evidence, fps: float) -> Generator[Frame]:
    """What is on screen at each tick, so that a file with a varying rate keeps its pace."""
    tick = 0
    with closing(source.shots(part.start)) as shots:
        for shot in shots:
            if shot.time >= part.end:
                return
            context.check_cancelled()
            image, until = shot.image(MAX_FRAME_SIDE), min(shot.time + shot.duration, part.end)
            while (time := part.start + (tick + 0.5) / fps) < until or not tick:
                yield Frame(time, image)
                tick += 1


def _stored(context: Context, part: Evidence) -> Iterator[Frame]:
    for still in context.moment.stills(part):
        context.check_cancelled()
        yield still.frame()


@contextmanager
def _new_file(part: Evidence) -> Iterator[Path]:
    """An empty file named from times alone, so that no user's or model's words become a path."""
    stem = f"clip_{format_time(part.start)}_{format_time(part.end)}".replace(":", "-")
    try:
        for number in itertools.count(1):
            path = Path.cwd() / (f"{stem}.mp4" if number == 1 else f"{stem}_{number}.mp4")
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
        try:
            yield path
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise PearlError(
            f"The clip cannot be saved in the working folder: {error.strerror}. "
            "Free some space, or start from another folder."
        ) from error
