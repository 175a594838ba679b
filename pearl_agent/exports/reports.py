"""A report on a stored memory, for a command or a request, and any report as a file."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from pearl_agent.english.streams import stream_called
from pearl_agent.errors import InputError
from pearl_agent.exports import tables
from pearl_agent.exports.files import file_stem, times_in_a_name
from pearl_agent.exports.page import as_html
from pearl_agent.lookup.visits import Report, in_order, report_on
from pearl_agent.memory import Memory, Stream
from pearl_agent.memory.downloads import Draft
from pearl_agent.memory.moment import Moment
from pearl_agent.names import fold, now_called, stranger_called, stranger_in
from pearl_agent.query import Query
from pearl_agent.recognition.sight import Sight
from pearl_agent.recognition.strangers import strangers

FORMATS = {"csv": "text/csv", "json": "application/json", "html": "text/html"}
"""A report's endings, with their media types."""

Bounds = tuple[float | None, float | None]


def stored_report(
    memory: Memory,
    see: Callable[[Moment], Sight],
    names: Sequence[str] = (),
    stream: str | None = None,
    window: Callable[[Stream], Bounds | None] | None = None,
) -> tuple[Report, Sight]:
    """Of all that is stored. `window` gives each stream's part, or None to leave it out."""
    sight = see(Moment(view := memory.everything()))
    query = Query(asks="who", among=_spelt(sight, names))
    if not stream and not window:
        return report_on(sight, query), sight
    reports = []
    for each in [stream_called(stream, memory.streams())] if stream else memory.streams():
        if bounds := window(each) if window else (None, None):
            own = query.but(stream=each.name, start=bounds[0], end=bounds[1])
            reports.append(report_on(sight, own))
    sections = [section for report in reports for section in report.sections]
    visits = in_order((visit for report in reports for visit in report.visits), view)
    return Report(query, visits, sections), sight


def rendered(
    report: Report, sight: Sight, ending: str, check_cancelled: Callable[[], None] = lambda: None
) -> bytes:
    if ending == "json":
        return json.dumps(tables.as_json(report), indent=1).encode() + b"\n"
    return tables.as_csv(report) if ending == "csv" else as_html(report, sight, check_cancelled)


def draft_of(
    report: Report, sight: Sight, ending: str, check_cancelled: Callable[[], None] = lambda: None
) -> Draft:
    def write(path: Path) -> None:
        path.write_bytes(rendered(report, sight, ending, check_cancelled))

    return Draft(file_name(report, ending), write)


def file_name(report: Report, ending: str) -> str:
    """It says who, which videos, and either the part of one or the day that it was made."""
    sections = report.sections
    streams = " ".join(section.stream.name for section in sections[:3] if not sections[3:])
    when = [f"{datetime.now():%Y-%m-%d}"]
    if len(sections) == 1:
        when = times_in_a_name(sections[0].stream, sections[0].start, sections[0].end)
    return f"{file_stem('visits', ' '.join(report.query.names), streams, *when)}.{ending}"


def _spelt(sight: Sight, typed: Sequence[str]) -> tuple[str, ...]:
    known = {fold(name): name for name in sight.galleries}
    labels = {
        fold(name): n for name in typed if fold(name) not in known if (n := stranger_in(name))
    }
    numbers = strangers(sight) if labels else {}
    seen = known | {name: stranger_called(n) for name, n in labels.items() if n in numbers}
    for name in (name for name in typed if fold(name) not in seen):
        for heir in (each for each in sight.looks.concepts if fold(name) in map(fold, each.was)):
            raise InputError(f"{now_called(name, heir.name)} Use that name.")
        listed = f"It knows {', '.join(known.values())}." if known else "It knows no names yet."
        raise InputError(f"Nobody in this memory is called {name!r}. {listed}")
    return tuple(dict.fromkeys(seen[fold(name)] for name in typed))
