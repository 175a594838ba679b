"""`pearl chat`: watch a video or a camera, and talk about it."""

import argparse
import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING

from pearl_agent.cli import options
from pearl_agent.cli.output import err, leave_at_once, out
from pearl_agent.errors import InputError
from pearl_agent.times import parse_time

if TYPE_CHECKING:
    from pearl_agent.session.session import Session

_CLOSING_SECONDS = 1.4


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("chat", help="watch a video or a camera, and talk about it")
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a video file, camera number or URL")
    add("--start", metavar="T", type=parse_time, help="where to begin (default: where you left)")
    add("--speed", metavar="X", type=float, default=1.0, help="how fast to play (default: 1)")
    add(
        "--picture",
        choices=("kitty", "sixel", "blocks"),
        help="how to draw the video (default: the best that the terminal offers)",
    )
    add("--notify", metavar="URL", action="append", help="send notices to this Apprise URL")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--window", action="store_true", help="also show the video at full size in a window")
    add("--plain", action="store_true", help="lines of text, without the picture")
    options.add_all(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from pearl_agent.ingest.addresses import addresses_of
    from pearl_agent.session.commands import COMMANDS
    from pearl_agent.session.session import Session
    from pearl_agent.video.opening import open_source

    settings = options.settings_from(args)
    addresses_of(settings.notify)  # A bad one is refused before the screen is taken.
    is_the_program = sys.argv[1:2] == ["chat"]  # Rather than a call to `main` from another.
    with closing(open_source(args.source)) as source:
        session = Session(source, settings, COMMANDS, args.start, args.speed)
        try:
            try:
                _show(session, args)
            finally:
                session.close(_CLOSING_SECONDS if is_the_program else None)
        except BaseException as error:
            session.failure = error
    if is_the_program:
        leave_at_once(session.failure)
    if session.failure:
        raise session.failure


def _show(session: "Session", args: argparse.Namespace) -> None:
    at_terminal = all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    if args.plain or not at_terminal or os.environ.get("TERM") == "dumb":
        if args.window:
            raise InputError("--window needs the chat to run in a terminal. Leave the flag out.")
        from pearl_agent.ui.plain import chat_in_lines

        return chat_in_lines(session, out, err)
    from pearl_agent.ui.screen import chat_on_screen
    from pearl_agent.ui.terminal import find_terminal

    if not args.window:
        return chat_on_screen(session, find_terminal(args.picture), None)
    from pearl_agent.ui.window import Window

    with closing(Window(session.player.source.name)) as window:
        return chat_on_screen(session, find_terminal(args.picture), window)
