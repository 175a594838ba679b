"""The pictures that clients are shown, each encoded once however many ask. No model runs here."""

import threading
import time as clock
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cachetools import LRUCache

from pearl_agent.assistant import Assistant
from pearl_agent.library import Library
from pearl_agent.memory import Stream
from pearl_agent.memory.moment import STORED_SIDE, Moment, Still
from pearl_agent.models.sharing import remembering
from pearl_agent.result import Seen
from pearl_agent.service.refusals import Refusal
from pearl_agent.video.pictures import encode_jpeg, shrink

SIDES = (320, STORED_SIDE, 1280)
"""The sizes that pictures come in. With few, clients share them."""
_INTERVAL = 0.1
"""Seconds for which an encoded frame stands for the ones after it."""
_RECENT = 32
_HELD = 16
_SHRUNK = 256
_SAMPLE_REACH = 4.0
"""Seconds for which a stored frame stands. Under load, only every third is kept."""


class Shown(NamedTuple):
    still: Still
    taken: float
    """The Unix time at which it came from a camera, or was first seen to be a file's present."""


@dataclass
class _Screen:
    lock: threading.Lock = field(default_factory=threading.Lock)
    newest: dict[int, tuple[Shown, float]] = field(default_factory=dict)
    """For each side, with the time at which it was encoded."""
    recent: deque[Still] = field(default_factory=lambda: deque(maxlen=_RECENT))
    held: LRUCache[float, Still] = field(default_factory=lambda: LRUCache(_HELD))


class Screens:
    """Memory keeps one frame a second, but a user points at any that they are shown.

    So the last few that were sent stay here, and one that is asked for again by its time is held.
    """

    def __init__(self) -> None:
        self._screens: defaultdict[str, _Screen] = defaultdict(_Screen)
        self._shrunk = remembering(_shrunk, _SHRUNK)

    def present(self, assistant: Assistant, side: int) -> Shown:
        """What is on screen or, while nothing is, the last frame that was stored."""
        epoch, screen = assistant.stream.epoch, self._screens[assistant.stream.name]
        with screen.lock:
            shot, (last, encoded) = assistant.shot, screen.newest.get(side, (None, 0.0))
            is_fresh = clock.monotonic() - encoded < _INTERVAL
            if last and (is_fresh or (shot and shot.time == last.still.time)):
                return last
            if not shot:
                still = self._sized(assistant.moment(assistant.time).current[-1], side)
            else:
                still = Still(shot.time, encode_jpeg(shot.image(side)))
                if side >= STORED_SIDE:
                    screen.recent.append(still)
            shown = Shown(still, clock.time() if epoch is None else epoch + still.time)
            screen.newest[side] = shown, clock.monotonic()
            return shown

    def past(self, library: Library, stream: Stream, time: float, side: int) -> Still:
        """The very frame if it has just been sent, or else the stored one that stands for it."""
        still = self._hold(stream, time)
        if not still:
            playhead = library.playheads.get(stream.name)
            stored = Moment(library.memory.view(stream, time))
            still = (playhead.moment(time) if playhead else stored).current[-1]
            if time - still.time > _SAMPLE_REACH:
                raise Refusal(404, f"No picture of {stream.name} is kept from that time.")
        return self._sized(still, side)

    def moment(self, assistant: Assistant, time: float) -> Moment:
        """For a turn about a time, with the frame that was shown for it as its present."""
        moment, still = assistant.moment(time), self._hold(assistant.stream, time)
        return replace(moment, newest=self._sized(still, STORED_SIDE)) if still else moment

    def _hold(self, stream: Stream, time: float) -> Still | None:
        if not (screen := self._screens.get(stream.name)):
            return None
        with screen.lock:
            for still in (still for still in screen.recent if still.time == time):
                screen.held[time] = still
            return screen.held.get(time)

    def _sized(self, still: Still, side: int) -> Still:
        return still if side == SIDES[-1] else Still(still.time, self._shrunk(still, side))


def seen_at(library: Library, stream: Stream, time: float) -> Seen | None:
    """Who is in a frame, by today's names, as far as that has been worked out already."""
    memory, clip = library.memory, library.memory.view(stream, time).current()
    for sample in clip.times[-1:] if clip else ():
        sight = library.stored_sight(Moment(memory.everything()))
        if stored := sight.between(stream.name, sample, sample):
            return stored[-1]
    latest = library.latest_seen(stream.name)
    return latest if latest and abs(time - latest.time) < 1 else None


def _shrunk(still: Still, side: int) -> bytes:
    image = still.frame().image
    return still.jpeg if max(image.shape[:2]) <= side else encode_jpeg(shrink(image, side))
