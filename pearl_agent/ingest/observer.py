"""Looking at each sample as it arrives, for the names on screen and for the watches."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pearl_agent.agent.turns import Turn
from pearl_agent.english.presence import awaited, noticed
from pearl_agent.english.quoting import overheard
from pearl_agent.errors import InputError, ModelError
from pearl_agent.ingest.playhead import Playhead
from pearl_agent.lookup.overhearing import Overhearing
from pearl_agent.lookup.scenes import deeds_of
from pearl_agent.lookup.watches import Watches
from pearl_agent.memory import Exchange
from pearl_agent.memory.moment import Moment
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Deed, Moves
from pearl_agent.recognition.sight import Sight
from pearl_agent.result import Seen
from pearl_agent.types import Box, Evidence

_KEPT_NOTICES = 1000
_STALE = 3.0
"""Seconds after which a box would mislead more than help."""


class Observer:
    """A replay waits for it, and so misses nothing. Otherwise it skips to the newest sample."""

    def __init__(
        self,
        playhead: Playhead,
        sight: Callable[[Moment], Sight],
        watches: Watches,
        overhearing: Overhearing,
    ) -> None:
        self._overhearing, self._played = overhearing, playhead.time
        self._playhead, self._sight, self._watches = playhead, sight, watches
        self._sampled: float | None = None
        self._seen: Seen | None = None
        self._notices: deque[Turn] = deque(maxlen=_KEPT_NOTICES)
        self._next: Moment | None = None
        self._changed = threading.Condition()
        self._stopping = False
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=self._run, name="pearl-observer", daemon=True)

    def on_screen(self) -> dict[str, Box]:
        if self._sampled is None:
            self.tick(wait=False)
        seen, playhead = self._seen, self._playhead
        # Boxes from before a cut would land on somebody else.
        earliest = max(playhead.time - _STALE, playhead.clip_start)
        return seen.visible if seen and earliest <= seen.time <= playhead.time else {}

    def notices(self) -> list[Turn]:
        """Speech is looked for here, since it may arrive while the playhead stands still."""
        for watch, quote, is_closest in self._overhearing.due(self._played):
            said, cited = f"Tell me when {awaited(watch)}", (quote.evidence,)
            text = overheard(watch, quote, is_closest)
            exchange = Exchange(quote.stream, quote.end, said, text, "notice", (), cited, cited)
            self._overhearing.memory.record(exchange)
            self._notices.append(Turn(quote.end, said, "notice", text, (), cited))
        raised = [self._notices.popleft() for _ in range(len(self._notices))]
        return sorted(raised, key=lambda notice: notice.time)

    def names_changed(self) -> None:
        self._sampled = None

    def tick(self, wait: bool) -> None:
        """Call whenever the playhead has moved."""
        if self._failure:
            raise self._failure
        if not self._playhead.shot:  # As after a seek.
            self._overhearing.jumped(self._played, self._playhead.time)
        self._played = self._playhead.time
        if self._playhead.sampled == self._sampled or not self._playhead.shot:
            return None
        self._sampled = self._playhead.sampled
        if wait and not self._watched() and not self._playhead.is_recording:
            return None
        moment = self._playhead.moment()
        if moment.open_clip:
            # The stream graph needs the sample looked at anyway; the frame after it would be extra.
            moment = replace(moment, newest=None)
        if wait:
            return self._observe(moment)
        with self._changed:
            self._next = moment
            if not self._thread.ident:
                self._thread.start()
            self._changed.notify()
        return None

    def close(self, timeout: float | None) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        if self._thread.ident:
            self._thread.join(timeout)

    def _watched(self) -> list[Scene]:
        return [watch for watch in self._watches.listed() if not watch.says]

    def _run(self) -> None:
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._next or self._stopping)
                    moment, self._next = self._next, None
                if self._stopping or not moment:
                    return
                self._observe(moment)
        except BaseException as error:
            self._failure = error

    def _observe(self, moment: Moment) -> None:
        sight, watches = self._sight(moment), self._watched()
        if not watches and all(each.kind == "action" for each in sight.looks.concepts):
            self._seen = None
            return
        # The stream graph meets the same trouble, and reports it.
        with suppress(ModelError, InputError):
            seen = self._seen = sight.now
            deeds = Moves(sight).now() if any(watch.move for watch in watches) else []
            for watch in self._watches.due(seen, deeds):
                self._notify(sight, watch, deeds)

    def _notify(self, sight: Sight, watch: Scene, deeds: list[Deed]) -> None:
        seen, time = sight.now, sight.looks.moment.time
        start = max(0.0, seen.time - 2) if watch.edge or watch.move else seen.time
        evidence = (Evidence(seen.stream, start, time),)
        done = [(deed.by, deed.move) for deed in deeds_of(watch, deeds, seen.visible)]
        said, text = f"Tell me when {awaited(watch)}", noticed(watch, seen, next(iter(done), None))
        sight.looks.memory.record(
            Exchange(seen.stream, time, said, text, "notice", watch.names, evidence)
        )
        self._notices.append(
            Turn(time, said, "notice", text, watch.names, evidence, tuple(seen.visible))
        )
