"""Stretches of streams as one MP4 file, or an instant as a picture."""

import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from pearl_agent.errors import InputError, PearlError
from pearl_agent.memory import Memory, Stream, spans
from pearl_agent.memory.moment import Moment, Still
from pearl_agent.memory.originals import original_of
from pearl_agent.times import format_time
from pearl_agent.types import Box, Evidence, Frame, Image
from pearl_agent.video.file import FileSource
from pearl_agent.video.pixels import MAX_FRAME_SIDE
from pearl_agent.video.segmenter import SAMPLE_SECONDS
from pearl_agent.video.sound import FOR_PEOPLE, Samples, Tape
from pearl_agent.video.writing import write_mp4

PICTURE_FORMATS = {"jpg": "JPEG", "png": "PNG"}
_BATCH = 60.0
"""Seconds of stored frames that are read at once."""
_CUT, _CUT_OVER_MOTION = 4.0, 5.0
"""A cut changes the average pixel by this many levels, and this many times more than is usual."""
_SHORTEST = 0.1


@dataclass(frozen=True)
class Piece:
    """A stretch of which there is footage: in the stream's own file, or else in the memory."""

    moment: Moment
    stream: Stream
    part: Evidence
    source: FileSource | None
    seconds: float
    """Less than the part's length, if the memory has only some of it."""
    side: int = MAX_FRAME_SIDE
    """A file's pictures are shrunk to fit it."""

    @cached_property
    def fps(self) -> float:
        if not self.source:
            return 1.0
        with closing(self.source.shots(self.part.start)) as shots:
            durations = [shot.duration for shot in itertools.islice(shots, 30)]
        return min(60.0, max(1.0, round(len(durations) / (sum(durations) or 1), 2)))

    @property
    def first(self) -> Image:
        if not self.source:
            return self.moment.stills(replace(self.part, end=self.part.start))[0].frame().image
        with closing(self._shown()) as shown:
            for image, _ in shown:
                return image
        raise self._broken(0.0)

    def without_tail(self) -> "Piece":
        """Ended at a cut in its last second, if it has one.

        A visit lasts until the next frame that was looked at, which may be someone else's by then.
        """
        start, end = self.part.start, self.part.end
        if not self.source:
            return self
        with closing(self.source.shots(max(start, end - 2 * SAMPLE_SECONDS))) as shots:
            inside = itertools.takewhile(lambda shot: shot.time < end, shots)
            seen = [(shot.time, shot.thumbnail(64, 48).astype(np.int16)) for shot in inside]
        jumps = {time: np.abs(b - a).mean() for (_, a), (time, b) in itertools.pairwise(seen)}
        least = max(_CUT, _CUT_OVER_MOTION * np.median([*jumps.values()] or [0]))
        for time, jump in jumps.items():
            if jump > least and time > max(start + _SHORTEST, end - SAMPLE_SECONDS):
                return replace(self, part=replace(self.part, end=time), seconds=time - start)
        return self

    def ticks(self, fps: float) -> int:
        """The last stored frame is shown, however little of its second there is."""
        return max(1, round(self.seconds * fps + (0 if self.source else 0.49)))

    def images(self, fps: float) -> Generator[Image]:
        """What is on screen at each tick, so that a file with a varying rate keeps its pace."""
        tick, ticks, image = 0, self.ticks(fps), None
        with closing(self._shown()) as shown:
            for image, until in shown:
                while tick < ticks and (tick + 0.5) / fps < until:
                    yield image
                    tick += 1
                if tick == ticks:
                    return
        if image is None or ticks - tick > 1.5 * fps:
            raise self._broken(tick / fps)
        yield from itertools.repeat(image, ticks - tick)

    def sound(self, seconds: float) -> Generator[Samples]:
        if self.source and (track := self.source.soundtrack):
            tape = track.tape(self.part.start, FOR_PEOPLE)
        else:
            tape = Tape(_silence(), self.part.start, FOR_PEOPLE)
        with closing(tape):
            for second in np.arange(seconds):
                yield tape.take(self.part.start + min(second + 1, seconds)).samples

    def _broken(self, second: float) -> PearlError:
        time = format_time(self.part.start + second)
        return PearlError(f"The footage of {self.stream.name} breaks off at {time}. Save less.")

    def _shown(self) -> Generator[tuple[Image, float]]:
        """Each picture, with the second of the piece at which it gives way."""
        if self.source:
            with closing(self.source.shots(self.part.start)) as shots:
                for shot in shots:
                    yield shot.image(self.side), shot.time + shot.duration - self.part.start
            return
        elapsed = 0.0
        for still, seconds in _stored(self.moment, self.part):
            yield still.frame().image, (elapsed := elapsed + seconds)


