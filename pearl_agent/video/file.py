"""A finished video, on disk or behind a URL."""

import logging
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import cast

import av
from av.container import InputContainer

from pearl_agent.errors import InputError
from pearl_agent.times import format_time, parse_time
from pearl_agent.video import timeline
from pearl_agent.video.pixels import FULL_HD, DecodedPixels, Geometry
from pearl_agent.video.probing import moving_track
from pearl_agent.video.sound import main_track
from pearl_agent.video.soundtrack import Soundtrack
from pearl_agent.video.source import Shot
from pearl_agent.video.subtitles import Cues, embedded

logger = logging.getLogger(__name__)

_SEEK_LEADS = (0.0, 2.0, 20.0)
"""A seek can land after its target. These are the seconds by which each try aims early."""
_LENGTH_SLACK = 1.0
"""Seconds by which a whole file may fall short of the length in its header."""


class FileSource:
    """`connect` opens a new container each time, or raises InputError."""

    live = False

    def __init__(
        self, connect: Callable[[], InputContainer], *, name: str, location: str, fingerprint: str
    ) -> None:
        self.name, self.location, self.fingerprint = name, location, fingerprint
        self._connect = connect
        self._closed = threading.Event()
        self._warned = False
        with connect() as container:
            self._track = moving_track(container, repr(location))
        with self._opened() as (container, stream):
            self._jumps = timeline.has_clock_jumps(container)
            # AVI stores no display times, and FFmpeg's guesses at them come out of order.
            self._unstamped = container.format.name == "avi"
            self._stated = None if self._jumps else _stated_length(container, stream)
            first = next(self._decode(self._packets(container, stream), []), None)
            if first is None:
                raise InputError(f"No frame of {location!r} can be decoded. Try another copy.")
            self._origin = first.pts or 0
            # The times that stand in for AVI's are late by the decoder's delay; its sound is not.
            begins = (stream.start_time or 0) if self._unstamped else self._origin
            self._origin_seconds = begins * timeline.tick(stream)
            self._geometry = Geometry.of(stream, first)
            self.lead = max(0.0, self._origin_seconds - (container.start_time or 0) / av.time_base)
            """Seconds by which a player's clock, and so a subtitle file's, is ahead of ours."""
            sound = main_track(container)
            self.language = sound.language if sound else None
            self._sound = sound and (sound.index, sound.codec_context is not None)
            self._has_subtitles = bool(container.streams.subtitles)

    @cached_property
    def duration(self) -> float | None:
        if self._stated or "://" in self.location:
            return self._stated
        # No header can be trusted, but reading packets is quick beside decoding them.
        with self._opened() as (container, stream), suppress(av.FFmpegError):
            unit, period, end = timeline.tick(stream), timeline.frame_period(stream), 0.0
            for packet in self._packets(container, stream):
                if packet.size:
                    time = end if packet.pts is None else (packet.pts - self._origin) * unit
                    end = max(end, time + ((packet.duration or 0) * unit or period))
        return round(end, 6)

    @cached_property
    def soundtrack(self) -> Soundtrack | None:
        if not self._sound:
            return None
        label, (index, is_decodable) = repr(self.location), self._sound
        if not is_decodable:
            logger.warning("The sound of %s is in an unknown codec. Going on without it.", label)
            return None
        return Soundtrack(self._connect, label, index, self._track, self._origin_seconds)

    def subtitle_track(self) -> Cues | None:
        """The subtitles inside the file, if it has any that are text."""
        if not self._has_subtitles:
            return None
        return embedded(self._connect, self._track, self._origin_seconds)

    def shots(self, start: float = 0.0) -> Generator[Shot]:
        seeks = [] if self._jumps else [start - lead for lead in _SEEK_LEADS if start > lead]
        for seek in [*seeks, None]:
            with closing(self._read(start, seek)) as shots:
                shot = next(shots, None)
                if seek is not None and (shot is None or shot.time > start):
                    continue
                while shot is not None and not self._closed.is_set():
                    if round(shot.time + shot.duration, 6) > start:
                        yield shot
                    shot = next(shots, None)
                return

    def close(self) -> None:
        self._closed.set()

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        with self._connect() as container:
            stream = cast(av.VideoStream, container.streams[self._track])
            if stream.width * stream.height > FULL_HD:
                # Frame threads cost extra CPU, which pays only where one core is too slow.
                stream.thread_type = "AUTO"
            yield container, stream

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> timeline.Packets:
        packets = container.demux(stream)
        return map(timeline.Splice(stream).shift, packets) if self._jumps else packets

    def _read(self, start: float, seek: float | None) -> Generator[Shot]:
        """Shots from a keyframe near `seek`, or else from one known to precede `start`."""
        with self._opened() as (container, stream):
            unit = timeline.tick(stream)
            packets = self._packets(container, stream)
            if self._jumps:
                packets = timeline.from_keyframe(packets, self._origin + int(start / unit))
            elif seek is not None:
                try:
                    container.seek(self._origin + int(seek / unit), stream=stream)
                except av.FFmpegError:
                    return
            faults: list[str] = []
            held: tuple[float, av.VideoFrame] | None = None
            for time, frame in timeline.timed(self._decode(packets, faults), stream, self._origin):
                if time <= start:
                    faults.clear()  # Decoders stumble just after a seek, in whole files too.
                if held:
                    yield self._shot(*held, end=time)
                held = time, frame
            if held:
                time, frame = held
                end = time + (frame.duration * unit or timeline.frame_period(stream))
                if not frame.is_corrupt:
                    yield self._shot(time, frame, end)
                if faults or end < (self._stated or 0) - _LENGTH_SLACK:
                    self._warn(end)

    def _decode(self, packets: timeline.Packets, faults: list[str]) -> Iterator[av.VideoFrame]:
        """Every frame that can be had. What went wrong on the way is added to `faults`."""
        try:
            for packet in packets:
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    faults.append("undecodable packet")
                    continue
                for frame in frames:
                    if frame.is_corrupt:
                        faults.append("damaged frame")
                    if self._unstamped:
                        frame.pts = frame.dts
                    yield frame
        except av.FFmpegError:
            faults.append("unreadable container")

    def _shot(self, time: float, frame: av.VideoFrame, end: float) -> Shot:
        return Shot(time, round(end - time, 6), DecodedPixels(frame, self._geometry))

    def _warn(self, end: float) -> None:
        if not self._warned:
            self._warned = True
            logger.warning(
                "%r is truncated or damaged. Using what could be read, up to %s.",
                self.location,
                format_time(end),
            )


def _stated_length(container: InputContainer, stream: av.VideoStream) -> float | None:
    """The video track's length by the header. The container's may be that of a longer sound."""
    if stream.duration:
        return stream.duration * timeline.tick(stream)
    begins = (stream.start_time or 0) * timeline.tick(stream)
    with suppress(InputError):
        return parse_time(stream.metadata.get("DURATION", "")) - begins or None  # Matroska
    if container.duration and not container.streams.audio:
        return container.duration / av.time_base - begins
    return None
