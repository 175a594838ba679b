"""Watches and their notices in words."""

from collections.abc import Sequence
from datetime import datetime

from pearl_agent.english.paraphrase import (
    capitalised,
    joined,
    length_in_words,
    spaced,
    state_of,
    subject_of,
)
from pearl_agent.english.presence import awaited, noticed, sentence
from pearl_agent.memory.watches import Hours, Watch
from pearl_agent.query import Scene
from pearl_agent.result import Seen

_EVERYONE_LEAVES = Scene(edge="leaves")


def described(watch: Watch) -> str:
    """What follows "when": "Mira has been in kitchen for 10 minutes between 09:00 and 17:00"."""
    scene, place = watch.scene, f"in {watch.stream}" if watch.stream else ""
    if watch.seconds:
        event = _lasted(watch, subject_of(scene), watch.stream)
    elif scene.edge == "leaves":
        event = spaced(
            "everyone has left" if scene == _EVERYONE_LEAVES else awaited(scene), watch.stream
        )
    elif watch.hours and not (scene.edge or scene.move or scene.says):
        state = spaced(state_of(scene), place) or "here"
        event = spaced(subject_of(scene), "are" if _is_plural(scene) else "is", state)
    else:
        event = spaced(awaited(scene), place)
    until = f", until {datetime.fromtimestamp(watch.until):%H:%M on %d %b}" if watch.until else ""
    return spaced(event, _between(watch.hours) if watch.hours else "") + until


def any_of(watches: Sequence[Watch]) -> str:
    """Each keeps its own conditions."""
    if all(watch == Watch(watch.scene) for watch in watches):
        return joined([*map(described, watches)], "or")
    return ", or when ".join(map(described, watches))


def raised(watch: Watch, seen: Seen, deed: tuple[str | None, str] | None, *, placed: bool) -> str:
    """What a watch says as it goes off. With `placed`, it names the stream in any case."""
    scene, stream = watch.scene, seen.stream if placed or watch.stream else None
    if scene.edge == "leaves" and watch.seconds:
        return sentence(_opening(scene, _lasted(watch, subject_of(scene), watch.stream)))
    if watch.seconds:
        return sentence(_opening(scene, _lasted(watch, subject_of(scene), stream)))
    text = noticed(scene, seen, deed)
    if not stream:
        return text
    if scene.edge == "leaves":
        return sentence(text[:-1], stream)
    return sentence(text[:-1].removesuffix(" here"), f"in {stream}")


def _lasted(watch: Watch, subject: str, stream: str | None) -> str:
    scene, length = watch.scene, f"for {length_in_words(watch.seconds)}"
    been, place = "have been" if _is_plural(scene) else "has been", stream and f"in {stream}"
    if scene.edge != "leaves":
        return spaced(subject, been, spaced(state_of(scene), place) or "here", length)
    if scene.needs_anyone:
        return spaced(subject_of(scene, "nobody"), "has been seen", place, length)
    return spaced(subject, been, "gone", stream and f"from {stream}", length)


def _opening(scene: Scene, text: str) -> str:
    """A name keeps its own spelling."""
    return capitalised(text) if scene.needs_anyone else text


def _is_plural(scene: Scene) -> bool:
    return bool(scene.who[1:]) and not scene.needs_anyone


def _between(hours: Hours) -> str:
    opens, closes = (f"{minute // 60:02}:{minute % 60:02}" for minute in hours)
    return f"between {opens} and {'24:00' if closes == '00:00' else closes}"
