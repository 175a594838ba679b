"""A report as one HTML file: who came, a chart of when, and a picture of each visit."""

import base64
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import jinja2

from pearl_agent.exports import tables
from pearl_agent.lookup.visits import Report, Section, Visit, snapshot_of
from pearl_agent.memory.spans import Span
from pearl_agent.perception.tracks import joined
from pearl_agent.recognition.sight import Sight
from pearl_agent.times import format_time
from pearl_agent.video.pictures import encode_jpeg, shrink

MOST_VISITS = 1000
"""The latest, which are listed. The totals and the chart take in all."""
_MOST_STRANGERS = 12
"""More than these share one row of the totals and the chart."""
_SIDE = 200
_MARGIN = 0.08
_COLOURS = ("#2563a8", "#c2571a", "#1f8a5b", "#9b3fa0", "#a68a00", "#0e8a99", "#c03a5e", "#6b5b3e")
_GREY = "#6b7280"
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_DAY = 86_400
_TICKS = 7


class Person(NamedTuple):
    name: str
    colour: str
    visits: list[Visit]


class Chart(NamedTuple):
    """Places and widths are in percent."""

    section: Section
    ticks: list[tuple[float, str]]
    lanes: list[tuple[Person, list[Span]]]
    holes: list[Span]


def as_html(report: Report, sight: Sight, check_cancelled: Callable[[], None]) -> bytes:
    @cache
    def picture(visit: Visit) -> str | None:
        check_cancelled()
        if not (shot := snapshot_of(sight, visit)):
            return None
        crop = shot.box.grown(_MARGIN).crop(shot.still.frame().image)
        return base64.b64encode(encode_jpeg(shrink(crop, _SIDE))).decode()

    people, epochs = _people(report.visits), tables.epochs_of(report)
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = (files("pearl_agent.exports") / "report.html").read_text(encoding="utf-8")
    page = templates.from_string(template).render(
        summary=tables.summary_of(report),
        caveats=tables.caveats_of(report),
        people=people,
        colours={visit.name: person.colour for person in people for visit in person.visits},
        charts=[_chart(section, people) for section in report.sections],
        rows=[*zip(report.visits, tables.rows_of(report), strict=True)][-MOST_VISITS:],
        count=len(report.visits),
        made=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        has_clock=any(epoch is not None for epoch in epochs.values()),
        picture=picture,
        length=tables.length_in_brief,
        span=tables.span_in_words,
        when=lambda stream, time: tables.time_in_words(epochs[stream], time),
    )
    return page.encode(errors="replace")


def _people(visits: Sequence[Visit]) -> list[Person]:
    """In the order in which they came, the strangers last."""
    is_crowd = len({visit.name for visit in visits if visit.is_stranger}) > _MOST_STRANGERS
    by_name = defaultdict(list)
    for visit in sorted(visits, key=lambda visit: visit.is_stranger):
        by_name["Strangers" if is_crowd and visit.is_stranger else visit.name].append(visit)
    return [
        Person(name, _GREY if own[0].is_stranger else _COLOURS[at % len(_COLOURS)], own)
        for at, (name, own) in enumerate(by_name.items())
    ]


def _chart(section: Section, people: Sequence[Person]) -> Chart:
    scale = 100 / max(section.end - section.start, 1e-3)

    def place(time: float) -> float:
        return min(100.0, max(0.0, (time - section.start) * scale))

    def bars(spans: Iterable[Span]) -> list[Span]:
        """Those that no eye could tell apart are one."""
        return joined(((place(start), place(end)) for start, end in spans), gap=0.1)

    lanes = [
        (person, bars((v.start, v.end) for v in person.visits if v.stream == section.stream.name))
        for person in people
    ]
    ticks = [(place(time), label) for time, label in _ticks(section)]
    holes = bars((hole.start, hole.end) for hole in section.holes)
    return Chart(section, ticks, [lane for lane in lanes if lane[1]], holes)


def _ticks(section: Section) -> Iterator[tuple[float, str]]:
    """Round times of a file, or of the local clock."""
    epoch, start, end = section.stream.epoch, section.start, section.end
    least = (end - start) / _TICKS
    step = next((step for step in _STEPS if step >= least), math.ceil(least / _DAY) * _DAY)
    if epoch is None:
        times = range(math.ceil(start / step) * step, math.floor(end) + 1, step)
        yield from ((time, format_time(time)) for time in times)
        return
    tick = datetime.fromtimestamp(epoch + start).replace(hour=0, minute=0, second=0, microsecond=0)
    while (time := tick.timestamp() - epoch) <= end:
        if time >= start:
            is_midnight = not (tick.hour or tick.minute or tick.second)
            yield (
                time,
                f"{tick:{'%d %b' if is_midnight else '%H:%M' if step >= 60 else '%H:%M:%S'}}",
            )
        tick += timedelta(seconds=step)
