"""The chat as lines of text, for pipes, screen readers and terminals that can do no more."""

import io
import sys
import threading
from contextlib import suppress
from queue import Empty

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from pearl_agent.errors import InputError
from pearl_agent.session.captions import Captions, is_listening
from pearl_agent.session.session import Session
from pearl_agent.session.text import plain
from pearl_agent.session.updates import Answered, Asked, Caption, Listing, Note, Recalled, Update
from pearl_agent.times import format_time
from pearl_agent.ui import lines

_RECALLED = 10
_LONGEST_LINE = 1_000_001
_LISTENING = "Listening: what is said is written down and kept."


def chat_in_lines(session: Session, out: Console, err: Console) -> None:
    """Until /quit or the end of the input. Piped lines are all answered, one at a time."""
    session.open(load="all")
    at_terminal, player = sys.stdin.isatty(), session.player
    if at_terminal:
        _show_recalled(session.updates.get(), out)
    start = "" if player.source.live else f" from {format_time(player.time)}"
    err.print(plain(f"Watching {player.source.name}{start}. /help lists the commands.", "dim"))
    session.start()
    session.spawn(Captions(session).run)
    # Not one of the session's threads: nothing can wake it from a read, so none may wait for it.
    threading.Thread(target=_read, args=(session, at_terminal), daemon=True).start()
    ended = listening = False
    while not (session.over.is_set() and session.updates.empty()):
        with suppress(Empty):
            _show(session.updates.get(timeout=0.05), out, err)
        if player.ended and not ended:
            err.print(plain("The video has ended. You can still ask about it.", "dim"))
        ended = player.ended
        if listening != (listening := is_listening(session)):
            err.print(plain(_LISTENING if listening else "No longer listening.", "bold red"))


def _read(session: Session, at_terminal: bool) -> None:
    with session.ending_on_failure():
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
        session.wait_until_idle()
        while not session.over.is_set() and (line := sys.stdin.readline(_LONGEST_LINE)):
            if len(line) == _LONGEST_LINE:
                raise InputError("The input has a line of over a million characters. Pipe in text.")
            session.send(line)
            if not at_terminal:
                session.wait_until_idle()
        session.over.set()


def _show_recalled(update: Update, out: Console) -> None:
    for answered in update.turns[-_RECALLED:] if isinstance(update, Recalled) else ():
        out.print(lines.said(answered.turn, answered.moment))
        out.print(_indented(lines.answered(answered.turn)))


def _show(update: Update, out: Console, err: Console) -> None:
    match update:
        case Asked(text, moment):
            out.print(lines.asked(text, moment))
        case Answered(turn, moment) if turn.kind == "notice":
            out.print(lines.noticed(turn, moment))
        case Answered(turn, moment):
            out.print(_indented(lines.answered(turn)))
            out.print(_indented(lines.sources(turn, moment)))
        case Caption(said, when):
            out.print(plain(f"{when}  “{said.text}”", "dim"), soft_wrap=True)
        case Listing(rows):
            out.print(lines.listing(rows))
        case Note():
            console = err if update.kind == "warning" else out
            console.print(lines.note(update), soft_wrap=True)


def _indented(line: Text) -> Padding:
    return Padding(line, (0, 0, 0, 6), expand=False)
