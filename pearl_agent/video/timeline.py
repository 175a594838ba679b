"""One clock that only runs forwards, from timestamps that jump, restart or are missing."""

from collections.abc import Iterable, Iterator

import av
from av.format import Flags

Packets = Iterator["av.Packet[av.VideoStream]"]

_MAX_JUMP = 10.0
"""Seconds. A longer step in a broadcast-style stream is a new clock, not a pause, as in FFmpeg."""
_MAX_JITTER = 1.0
"""Seconds. A frame less late than this is dropped; a later one means that the clock restarted."""


def tick(stream: av.VideoStream) -> float:
    """Seconds per timestamp unit."""
    return float(stream.time_base or 1)


def frame_period(stream: av.VideoStream) -> float:
    return 1 / float(stream.guessed_rate or stream.average_rate or 25)


def has_clock_jumps(container: av.container.InputContainer) -> bool:
    """Whether the format lets its clock restart or has none, so that it cannot be seeked."""
    flags = Flags.ts_discont | Flags.no_timestamps
    return bool(container.format.flags & flags.value)  # type: ignore[operator]


class Splice:
    """Shifts the timestamps of a track's packets so that each new clock continues the last."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._period = round(frame_period(stream) / tick(stream))
        self._limit = _MAX_JUMP / tick(stream)
        self._previous: int | None = None
        self._end: int | None = None
        self.offset = 0

    def shift(self, packet: "av.Packet[av.VideoStream]") -> "av.Packet[av.VideoStream]":
        if packet.pts is not None and packet.dts is not None:
            # Decoding times always rise, whereas display times are reordered.
            step = 0 if self._previous is None else packet.dts - self._previous
            if self._end is not None and not 0 <= step <= self._limit:
                self.offset, self._end = self._end - packet.pts, None
            self._previous = packet.dts
            packet.pts += self.offset
            packet.dts += self.offset
            ends = packet.pts + (packet.duration or self._period)
            self._end = ends if self._end is None else max(self._end, ends)
        return packet


def from_keyframe(packets: Packets, target: int) -> Packets:
    """Skip, without decoding, to the last keyframe at or before the timestamp `target`."""
    held: list[av.Packet[av.VideoStream]] = []
    for packet in packets:
        if packet.pts is None or packet.pts > target:
            held.append(packet)
            break
        if packet.is_keyframe:
            held.clear()
        held.append(packet)
    yield from held
    yield from packets


def timed(
    frames: Iterable[av.VideoFrame], stream: av.VideoStream, origin: int
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Each frame with its time in seconds from the timestamp `origin`, strictly rising."""
    unit, period = tick(stream), frame_period(stream)
    last, offset = None, 0.0
    for frame in frames:
        following = 0.0 if last is None else last + period
        time = following if frame.pts is None else (frame.pts - origin) * unit + offset
        if last is not None and time <= last:
            if last - time < _MAX_JITTER:
                continue
            offset, time = offset + following - time, following
        last = time
        if time >= 0:
            yield round(time, 6), frame
