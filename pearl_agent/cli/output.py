"""Results go to stdout; progress, warnings and errors to stderr."""

import argparse
import json
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn

from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.prompt import Confirm
from rich.table import Table

from pearl_agent.errors import InputError, PearlError
from pearl_agent.session.text import plain

if TYPE_CHECKING:
    from pearl_agent.agent.turns import Turn
    from pearl_agent.assistant import Assistant

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(message: str, style: str = "dim") -> None:
    """One line on stderr."""
    err.print(plain(" ".join(message.splitlines()), style), soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


class LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            say(f"warning: {record.getMessage()}", style="yellow")
        else:
            say(record.getMessage())


def print_turn(turn: "Turn", assistant: "Assistant", *, as_json: bool, echo: bool = True) -> None:
    from pearl_agent.ui import lines

    if as_json:
        print_json(turn.to_json())
        return
    moment = assistant.moment(turn.time)
    if echo:
        out.print(lines.said(turn, moment))
    for line in (lines.answered(turn), lines.sources(turn, moment)):
        out.print(Padding(line, (0, 0, 0, 6), expand=False) if echo else line)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float | None], None]]:
    """A bar, on a terminal only. Yields a function that takes how much is done; None hides it."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    bar = Progress(
        *columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False
    )
    task = bar.add_task(plain(label).plain, total=total)

    def report(done: float | None) -> None:
        if done is not None:
            bar.start()
            bar.update(task, completed=done)
        elif bar.live.is_started:
            bar.stop()

    try:
        report(0)
        yield report
    finally:
        report(None)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=None, show_header=bool(header), pad_edge=False)
    for row in rows:
        table.add_row(*(plain(str(cell)) for cell in row))
    for column in table.columns:
        column.overflow = "fold"
    out.print(table)


def tell(*lines: str) -> None:
    for line in lines:
        out.print(plain(line), soft_wrap=True)


def confirmed(args: argparse.Namespace, question: str) -> bool:
    if args.yes or not sys.stdin.isatty():
        return True
    try:
        agreed = Confirm.ask(plain(question), console=err, default=False)
    except EOFError:
        agreed = False
    if not agreed:
        say("Nothing was erased.")
    return agreed


def leave_at_once(failure: BaseException | None) -> NoReturn:
    """Memory is safe on disk, but Python would wait for a model that cannot be interrupted."""
    status = 1 if failure else 0
    with suppress(OSError):
        if isinstance(failure, KeyboardInterrupt):
            status = 130
        elif isinstance(failure, PearlError):
            status = 2 if isinstance(failure, InputError) else 1
            say(f"pearl: {failure}", style="red")
        elif failure and not isinstance(failure, BrokenPipeError):
            traceback.print_exception(failure)
        sys.stdout.flush()
    os._exit(status)
