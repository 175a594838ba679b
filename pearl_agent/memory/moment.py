"""One instant of a stream: the memory as it was then, the current clip and the present frame."""

import math
import time as clock
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pearl_agent.errors import InputError
from pearl_agent.memory import Clip, MemoryView
from pearl_agent.memory.spans import Span, merged
from pearl_agent.perception.motion import Motion
from pearl_agent.times import format_clock, format_span
from pearl_agent.types import Evidence, Frame
from pearl_agent.video.pictures import decode_jpeg

STORED_SIDE = 768
"""The longer side of a stored frame, in pixels at most."""
OUTAGE = 3.5
"""Seconds without footage from which a camera was down. A track is followed across fewer."""
IN_USE = 86_400.0
"""Seconds from its nearest footage within which a camera that is not open is still missed."""
_STALLED = 1.0
_UNSTORED = 20.0
"""Seconds by which what is stored may trail a camera that another process is recording."""


class Still(NamedTuple):
    """A frame as it is stored. Most are never looked at, so decoding waits."""

    time: float
    jpeg: bytes

    def frame(self) -> Frame:
        return Frame(self.time, decode_jpeg(self.jpeg))


@dataclass(frozen=True)
class OpenClip:
    """The clip being recorded, which is not in memory yet."""

    stills: tuple[Still, ...]
    motion: Motion | None = None

    def until(self, time: float) -> "OpenClip | None":
        stills = tuple(still for still in self.stills if still.time <= time)
        return OpenClip(stills, self.motion) if stills else None


