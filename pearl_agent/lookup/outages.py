"""What the cameras missed of the time that an answer is about."""

import math
from collections.abc import Iterator

from pearl_agent.memory.moment import IN_USE, OUTAGE, Moment
from pearl_agent.memory.spans import Span
from pearl_agent.result import Result
from pearl_agent.types import Evidence


def unwatched(moment: Moment, result: Result) -> tuple[Evidence, ...]:
    """A camera at a time. A stretch that is still going on has no end."""
    query = result.query
    if query.says or _is_proved(result):
        return ()
    cameras = (
        [query.stream] if query.stream else dict.fromkeys([*moment.in_use, *moment.view.shifts])
    )
    found: list[Evidence] = []
    for name in cameras:
        there = moment.of(name)
        is_in_use = name in moment.in_use
        if there.view.stream.epoch is None or not (is_in_use or query.is_windowed):
            continue
        if query.now:
            since = there.watched[-1][1] if there.watched else -math.inf
            found += [Evidence(name, since, math.inf)] * there.is_down
        elif (span := _bearing(moment, result, there)) and (is_in_use or _was_in_use(there, span)):
            found += (Evidence(name, *each) for each in _missed(there, *span))
    return tuple(found)


def _is_proved(result: Result) -> bool:
    """Whether it rests on a sighting alone, so that nothing which was missed could change it."""
    query = result.query
    if result.doubt or result.unmet or query.without or query.nobody or query.throughout:
        return False
    if query.asks == "whether":
        return bool(result.value) and query.at_most is None
    return query.asks in {"where", "what"} and (query.now or not query.nth) and bool(result.frame)


def _bearing(moment: Moment, result: Result, there: Moment) -> Span | None:
    """The stretch that matters, in a camera's own times."""
    query, shifts = result.query, there.view.shifts
    start, end = -math.inf, math.inf
    if query.is_windowed:
        if (shift := shifts.get(moment.view.stream.name)) is None:
            return None
        start = start if query.start is None else query.start + shift
        end = end if query.end is None else query.end + shift
    hit = result.hits[0] if result.hits and result.hits[0].stream in shifts else None
    if hit and query.by not in {"time", "visits"}:
        first, last = hit.start + shifts[hit.stream], hit.end + shifts[hit.stream]
        nth = (query.nth or 0) * (-1 if query.by == "latest" else 1)
        if query.asks == "gap":
            return first - OUTAGE, math.inf if hit.ongoing else last + OUTAGE
        if nth < 0:
            start = max(start, first if query.edge == "arrives" else last - OUTAGE)
        elif nth > 0:
            end = min(end, last)
    return start, end


def _was_in_use(camera: Moment, span: Span) -> bool:
    return any(start < span[1] + IN_USE and span[0] < end + IN_USE for start, end in camera.watched)


def _missed(camera: Moment, start: float, end: float) -> Iterator[Span]:
    oldest = camera.watched[0][0] if camera.watched else camera.present
    # Nobody asks about the time before a camera was put up, unless they say so.
    is_asked = start > -math.inf or end <= oldest or not camera.watched
    for first, last in [(-math.inf, oldest)] * is_asked + camera.outages:
        begins, ends = max(first, start), min(last, end)
        if ends - begins >= min(OUTAGE, end - start, last - first):
            yield begins, math.inf if ends >= camera.present else ends
