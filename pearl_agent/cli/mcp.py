"""`pearl mcp`: a stored memory as tools for another agent, over stdio."""

import argparse

from pearl_agent.cli import options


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
