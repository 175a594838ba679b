"""The sound of a finished video, on the timeline of its picture."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer

from pearl_agent.times import format_time
from pearl_agent.video import timeline
from pearl_agent.video.sound import Mixer, Samples, Shape, Sound, Tape

logger = logging.getLogger(__name__)

_Timed = Iterator[tuple[float | None, "av.Packet[Any]"]]

_SEEK_LEADS = (1.0, 20.0)
"""Seconds by which each try aims early. A decoder needs a few packets to settle."""
_TOLERANCE = 0.03
"""Seconds by which the count of samples may stray from the timestamps before it is mended."""
_INTERLEAVING = 2.0
"""Seconds by which a broadcast may send the sound ahead of its picture."""
_MOST_HELD = 1000


class Soundtrack:
    """`origin` is the time that the container gives to the first frame of the track `picture`."""

    def __init__(
        self,
        connect: Callable[[], InputContainer],
        label: str,
        track: int,
        picture: int,
        origin: float,
    ) -> None:
        self._connect, self._label = connect, label
        self._track, self._picture, self._origin = track, picture, origin
        self._warned = False

    def tape(self, start: float, shape: Shape) -> Tape:
        """Silence stands for what is missing. Tapes are independent; several may run at once."""
        return Tape(self._unbroken(start, shape), start, shape)

    def _unbroken(self, start: float, shape: Shape) -> Generator[Samples]:
        rate, count = shape.rate, 0
        second = np.zeros((rate, shape.channels), np.int16)
        with closing(self._from(start, shape)) as sounds:
            for time, samples in sounds:
                late = round((time - start) * rate) - count
                if abs(late) > _TOLERANCE * rate or not count:
                    yield from (second[: late - done] for done in range(0, late, rate))
                    samples, count = samples[max(0, -late) :], count + max(0, late)
                yield samples
                count += len(samples)
        while True:
            yield second

    def _from(self, start: float, shape: Shape) -> Generator[Sound]:
        for seek in [*(start - lead for lead in _SEEK_LEADS if start > lead), None]:
            with self._connect() as container:
                if timeline.has_clock_jumps(container):
                    seek = None
                sounds = self._decode(self._packets(container, seek), start, shape)
                first = next(sounds, None)
                if seek is None or (first and first.time <= start):
                    yield from chain([first] if first else [], sounds)
                    return

    def _packets(self, container: InputContainer, seek: float | None) -> _Timed:
        picture = cast(av.VideoStream, container.streams[self._picture])
        track = container.streams[self._track]
        # The picture's reader reports a container that breaks off.
        with suppress(av.FFmpegError):
            if timeline.has_clock_jumps(container):
                yield from _spliced(container.demux((picture, track)), picture)
                return
            if seek is not None:
                container.seek(int((self._origin + seek) / timeline.tick(picture)), stream=picture)
            for packet in container.demux(track):
                yield _time_of(packet), packet

    def _decode(self, packets: _Timed, start: float, shape: Shape) -> Iterator[Sound]:
        mixer, time = Mixer(shape), 0.0
        for stamp, packet in packets:
            if stamp is not None:
                time = stamp - self._origin
                if time < start - _SEEK_LEADS[0]:
                    continue
            try:
                for index, frame in enumerate(packet.decode()):
                    # A decoder moves the time past what it trims, such as the encoder's priming.
                    if not index and frame.pts is not None and packet.pts is not None:
                        time += float((frame.pts - packet.pts) * packet.time_base)
                    for samples in mixer.mix(frame):
                        yield Sound(time, samples)
                        time += len(samples) / shape.rate
            except av.FFmpegError:
                # Decoders stumble just after a seek, in whole files too.
                if time > start + 0.1 and not self._warned:
                    self._warned = True
                    logger.warning(
                        "The sound of %s is damaged from %s. Using what can be read.",
                        self._label,
                        format_time(time),
                    )


def _time_of(packet: "av.Packet[Any]") -> float | None:
    return None if packet.pts is None else float(packet.pts * packet.time_base)


def _spliced(packets: Iterable["av.Packet[Any]"], picture: av.VideoStream) -> _Timed:
    """The sound's packets, each shifted as the picture beside it is where the clock restarts."""
    splice, unit, clock = timeline.Splice(picture), timeline.tick(picture), None
    shifts = deque([0.0], maxlen=3)
    held: deque[tuple[float | None, av.Packet[Any]]] = deque()

    def release() -> tuple[float | None, "av.Packet[Any]"]:
        beside, packet = held.popleft()
        time = _time_of(packet)
        if time is None or beside is None:
            return time, packet
        return min((time + shift for shift in shifts), key=lambda it: abs(it - beside)), packet

    for packet in packets:
        if packet.stream.index != picture.index:
            held.append((clock, packet))
        elif splice.shift(packet).dts is not None:
            clock = (packet.dts or 0) * unit
            if splice.offset * unit != shifts[-1]:
                shifts.append(splice.offset * unit)
        while held and (held[0][0] is None or (clock or 0) - held[0][0] > _INTERLEAVING):
            yield release()
        if len(held) > _MOST_HELD:  # The picture has stopped.
            yield release()
    while held:
        yield release()
