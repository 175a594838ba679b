"""Concepts are stored as the events that made them, so that they can be read as of any moment."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from pearl_agent.errors import InputError
from pearl_agent.memory.catalogue import Catalogue, pack, unpack
from pearl_agent.memory.records import Concept, ConceptView, Kind, Sample
from pearl_agent.memory.scope import Scope
from pearl_agent.names import fold, now_called
from pearl_agent.types import Box, Face

TIMELESS = -1.0
"""The time of an event that was made outside any stream, and so holds at every moment."""

_OF_FORMAT_2 = "NULL AS face, NULL AS change, '[]' AS withdraws,"


@dataclass
class Lineage:
    """A concept with all that went into it, including names and views that it no longer has."""

    name: str
    kind: Kind
    views: dict[str, ConceptView] = field(default_factory=dict)
    rejected: dict[str, ConceptView] = field(default_factory=dict)
    events: list[sqlite3.Row] = field(default_factory=list)
    was: dict[str, str] = field(default_factory=dict)
    """Its earlier names, by `fold`, but for those that another concept has had since."""
    absorbed: set[str] = field(default_factory=set)
    """Those of `was` that came with a merge."""
    merged_into: "Lineage | None" = None

    @property
    def heir(self) -> "Lineage":
        return self.merged_into.heir if self.merged_into else self

    @property
    def concept(self) -> Concept:
        views, rejected = tuple(self.views.values()), tuple(self.rejected.values())
        description = next((view.description for view in reversed(views) if view.description), "")
        return Concept(self.name, self.kind, description, views, rejected, (*self.was.values(),))

    @property
    def keys(self) -> set[str]:
        """Every name that it has had."""
        return {fold(event["new_name"] or event["name"]) for event in self.events}

    def absorb(self, other: "Lineage") -> None:
        if not self.views:  # Nobody has this name any more, so it is simply taken over.
            self.name, self.kind, self.rejected = other.name, other.kind, {}
        else:
            self.absorbed |= other.was.keys()
        if other.kind == self.kind:
            # Its own views come last, so that it keeps its picture and its description.
            self.views, self.rejected = other.views | self.views, other.rejected | self.rejected
        self.events += other.events
        self.was |= other.was
        self.absorbed |= other.absorbed
        other.merged_into = self


def events(catalogue: Catalogue) -> list[sqlite3.Row]:
    """In the order in which they were said, whatever their streams."""
    return catalogue.rows(
        f"SELECT events.*, {_OF_FORMAT_2 * (catalogue.format < 2)} streams.name AS stream_name"
        " FROM events JOIN streams ON streams.id = stream ORDER BY events.id"
    )


def read(catalogue: Catalogue, scope: Scope | None = None) -> dict[str, Lineage]:
    """The concepts, by `fold`. A scope leaves out only what was said later in its own stream."""
    return Roll(events(catalogue), scope).known


class Roll:
    """Events added up. Each means by a name what that meant at the moment at which it was said."""

    def __init__(self, said: Iterable[sqlite3.Row], scope: Scope | None = None) -> None:
        self.lineages: dict[str, Lineage] = {}
        """With those that corrections have left without a view."""
        self._renamed: list[tuple[sqlite3.Row, Lineage]] = []
        self._to_be: dict[str, tuple[sqlite3.Row, Lineage]] = {}
        """By the names that they get later in the stream, which other streams may use already."""
        for event in said:
            if scope and event["stream"] == scope.stream.id and event["time"] > scope.time:
                self._pass_over(event)
            else:
                self.apply(event)

    @property
    def known(self) -> dict[str, Lineage]:
        return {key: lineage for key, lineage in self.lineages.items() if lineage.views}

    def apply(self, event: sqlite3.Row) -> None:
        lineage = self._meant_by(event)
        if lineage is None and event["type"] in ("entity", "action"):
            lineage = self._give(Lineage(event["name"], event["type"]))
        if lineage is None:
            return  # It is named later in this stream.
        lineage.events.append(event)
        if event["type"] == "rename":
            self._rename(lineage, event)
        elif event["type"] == "reject":
            wrong = json.loads(event["withdraws"])
            lineage.views = {key: v for key, v in lineage.views.items() if v.id not in wrong}
            lineage.rejected[event["digest"]] = view_of(event)
        else:
            if event["type"] != lineage.kind:
                # Views of a thing say nothing about a movement, so the name starts afresh.
                lineage.kind, lineage.views, lineage.rejected = event["type"], {}, {}
            lineage.views.setdefault(event["digest"], view_of(event))

    def _pass_over(self, event: sqlite3.Row) -> None:
        key = fold(event["name"])
        if event["type"] == "rename" and (lineage := self.lineages.get(key) or self._awaiting(key)):
            self._to_be[fold(event["new_name"])] = event, lineage

    def _give(self, lineage: Lineage) -> Lineage:
        """Enter it under its name, and return whichever has that name from now on."""
        key = fold(lineage.name)
        for each in (lineage, *self.lineages.values()):
            each.was.pop(key, None)
            each.absorbed.discard(key)
        return self.lineages.setdefault(key, lineage)

    def _rename(self, lineage: Lineage, event: sqlite3.Row) -> None:
        del self.lineages[key := fold(lineage.name)]
        lineage.was[key], lineage.name = lineage.name, event["new_name"]
        if (target := self._give(lineage)) is not lineage:
            target.absorb(lineage)
        self._renamed.append((event, lineage))

    def _meant_by(self, event: sqlite3.Row) -> Lineage | None:
        key = fold(event["name"])
        for renaming, lineage in self._renamed:
            if _precedes(event, renaming) and fold(renaming["name"]) == key:
                return lineage.heir  # It was said after a rewind.
        if key in self.lineages or key not in self._to_be:
            return self.lineages.get(key)
        return None if _precedes(event, self._to_be[key][0]) else self._awaiting(key)

    def _awaiting(self, key: str) -> Lineage | None:
        return self._to_be[key][1].heir if key in self._to_be else None


def _precedes(event: sqlite3.Row, other: sqlite3.Row) -> bool:
    return bool(event["stream"] == other["stream"] and TIMELESS < event["time"] < other["time"])


def view_of(event: sqlite3.Row) -> ConceptView:
    return ConceptView(
        id=event["id"],
        stream=event["stream_name"],
        time=event["time"],
        start=event["start"],
        sentence=event["sentence"],
        description=event["description"],
        box=Box(*json.loads(event["box"])) if event["box"] else None,
        features=unpack([event["features"]])[0] if event["features"] else None,
        motion=event["motion"],
        photo=bool(event["photo"]),
        label=event["label"],
        face=_face_of(event["face"]) if event["face"] else None,
    )


def _face_of(packed: bytes) -> Face:
    numbers = unpack([packed])[0]
    return Face(numbers[:-1], float(numbers[-1]))


def pack_face(face: Face | None) -> bytes | None:
    return pack(np.append(*face)) if face else None


def frames(catalogue: Catalogue, event: int) -> list[Sample]:
    sql = "SELECT time, jpeg FROM event_frames WHERE event = :event ORDER BY rowid"
    return [(time, jpeg) for time, jpeg in catalogue.rows(sql, event=event)]


def unknown_name(name: str, known: dict[str, Lineage]) -> InputError:
    for lineage in known.values():
        if old := lineage.was.get(fold(name)):
            return InputError(f"{now_called(old, lineage.name)} Use that name.")
    names = ", ".join(repr(lineage.name) for lineage in known.values())
    return InputError(
        f"Nothing is called {name!r}. "
        + (f"Known names: {names}." if names else "No name is known.")
    )
