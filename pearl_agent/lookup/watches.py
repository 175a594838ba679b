"""Standing requests to be told when a scene begins, lasts or ends."""

import math
import threading
import time as clock
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pearl_agent.errors import InputError
from pearl_agent.lookup.progress import HANDOVER, Glance, is_momentary, stepped
from pearl_agent.lookup.scenes import deeds_of, heads_of, odds_of
from pearl_agent.memory import Concept, Memory, MemoryView, Stream
from pearl_agent.memory.notices import Notice
from pearl_agent.memory.watches import LIVE, Progress, Raised, Standing, Watch
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Deed
from pearl_agent.result import CERTAIN, Seen

MOST_WATCHES = 100
_SAVED_EVERY = 10.0
"""Seconds of a long stay or absence that a kill can lose."""


def odds_for(scene: Scene, seen: Seen, deeds: Sequence[Deed]) -> float:
    """Log odds that a watch's scene is on, whichever `edge` of it is awaited."""
    if scene.move:
        return CERTAIN if deeds_of(scene, deeds, [*seen.visible]) else -CERTAIN
    if scene.edge == "leaves" and scene.who and not scene.needs_anyone:
        return max(map(seen.odds, scene.who))  # They have left when the last of them has.
    return odds_of(scene, seen)


class Sample(NamedTuple):
    """A frame that has been looked at."""

    stream: Stream
    seen: Seen
    deeds: Sequence[Deed]
    concepts: Sequence[Concept]
    unbroken: float
    """The time since which the stream has run without a gap or a jump."""
    jpeg: bytes


Wording = Callable[[Standing, float | None], Notice]
"""The notice for a watch, given the time of the stream at which its scene last held there."""


