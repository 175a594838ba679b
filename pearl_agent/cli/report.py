"""`pearl report`: who was there when, from a stored memory and with no model."""

import argparse
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pearl_agent.cli import options
from pearl_agent.cli.output import print_json, print_table, say
from pearl_agent.errors import InputError
from pearl_agent.times import parse_time

if TYPE_CHECKING:
    from pearl_agent.exports.reports import Bounds
    from pearl_agent.memory import Memory, Stream


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("report", help="list who was there when, or save that as a file")
    add = parser.add_argument
    add("names", metavar="NAME", nargs="*", help="whose visits (default: everyone's)")
    add("--stream", metavar="S", help="one video or camera (default: all)")
    add("--from", dest="start", metavar="T", type=_time, help="1:30, or 2025-03-31 14:00")
    add("--to", dest="end", metavar="T", type=_time, help="likewise")
    add("--period", metavar="WORDS", help='such as yesterday, or "the last 2 hours"')
    add("--out", metavar="FILE", help="a new file that ends in .csv, .json or .html")
    options.add_json(parser)
    add("--memory", metavar="DIR", type=Path, help="which memory (default: the latest)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from pearl_agent.english.streams import stream_called
    from pearl_agent.exports import files, reports, tables
    from pearl_agent.recognition.impressions import Impressions
    from pearl_agent.recognition.looks import Looks
    from pearl_agent.recognition.sight import Sight

    path = None if args.out is None else files.path_of(args.out)
    ending = path.suffix[1:].lower() if path else ""
    if path and ending not in reports.FORMATS:
        raise InputError(f"Cannot tell what to write as {args.out!r}. Use .csv, .json or .html.")
    impressions = Impressions()
    with options.memory_from(args) as memory:
        stream = stream_called(args.stream, memory.streams()) if args.stream else None
        report, sight = reports.stored_report(
            memory,
            lambda moment: Sight(Looks(moment, memory, None, impressions)),
            args.names,
            stream.name if stream else None,
            _window(args, memory, [stream] if stream else memory.streams()),
        )
        if path:
            draft = reports.draft_of(report, sight, ending)._replace(name=path.name)
            files.save([draft], path.parent, may_number=False)
    if args.json:
        print_json(tables.as_json(report))
    elif report.visits and not path:
        print_table(tables.HEADER, tables.rows_of(report))
    say(tables.summary_of(report) + f" Saved as {path}." * bool(path))
    for caveat in tables.caveats_of(report):
        say(caveat, style="yellow")


def _time(text: str) -> float | datetime:
    with suppress(InputError):
        return parse_time(text)
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"{text!r} is not a time. Write 1:30, or for a camera 2025-03-31 or 2025-03-31 14:00."
        ) from None


def _window(
    args: argparse.Namespace, memory: "Memory", streams: "list[Stream]"
) -> "Callable[[Stream], Bounds | None] | None":
    """A date leaves out the files, which have no clock, and a time within a file the cameras."""
    from pearl_agent.english.periods import find_period, needs_a_clock

    given = [each for each in (args.start, args.end) if each is not None]
    if args.period is None and not given:
        return None
    if args.period is not None and given:
        raise InputError("Give either --period, or --from and --to.")
    if len({isinstance(each, datetime) for each in given}) > 1:
        raise InputError("Give --from and --to both as dates, or both as times within a video.")
    has_camera = any(stream.epoch is not None for stream in streams)
    period, rest = find_period(args.period or "", has_clock=True)
    if not given and (not period or rest):
        raise InputError(
            f"{args.period!r} is not a period. Try 'the last 10 minutes' or 'yesterday morning'."
        )
    is_dated = isinstance(given[0], datetime) if given else has_camera or needs_a_clock(args.period)
    if is_dated and not has_camera:
        raise InputError("A video file has no clock, so it has no dates. Try --from 1:20.")
    if not is_dated and all(stream.epoch is not None for stream in streams):
        raise InputError("A camera goes by the clock. Try --from '2025-03-31 14:00', or --period.")

    def window(stream: "Stream") -> "Bounds | None":
        if is_dated == (stream.epoch is None):
            return None
        if period:
            ends = [end for _, end in memory.covered(stream)]
            now = time.time() - stream.epoch if stream.epoch else max(ends, default=0.0)
            return period.bounds(now, stream.epoch)
        start, end = (
            each.timestamp() - (stream.epoch or 0) if isinstance(each, datetime) else each
            for each in (args.start, args.end)
        )
        if start is not None and end is not None and start > end:
            raise InputError("--from is later than --to. Swap them.")
        return start, end

    return window
