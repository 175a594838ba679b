"""The background thread that hears a stream as far as it has been played."""

import logging
import math
import threading

from pearl_agent.errors import InputError, ModelError
from pearl_agent.ingest.hearing import Hearing, Place

log = logging.getLogger(__name__)

_GLANCE_SECONDS = 0.5
"""How often it looks up unasked, to notice that a live sound has broken off."""


class Listener:
    """A model or a sound that cannot be had ends it with a warning, and the picture goes on.

    What it has not heard stays unheard in memory, for next time. Any other failure is raised in
    the caller. `stored` is how far the footage in memory goes.
    """

    def __init__(self, hearing: Hearing, stored: Place | None = None) -> None:
        self._hearing, self._stored = hearing, stored or Place()
        self._place = Place()
        self._changed = threading.Condition()
        self._asked = self._answered = 0
        """Counts of the calls to `drain`."""
        self._is_news = self._stopping = self._has_stopped = False
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=self._run, name="pearl-listener", daemon=True)

    @property
    def lag(self) -> float:
        return 0.0 if self._has_stopped else self._hearing.lag(self._place)

    def follow(self, time: float, end: float = math.inf) -> None:
        """Playback has reached `time`. `end` is that of the picture, once it has come."""
        with self._changed:
            reach, sought, known = self._place
            if time <= known:  # Or else the picture had only broken off.
                end = min(end, known)
            self._move(Place(max(reach, min(time, end)), sought, end))

    def jump(self, time: float) -> None:
        with self._changed:
            self._move(self._place._replace(sought=time))

    def catch_up(self) -> None:
        """Take on the footage of earlier sittings too."""
        if self._stored.reach >= self._place.reach:
            self.follow(self._stored.reach, self._stored.end)

    def drain(self) -> None:
        """Wait until every utterance that has ended within reach is stored."""
        with self._changed:
            self._asked += 1
            asked = self._asked
            self._wake()
            self._changed.wait_for(lambda: self._answered >= asked or self._has_stopped)
            self._check()

    def close(self, timeout: float | None = None) -> None:
        with self._changed:
            self._stopping = True
            self._has_stopped |= not self._thread.ident
            self._changed.notify_all()
        if self._thread.ident:
            self._thread.join(timeout)

    def _move(self, place: Place) -> None:
        self._check()
        if place != self._place:
            self._place = place
            self._wake()

    def _wake(self) -> None:
        self._is_news = True
        if not self._thread.ident and not self._stopping:
            self._thread.start()
        self._changed.notify_all()

    def _check(self) -> None:
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        try:
            self._listen()
        except (InputError, ModelError) as error:
            log.warning("%s Going on without speech.", error)
        except BaseException as error:
            self._failure = error
        finally:
            self._hearing.close()
            with self._changed:
                self._has_stopped = True
                self._changed.notify_all()

    def _listen(self) -> None:
        while True:
            with self._changed:
                if self._stopping:
                    break
                place, asked, self._is_news = self._place, self._asked, False
            if self._hearing.step(place):
                continue
            if asked > self._answered:
                self._hearing.save()
            with self._changed:
                self._answered = asked
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._is_news or self._stopping, _GLANCE_SECONDS)
        self._hearing.leave()
