"""Which sources are served, and under which names."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from pearl_agent.config import Settings
from pearl_agent.errors import InputError
from pearl_agent.memory.records import Stream
from pearl_agent.video.address import Address, may_hold_password
from pearl_agent.video.opening import open_source
from pearl_agent.video.source import Source

_NAMED = re.compile(r"([^=/\\:@]+)=(.*)", re.DOTALL)
_CAMERA = re.compile(r"(?:/dev/video|camera )?([0-9]{1,9})")
_LONGEST_NAME = 64


@dataclass(frozen=True)
class Entry:
    """One source to be served."""

    name: str
    source: str = field(repr=False)
    fingerprint: str
    is_named: bool = False
    """Whether the user chose the name."""
    is_file: bool = False

    def open(self) -> Source:
        return open_source(self.source)


def entries_of(arguments: Sequence[str], settings: Settings) -> list[Entry]:
    """The `[NAME=]SOURCE` arguments or, without any, `[streams]`. Nothing is connected to."""
    given = [_split(each) for each in arguments] or [*settings.streams.items()]
    if not given:
        raise InputError(
            "There is nothing to serve. Give a file or a camera's URL, "
            "or list some under [streams] in pearl.toml."
        )
    if settings.stream and len(given) == 1:
        given = [(given[0][0] or settings.stream, given[0][1])]
    entries: list[Entry] = []
    for name, source in given:
        entry = _entry(source)
        if name is not None:
            entry = replace(entry, name=_checked(name), is_named=True)
        for other in entries:
            if other.fingerprint == entry.fingerprint:
                raise InputError(
                    f"{other.name!r} and {entry.name!r} are the same source. Give it once."
                )
            if other.name.casefold() == entry.name.casefold():
                raise InputError(
                    f"Two streams are called {entry.name!r}. Name each, as in yard=SOURCE."
                )
        entries.append(entry)
    is_one_file = len(entries) == 1 and entries[0].is_file
    if settings.subtitles and str(settings.subtitles).lower() != "off" and not is_one_file:
        raise InputError("--subtitles goes with one video file. Put each beside its video instead.")
    return entries


def placed_in(stored: Sequence[Stream], entries: Sequence[Entry]) -> list[Entry]:
    """A camera that the user has named stays the same stream when its address changes.

    Should another camera get its old address, that one is a new stream.
    """
    cameras = {each.name: each.fingerprint for each in stored if each.epoch is not None}
    named = [entry for entry in entries if entry.is_named and not entry.is_file]
    kept = {entry: cameras[entry.name] for entry in named if entry.name in cameras}

    def fingerprint(entry: Entry) -> str:
        is_taken = entry.fingerprint in kept.values()
        return kept.get(entry) or entry.fingerprint + f" {entry.name}" * is_taken

    return [replace(entry, fingerprint=fingerprint(entry)) for entry in entries]


def _split(argument: str) -> tuple[str | None, str]:
    named = _NAMED.fullmatch(argument)
    return (named[1], named[2]) if named and not _is_file(argument) else (None, argument)


def _is_file(text: str) -> bool:
    return os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113 (as in `open_source`)


def _entry(source: str) -> Entry:
    if not source.strip():
        raise InputError("A stream has no source. Write NAME=SOURCE, with no space around the =.")
    if not _is_file(source):
        if number := _CAMERA.fullmatch(source.strip()):
            name = f"camera {int(number[1])}"
            return Entry(name, source, name)
        if "://" in source:
            address = Address.parse(source)
            return Entry(address.shown, source, address.fingerprint)
    with closing(open_source(source)) as opened:
        return Entry(opened.name, source, opened.fingerprint, is_file=True)


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable() or may_hold_password(name):
        raise InputError(
            f"A stream's name must be 1 to {_LONGEST_NAME} plain characters, as in yard=SOURCE."
        )
    return name
