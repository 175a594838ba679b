"""The chat's own commands. Any other message, with a slash or without, goes to the assistant."""

import re
from datetime import datetime
from os.path import expanduser, isdir
from pathlib import Path

from pearl_agent.errors import InputError
from pearl_agent.names import fold
from pearl_agent.session import captions, recall
from pearl_agent.session.session import Command, Session
from pearl_agent.session.transcript import save_transcript
from pearl_agent.session.updates import Listing, Note, Recalled
from pearl_agent.times import format_time, parse_time


def offered(session: Session) -> dict[str, Command]:
    """Every command, the assistant's tools included."""
    tools = session.assistant.tools if session.assistant else []
    return COMMANDS | {
        f"/{tool.name}": Command("", tool.description.split("\n")[0].split(". ")[0].rstrip("."))
        for tool in tools
        if f"/{tool.name.lower()}" not in COMMANDS
    }


def _help(session: Session, _: str) -> None:
    commands = offered(session).items()
    rows = [(f"{name} {each.arguments}".strip(), each.help) for name, each in commands]
    session.tell(Listing((*_EXAMPLES, *rows, *session.keys)))


def _pause(session: Session, _: str) -> None:
    session.player.pause()
    session.tell(Note(f"Paused at {format_time(session.player.time)}."))


def _play(session: Session, _: str) -> None:
    session.player.play()
    session.tell(Note(f"Playing from {format_time(session.player.time)}."))


def _seek(session: Session, time: str) -> None:
    if not time:
        raise InputError("Say where to go, such as /seek 1:30, /seek +10 or /seek -10.")
    if time[0] in "+-":
        session.player.skip(parse_time(time[1:]) * (1 if time[0] == "+" else -1))
    else:
        session.player.seek(parse_time(time))
    session.tell(Note(f"Now at {format_time(session.player.time)}."))


def _speed(session: Session, speed: str) -> None:
    try:
        session.player.set_speed(float(speed.lower().rstrip("x× ")))
    except ValueError:
        raise InputError("Give the speed as a number, such as /speed 2 or /speed 0.5.") from None
    session.tell(Note(f"Speed {session.player.speed:g}×."))


def _concepts(session: Session, _: str) -> None:
    rows = tuple(
        (each.name, ("(a move) " if each.kind == "action" else "") + each.description)
        for each in session.ready().concepts()
    )
    session.tell(Listing(rows) if rows else Note('No names by this time. Say "This is Mira".'))


def _forget(session: Session, typed: str) -> None:
    assistant = session.ready()
    known = {fold(concept.name): concept.name for concept in assistant.memory.concepts()}
    name = known.get(fold(typed)) or known.get(fold(typed.strip("\"'{}<>.")))
    if not name:
        cause = f"Nothing is called {typed!r}." if typed else "Say which name to forget."
        names = f"Known: {', '.join(known.values())}." if known else "No name is known."
        raise InputError(f"{cause} {names}")

    def forget() -> None:
        gone = assistant.forget(name)
        session.tell(Recalled(recall.conversation(assistant)))
        kept = f" Kept, though alike in name: {', '.join(gone.namesakes)}." * bool(gone.namesakes)
        session.tell(Note(f"Forgotten. The footage stays until `pearl memory prune`.{kept}"))

    question = f"Erase {name}, with every picture, sighting and message? Type yes or no."
    session.confirm(question, forget)


def _save(session: Session, typed: str) -> None:
    unquoted = re.sub(r"""^(["'])(.*)\1$""", r"\2", typed)
    path = Path(expanduser(unquoted))  # noqa: PTH111 (`~x.md` is a file)
    if not path.name or unquoted.endswith("/") or isdir(path):  # noqa: PTH112 (never raises)
        path /= f"pearl-{datetime.now():%Y-%m-%d-%H%M%S}.md"
    elif not path.suffix:
        path = path.with_suffix(".md")
    save_transcript(session.ready(), path)
    session.tell(Note(f"Saved {path.absolute()}"))


_EXAMPLES = (
    ("This is Mira", "name who or what is in the picture"),
    ("Call this move Windmill", "name a movement"),
    ("What did Mira pick up?", "ask about now or the past"),
    ("What was just said?", "ask about speech"),
    ("Tell me when Mira comes in", "set a watch"),
)
COMMANDS = {
    "/help": Command("", "show this list", _help, at_once=True),
    "/pause": Command("", "stop the video", _pause, at_once=True),
    "/play": Command("", "let it go on", _play, at_once=True),
    "/seek": Command("TIME", "go to 1:30, or by +10 or -10 seconds", _seek, at_once=True),
    "/speed": Command("X", "play at 0.1 to 16 times the pace", _speed, at_once=True),
    "/concepts": Command("", "list the names", _concepts),
    "/captions": Command("[WORDS]", "list what was said, or search it", captions.search),
    "/define": Command("NAME [PHOTO]", "name the subject, or the one in a photo"),
    "/rename": Command("OLD to NEW", "change a name"),
    "/forget": Command("NAME", "erase a name and all that was said of it", _forget),
    "/watches": Command("", "list the watches"),
    "/unwatch": Command("NAME", "cancel a watch"),
    "/save": Command("[FILE]", "write the conversation as Markdown", _save),
    "/quit": Command("", "leave", lambda session, _: session.over.set(), at_once=True),
}
