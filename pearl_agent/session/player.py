"""Moves a source on at the pace of the clock, on a thread of its own."""

import math
import threading
from contextlib import closing
from time import monotonic
from typing import TYPE_CHECKING

from pearl_agent.errors import InputError
from pearl_agent.session.reel import Reel
from pearl_agent.times import format_time
from pearl_agent.video.live import LiveSource
from pearl_agent.video.source import Shot, Source

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant

SLOWEST, FASTEST = 0.1, 16.0
TICK = 1 / 30
_LONGEST_STEP = 0.5
"""Seconds. Where decoding cannot keep up, playback slows rather than freezing the picture."""


class Player:
    """Any thread may use the controls, and none of them waits.

    The assistant takes seconds to import. Until `attach`, the picture comes straight from the
    source; the assistant then catches up with what was shown.
    """

    def __init__(self, source: Source, start: float = 0.0, speed: float = 1.0) -> None:
        self.source = source
        self.duration = None if source.live else source.duration
        self.shot: Shot | None = None
        self.time, self.speed = 0.0, 1.0
        self.paused = self.ended = False
        self.held = False
        """A pause of the screen's own, which leaves `paused` as the user set it."""
        self.jumps = 0
        """How many seeks there have been."""
        self._assistant: Assistant | None = None
        self._target: float | None = None
        self._changed = threading.Condition()
        self._settled = self._stopping = False
        if start:
            self.seek(start)
        if speed != 1:
            self.set_speed(speed)

    @property
    def settled(self) -> bool:
        """Whether the assistant stands where the picture does."""
        return self._settled

    @property
    def connected(self) -> bool:
        return not isinstance(self.source, LiveSource) or self.source.connected

    @property
    def dropped(self) -> int:
        """Frames of a live source that came too fast to be looked at."""
        return self.source.dropped if isinstance(self.source, LiveSource) else 0

    def wait_until_settled(self) -> None:
        """Or until it is clear that no picture is coming, for the past can still be asked about."""
        with self._changed:
            while not (self._settled or self._stopping or (self._assistant and not self.connected)):
                self._changed.wait(0.25)

    def attach(self, assistant: "Assistant") -> None:
        self._assistant = assistant

    def pause(self) -> None:
        self._require_file("paused")
        self.paused = True

    def play(self) -> None:
        """Resume, or at the end start again."""
        if self.ended and not self.source.live:
            self.seek(0)
        self.paused = False

    def set_speed(self, speed: float) -> None:
        self._require_file("played at another speed")
        if not SLOWEST <= speed <= FASTEST:
            raise InputError(f"{speed:g} is not a speed. Give one from {SLOWEST} to {FASTEST:g}.")
        self.speed = speed

    def seek(self, to: float) -> None:
        self._require_file("wound forward or back")
        if self.duration and to > self.duration:
            end = format_time(self.duration)
            raise InputError(f"The video ends at {end}, before {format_time(to)}. Go earlier.")
        with self._changed:
            self.time = self._target = to
            self._settled = self.ended = False
            self.jumps += 1

    def skip(self, seconds: float) -> None:
        self.seek(min(max(0.0, self.time + seconds), self.duration or math.inf))

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        if self.source.live:
            self.source.close()  # The thread may be waiting for a stream that is down.

    def run(self) -> None:
        """Play until `stop`."""
        try:
            if self.source.live:
                self._follow()
            else:
                with closing(Reel(self.source.shots, 0.0)) as reel:
                    self._pace(reel)
        finally:
            self.stop()

    def _follow(self) -> None:
        with closing(self.source.shots()) as shots:
            while not self._assistant and not self._stopping and (shot := next(shots, None)):
                self.shot = shot
        while self._assistant and not self._stopping and not self.ended:
            self._assistant.advance(0, wait=False)
            self._publish(self._assistant)

    def _pace(self, reel: Reel) -> None:
        deck: Reel | Assistant = reel
        last = monotonic()
        while not self._stopping:
            with self._changed:
                target, self._target = self._target, None
            if self._assistant and deck is reel:
                deck = self._assistant
                reel.close()
                if target is None:
                    deck.seek(reel.start)
                    deck.advance(reel.time, wait=False)
            began = monotonic()
            if target is not None:
                self._jump(deck, target)
                began = monotonic()
            elif not (self.paused or self.held or deck.ended):
                self._step(deck, min(began - last, _LONGEST_STEP) * self.speed)
            elif not deck.shot:
                self._step(deck, 0.0)
            self._publish(deck)
            last = began
            with self._changed:
                self._changed.wait_for(lambda: self._stopping, began + TICK - monotonic())

    def _jump(self, deck: "Reel | Assistant", to: float) -> None:
        # From a little earlier, so that there is a frame to show at the very end.
        deck.seek(max(0.0, min(to, self.duration - 0.1)) if self.duration else to)
        self._step(deck, to - deck.time)

    def _step(self, deck: "Reel | Assistant", seconds: float) -> None:
        to = deck.time + seconds
        if self.duration and deck.time < self.duration:
            to = min(to, self.duration)
        deck.advance(to, wait=False)
        if deck.ended and deck.shot:
            deck.advance(deck.shot.time + deck.shot.duration, wait=False)

    def _publish(self, deck: "Reel | Assistant") -> None:
        with self._changed:
            self.shot = deck.shot or self.shot
            if self._target is None:
                self.time, self.ended = deck.time, deck.ended
                self._settled = deck is self._assistant
                self._changed.notify_all()

    def _require_file(self, done: str) -> None:
        if self.source.live:
            raise InputError(f"A live source cannot be {done}. Ask about its past instead.")