class Watches:
    """They are kept in the memory until they are cancelled. Any thread may use them."""

    def __init__(self, memory: Memory, cooldown: float) -> None:
        self.cooldown, self._memory = cooldown, memory
        self.addresses: Sequence[str] = ()
        """The digests of those that each notice is to be sent to."""
        self.on_stored: Callable[[], None] = lambda: None
        self.is_replaying = False
        """Whether a watch is unknown until its time in a file, as a script's rerun needs it."""
        self._stored = memory.watches.read()
        self._own: set[int] = set()
        """Those that were set since the memory was opened. A rewind does not suspend them."""
        self._open: dict[int, Stream] = {}
        self._progress: dict[tuple[int, int], Progress] = {}
        """By watch and clock."""
        self._glances: dict[tuple[int, int], Glance] = {}
        """The latest, by watch and stream."""
        self._lock = threading.RLock()

    @property
    def scenes(self) -> list[Scene]:
        """Of all that are stored. It waits for nothing."""
        return [each.watch.scene for each in self._stored]

    @property
    def has_many_streams(self) -> bool:
        return len(self._open) > 1

    def join(self, stream: Stream) -> None:
        """From now on a camera has a say in who is gone, also while it is down."""
        with self._lock:
            self._open[stream.id] = stream

    def refresh(self) -> None:
        """Call when the memory has lost watches or streams."""
        with self._lock:
            kept = {each.id for each in self._memory.streams()}
            self._open = {number: it for number, it in self._open.items() if number in kept}
            self._stored = self._memory.watches.read()
            self._keep_only({each.id for each in self._stored})

    def listed(self, view: MemoryView | None = None) -> list[Standing]:
        """Oldest first, with the names that a view has for them, or else the latest."""
        return _distinct(self._known(view))

    def is_ahead(self, standing: Standing, stream: Stream, time: float) -> bool:
        """Whether it was set later in this file, at an earlier sitting."""
        is_here = standing.origin == stream.id and stream.epoch is None
        return is_here and time <= standing.time and standing.id not in self._own

    def add(self, view: MemoryView, watches: Sequence[Watch], held: Collection[Watch]) -> None:
        """Set them at a view's moment. For those that have `held` already, that is no news."""
        if not self._memory.writable:
            raise InputError(
                "This memory is open for reading only, so it takes no new watch. "
                "Set it in the chat or the service that has the memory open."
            )
        stream, views = view.stream, {each.name: each.views[0].id for each in view.concepts()}
        with self._lock:
            known = [s for s in self.listed(view) if not self.is_ahead(s, stream, view.time)]
            new = [each for each in watches if each not in [s.watch for s in known]]
            if len(known) + len(new) > MOST_WATCHES:
                raise InputError(f"There can be up to {MOST_WATCHES} watches. Cancel some first.")
            self._own |= {each.id for each in known if each.watch in watches}
            for watch in new:
                named = {name: views[name] for name in watch.scene.names}
                standing = Standing(
                    0, watch, stream.id, view.time, stream.epoch, watch in held, named
                )
                key, progress = _clock_of(watch, stream), _as_set(standing)
                number = self._memory.watches.add(standing, key, progress).id
                self._keep_only({each.id for each in self._stored} - {number})
                self._progress[number, key] = progress
                self._own.add(number)
                self.refresh()

    def cancel(self, chosen: Iterable[Standing], view: MemoryView | None = None) -> None:
        """With any that say the same, as two do after a merge."""
        watches = [each.watch for each in chosen]
        with self._lock:
            if ids := [each.id for each in self._known(view) if each.watch in watches]:
                self._memory.watches.cancel(ids)
                self.refresh()

    def listening(self, stream: Stream, time: float) -> list[Standing]:
        """The watches for speech, with the names that they were set with."""
        spoken = (each for each in self._stored if each.watch.scene.says)
        return [each for each in spoken if each.watch.covers(stream, time)]

    def heard(self, notice: Notice, jpeg: bytes | None) -> bool:
        """Store a notice of speech, and say whether it is new."""
        return self._store(notice.watch, {}, Raised(notice, notice.evidence.start, jpeg))

    def due(self, sample: Sample, word: Wording) -> list[Notice]:
        """The notices that a sample sets off. Each is stored, unless an earlier playing did so."""
        stream, time, active = sample.stream, sample.seen.time, []
        with self._lock:
            for each in self._stored:
                if self.is_ahead(each, stream, time):
                    self._progress[each.id, stream.id] = _as_set(each)
                    self._glances.pop((each.id, stream.id), None)
                elif not each.watch.scene.says and each.watch.covers(stream, time):
                    active.append(each.among(sample.concepts))
            found = [self._step(each, sample, word) for each in _distinct(active)]
        return [notice for notice in found if notice]

    def _step(self, standing: Standing, sample: Sample, word: Wording) -> Notice | None:
        watch, stream, epoch = standing.watch, sample.stream, sample.stream.epoch or 0.0
        key, now = _clock_of(watch, stream), epoch + sample.seen.time
        before, previous = self._resumed(standing, stream, now)
        if previous and now <= previous.time:
            return None
        since = epoch + sample.unbroken
        previous = previous if previous and previous.time >= since else None
        odds = odds_for(watch.scene, sample.seen, sample.deeds)
        had_odds, had_heads = False, 0
        if previous:
            since, had_odds, had_heads = previous.time, previous.odds > 0, previous.heads.least
        elif not self._glances.get((standing.id, stream.id)):
            since = max(since, now - 1)
        heads = heads_of(watch.scene, sample.seen)
        glance = Glance(stream.id, now, odds, heads, since, had_odds, had_heads)
        cameras = {n for n, it in self._open.items() if it.epoch is not None and key == LIVE}
        after, is_due = stepped(watch, before, glance, self.cooldown, cameras | {stream.id})
        notice = None
        if is_due:
            notice = word(standing, after.held - epoch if after.last == stream.id else None)
            began = after.held if watch.scene.edge == "leaves" else after.began
            self._store(standing.id, {key: after}, Raised(notice, began - epoch, sample.jpeg))
        elif self._is_worth_saving(standing, before, after):
            self._store(standing.id, {key: after}, None)
        self._progress[standing.id, key], self._glances[standing.id, stream.id] = after, glance
        return notice

    def _resumed(
        self, standing: Standing, stream: Stream, now: float
    ) -> tuple[Progress, Glance | None]:
        """After a rewind it starts afresh, since the same appearance may be wanted again."""
        watch, key = standing.watch, _clock_of(standing.watch, stream)
        previous = self._glances.get((standing.id, stream.id))
        if progress := self._progress.get((standing.id, key)):
            is_rewound = now < progress.time - 1
        else:
            progress = self._memory.watches.progress(standing.id, key)
            is_rewound = progress is not None and now <= progress.time
        if progress and not (is_rewound and stream.epoch is None):
            return progress, previous
        # Someone who is never seen in another file has not gone from it.
        is_meant = watch.stream or stream.epoch is not None or stream.id == standing.origin
        return Progress(held=now if _is_an_absence(watch) and is_meant else -math.inf), None

    def _is_worth_saving(self, standing: Standing, before: Progress, after: Progress) -> bool:
        short, seconds = max(self.cooldown, HANDOVER) + 2, standing.watch.seconds

        def rounded(length: float) -> float:
            if length < short:
                return math.floor(length)
            return short + min(length, seconds + _SAVED_EVERY) // _SAVED_EVERY

        def gist(it: Progress) -> object:
            away = {stream: step for stream, s in it.away.items() if (step := rounded(s)) > 1}
            return it.told, it.began, it.heads, away, seconds and rounded(it.stay)

        # Two cameras that see the same place take turns at being the last.
        former = self._glances.get((standing.id, before.last or 0))
        is_shared = former and former.odds > 0 and after.time - former.time < 2
        return gist(before) != gist(after) or (before.last != after.last and not is_shared)

    def _store(self, watch: int, progress: dict[int, Progress], raised: Raised | None) -> bool:
        is_new = bool(self._memory.watches.advance(watch, progress, raised, self.addresses))
        if is_new:
            self.on_stored()
        return is_new

    def _known(self, view: MemoryView | None) -> list[Standing]:
        stored, now = self._memory.watches.read(), clock.time()
        if view:
            now = max(now, (view.stream.epoch or -math.inf) + view.time)
            if self.is_replaying:
                stored = [s for s in stored if not self.is_ahead(s, view.stream, view.time)]
            stored.sort(key=lambda each: self.is_ahead(each, view.stream, view.time))
        stored = [each for each in stored if now < (each.watch.until or math.inf)]
        if not stored:
            return []
        names = view.concepts() if view else []
        latest = self._memory.concepts()
        return [it for each in stored if (it := each.among(names) or each.among(latest))]

    def _keep_only(self, ids: Collection[int]) -> None:
        self._progress = {key: it for key, it in self._progress.items() if key[0] in ids}
        self._glances = {key: it for key, it in self._glances.items() if key[0] in ids}


