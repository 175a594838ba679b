"""A source that goes on whether or not anyone keeps up with it."""

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass

from pearl_agent.errors import InputError
from pearl_agent.video.live_sound import LiveSound
from pearl_agent.video.source import Pixels, Shot

logger = logging.getLogger(__name__)

Feed = Generator[tuple[Pixels, float]]
"""Pictures and their durations as they arrive. It ends when the connection is lost."""

STALL_SECONDS = 4.0
"""A source that sends no picture for this long counts as disconnected."""
_RETRY_SECONDS = 1.0


@dataclass(frozen=True)
class _Arrival:
    pixels: Pixels
    duration: float
    clock: float
    gaps: int
    """How many gaps came before it."""


class LiveSource:
    """Reads `feed` on a thread of its own and keeps only the newest picture.

    When the feed ends, `reconnect` is tried each second for as long as it raises InputError.
    """

    live = True
    duration = None

    def __init__(
        self,
        feed: Feed,
        reconnect: Callable[[], Feed],
        *,
        name: str,
        location: str,
        fingerprint: str,
        sound: LiveSound | None = None,
    ) -> None:
        self.name, self.location, self.fingerprint = name, location, fingerprint
        self.sound = sound or LiveSound()
        self.epoch = time.time()
        """The Unix time of second zero. Set it before `shots()` to continue an earlier clock."""
        self.dropped = 0
        """Pictures replaced before any running `shots()` took them."""
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._newest: _Arrival | None = None
        self._taken = True
        self._readers = 0
        self._gaps = 0
        self._clock = 0.0
        self._heard: float | None = time.monotonic()
        self._failure: Exception | None = None
        self._thread = threading.Thread(
            target=self._read, args=(feed, reconnect), name="live-source", daemon=True
        )
        self._thread.start()

    @property
    def connected(self) -> bool:
        heard = self._heard
        recent = heard is not None and time.monotonic() - heard < STALL_SECONDS
        return recent and not self._closed.is_set()

    def shots(self, start: float = 0.0) -> Generator[Shot]:
        """The newest picture each time, waiting through any disconnection until `close()`."""
        last: _Arrival | None = None
        with self._changed:
            self._readers += 1
        try:
            while arrival := self._newer_than(last):
                after_gap = last is not None and arrival.gaps != last.gaps
                seconds = round(arrival.clock - self.epoch, 6)
                yield Shot(seconds, arrival.duration, arrival.pixels, after_gap)
                last = arrival
        finally:
            with self._changed:
                self._readers -= 1

    def close(self) -> None:
        self._stop()
        # Only the reader may close its connection. If it is stalled, it does so on timing out.
        self._thread.join(timeout=0.5)

    def _stop(self) -> None:
        self.sound.stop()
        with self._changed:
            self._closed.set()
            self._changed.notify_all()

    def _newer_than(self, last: _Arrival | None) -> _Arrival | None:
        with self._changed:
            while not self._closed.is_set():
                newest = self._newest
                if newest and newest is not last and newest.clock >= self.epoch and self.connected:
                    self._taken = True
                    return newest
                self._changed.wait()
        if self._failure:
            raise self._failure
        return None

    def _read(self, feed: Feed, reconnect: Callable[[], Feed]) -> None:
        try:
            self._relay(feed)
            while not self._closed.wait(_RETRY_SECONDS):
                with suppress(InputError):
                    self._relay(reconnect())
        except Exception as error:
            self._failure = error
            self._stop()

    def _relay(self, feed: Feed) -> None:
        with closing(feed):
            for pixels, duration in feed:
                if self._closed.is_set():
                    return
                self._publish(pixels, duration)
        if self._heard is not None and not self._closed.is_set():
            logger.warning("%s is disconnected. Trying to reconnect.", self.name)
        self._heard = None

    def _publish(self, pixels: Pixels, duration: float) -> None:
        # The wall clock, unlike the monotonic one, keeps running while a laptop sleeps.
        clock = max(time.time(), self._clock + 1e-4)
        with self._changed:
            self._gaps += self._heard is None or clock - self._clock > STALL_SECONDS
            self.dropped += bool(self._readers) and not self._taken
            self._newest = _Arrival(pixels, duration, clock, self._gaps)
            self._taken, self._clock, self._heard = False, clock, time.monotonic()
            self._changed.notify_all()
