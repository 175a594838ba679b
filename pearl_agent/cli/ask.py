"""`pearl ask`: one turn against a stored memory."""

import argparse

from pearl_agent.cli import options
from pearl_agent.cli.output import print_turn
from pearl_agent.errors import InputError
from pearl_agent.times import parse_time


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("ask", help="ask a stored memory")
    parser.add_argument("question", metavar="QUESTION")
    parser.add_argument(
        "--at", metavar="T", type=parse_time, help="as at this time (default: the end)"
    )
    options.add_json(parser)
    options.add_all(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from pearl_agent.agent.turn import check_message
    from pearl_agent.config import latest_memory
    from pearl_agent.memory import Memory

    check_message(args.question)
    settings = options.settings_from(args)
    settings = settings.model_copy(update={"memory": settings.memory or latest_memory()})
    assert settings.memory
    # Looking first, because an assistant would create what is missing.
    with Memory(settings.memory, write=False) as memory:
        if not memory.covered(memory.stream(settings.stream)):
            raise InputError(f"{memory.path} holds no footage yet. Run `pearl index VIDEO` first.")

    from pearl_agent.assistant import Assistant

    with Assistant(settings=settings) as assistant:
        turn = assistant.ask(args.question, at=args.at)
        if turn.kind == "error":  # A model that is wrong for it is the command's fault: status 2.
            assistant.check_models()
        print_turn(turn, assistant, as_json=args.json, echo=False)
    return int(turn.kind == "error")