def _distinct(standings: Iterable[Standing | None]) -> list[Standing]:
    by_watch: dict[Watch, Standing] = {}
    for each in filter(None, standings):
        by_watch.setdefault(each.watch, each)
    return sorted(by_watch.values(), key=lambda each: each.id)


def _clock_of(watch: Watch, stream: Stream) -> int:
    """Cameras count as one for a name, or a leaving. "Someone" on two of them is two events."""
    scene = watch.scene
    is_one = scene.edge == "leaves" or not (scene.needs_anyone or scene.move)
    return LIVE if stream.epoch is not None and is_one and not watch.stream else stream.id


def _is_an_absence(watch: Watch) -> bool:
    return watch.scene.edge == "leaves" and bool(watch.seconds)


def _as_set(standing: Standing) -> Progress:
    """In the stream in which it was set."""
    watch, now = standing.watch, (standing.epoch or 0.0) + standing.time
    if not standing.held:
        return Progress(now, held=now if _is_an_absence(watch) else -math.inf)
    progress = Progress(now, held=now, last=standing.origin, began=now)
    is_waiting = watch.hours and not (is_momentary(watch) or watch.hours.hold_at(now))
    is_news = watch.scene.edge == "leaves" or watch.seconds or is_waiting
    return progress if is_news else replace(progress, told=now)
