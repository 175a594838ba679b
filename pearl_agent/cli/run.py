"""`pearl run`: replay a script over a video."""

import argparse
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pearl_agent.cli import options
from pearl_agent.cli.output import print_turn, progress
from pearl_agent.errors import ModelError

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
    def read() -> "list[Line]":
        from pearl_agent.session.script import read_script

        return read_script(args.script)

    run_lines(args, args.source, read)


def run_lines(
    args: argparse.Namespace, source: str | Path, read: "Callable[[], list[Line]]"
) -> None:
    from pearl_agent.toolkit import Models

    settings = options.settings_from(args)
    models = Models(settings).expect_answers()  # Ahead of the slow imports, to run beside them.

    from pearl_agent.session.script import ready_at, replay
    from pearl_agent.video.opening import open_source

    lines = read()
    with (
        closing(open_source(source)) as opened,
        progress(f"Watching {settings.stream or opened.name}", lines[-1].time) as report,
        ready_at(lines[0].time, opened, settings, models, report) as assistant,
    ):
        for turn in replay(assistant, lines, report):
            report(None)
            print_turn(turn, assistant, as_json=args.json)
        with suppress(ModelError):  # Then the clips wait, as they do during the run.
            assistant.flush()
