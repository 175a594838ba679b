"""A report as rows: to read, for a spreadsheet, and as JSON."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from pearl_agent.english.paraphrase import joined
from pearl_agent.lookup.visits import Cause, Report, Section
from pearl_agent.times import format_time

HEADER = ("Name", "Stream", "Start", "End", "Length")
CAUSES: dict[Cause, str] = {
    "unwatched": "Not watched",
    "waiting": "Not indexed yet",
    "erased": "No longer kept",
}
_LISTED = 4


def time_in_words(epoch: float | None, time: float) -> str:
    """By the local clock where there is one."""
    if epoch is None:
        return format_time(time)
    return f"{datetime.fromtimestamp(epoch + time):%Y-%m-%d %H:%M:%S}"


def span_in_words(epoch: float | None, start: float, end: float) -> str:
    first, last = time_in_words(epoch, start), time_in_words(epoch, end)
    if epoch is not None and first[:10] != last[:10]:
        return f"{first} to {last}"
    return f"{first}-{last.split()[-1]}"


def length_in_brief(seconds: float) -> str:
    if round(seconds, 1) < 60:
        return f"{seconds:.1f} s"
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min {second} s"


def epochs_of(report: Report) -> dict[str, float | None]:
    return {section.stream.name: section.stream.epoch for section in report.sections}


def rows_of(report: Report) -> list[tuple[str, ...]]:
    """Under `HEADER`."""
    epochs = epochs_of(report)
    return [
        (
            visit.name,
            visit.stream,
            time_in_words(epochs[visit.stream], visit.start),
            time_in_words(epochs[visit.stream], visit.end),
            length_in_brief(visit.seconds),
        )
        for visit in report.visits
    ]


def as_json(report: Report) -> list[dict[str, Any]]:
    epochs, listed = epochs_of(report), []
    for name, stream, start, end, *_ in report.visits:
        row = {"name": name, "stream": stream, "start": round(start, 3), "end": round(end, 3)}
        if (epoch := epochs[stream]) is not None:
            for key, time in ("start_time", start), ("end_time", end):
                clock = datetime.fromtimestamp(epoch + time).astimezone()
                row[key] = clock.isoformat(timespec="seconds")
        listed.append(row)
    return listed


def as_csv(report: Report) -> bytes:
    """With the mark by which Excel knows UTF-8, and times that it does not take for hours."""
    epochs, text = epochs_of(report), io.StringIO()
    sheet = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    sheet.writerow(["name", "stream", "start", "end", "seconds", "start_time", "end_time"])
    for name, stream, start, end, *_ in report.visits:
        times = [time_in_words(epochs[stream], time) for time in (start, end)]
        times = [f"0:{time:0>5}" if time.count(":") == 1 else time for time in times]
        seconds = [round(each, 3) for each in (start, end, end - start)]
        sheet.writerow([_as_text(name), _as_text(stream), *seconds, *times])
    return text.getvalue().encode("utf-8-sig", errors="replace")


def subject_of(report: Report) -> str:
    """Whose visits they are."""
    query = report.query
    anyone = {True: "strangers", False: "those with a name", None: "everyone"}[query.strangers]
    whose = joined(query.among) or (anyone if query.asks_for_names or not query.who else "")
    whose += f" but {joined(query.besides)}" * bool(query.besides)
    together = joined(query.who) + " together" * bool(query.who[1:] and not whose)
    whose = " with ".join(filter(None, [whose, together]))
    return (
        whose + " alone" * query.alone + f" without {joined(query.without)}" * bool(query.without)
    )


def scope_of(report: Report) -> str:
    """The footage that was looked through."""
    parts = [
        f"{each.stream.name} {span_in_words(each.stream.epoch, each.start, each.end)}"
        for each in report.sections
    ]
    return _some(parts, "streams")


def summary_of(report: Report) -> str:
    if not report.sections:
        return "There is no footage of that time."
    count = len(report.visits)
    if not count and all(map(_is_unseen, report.sections)):
        return f"There is nothing to go by for {scope_of(report)}."
    visits = "No visit" if not count else "1 visit" if count == 1 else f"{count:,} visits"
    whose = subject_of(report)
    return f"{visits}{f' by {whose}' * (whose != 'everyone')} in {scope_of(report)}."


def caveats_of(report: Report) -> list[str]:
    """A sentence for each reason why visits may be missing."""
    listed = {cause: [*_holes(report.sections, cause)] for cause in CAUSES}
    return [
        f"{CAUSES[cause]}: {_some([text for _, text in sorted(holes, reverse=True)], 'stretches')}"
        f"{f' ({length_in_brief(sum(n for n, _ in holes))} in all)' * bool(holes[1:])}."
        for cause, holes in listed.items()
        if holes
    ]


def _is_unseen(section: Section) -> bool:
    missed = sum(hole.end - hole.start for hole in section.holes)
    return bool(missed) and section.end - section.start - missed < 1


def _holes(sections: Sequence[Section], cause: Cause) -> Iterator[tuple[float, str]]:
    for stream, _, _, holes in sections:
        for start, end, _ in (hole for hole in holes if hole.cause == cause):
            yield end - start, f"{stream.name} {span_in_words(stream.epoch, start, end)}"


def _some(items: Sequence[str], noun: str) -> str:
    if len(items) <= _LISTED + 1:
        return joined(items)
    return joined([*items[:_LISTED], f"{len(items) - _LISTED:,} more {noun}"])


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, quoted or not."""
    is_live = unicodedata.normalize("NFKC", cell).lstrip().startswith(("=", "+", "-", "@"))
    return "'" * is_live + cell
