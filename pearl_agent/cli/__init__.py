"""The `pearl` command. Each module adds one subcommand and imports heavy things only to run it."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from pearl_agent.cli.output import LogLines, say
from pearl_agent.errors import InputError, PearlError

COMMANDS = (
    "demo",
    "chat",
    "run",
    "index",
    "ask",
    "report",
    "serve",
    "mcp",
    "memory",
    "eval",
    "score",
    "graph",
    "doctor",
    "bench",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pearl",
        description="Watch a video, name who and what is in it, and ask about now or the past.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMANDS:
        import_module(f"{__name__}.{name}").add_parser(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A name may not fit the terminal's encoding.
    parser = build_parser()
    log = logging.getLogger("pearl_agent")
    log.handlers = [LogLines()]
    log.setLevel(logging.INFO)
    try:
        args = parser.parse_args(arguments)
        if "run" not in args:
            parser.print_help()
            return 0
        return args.run(args) or 0
    except PearlError as error:
        say(f"pearl: {error}", style="red")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has gone; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
