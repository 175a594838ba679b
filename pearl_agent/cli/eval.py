"""`pearl eval`: replay a benchmark, then score it."""

import argparse
import json
from pathlib import Path

from rich import box
from rich.table import Table

from pearl_agent.cli import options, unused
from pearl_agent.cli.output import out, print_json, say
from pearl_agent.cli.score import show, tell_left_out
from pearl_agent.errors import InputError
from pearl_agent.session.text import plain
from pearl_agent.times import format_time

_FOR_OPTIONS = "rows average-orders both-scorings supplied-clips displace workers ray"


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("eval", help="replay a PEARL-Bench data set, then score it")
    add = parser.add_argument
    add("dataset", metavar="DATASET", type=Path, help="the download, a split or one file")
    add("--out", metavar="DIR", type=Path, help="where to write; resumes")
    add("--open", action="store_true", help="ask the questions of open/, which have no options")
    add(
        "--rows",
        metavar="LIST",
        help="such as paper,offline,grounded; ablation and sweep are groups of rows, and tables "
        "is all of the paper's (default: the row of --method)",
    )
    add("--average-orders", action="store_true", help="average option scores over their orders")
    add("--both-scorings", action="store_true", help="ask enough to score with and without that")
    add("--supplied-clips", action="store_true", help="cut clips where output_clips/ does")
    add("--displace", action="store_true", help="move and scale the performer of each action")
    add("--workers", metavar="N", type=int, help="processes (default: one per --vlm-url server)")
    add("--ray", metavar="ADDRESS", help="run the workers on a Ray cluster")
    options.add_json(parser)
    options.add_agent(parser)
    options.add_models(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.open:
        return _run_open(args)
    if not args.out:
        raise InputError("Say where to write the results, with --out DIR.")
    return _run_with_options(args)


def _run_open(args: argparse.Namespace) -> None:
    for flag in _FOR_OPTIONS.split():
        if getattr(args, flag.replace("-", "_")) not in (None, False):
            raise InputError(f"--{flag} is for questions with options. Leave it out with --open.")
    from pearl_agent.eval.open_questions import ask_all, read_conversations, scores_of

    settings, conversations, judged = (
        options.settings_from(args),
        read_conversations(args.dataset),
        [],
    )
    _write(args.out, "answers.jsonl", "", "w")
    for each in ask_all(conversations, settings):
        judged.append(each)
        _write(args.out, "answers.jsonl", json.dumps(each.to_json()) + "\n", "a")
        say(
            f"{each.video} {format_time(each.turn.time)}, {each.verdict}: "
            f"{each.turn.input} > {each.turn.answer}"
        )
    scores = scores_of(judged)
    _write(args.out, "open.json", json.dumps(scores, indent=2), "w")
    if args.json:
        return print_json(scores)
    table = Table("Group", "Questions", "Right", "Declined", "Wrong", box=box.SIMPLE_HEAD)
    for name, row in [*scores["groups"].items(), ("overall", scores)]:
        shares = (f"{row[verdict]:.1f}%" for verdict in ("right", "declined", "wrong"))
        table.add_row(plain(name), str(row["questions"]), *shares)
    return out.print(table)


def _write(folder: Path | None, name: str, text: str, mode: str) -> None:
    if not folder:
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / name).open(mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Use another --out."
        ) from None


def _run_with_options(args: argparse.Namespace) -> None:
    from pearl_agent.eval.authors import write_authors_files
    from pearl_agent.eval.dataset import read_dataset
    from pearl_agent.eval.orders import Scoring
    from pearl_agent.eval.report import write_report
    from pearl_agent.eval.results import read_results
    from pearl_agent.eval.rows import family, fixed_by, main_row, parse_rows
    from pearl_agent.eval.summary import summarise

    if args.workers is not None and args.workers < 1:
        raise InputError(f"--workers cannot be {args.workers}. Give 1 or more.")
    settings = options.settings_from(args)
    rows = parse_rows(args.rows or settings.method)
    if args.rows:
        ignored = [unused.unused_by(family(row), settings) | fixed_by(row) for row in rows]
        if args.method and settings.method not in map(family, rows):
            ignored = [each | {"method"} for each in ignored]
        unused.warn(args, settings, set.intersection(*ignored), f"--rows {args.rows}")
    videos = read_dataset(args.dataset)
    tell_left_out(videos)
    scorings: list[Scoring] = (
        ["average", "rotation"] if args.average_orders else ["rotation", "average"]
    )

    # Imported only now, so that a mistake in the data set is reported at once.
    from pearl_agent.eval.benchmark import run_benchmark

    run_benchmark(
        videos,
        args.out,
        settings,
        rows=rows,
        scorings=scorings if args.both_scorings else scorings[:1],
        supplied_clips=args.supplied_clips,
        displace=args.displace,
        workers=args.workers,
        ray=args.ray,
        report=say,
    )
    results = read_results(args.out, videos)
    summary = summarise(results, main_row(rows))
    for row in rows:
        write_authors_files(args.out / "authors" / row, results.rows[row], scorings[0])
    scores = json.dumps(summary.to_json(), indent=2)
    (args.out / "scores.json").write_text(scores, encoding="utf-8")
    write_report(summary, args.out / "report.html")
    show(summary, as_json=args.json)
    say(f"Report: {args.out / 'report.html'}")
