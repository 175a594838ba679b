"""`pearl demo`: the main job on a built-in sample."""

import argparse
import tempfile
from pathlib import Path

from pearl_agent.cli import options
from pearl_agent.cli.output import say
from pearl_agent.cli.run import run_lines


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("demo", help="name two subjects in a sample video, then ask")
    options.add_json(parser)
    options.add_all(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from pearl_agent.cli.sample import CREDIT, SCRIPT, demo_video

    video = demo_video()
    say(CREDIT)
    with tempfile.TemporaryDirectory(prefix="pearl-demo-") as scratch:
        args.memory = args.memory or Path(scratch) / "memory"
        run_lines(args, video, lambda: SCRIPT)
    say(f'Now try it yourself: pearl chat "{video}"')
