"""`pearl serve`: several streams over one memory, with a page, an API and MCP."""

import argparse

from pearl_agent.cli import options
from pearl_agent.cli.output import say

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
    settings = options.settings_from(args)

    from pearl_agent.service.server import Server

    with Server(
        args.sources, settings, host=args.host, port=args.port, hosts=args.allow_host
    ) as server:
        say(f"Remembering in {server.service.memory.path}.")
        say(f"The token is in {server.token.kept_in or 'PEARL_TOKEN'}.")
        print(f"Serving on {server.url}", flush=True)
        server.run()
