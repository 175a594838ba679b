"""`pearl bench`: how fast this machine runs it, each figure beside its baseline."""

import argparse
import os
import platform
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pearl_agent.cli import options
from pearl_agent.cli.output import out, print_json, say
from pearl_agent.errors import InputError
from pearl_agent.eval.speed.figures import TARGETS, Figure
from pearl_agent.session.text import plain


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("bench", help="measure speed and memory beside baselines")
    parser.add_argument("video", metavar="VIDEO", type=Path, help="about a minute of 720p")
    parser.add_argument(
        "--only",
        metavar="ROWS",
        type=_rows_named,
        default=list(TARGETS),
        help=f"rows or their beginnings, with commas between: {', '.join(TARGETS)}",
    )
    parser.add_argument(
        "--against",
        metavar="PEARL",
        help="another release's `pearl`, whose whole commands are timed beside ours",
    )
    options.add_json(parser)
    options.add_agent(parser)
    options.add_models(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    began = time.perf_counter()  # Start-up includes the imports.
    from pearl_agent.eval.speed.rig import Rig
    from pearl_agent.eval.speed.rows import measure

    settings, figures = options.settings_from(args), {}
    # Windows deletes no file that a library still has open.
    with TemporaryDirectory(prefix="pearl-bench-", ignore_cleanup_errors=True) as scratch:
        rig = Rig(
            args.video, settings, Path(scratch), began, args.against and _program(args.against)
        )
        say("Measuring, which takes minutes. Keep the machine otherwise idle.")
        for key, figure in measure(rig, args.only):
            figures[key] = figure
            if args.json:
                say(_line(key, figure))
            else:
                out.print(plain(_line(key, figure)), soft_wrap=True)
    if args.json:
        details = {
            key: {name: _rounded(part) for name, part in figure.parts.items()}
            for key, figure in figures.items()
        }
        machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} processors"
        about = {"details": details, "method": settings.method, "machine": machine}
        print_json({key: _rounded(figure.value) for key, figure in figures.items()} | about)


def _program(name: str) -> str:
    if not (found := shutil.which(name)):
        raise InputError(f"There is no program {name}. Give the path of another venv's bin/pearl.")
    return found


def _rows_named(text: str) -> list[str]:
    beginnings = tuple(word.strip() for word in text.split(","))
    for beginning in beginnings:
        if not beginning or not any(key.startswith(beginning) for key in TARGETS):
            raise InputError(f"There is no row {beginning!r}. Choose from {', '.join(TARGETS)}.")
    return [key for key in TARGETS if key.startswith(beginnings)]


def _line(key: str, figure: Figure) -> str:
    value, target, verdict = "-", TARGETS[key], ""
    if figure.value is not None:
        value = f"{figure.value:.2f}"
        if target:
            verdict = f"{target}: {'met' if target.is_met_by(figure.value) else 'missed'}"
    parts = ", ".join(f"{name} {_rounded(part)}" for name, part in figure.parts.items())
    return f"{key:<28}{value:>7}  {verdict:<22}{parts}".rstrip()


def _rounded(value: float | str | None) -> float | str | None:
    return round(value, 3) if isinstance(value, float) else value
