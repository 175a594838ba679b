"""The part of a timeline that a query is about: its period, and its side of other scenes."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from pearl_agent.lookup.scenes import about
from pearl_agent.lookup.sojourns import runs_of, sojourns
from pearl_agent.lookup.timeline import Run, Timeline
from pearl_agent.memory.spans import Span, merged
from pearl_agent.query import ANY_MOVE, Query, Scene, candidates
from pearl_agent.types import Evidence

_ALWAYS = (-math.inf, math.inf)
T = TypeVar("T")


class Unmet(Exception):
    """The question takes a scene for granted that was seen too seldom, or never."""

    def __init__(self, scene: Scene, count: int) -> None:
        self.scene, self.count = scene, count


@dataclass(frozen=True)
class Window:
    timeline: Timeline
    spans: Mapping[str, Sequence[Span]]
    """For each stream that it takes in, stretches in time order. One may be an instant."""

    @classmethod
    def period_of(cls, query: Query, timeline: Timeline) -> "Window":
        if not query.stream and not query.is_windowed:
            return cls._whole(timeline)
        shifts = {query.stream: 0.0} if query.stream else timeline.shifts
        start = -math.inf if query.start is None else query.start
        end = math.inf if query.end is None else query.end
        return cls(timeline, {stream: [(start - by, end - by)] for stream, by in shifts.items()})

    @classmethod
    def of(cls, query: Query, timeline: Timeline, *, may_skip: bool = True) -> "Window":
        """Without `may_skip`, "right after" keeps all that follows, for a search to weigh."""
        period = cls.period_of(query, timeline)
        # With "right after", a period says which occasion is meant, not where to look.
        window = period
        if query.nearest:
            window = cls.period_of(query.but(start=None, end=None), timeline)
        if during := query.during:
            window = window.within(
                _pivot(timeline, run, during) if during.edge else Evidence(run.stream, *_span(run))
                for run in period.occasions(during)
            )
        for anchor, step in (query.after, 1), (query.before, -1):
            if not anchor:
                continue
            # "Between two scenes" looks for the second one after the first.
            occasions = (window if step < 0 and query.after else period).occasions(
                anchor, even_unseen=(anchor.edge == "arrives") == (step < 0)
            )
            sides = [
                Evidence(at.stream, *((at.end, math.inf) if step > 0 else (-math.inf, at.start)))
                for at in (_pivot(timeline, run, anchor) for run in occasions)
            ]
            if query.nearest and may_skip:
                events = _events(query, anchor, timeline)
                nearest = (
                    cls._whole(timeline).within([side])._nearest(events, step) for side in sides
                )
                window = window.within(filter(None, nearest))
            else:
                window = window.within([sides[0 if step > 0 else -1]])
        return window

    @classmethod
    def _whole(cls, timeline: Timeline) -> "Window":
        return cls(timeline, dict.fromkeys(timeline.lanes.by_name, (_ALWAYS,)))

    def within(self, stretches: Iterable[Evidence]) -> "Window":
        """A stretch of one camera is the same time of the others."""
        kept: dict[str, list[Span]] = {stream: [] for stream in self.spans}
        for each in stretches:
            for stream, span in self.timeline.lanes.spread(each.stream, *_span(each)).items():
                common = (
                    _common(own, span) for own in self._near(stream, span) if _meet(own, span)
                )
                kept.get(stream, []).extend(common)
        return replace(self, spans={stream: merged(spans) for stream, spans in kept.items()})

    @cached_property
    def frames(self) -> frozenset[int]:
        timeline = self.timeline
        whole = {stream for stream, spans in self.spans.items() if _ALWAYS in spans}
        return frozenset(
            at
            for at, seen in enumerate(timeline.frames)
            if seen.stream in whole
            or any(
                _meet(each, span)
                for span in [timeline.span_of(at)]
                for each in self._near(seen.stream, span)
            )
        )

    def runs(self, scene: Scene) -> list[Run]:
        """The scene's runs that reach into the window, cut to fit; or whose `edge` lies in it.

        They are in the order of that edge or, if `nth` counts back, of their ends.
        """
        return [run for run in self._runs(scene) if not self._is_hidden(run, scene)]

    def hidden(self, scene: Scene) -> list[Run]:
        """Those that would count, but whose `edge` fell in an outage."""
        return (
            [run for run in self._runs(scene) if self._is_hidden(run, scene)] if scene.edge else []
        )

    def occasions(self, scene: Scene, *, even_unseen: bool = False) -> list[Run]:
        """The whole runs that an anchor means."""
        runs = self._runs(scene) if even_unseen else self.runs(scene)
        whole = {at: run for run in runs_of(self.timeline, scene) for at in run.frames}
        plain = (r if r.is_of_all or r.deed else whole[r.frames[0]] for r in runs if not r.is_weak)
        found = list(dict.fromkeys(plain))
        if not (chosen := picked(found, scene.nth)):
            raise Unmet(scene, len(found))
        return chosen

    def _runs(self, scene: Scene) -> list[Run]:
        timeline, runs = self.timeline, runs_of(self.timeline, scene)
        if scene.move:
            runs = runs[scene.again :]
        elif scene.edge or scene.again:
            sure = (run for run in runs if not run.is_weak)
            found = sojourns(timeline, sure, is_one=bool(scene.who))[scene.again :]
            weak = [run for run in runs if run.is_weak and not scene.again]
            runs = [*weak, *(each.last if scene.edge == "leaves" else each.first for each in found)]
        if scene.edge or scene.move:
            runs = [run for run in runs if self._has_edge_of(run, scene)]
        else:
            runs = [piece for run in runs for piece in self.cut(run)]
        is_by_end = scene.edge == "leaves" or (not scene.edge and (scene.nth or 0) < 0)
        return sorted(runs, key=timeline.ending if is_by_end else timeline.beginning)

    def _is_hidden(self, run: Run, scene: Scene) -> bool:
        outage = (
            self.timeline.outage_after if scene.edge == "leaves" else self.timeline.outage_before
        )
        return bool(scene.edge and not run.deed and outage(run))

    def _has_edge_of(self, run: Run, scene: Scene) -> bool:
        if scene.edge == "leaves" and self.timeline.is_ongoing(run):
            return False
        time = run.end if scene.edge == "leaves" else run.start
        pivot = _span(_pivot(self.timeline, run, scene))
        return any(
            _meet((start, end), pivot) and (start <= time <= end or start == end or run.deed)
            for start, end in self._near(run.stream, pivot)
        )

    def cut(self, run: Run) -> Iterator[Run]:
        """The pieces of a run that lie in the window."""
        for span in self._near(run.stream, _span(run)):
            start, end = _common(span, _span(run))
            if span[0] <= run.start and run.end < span[1]:
                yield run
            elif run.is_of_all:
                yield from [run._replace(start=start, end=end)] * _meet(span, _span(run))
            elif inside := [at for at in run.frames if _meet(span, self.timeline.span_of(at))]:
                yield run._replace(frames=range(inside[0], inside[-1] + 1), start=start, end=end)

    def _near(self, stream: str, span: Span) -> Iterator[Span]:
        """The window's stretches that at least touch one."""
        spans = self.spans.get(stream, ())
        for at in range(bisect_left(spans, span[0], key=lambda each: each[1]), len(spans)):
            if spans[at][0] > span[1]:
                break
            yield spans[at]

    def _nearest(self, events: Iterable[Evidence], step: int) -> Evidence | None:
        """The first second of any event in the window or, with a `step` of -1, the last."""
        inside = [
            Evidence(each.stream, *_common(own, _span(each)))
            for each in events
            for own in self._near(each.stream, _span(each))
            if _meet(own, _span(each))
        ]
        if not inside:
            return None
        position = self.timeline.lanes.position
        if step > 0:
            first = min(inside, key=lambda each: position(each.stream, each.start))
            return replace(first, end=min(first.end, first.start + 1))
        last = max(inside, key=lambda each: position(each.stream, each.end))
        return replace(last, start=max(last.start, last.end - 1))

    @cached_property
    def evidence(self) -> tuple[Evidence, ...]:
        """What was looked through, the latest stream first."""
        frames, places = self.timeline.frames, sorted(self.frames)
        firsts = {frames[at].stream: frames[at].time for at in reversed(places)}
        lasts = {frames[at].stream: at for at in places}
        looked = (Evidence(s, time, self.timeline.end_of(lasts[s])) for s, time in firsts.items())
        position = self.timeline.lanes.position
        return tuple(sorted(looked, key=lambda each: position(each.stream, each.end), reverse=True))


