"""Visits that run into each other, from camera to camera or across a brief outage.

Comings, goings and absences lie only between such rows of visits.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pearl_agent.lookup.timeline import Run, Timeline
from pearl_agent.memory.spans import Span, merged, without
from pearl_agent.query import Scene

_HANDOVER = 1.5
"""Seconds between two cameras' visits that are no absence, since their frames are not in step."""
_BRIEF = 600.0
"""Seconds of an outage through which whoever is there on both sides of it has stayed."""


class Sojourn(NamedTuple):
    first: Run
    last: Run
    """The one that ends last."""


def sojourns(timeline: Timeline, runs: Iterable[Run], *, is_one: bool = True) -> list[Sojourn]:
    """As they began. Unless the runs are all of one subject, each stream has its own."""
    lanes, found, latest = timeline.lanes, list[Sojourn](), dict[str, int]()
    before: dict[str, Run] = {}
    for run in sorted(runs, key=timeline.beginning):
        clock = lanes.clock_of(run.stream) if is_one else run.stream
        last = found[latest[clock]].last if clock in latest else None
        is_handed_over = (
            last
            and last.stream != run.stream
            and lanes.on_its_clock(run)[0] < lanes.on_its_clock(last)[1] + _HANDOVER
        )
        if last and (is_handed_over or _resumes(timeline, before.get(run.stream), run)):
            ending = max(last, run, key=timeline.ending)
            found[latest[clock]] = found[latest[clock]]._replace(last=ending)
        else:
            latest[clock] = len(found)
            found.append(Sojourn(run, run))
        before[run.stream] = run
    return found


def count(timeline: Timeline, runs: Sequence[Run]) -> int:
    """How many visits they are."""
    by_stream = sorted(runs, key=lambda run: (run.stream, run.start))
    return len(runs) - sum(_resumes(timeline, *pair) for pair in pairwise(by_stream))


def runs_of(timeline: Timeline, scene: Scene) -> list[Run]:
    """`Timeline.runs`, but whoever is away, and an empty picture, are so on every camera."""
    runs, lanes = timeline.runs(scene), timeline.lanes
    if scene.who or scene.needs_anyone or scene.move or scene in timeline.located:
        return runs
    cameras = {seen.stream for seen in timeline.frames if lanes[seen.stream].is_live}
    if not list(cameras)[1:]:
        return runs
    empty = [run for run in runs if run.stream in cameras]
    against = (run for run in timeline.runs_against(scene) if run.stream in cameras)
    taken = [_at_most(timeline, each) for each in sojourns(timeline, against)]
    # Whoever is seen again has been accounted for, though a camera that last saw them is down.
    limits = [*(start for start, _ in taken[1:]), math.inf]
    taken = [(start, min(end, limit)) for (start, end), limit in zip(taken, limits, strict=False)]
    spans = without(merged(map(lanes.on_its_clock, empty)), taken)
    runs = [run for run in runs if run.stream not in cameras]
    return sorted([*runs, *_of_all(timeline, empty, spans)], key=timeline.beginning)


def absences(timeline: Timeline, found: Sequence[Sojourn]) -> Iterator[tuple[str, float, float]]:
    """From each to the next on its clock, less any outage that may hide more of either."""
    lanes, latest = timeline.lanes, dict[str, Sojourn]()
    for each in found:
        clock = lanes.clock_of(each.first.stream)
        if clock in latest:
            start, end = _at_most(timeline, latest[clock])[1], _at_most(timeline, each)[0]
            if start < end:
                yield clock, start, end
        latest[clock] = each


def _at_most(timeline: Timeline, sojourn: Sojourn) -> Span:
    """On its clock, with the outages in which it may have begun and ended."""
    (first, last), lanes = sojourn, timeline.lanes
    before, after = timeline.outage_before(first), timeline.outage_after(last)
    first = first._replace(start=before[0]) if before else first
    last = last._replace(end=after[1]) if after else last
    return lanes.on_its_clock(first)[0], lanes.on_its_clock(last)[1]


def _of_all(timeline: Timeline, empty: Sequence[Run], spans: Iterable[Span]) -> Iterator[Run]:
    lanes, coming = timeline.lanes, [*reversed(empty)]
    run = None
    for start, end in spans:
        while coming and (not run or lanes.on_its_clock(run)[1] <= start):
            run = coming.pop()
        if run and end - start >= 1:  # Less is only the cameras' being out of step.
            shift, frame = lanes.shift(lanes.clock_of(run.stream), run.stream), run.frames[:1]
            is_weak = end - start < _HANDOVER
            yield Run(run.stream, frame, start + shift, end + shift, is_weak, is_of_all=True)


def _resumes(timeline: Timeline, earlier: Run | None, later: Run) -> bool:
    if not earlier or earlier.stream != later.stream or later.deed:
        return False
    outage = timeline.outage_after(earlier)
    is_between = outage and outage == timeline.outage_before(later)
    return bool(outage and is_between and outage[1] - outage[0] <= _BRIEF)
