"""The videos and cameras that a memory has seen."""

import itertools

from pearl_agent.errors import InputError
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.records import Stream

_SELECT = "SELECT id, name, location, fingerprint, epoch, position FROM streams"
_DROPPED = "dropped:"
_KEPT = f"fingerprint NOT GLOB '{_DROPPED}*'"


def read(catalogue: Catalogue) -> list[Stream]:
    return [Stream(*row) for row in catalogue.rows(f"{_SELECT} WHERE {_KEPT} ORDER BY id")]


def find(catalogue: Catalogue, name: str | None) -> Stream:
    """The stream called `name`, or the one opened most recently."""
    found = catalogue.rows(
        f"{_SELECT} WHERE {_KEPT} AND (:name IS NULL OR name = :name) ORDER BY opened DESC LIMIT 1",
        name=name,
    )
    if found:
        return Stream(*found[0])
    if known := ", ".join(repr(stream.name) for stream in read(catalogue)):
        raise InputError(f"This memory has no stream called {name!r}. It has {known}.")
    raise InputError(f"The memory in {catalogue.folder} is empty. Add a video with `pearl index`.")


def open_stream(
    catalogue: Catalogue, name: str, location: str, fingerprint: str, epoch: float | None
) -> Stream:
    known = catalogue.value("SELECT id FROM streams WHERE fingerprint = :it", it=fingerprint)
    if known is None:
        names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
        taken = "SELECT 1 FROM streams WHERE name = :name"
        free = next(name for name in names if not catalogue.value(taken, name=name))
        known = catalogue.insert(
            "streams", name=free, location=location, fingerprint=fingerprint, epoch=epoch
        )
    catalogue.rows(
        "UPDATE streams SET location = :location, opened = (SELECT max(opened) + 1 FROM streams)"
        " WHERE id = :id",
        location=location,
        id=known,
    )
    return find(catalogue, None)


def stand_in_for(catalogue: Catalogue, stream: Stream) -> int:
    """A row that is never listed, for the names that were given in a stream that is dropped."""
    mark = f"{_DROPPED}{stream.id}"
    return catalogue.insert("streams", name=f"({mark})", location="", fingerprint=mark)