@dataclass(frozen=True)
class Moment:
    view: MemoryView
    newest: Still | None = None
    """The frame on screen, while playing. Otherwise the last stored one stands for it."""
    open_clip: OpenClip | None = None
    idle: float = 0.0
    """Seconds that have passed since, for a camera that is down or not open."""
    beside: Mapping[str, "Moment"] = field(default_factory=dict, compare=False)
    """The present of the other streams that are open, by name."""
    is_over: bool = False
    """It is the end of a file that is not open, which has no present."""
    is_picked: bool = False
    """A question has picked this stream, so that its name goes without saying."""

    def among(self, beside: Mapping[str, "Moment"]) -> "Moment":
        """With the other open streams, which it then reaches up to their present."""
        if not beside and not self.idle:
            return self
        opened = {each.view.stream.id: each.time for each in beside.values()}
        return replace(self, view=self.view.reaching(self.present, opened), beside=beside)

    def of(self, stream: str) -> "Moment":
        """The same instant in another stream, or the end of one that is over."""
        if stream == self.view.stream.name:
            return self
        if stream not in self._others:
            view = self.view.whole(stream)
            beside = {self.view.stream.name: self, **self.beside}
            there = beside.pop(stream, None) or _last_stored(view)
            self._others[stream] = replace(
                there, view=replace(view, time=there.time), beside=beside
            )
        return self._others[stream]

    @cached_property
    def _others(self) -> dict[str, "Moment"]:
        return {}

    @cached_property
    def in_use(self) -> list[str]:
        """The streams that "now" is about, this one first.

        Without any open, they are the cameras that another process may be recording.
        """
        stored = () if self.newest or self.beside else self.view.shifts
        own = self.view.stream.name
        cameras = (name for name in stored if name != own and self.of(name).blind < IN_USE)
        return [own, *self.beside, *cameras]

    @cached_property
    def watched(self) -> list[Span]:
        """The stretches of which there is footage, stored or not, in time order."""
        stills = [*(self.open_clip.stills if self.open_clip else ()), *filter(None, [self.newest])]
        return merged([*self.view.footage(), *((still.time, self.time) for still in stills[:1])])

    @property
    def blind(self) -> float:
        """Seconds from the latest footage to the present."""
        return self.present - self.watched[-1][1] if self.watched else math.inf

    @property
    def is_down(self) -> bool:
        """Whether it is a camera whose last frame no longer stands for the present."""
        limit = _STALLED if self.newest else _UNSTORED
        return self.view.stream.epoch is not None and self.blind > limit

    @property
    def outages(self) -> list[Span]:
        """When a camera was down, since its oldest footage. The last may reach the present."""
        if self.view.stream.epoch is None or not self.watched:
            return []
        gaps = [(a, b) for (_, a), (b, _) in pairwise(self.watched) if b - a >= OUTAGE]
        return gaps + [(self.watched[-1][1], self.present)] * self.is_down

    @property
    def time(self) -> float:
        return self.view.time

    @property
    def present(self) -> float:
        """What "yesterday" and "a minute ago" count back from."""
        return self.time + self.idle

    @cached_property
    def current(self) -> tuple[Still, ...]:
        """The current clip from its start; its last still is the present frame."""
        if self.open_clip:
            stills = self.open_clip.stills
        else:
            clip = self.view.current() or self._last_clip()
            stills = tuple(Still(*pair) for pair in self.view.frames(clip)) if clip else ()
        if self.newest and (not stills or self.newest.time > stills[-1].time):
            stills += (self.newest,)
        if not stills:
            raise InputError("Nothing has been seen by this time. Play or index the video first.")
        return stills

    def _last_clip(self) -> Clip | None:
        """At the end of the stream, or in a gap, the last frame seen stays on screen."""
        if self.newest:
            ended = self.view.clips(self.newest.time, self.time)
        else:
            ended = self.view.clips(self.time - 60, self.time) or self.view.clips()
        return ended[-1] if ended else None

    @cached_property
    def now(self) -> Frame:
        return self.current[-1].frame()

    @property
    def current_clip(self) -> Evidence:
        end = self.time if self.time - self.current[-1].time <= 1 else self.current[-1].time
        return Evidence(self.view.stream.name, self.current[0].time, end)

    def is_past(self, clip: Clip) -> bool:
        """Whether a stored clip lies before the current one."""
        return clip.stream != self.view.stream.name or clip.start < self.current[0].time

    def stills(self, evidence: Evidence) -> list[Still]:
        """The stills within the evidence, or the one on screen as it began."""
        if evidence.stream in self.beside and self.beside[evidence.stream].newest:
            return self.of(evidence.stream).stills(evidence)
        here = evidence.stream == self.view.stream.name and bool(self.newest or self.watched)
        view = self.view.whole(evidence.stream)
        clips = view.clips(evidence.start - 1e-3, evidence.end + 1e-3)
        by_time = {
            time: Still(time, jpeg)
            for clip in clips
            if clip.end > evidence.start
            for time, jpeg in view.frames(clip)
        }
        by_time |= {still.time: still for still in (self.current if here else ())}
        stills = sorted(by_time.values())
        reaches_now = here and evidence.end >= self.current[-1].time
        inside = [
            still
            for still in stills
            if evidence.start <= still.time
            and (still.time < evidence.end or (reaches_now and still is stills[-1]))
        ]
        return inside or [still for still in stills if still.time <= evidence.start][-1:]

    def motion(self, start: float, end: float) -> Motion:
        """What moved in a span of this stream. Only the grounded method records it."""
        parts = [Motion.from_bytes(stored) for stored in self.view.motion(start, end)]
        parts += [self.open_clip.motion] if self.open_clip and self.open_clip.motion else []
        return Motion.join(parts).between(start, min(end, self.time))

    def cite(self, evidence: Evidence) -> str:
        is_own = evidence.stream == self.view.stream.name
        epoch = self.view.stream.epoch if is_own else self.view.epoch_of(evidence.stream)
        when = self._worded(epoch, evidence.start, evidence.end)
        return f"{when} in {evidence.stream}" if self.must_name(evidence.stream) else when

    def must_name(self, stream: str) -> bool:
        """Whether the user could otherwise take another stream to be meant."""
        return stream != self.view.stream.name or (not self.is_picked and bool(self.in_use[1:]))

    def when(self, start: float, end: float | None = None) -> str:
        """A time or span of this stream as the user thinks of it: by the clock if it is live."""
        return self._worded(self.view.stream.epoch, start, start if end is None else end)

    def _worded(self, epoch: float | None, start: float, end: float) -> str:
        if epoch is None:
            return format_span(start, end)
        own = self.view.stream.epoch
        return format_clock(epoch + start, epoch + end, None if own is None else own + self.present)


def _last_stored(view: MemoryView) -> Moment:
    """Of a stream that is not open, as far as a view of it reaches."""
    epoch, footage = view.stream.epoch, view.footage()
    last = replace(view, time=footage[-1][1] if footage else 0.0)
    if epoch is None:
        return Moment(last, is_over=True)
    present = view.time if view.time < math.inf else clock.time() - epoch
    return Moment(last, idle=max(0.0, present - last.time))
