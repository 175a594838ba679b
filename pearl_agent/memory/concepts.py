"""Concepts are stored as the events that made them, so that they can be read as of any moment."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pearl_agent.errors import InputError
from pearl_agent.memory import tracks
from pearl_agent.memory.catalogue import Catalogue, pack, unpack
from pearl_agent.memory.records import Concept, ConceptView, Kind, Sample
from pearl_agent.memory.scope import Scope
from pearl_agent.names import fold
from pearl_agent.types import Box, Face, Vector

MAX_NAME_LENGTH = 100


@dataclass
class Lineage:
    """A concept with all that went into it, including names and views that it no longer has."""

    name: str
    kind: Kind
    description: str = ""
    views: dict[str, ConceptView] = field(default_factory=dict)
    rejected: dict[str, ConceptView] = field(default_factory=dict)
    events: list[sqlite3.Row] = field(default_factory=list)
    merged_into: "Lineage | None" = None

    @property
    def heir(self) -> "Lineage":
        return self.merged_into.heir if self.merged_into else self

    @property
    def concept(self) -> Concept:
        views, rejected = tuple(self.views.values()), tuple(self.rejected.values())
        return Concept(self.name, self.kind, self.description, views, rejected)

    @property
    def keys(self) -> set[str]:
        """Every name that it has had."""
        return {fold(event["new_name"] or event["name"]) for event in self.events}

    def absorb(self, other: "Lineage") -> None:
        if other.kind == self.kind:
            self.description = self.description or other.description
            for mine, theirs in (self.views, other.views), (self.rejected, other.rejected):
                mine.update({digest: view for digest, view in theirs.items() if digest not in mine})
        self.events += other.events
        other.merged_into = self


def events(catalogue: Catalogue) -> list[sqlite3.Row]:
    """In the order in which they were said, whatever their streams."""
    return catalogue.rows(
        f"SELECT events.*, {'NULL AS face,' * (catalogue.format < 2)} streams.name AS stream_name"
        " FROM events JOIN streams ON streams.id = stream ORDER BY events.id"
    )


def read(catalogue: Catalogue, scope: Scope | None = None) -> dict[str, Lineage]:
    """The concepts, by `fold`. A scope leaves out only what was said later in its own stream."""
    roll = _Roll()
    for event in events(catalogue):
        if scope and event["stream"] == scope.stream.id and event["time"] > scope.time:
            roll.pass_over(event)
        else:
            roll.apply(event)
    return roll.known


class _Roll:
    """Adds events up. Each means by a name what that meant at the moment at which it was said."""

    def __init__(self) -> None:
        self.known: dict[str, Lineage] = {}
        self._renamed: list[tuple[sqlite3.Row, Lineage]] = []
        self._to_be: dict[str, tuple[sqlite3.Row, Lineage]] = {}
        """By the names that they get later in the stream, which other streams may use already."""

    def pass_over(self, event: sqlite3.Row) -> None:
        key = fold(event["name"])
        if event["type"] == "rename" and (lineage := self.known.get(key) or self._awaiting(key)):
            self._to_be[fold(event["new_name"])] = event, lineage

    def apply(self, event: sqlite3.Row) -> None:
        lineage = self._meant_by(event)
        if lineage is None and event["type"] in ("entity", "action"):
            lineage = self.known[fold(event["name"])] = Lineage(event["name"], event["type"])
        if lineage is None:
            return  # It is named later in this stream.
        lineage.events.append(event)
        if event["type"] == "rename":
            self._rename(lineage, event)
        elif event["type"] == "reject":
            lineage.rejected.setdefault(event["digest"], view_of(event))
        else:
            if event["type"] != lineage.kind:
                # Views of a thing say nothing about a movement, so the name starts afresh.
                lineage.kind, lineage.description = event["type"], ""
                lineage.views, lineage.rejected = {}, {}
            lineage.views.setdefault(event["digest"], view_of(event))
            lineage.description = event["description"] or lineage.description

    def _rename(self, lineage: Lineage, event: sqlite3.Row) -> None:
        del self.known[fold(lineage.name)]
        lineage.name = event["new_name"]
        target = self.known.setdefault(fold(lineage.name), lineage)
        if target is not lineage:
            target.absorb(lineage)
        self._renamed.append((event, lineage))

    def _meant_by(self, event: sqlite3.Row) -> Lineage | None:
        key = fold(event["name"])
        for renaming, lineage in self._renamed:
            is_rewound = renaming["stream"] == event["stream"] and renaming["time"] > event["time"]
            if is_rewound and fold(renaming["name"]) == key:
                return lineage.heir
        is_elsewhere = key in self._to_be and self._to_be[key][0]["stream"] != event["stream"]
        return self.known.get(key) or (self._awaiting(key) if is_elsewhere else None)

    def _awaiting(self, key: str) -> Lineage | None:
        return self._to_be[key][1].heir if key in self._to_be else None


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


def add(
    catalogue: Catalogue,
    scope: Scope,
    event_type: Kind | Literal["reject", "rename"],
    name: str,
    *,
    new_name: str | None = None,
    sentence: str = "",
    description: str = "",
    frames: Sequence[Sample] = (),
    vector: Vector | None = None,
    start: float | None = None,
    box: Box | None = None,
    label: str = "",
    features: Vector | None = None,
    face: Face | None = None,
    motion: bytes | None = None,
    photo: bool = False,
) -> None:
    """Store an event at the scope's moment, unless it is a repeat that would change nothing."""
    name, new_name = _checked(name), None if new_name is None else _checked(new_name)
    start = float(scope.time if start is None else start)
    corners = json.dumps(list(map(float, box))) if box else None
    # What models wrote is left out: it may differ between two runs of one script.
    said = [scope.stream.id, float(scope.time), start, event_type, fold(name), new_name]
    shown = [sentence, corners, features is None, motion is None, bool(photo)]
    digest = hashlib.sha256(
        b"".join([json.dumps(said + shown).encode(), *(jpeg for _, jpeg in frames)])
    ).hexdigest()

    known = read(catalogue, scope)
    lineage = known.get(fold(name))
    if lineage is None and event_type in ("reject", "rename"):
        if catalogue.value("SELECT 1 FROM events WHERE digest = :digest", digest=digest):
            return
        raise unknown_name(name, known)
    if any(digest in each.views | each.rejected for each in known.values()):
        return
    if lineage and lineage.name == new_name:
        return
    if lineage and new_name and known.get(fold(new_name), lineage).kind != lineage.kind:
        raise InputError(
            f"{name!r} and {new_name!r} cannot be merged: only one is a movement. "
            "Choose another name."
        )
    event = catalogue.insert(
        "events",
        stream=scope.stream.id,
        time=scope.time,
        type=event_type,
        name=name,
        new_name=new_name,
        digest=digest,
        start=start,
        sentence=sentence,
        description=description,
        box=corners,
        label=label,
        photo=photo,
        features=pack(features),
        face=pack_face(face),
        motion=motion,
        vector=pack(vector),
    )
    for time, jpeg in frames:
        catalogue.insert("event_frames", event=event, time=time, jpeg=jpeg)
    if event_type == "entity" and not photo:
        # Whoever is named was there, even if the detector missed them.
        tracks.mark(catalogue, scope.stream.name, [max(0.0, start - 1), start])


def frames(catalogue: Catalogue, event: int) -> list[Sample]:
    sql = "SELECT time, jpeg FROM event_frames WHERE event = :event ORDER BY rowid"
    return [(time, jpeg) for time, jpeg in catalogue.rows(sql, event=event)]


def unknown_name(name: str, known: dict[str, Lineage]) -> InputError:
    names = ", ".join(repr(lineage.name) for lineage in known.values())
    return InputError(
        f"Nothing is called {name!r}. "
        + (f"Known names: {names}." if names else "No name is known.")
    )


def _checked(name: str) -> str:
    if len(name) > MAX_NAME_LENGTH or not fold(name):
        raise InputError(f"A name must have 1 to {MAX_NAME_LENGTH} characters. Choose another.")
    return name.strip()
