"""`pearl serve`: several streams over one memory, with a page, an API and MCP."""

import argparse
import logging
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pearl_agent.cli import options
from pearl_agent.cli.output import LogLines, leave_at_once, say

if TYPE_CHECKING:
    from pearl_agent.service.listing import Entry

PORT = 8420


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("serve", help="keep watching, with a web page, an API and MCP")
    parser.add_argument(
        "sources",
        metavar="[NAME=]SOURCE",
        nargs="*",
        help="files, camera numbers or URLs (default: [streams] in pearl.toml)",
    )
    add = parser.add_argument_group("service").add_argument
    add("--host", metavar="H", default="127.0.0.1", help="0.0.0.0 lets the network in")
    add("--port", metavar="P", type=int, default=PORT, help=f"default: {PORT}; 0 takes a free one")
    add(
        "--allow-host",
        metavar="NAME",
        action="append",
        default=[],
        help="a name that the service is reached by, such as a reverse proxy's",
    )
    add("--notify", metavar="URL", action="append", help="send notices to this Apprise URL")
    options.add_all(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from pearl_agent.service.listing import entries_of

    settings = options.settings_from(args)
    entries = entries_of(args.sources, settings)

    from pearl_agent.service.server import Server

    for name in ("pearl_agent", "uvicorn", "mcp"):
        logging.getLogger(name).handlers = [_Log(entries)]
    server = Server(entries, settings, host=args.host, port=args.port, hosts=args.allow_host)
    failure = None
    try:
        with server:
            say(f"Remembering in {server.service.memory.path}.")
            say(f"The token is in {server.token.kept_in or 'PEARL_TOKEN'}.")
            print(f"Serving on {server.url}", flush=True)
            server.run()
    except BaseException as error:
        failure = error
        raise
    finally:
        if sys.argv[1:2] == ["serve"]:  # Rather than a call to `main` from another program.
            leave_at_once(failure)


class _Log(LogLines):
    """A bug that the service outlives leaves its traceback, less any camera's address."""

    def __init__(self, entries: "Sequence[Entry]") -> None:
        super().__init__()
        self._entries = entries

    def emit(self, record: logging.LogRecord) -> None:
        if not record.exc_info:
            return super().emit(record)
        text = self.format(record)
        for entry in (entry for entry in self._entries if "://" in entry.source):
            text = text.replace(entry.source.strip().partition("://")[2], "...")
        return print(text, file=sys.stderr, flush=True)
