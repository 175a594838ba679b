"""`pearl run`: replay a script over a video."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from pearl_agent.cli import options
from pearl_agent.cli.output import print_turn, progress

if TYPE_CHECKING:
    from pearl_agent.session.script import Line


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("run", help="replay a script of `TIME text` lines over a video")
    parser.add_argument("source", metavar="SOURCE", help="a video file, camera number or URL")
    parser.add_argument(
        "script", metavar="SCRIPT", type=Path, help="lines like `0:43 This is Mira.`"
    )
    options.add_json(parser)
    options.add_all(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from pearl_agent.session.script import read_script

    run_lines(args, args.source, read_script(args.script))


def run_lines(args: argparse.Namespace, source: str | Path, lines: "list[Line]") -> None:
    from pearl_agent.assistant import Assistant
    from pearl_agent.session.script import replay

    with (
        Assistant(source, settings=options.settings_from(args), load="all") as assistant,
        progress(f"Watching {assistant.stream.name}", lines[-1].time) as report,
    ):
        for turn in replay(assistant, lines, report):
            report(None)
            print_turn(turn, assistant, as_json=args.json)
