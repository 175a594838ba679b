"""Every visit that a query takes in, and the stretches of which nothing can be said."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pearl_agent.lookup.answer import timeline_for
from pearl_agent.lookup.tally import tally
from pearl_agent.lookup.timeline import Timeline, labelled
from pearl_agent.lookup.window import Unmet, Window
from pearl_agent.memory import Memory, MemoryView, Stream, spans
from pearl_agent.memory.moment import Moment, Still
from pearl_agent.memory.originals import original_of
from pearl_agent.memory.spans import Span
from pearl_agent.names import stranger_called
from pearl_agent.perception.perceiver import SAME_BOX
from pearl_agent.query import Query
from pearl_agent.recognition.sight import Sight
from pearl_agent.result import Hit, Seen, Sighting
from pearl_agent.types import Box, Evidence

UNNUMBERED = "Stranger"
"""What a stranger is listed as whose number has lapsed."""
_BRIEF = 2.5
"""Seconds without a look that no visit hides in, and so are not worth a word."""
_NEAR = 4.0
"""Seconds around the middle of a visit from which its picture is chosen."""

Cause = Literal["unwatched", "waiting", "erased"]


class Visit(NamedTuple):
    name: str
    stream: str
    start: float
    end: float
    is_stranger: bool = False

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.stream, self.start, self.end)


class Hole(NamedTuple):
    start: float
    end: float
    cause: Cause


class Section(NamedTuple):
    """The part of one stream that a report is about."""

    stream: Stream
    start: float
    end: float
    holes: tuple[Hole, ...]


@dataclass(frozen=True)
class Report:
    query: Query
    visits: Sequence[Visit]
    """In time order."""
    sections: Sequence[Section]


class Snapshot(NamedTuple):
    """A stored frame, and where in it the visitor is."""

    still: Still
    box: Box
    has_company: bool


def report_on(sight: Sight, query: Query) -> Report:
    """With `who`, their visits in the scene. Else those of everyone, or of those `among`."""
    own, view = sight.of(query.stream) if query.stream else sight, sight.looks.moment.view
    timeline, watched = timeline_for(query, own), defaultdict(list)
    for at, seen in enumerate(timeline.frames):
        watched[seen.stream].append(timeline.span_of(at))
    streams = sorted([*view.others, view.stream], key=lambda each: each.id)
    found = (_section(sight, query, stream, watched[stream.name]) for stream in streams)
    sections = {section.stream.name: section for section in found if section}
    visits = [
        visit._replace(end=max(visit.start, min(visit.end, sections[visit.stream].end)))
        for visit in _visits(own, query, timeline)
        if visit.stream in sections
    ]
    return Report(query, in_order(visits, view), [*sections.values()])


def in_order(visits: Iterable[Visit], view: MemoryView) -> list[Visit]:
    """Files as they were first opened, and cameras together by the clock."""
    streams = {stream.name: stream for stream in (*view.others, view.stream)}
    origins = {name: view.order_of(stream, 0.0) for name, stream in streams.items()}
    return sorted(
        visits, key=lambda v: (origins[v.stream][0], origins[v.stream][1] + v.start, v.name)
    )


def as_visits(query: Query) -> Query | None:
    """The visits that a question is about, if it is about no more than who was in view."""
    if query.now or query.place or query.nobody or query.asks in {"gap", "what", "why", "rank"}:
        return None
    if any(scene.shows or scene.says or scene.move for scene in (query, *query.anchors)):
        return None
    if query.at_least or query.at_most is not None or query.throughout or query.again:
        return None
    if query.who and not query.asks_for_names:
        return query.but(asks="when", edge=None)
    return None if query.nth else query.but(asks="who", edge=None)


def end_of(moment: Moment, memory: Memory, stream: Stream) -> float:
    """How far a stream could have been watched: a file to its end, and a camera until now."""
    reach = moment.view.whole(stream.name).time
    if stream.epoch is not None:
        return time.time() - stream.epoch if math.isinf(reach) else moment.of(stream.name).present
    if (source := original_of(stream)) and source.duration:
        return min(reach, source.duration)
    return (
        max((end for _, end in memory.covered(stream)), default=0.0) if math.isinf(reach) else reach
    )


def snapshot_of(sight: Sight, visit: Visit) -> Snapshot | None:
    """A frame in which the visitor was really found, not one that their visit only spans."""
    middle = (visit.start + visit.end) / 2
    for reach in _NEAR, 8 * _NEAR:
        span = max(visit.start - 0.999, middle - reach), min(visit.end, middle + reach)
        looks = {look.time: look for look in sight.looks.between(visit.stream, *span)}
        shown = []
        for seen in labelled(sight, sight.between(visit.stream, *span), [visit.name]):
            there, look = _sighting(seen, visit), looks.get(seen.time)
            if not there or not look or (seen.time >= visit.end > visit.start):
                continue
            for each in (each for each in look.subjects if each.box.overlap(there.box) > SAME_BOX):
                face = round(each.face.quality, 1) if each.face else 0.0
                merit = seen.time >= visit.start, round(there.odds), face, -abs(seen.time - middle)
                shown.append((merit, seen, there.box))
        for _, seen, box in sorted(shown, key=lambda each: each[0], reverse=True):
            if still := sight.looks.still(visit.stream, seen.time):
                return Snapshot(still, box, len({*seen.visible.values(), *seen.strangers}) > 1)
    return None


def _sighting(seen: Seen, visit: Visit) -> Sighting | None:
    if visit.is_stranger and visit.name == UNNUMBERED:
        return next((each for each in seen.unnamed if not each.stranger), None)
    return seen.found[visit.name] if visit.name in seen.visible else None


def _visits(sight: Sight, query: Query, timeline: Timeline) -> list[Visit]:
    """From the very tallies that answer "Who was here?" and "When was Mira here?"."""

    def visit(name: str, hit: Hit) -> Visit:
        is_stranger = name not in sight.galleries
        return Visit(name, hit.stream, hit.start, hit.end, is_stranger)

    if query.who and not query.asks_for_names:
        hits = tally(query, timeline).hits
        return [visit(name, hit) for hit in hits for name in query.who]
    result = tally(query, timeline)
    visits = [visit(hit.name, hit) for hit in result.hits if hit.name in sight.galleries]
    numbers = {*result.strangers, *sight.numbers_among(query.among)}
    if not numbers and all(hit.name for hit in result.hits):
        return visits
    apart = Timeline.of(sight, [seen.with_labels(numbers) for seen in timeline.frames])
    try:
        window = Window.of(query, apart)
    except Unmet:
        return visits
    scene = query.scene.but(among=(), besides=(), strangers=None, nth=None)
    scenes = {label: scene.but(who=(label, *query.who)) for label in map(stranger_called, numbers)}
    if None in result.names:
        scenes[UNNUMBERED] = scene.but(strangers=True)
    return visits + [
        visit(name, apart.hit(run))
        for name, each in scenes.items()
        for run in window.runs(each)
        if not run.is_weak
    ]


def _section(sight: Sight, query: Query, stream: Stream, watched: list[Span]) -> Section | None:
    view, covered = sight.looks.view_of(stream.name), sight.looks.memory.covered(stream)
    shifts = {query.stream: 0.0} if query.stream else sight.looks.moment.view.shifts
    if (query.stream or query.is_windowed) and stream.name not in shifts:
        return None
    shift, known = shifts.get(stream.name, 0.0), spans.merged([*covered, *watched]) or [(0, 0)]
    start, end = 0.0, end_of(sight.looks.moment, sight.looks.memory, stream)
    if stream.epoch is not None:
        start, end = known[0][0], end if query.is_windowed else min(end, known[-1][1])
    if query.start is not None:
        start = query.start - shift if stream.epoch else max(0.0, query.start - shift)
    if query.end is not None:
        end = min(end, query.end - shift)
    if start > end or (start == end and not query.is_windowed):
        return None
    missed = [span for span in spans.without([(start, end)], watched) if _is_long(span)]
    clips = view.unperceived(-1) if missed else []
    waiting = [(clip.start, clip.end) for clip in clips if clip.stream == stream.name]
    unwatched = spans.without(missed, covered)
    erased = spans.without(missed, [*unwatched, *waiting])
    causes: dict[Cause, list[Span]] = {
        "unwatched": unwatched,
        "erased": erased,
        "waiting": spans.without(missed, [*unwatched, *erased]),
    }
    holes = (Hole(*span, cause) for cause, own in causes.items() for span in own)
    return Section(stream, start, end, tuple(sorted(h for h in holes if h.end - h.start >= 1)))


def _is_long(span: Span) -> bool:
    return span[1] - span[0] > _BRIEF
