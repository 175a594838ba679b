"""The part of a timeline that a query is about: its period, and its side of other scenes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TypeVar

from pearl_agent.lookup.scenes import about, candidates
from pearl_agent.lookup.timeline import Run, Timeline
from pearl_agent.query import ANY_MOVE, Query, Scene
from pearl_agent.types import Evidence

T = TypeVar("T")


class Unmet(Exception):
    """The question takes a scene for granted that was seen too seldom, or never."""

    def __init__(self, scene: Scene, count: int) -> None:
        self.scene, self.count = scene, count


@dataclass(frozen=True)
class Window:
    timeline: Timeline
    frames: frozenset[int]
    start: float = -math.inf
    end: float = math.inf
    shifts: Mapping[str, float] = field(default_factory=dict)
    """What turns each stream's times into those of `start` and `end`."""

    @classmethod
    def period_of(cls, query: Query, timeline: Timeline) -> "Window":
        if not query.stream and not query.is_windowed:
            return cls(timeline, frozenset(range(len(timeline.frames))))
        shifts = {query.stream: 0.0} if query.stream else timeline.shifts
        start = -math.inf if query.start is None else query.start
        end = math.inf if query.end is None else query.end
        frames = frozenset(
            at
            for at, seen in enumerate(timeline.frames)
            if (shift := shifts.get(seen.stream)) is not None
            if start - shift <= seen.time < end - shift
            or start - shift == seen.time
            or seen.time <= start - shift < timeline.end_of(at)
        )
        return cls(timeline, frames, start, end, shifts)

    @classmethod
    def of(cls, query: Query, timeline: Timeline, *, may_skip: bool = True) -> "Window":
        """Without `may_skip`, "right after" keeps all that follows, for a search to weigh."""
        period = cls.period_of(query, timeline)
        # With "right after", a period says which occasion is meant, not where to look.
        window = cls(timeline, frozenset(range(len(timeline.frames)))) if query.nearest else period
        if during := query.during:
            runs = period.occasions(during)
            window = window.within(
                [key_frame(r, during) for r in runs]
                if during.edge
                else [at for r in runs for at in r.frames]
            )
        for anchor, step in (query.after, 1), (query.before, -1):
            if not anchor:
                continue
            # "Between two scenes" looks for the second one after the first.
            pivots = [
                key_frame(run, anchor)
                for run in (window if step < 0 and query.after else period).occasions(anchor)
            ]
            sides = [
                range(p + step, len(timeline.frames) if step > 0 else -1, step) for p in pivots
            ]
            if query.nearest and may_skip:
                eventful = _eventful(query, anchor, timeline)
                window = window.within(
                    at for side in sides for at in islice(filter(eventful.__contains__, side), 1)
                )
            else:
                window = window.within(sides[0 if step > 0 else -1])
        return window

    def within(self, frames: Iterable[int]) -> "Window":
        return replace(self, frames=self.frames.intersection(frames))

    def runs(self, scene: Scene) -> list[Run]:
        """The scene's runs that reach into the window, cut to fit; or whose `edge` lies in it."""
        runs, kept = self.timeline.runs(scene), []
        if scene.again:
            runs = [run for run in runs if not run.is_weak][1:]
        for run in runs:
            inside = [at for at in run.frames if at in self.frames]
            if not inside:
                continue
            shift = self.shifts.get(self.timeline.frames[inside[0]].stream, 0.0)
            start, end = self.start - shift, self.end - shift
            if scene.edge or run.deed:
                has_ended = scene.edge != "leaves" or not self.timeline.is_ongoing(run)
                time = run.end if scene.edge == "leaves" else run.start
                is_in_time = start <= time <= end or start == end or bool(run.deed)
                if key_frame(run, scene) in inside and has_ended and is_in_time:
                    kept.append(run)
            else:
                cut = self.timeline.run(range(inside[0], inside[-1] + 1), run.is_weak)
                kept.append(cut._replace(start=max(cut.start, start), end=min(cut.end, end)))
        return kept

    def occasions(self, scene: Scene) -> list[Run]:
        """The whole runs that an anchor means."""
        plain = {run.frames[0] for run in self.runs(scene) if not run.is_weak}
        whole = [run for run in self.timeline.runs(scene) if not plain.isdisjoint(run.frames)]
        if not (chosen := picked(whole, scene.nth)):
            raise Unmet(scene, len(whole))
        return chosen

    @cached_property
    def evidence(self) -> tuple[Evidence, ...]:
        """What was looked through, the latest stream first."""
        frames, places = self.timeline.frames, sorted(self.frames)
        firsts = {frames[at].stream: frames[at].time for at in reversed(places)}
        lasts = {frames[at].stream: at for at in places}
        return tuple(
            Evidence(s, start, self.timeline.end_of(lasts[s])) for s, start in firsts.items()
        )


def picked(items: Sequence[T], nth: int | None) -> list[T]:
    """The nth, if there is one. All of them for None."""
    if nth is None:
        return list(items)
    return [items[nth - (nth > 0)]] if abs(nth) <= len(items) else []


def key_frame(run: Run, scene: Scene) -> int:
    """Where a scene happens: as it ends if it is a leaving, and otherwise as it begins."""
    return run.frames[-1 if scene.edge == "leaves" else 0]


def _eventful(query: Query, anchor: Scene, timeline: Timeline) -> set[int]:
    """The frames in which anyone but the anchor's own does the kind of thing asked about."""
    if query.move:
        return {run.frames[0] for run in timeline.runs(Scene(move=ANY_MOVE))}
    anyone = Scene(besides=anchor.who, strangers=False if anchor.strangers else query.strangers)
    runs = [
        run
        for name in candidates(anyone, timeline.names)
        for run in timeline.runs(about(anyone, name))
    ]
    return {at for run in runs for at in ([key_frame(run, query)] if query.edge else run.frames)}