def picked(items: Sequence[T], nth: int | None) -> list[T]:
    """The nth, if there is one. All of them for None."""
    if nth is None:
        return list(items)
    return [items[nth - (nth > 0)]] if abs(nth) <= len(items) else []


def key_frame(run: Run, scene: Scene) -> int:
    """Where a scene happens: as it ends if it is a leaving, and otherwise as it begins."""
    return run.frames[-1 if scene.edge == "leaves" else 0]


def _pivot(timeline: Timeline, run: Run, scene: Scene) -> Evidence:
    """The stretch of the key frame."""
    if not run.is_of_all:
        return Evidence(run.stream, *timeline.span_of(key_frame(run, scene)))
    start = run.end - 1 if scene.edge == "leaves" else run.start
    return Evidence(run.stream, start, start + 1)


def _events(query: Query, anchor: Scene, timeline: Timeline) -> list[Evidence]:
    """Where anyone but the anchor's own does the kind of thing asked about."""
    if query.move:
        return [_pivot(timeline, run, Scene()) for run in timeline.runs(Scene(move=ANY_MOVE))]
    anyone = Scene(besides=anchor.who, strangers=False if anchor.strangers else query.strangers)
    whole = Window.period_of(query.but(start=None, end=None), timeline)
    return [
        _pivot(timeline, run, query) if query.edge else Evidence(run.stream, *_span(run))
        for name in candidates(anyone, timeline.names)
        for run in whole.runs(about(anyone, name).but(edge=query.edge))
    ]


def _span(stretch: Run | Evidence) -> Span:
    return stretch.start, stretch.end


def _common(first: Span, second: Span) -> Span:
    return max(first[0], second[0]), min(first[1], second[1])


def _meet(first: Span, second: Span) -> bool:
    """Neither has its end in it, unless it is an instant."""
    (a, b), (c, d) = first, second
    return a == c or a < c < b or c < a < d
