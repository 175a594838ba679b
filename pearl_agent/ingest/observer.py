"""Looking at each sample as it arrives, for the names on screen and for the watches."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pearl_agent.agent.turns import Turn
from pearl_agent.english.notices import described, raised
from pearl_agent.english.quoting import overheard
from pearl_agent.errors import InputError, ModelError
from pearl_agent.ingest.playhead import Playhead
from pearl_agent.lookup.overhearing import Overhearing
from pearl_agent.lookup.scenes import deeds_of
from pearl_agent.lookup.watches import Sample, Watches
from pearl_agent.memory.moment import Moment
from pearl_agent.memory.notices import Notice
from pearl_agent.memory.watches import Standing
from pearl_agent.models.sharing import Turnstile
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Moves
from pearl_agent.recognition.sight import Sight
from pearl_agent.result import Seen
from pearl_agent.types import Box, Evidence

_KEPT_NOTICES = 1000
_STALE = 3.0
"""Seconds after which a box would mislead more than help."""
_LONG_GONE = 10.0
"""Seconds after which a leaving is better shown by the last sighting than by the present."""
_LISTEN_SECONDS = 0.5


class Observer:
    """A replay waits for it, and so misses nothing. Otherwise it skips to the newest sample."""

    def __init__(
        self,
        playhead: Playhead,
        sight: Callable[[Moment], Sight],
        watches: Watches,
        overhearing: Overhearing,
        turnstile: Turnstile,
    ) -> None:
        self._turnstile = turnstile
        self._overhearing, self._played = overhearing, playhead.time
        self._playhead, self._sight, self._watches = playhead, sight, watches
        self._sampled: float | None = None
        self._seen: Seen | None = None
        self._shows_everyone = False
        self._notices: deque[Notice] = deque(maxlen=_KEPT_NOTICES)
        self._unbroken: float | None = None
        """The time since which there has been no gap and no jump."""
        self._next: tuple[Moment, float] | None = None
        self._overhearing_lock = threading.Lock()
        self._changed = threading.Condition()
        self._stopping = False
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=self._run, name="pearl-observer", daemon=True)
        watches.join(playhead.stream)

    def on_screen(self) -> dict[str, Box]:
        return seen.visible if (seen := self._latest()) else {}

    def everyone(self) -> Seen | None:
        """From the first call on, samples are looked at even while there are no names to find."""
        if not self._shows_everyone:
            self._shows_everyone, self._sampled = True, None
        return self._latest()

    def _latest(self) -> Seen | None:
        if self._sampled is None:
            self.tick(wait=False)
        seen, playhead = self._seen, self._playhead
        # Boxes from before a cut would land on somebody else.
        earliest = max(playhead.time - _STALE, playhead.scene_start)
        return seen if seen and earliest <= seen.time <= playhead.time else None

    def notices(self) -> list[Turn]:
        """Speech is looked for here, since it may arrive while the playhead stands still."""
        self._overhear()
        taken = [self._notices.popleft() for _ in range(len(self._notices))]
        return sorted(map(_as_turn, taken), key=lambda notice: notice.time)

    def names_changed(self) -> None:
        self._sampled = None

    def tick(self, wait: bool) -> None:
        """Call whenever the playhead has moved."""
        if self._failure:
            raise self._failure
        shot, unbroken = self._playhead.shot, self._unbroken
        if not shot:  # As after a seek.
            self._overhearing.jumped(self._played, self._playhead.time)
            self._played, self._unbroken = self._playhead.time, None
            return None
        self._played = self._playhead.time
        if unbroken is None or shot.after_gap:
            unbroken = self._unbroken = shot.time
        if self._playhead.sampled == self._sampled:
            return None
        self._sampled = self._playhead.sampled
        if wait and not self._watched() and not self._playhead.is_recording:
            return None
        moment = self._playhead.moment()
        if moment.open_clip:
            # The stream graph needs the sample looked at anyway; the frame after it would be extra.
            moment = replace(moment, newest=None)
        if wait:
            return self._observe(moment, unbroken)
        with self._changed:
            self._next = moment, unbroken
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
        return [scene for scene in self._watches.scenes if not scene.says]

    def _run(self) -> None:
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._next or self._stopping, _LISTEN_SECONDS)
                if self._stopping:
                    return
                if self._next:
                    with self._turnstile.passed():
                        self._observe_newest()
                with suppress(ModelError):
                    self._overhear()
        except BaseException as error:
            self._failure = error

    def _observe_newest(self) -> None:
        with self._changed:
            waiting, self._next = self._next, None
        if waiting and not self._stopping:
            self._observe(*waiting)

    def _observe(self, moment: Moment, unbroken: float) -> None:
        sight, scenes = self._sight(moment), self._watched()
        is_wanted = scenes or self._shows_everyone
        if not is_wanted and all(each.kind == "action" for each in sight.looks.concepts):
            self._seen = None
            return
        # The stream graph meets the same trouble, and reports it.
        with suppress(ModelError, InputError):
            seen = self._seen = sight.now
            if scenes:
                deeds = Moves(sight).now() if any(scene.move for scene in scenes) else []
                shown = seen, deeds, sight.looks.concepts, unbroken, moment.current[-1].jpeg
                sample = Sample(moment.view.stream, *shown)
                self._notices += self._watches.due(sample, partial(self._worded, sample, moment))

    def _worded(
        self, sample: Sample, moment: Moment, standing: Standing, held: float | None
    ) -> Notice:
        watch, seen, time = standing.watch, sample.seen, moment.time
        scene, end = watch.scene, time
        start = seen.time - 2 if scene.edge == "leaves" or scene.move else seen.time
        if held is not None and held < time - _LONG_GONE:
            start, end = held - 1, held + 2
        done = [(deed.by, deed.move) for deed in deeds_of(scene, sample.deeds, seen.visible)]
        text = raised(watch, seen, next(iter(done), None), placed=self._watches.has_many_streams)
        evidence = Evidence(seen.stream, max(0.0, start), end)
        said = f"Tell me when {described(watch)}"
        return Notice(standing.id, time, said, text, evidence, scene.names, tuple(seen.visible))

    def _overhear(self) -> None:
        with self._overhearing_lock:
            for standing, quote, is_closest in self._overhearing.due(self._played):
                watch, jpeg = standing.watch, None
                text = overheard(watch.scene, quote, is_closest)
                text += f" ({quote.stream})" * bool(watch.stream or self._watches.has_many_streams)
                said = f"Tell me when {described(watch)}"
                notice = Notice(standing.id, quote.end, said, text, quote.evidence)
                with suppress(InputError):
                    jpeg = self._playhead.moment(quote.end).current[-1].jpeg
                if self._watches.heard(notice, jpeg) or self._playhead.stream.epoch is None:
                    self._notices.append(notice)


def _as_turn(it: Notice) -> Turn:
    return Turn(it.time, it.input, "notice", it.answer, it.concepts, (it.evidence,), it.visible)
