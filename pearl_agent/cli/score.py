"""`pearl score`: the figures of a finished or interrupted run."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.table import Table
from rich.text import Text

from pearl_agent.cli import options
from pearl_agent.cli.output import out, print_json, say
from pearl_agent.session.text import plain

if TYPE_CHECKING:
    from pearl_agent.eval.dataset import Video
    from pearl_agent.eval.orders import Scoring
    from pearl_agent.eval.summary import Summary


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("score", help="score benchmark results, ours or the authors'")
    add = parser.add_argument
    add("results", metavar="RESULTS", type=Path, help="an --out folder, or the authors' files")
    add("--annotations", metavar="DIR", type=Path, help="the data set (default: the run's own)")
    add("--row", help="the row to lead with (default: grounded, paper, or else the first)")
    add("--against", metavar="RESULTS", type=Path, help="another run, for a paired comparison")
    add(
        "--average-orders",
        action=argparse.BooleanOptionalAction,
        help="average option scores over their orders (default: as the run was made)",
    )
    add("--html", metavar="FILE", type=Path, help="also write a self-contained report")
    options.add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from pearl_agent.eval.report import write_report
    from pearl_agent.eval.results import annotations_of, read_results
    from pearl_agent.eval.summary import summarise

    scoring: Scoring | None = None
    if args.average_orders is not None:
        scoring = "average" if args.average_orders else "rotation"
    videos = annotations_of(args.results, args.annotations)
    tell_left_out(videos)
    results = read_results(args.results, videos, scoring)
    against = None
    if args.against:
        alike = None if results.scoring == "single" else results.scoring
        against = read_results(args.against, videos, alike)
    summary = summarise(results, args.row and args.row.strip().lower(), against)
    if args.html:
        write_report(summary, args.html)
        say(f"Report: {args.html}")
    show(summary, as_json=args.json)


def tell_left_out(videos: "Sequence[Video]") -> None:
    for video in videos:
        for item in video.left_out:
            say(f"Left out: {item.error}", style="yellow")


def show(summary: "Summary", *, as_json: bool) -> None:
    from pearl_agent.eval.tables import tables

    if as_json:
        print_json(summary.to_json())
    else:
        for name, fact in summary.conditions.items():
            out.print(plain(f"{name}: ", "bold") + plain(fact), soft_wrap=True)
        for figures in tables(summary):
            table = Table(
                box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True
            )
            for number, column in enumerate(figures.columns):
                table.add_column(column, justify="right" if number else "left", overflow="fold")
            for name, cells in figures.rows.items():
                table.add_row(plain(name), *map(_cell, cells, figures.aside_widths))
            out.print(Text("\n") + plain(figures.title, "bold cyan"), table)
            if figures.caption:
                out.print(plain(figures.caption, "dim"))
        for note in summary.notes:
            out.print(Text("\n") + plain(note))
    for failure in summary.failures:
        say(f"Counted as wrong: {failure}", style="yellow")


def _cell(cell: tuple[str, str], aside_width: int) -> Text:
    figure, aside = cell
    return Text.assemble(figure, (f" {aside:>{aside_width}}" if aside_width else "", "dim"))