def pieces_of(moment: Moment, memory: Memory, parts: Sequence[Evidence]) -> list[Piece | None]:
    """Each part cut down to what there is, and to what has happened. None if nothing is left."""
    streams = {part.stream: memory.stream(part.stream) for part in parts}
    sources = {name: original_of(stream) for name, stream in streams.items()}
    pieces: list[Piece | None] = []
    for part in parts:
        stream, source = streams[part.stream], sources[part.stream]
        start, end = max(0.0, part.start), min(part.end, moment.view.whole(part.stream).time)
        if source and (duration := source.duration):
            if len(parts) == 1 and end > start >= duration:
                raise InputError(f"{stream.name} ended at {format_time(duration)}, before that.")
            kept = [(start, min(end, duration))]
        else:
            source, kept = None, _kept(moment, part.stream, start, end)
        if (seconds := sum(last - first for first, last in kept)) > 0:
            cut = replace(part, start=kept[0][0], end=kept[-1][1])
            pieces.append(Piece(moment, stream, cut, source, seconds))
        else:
            pieces.append(None)
    return pieces


def piece_at(moment: Moment, memory: Memory, name: str, time: float) -> Piece | None:
    """The frame that was on screen at a time."""
    stream = memory.stream(name)
    source = original_of(stream)
    if source and source.duration:
        is_there = 0 <= time < source.duration
    else:
        source, kept = None, _kept(moment, name, time - 1, time + 1)
        is_there = any(start <= time <= end for start, end in kept)
    if not is_there or time > moment.view.whole(name).time:
        return None
    return Piece(moment, stream, Evidence(name, time, time), source, 0.0)


def write_video(path: Path, pieces: Sequence[Piece], check_cancelled: Callable[[], None]) -> None:
    """One after another, at the highest of their rates and in the largest of their sizes."""
    samples = {piece.stream: piece for piece in pieces}.values()
    fps = max(piece.fps for piece in samples)
    shape = max((piece.first.shape for piece in samples), key=np.prod)

    def frames() -> Iterator[Frame]:
        for piece in pieces:
            for image in piece.images(fps):
                check_cancelled()
                yield Frame(0.0, _fitted(image, shape[1], shape[0]))

    def sound() -> Generator[Samples]:
        for piece in pieces:
            yield from piece.sound(piece.ticks(fps) / fps)
        yield from _silence()

    has_sound = any(piece.source and piece.source.soundtrack for piece in samples)
    with closing(Tape(sound(), 0.0, FOR_PEOPLE)) as tape:
        write_mp4(path, frames(), fps, tape if has_sound else None)


def write_picture(path: Path, piece: Piece, box: Box | None, ending: str) -> None:
    """The piece's first frame, or a part of it."""
    image = box.crop(piece.first) if box else piece.first
    PIL.Image.fromarray(image).save(path, PICTURE_FORMATS[ending], quality=92)


def _kept(moment: Moment, stream: str, start: float, end: float) -> list[spans.Span]:
    """The stretches of a range of which the memory has frames."""
    cut = ((max(start, first), min(end, last)) for first, last in moment.of(stream).watched)
    return [(first, last) for first, last in cut if last > first]


def _stored(moment: Moment, part: Evidence) -> Iterator[tuple[Still, float]]:
    """The stills of a part, each with the seconds for which it stands. Gaps are passed over."""
    for first, last in _kept(moment, part.stream, part.start, part.end):
        for start in np.arange(first, last, _BATCH).tolist():
            end = min(start + _BATCH, last)
            opening = moment.stills(Evidence(part.stream, start, start))[:1]
            stills = moment.stills(Evidence(part.stream, start, end))
            stills = [*opening, *(still for still in stills if start < still.time < end)]
            times = [start, *(still.time for still in stills[1:]), end]
            yield from zip(stills, np.diff(times).tolist(), strict=False)


def _fitted(image: Image, width: int, height: int) -> Image:
    """In this size and its own shape, between black bars."""
    if image.shape[:2] == (height, width):
        return image
    return np.asarray(PIL.ImageOps.pad(PIL.Image.fromarray(image), (width, height)))


def _silence() -> Generator[Samples]:
    yield from itertools.repeat(np.zeros((FOR_PEOPLE.rate, FOR_PEOPLE.channels), np.int16))
