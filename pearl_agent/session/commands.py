"""The chat's own commands. Any other message, with a slash or without, goes to the assistant."""

import re
from datetime import datetime
from os.path import expanduser, isdir
from pathlib import Path

from pearl_agent.agent.usage import arguments_of, is_listed, purpose_of, usage
from pearl_agent.english.changes import forgotten, listed, to_be_forgotten
from pearl_agent.english.dropping import dropped, to_be_dropped
from pearl_agent.english.streams import stream_called
from pearl_agent.errors import InputError
from pearl_agent.names import fold
from pearl_agent.session import captions, recall
from pearl_agent.session.desk import Command, Desk
from pearl_agent.session.transcript import save_transcript
from pearl_agent.session.updates import Listing, Note, Recalled
from pearl_agent.times import format_time, parse_time


def offered(desk: Desk) -> dict[str, Command]:
    """Every command, the assistant's tools included."""
    tools = desk.assistant.tools if desk.assistant else []
    return {**desk.commands} | {
        f"/{tool.name}": Command(arguments_of(tool), purpose_of(tool))
        for tool in tools
        if is_listed(tool) and f"/{tool.name.lower()}" not in desk.commands
    }


def _usage(command: str) -> InputError:
    return usage(command, COMMANDS[command].arguments, COMMANDS[command].help)


def _help(desk: Desk, _: str) -> None:
    commands = offered(desk).items()
    rows = [(f"{name} {each.arguments}".strip(), each.help) for name, each in commands]
    desk.tell(Listing((*_EXAMPLES, *rows, *desk.keys)))


def _pause(desk: Desk, _: str) -> None:
    desk.playing().pause()
    desk.tell(Note(f"Paused at {format_time(desk.playing().time)}."))


def _play(desk: Desk, _: str) -> None:
    desk.playing().play()
    desk.tell(Note(f"Playing from {format_time(desk.playing().time)}."))


def _seek(desk: Desk, time: str) -> None:
    if not time:
        raise _usage("/seek")
    if time[0] in "+-":
        desk.playing().skip(parse_time(time[1:]) * (1 if time[0] == "+" else -1))
    else:
        desk.playing().seek(parse_time(time))
    desk.tell(Note(f"Now at {format_time(desk.playing().time)}."))


def _speed(desk: Desk, speed: str) -> None:
    if not speed:
        raise _usage("/speed")
    try:
        desk.playing().set_speed(float(speed.lower().rstrip("x× ")))
    except ValueError:
        raise InputError("Give the speed as a number, such as /speed 2 or /speed 0.5.") from None
    desk.tell(Note(f"Speed {desk.playing().speed:g}×."))


def _concepts(desk: Desk, _: str) -> None:
    from pearl_agent.lookup.roster import roster  # The chat's first picture must not wait for it.

    assistant = desk.ready()
    if not assistant.concepts():
        return desk.tell(Note('No names by this time. Say "This is Mira".'))
    library, moment = assistant.library, assistant.moment()
    entries = roster(library.sight(moment) if library.recognises else library.stored_sight(moment))
    rows = tuple((concept.name, listed(concept, last, moment)) for concept, last in entries)
    return desk.tell(Listing(rows, tuple(assistant.picture(each.concept) for each in entries)))


def _forget(desk: Desk, typed: str) -> None:
    if not typed:
        raise _usage("/forget")
    assistant = desk.ready()
    is_exact = fold(typed) in {fold(concept.name) for concept in assistant.memory.concepts()}
    name = typed if is_exact else typed.strip("\"'{}<>.")
    going = assistant.library.foresee_forgetting(name)

    def forget() -> None:
        gone = assistant.forget(going.name)
        desk.tell(Recalled(recall.conversation(assistant)))
        desk.tell(Note(forgotten(gone, says_name=False)))

    desk.confirm(f"{to_be_forgotten(going, name)} Type yes or no.", forget)


def _drop(desk: Desk, typed: str) -> None:
    if not typed:
        raise _usage("/drop")
    assistant = desk.ready()
    stream = stream_called(typed, assistant.memory.streams(), assistant.stream.name)

    def drop() -> None:
        gone = assistant.library.drop(stream)
        desk.tell(Recalled(recall.conversation(assistant)))
        desk.tell(Note(dropped(gone)))

    desk.confirm(f"{to_be_dropped(assistant.library.foresee_drop(stream))} Type yes or no.", drop)


def _save(desk: Desk, typed: str) -> None:
    unquoted = re.sub(r"""^(["'])(.*)\1$""", r"\2", typed)
    path = Path(expanduser(unquoted))  # noqa: PTH111 (`~x.md` is a file)
    if not path.name or unquoted.endswith("/") or isdir(path):  # noqa: PTH112 (never raises)
        path /= f"pearl-{datetime.now():%Y-%m-%d-%H%M%S}.md"
    elif not path.suffix:
        path = path.with_suffix(".md")
    save_transcript(desk.ready(), path)
    desk.tell(Note(f"Saved {path.absolute()}"))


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
    "/concepts": Command("", "list the names, with their last sightings", _concepts),
    "/captions": Command("[WORDS]", "list what was said, or search it", captions.search),
    "/define": Command("NAME [PHOTO]", "name the subject, or the one in a photo"),
    "/rename": Command("OLD to NEW", "change a name"),
    "/merge": Command("OLD into NEW", "make two names one"),
    "/undo": Command("", "take back the last change to names"),
    "/forget": Command("NAME", "erase a name and all that was said of it", _forget),
    "/watches": Command("", "list the watches"),
    "/unwatch": Command("NAME", "cancel a watch"),
    "/streams": Command("", "list the videos and cameras"),
    "/drop": Command("STREAM", "erase another video or camera; the names stay", _drop),
    "/save": Command("[FILE]", "write the conversation as Markdown", _save),
    "/quit": Command("", "leave", lambda desk, _: desk.over.set(), at_once=True),
}
