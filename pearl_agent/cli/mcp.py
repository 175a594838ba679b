"""`pearl mcp`: a stored memory as tools for another agent, over stdio."""

import argparse
import sys

from pearl_agent.cli import options
from pearl_agent.cli.output import leave_at_once


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("mcp", help="offer a memory to another agent, over stdio")
    options.add_memory(parser)
    options.add_agent(parser)
    options.add_models(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    settings = options.settings_from(args)

    from pearl_agent.service.mcp_tools import build_mcp
    from pearl_agent.service.stored import Stored

    build_mcp(Stored(settings)).run()
    if sys.argv[1:2] == ["mcp"]:  # Rather than a call to `main` from another program.
        leave_at_once(None)
