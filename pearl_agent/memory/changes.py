"""Changes to names: storing their events, and taking the last change back."""

import hashlib
import json
import math
import sqlite3
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from pearl_agent.errors import InputError
from pearl_agent.memory import concepts, tracks
from pearl_agent.memory.catalogue import Catalogue, pack
from pearl_agent.memory.records import Kind, Sample
from pearl_agent.memory.scope import Scope
from pearl_agent.names import MAX_NAME, fold
from pearl_agent.types import Box, Face, Vector

_FINAL = "final through"
"""The setting with the id of the last event before a name was forgotten."""


class Step(NamedTuple):
    """One thing that a change did."""

    what: Literal["naming", "view", "correction", "rename", "merge"]
    name: str
    new_name: str = ""


def add(
    catalogue: Catalogue,
    scope: Scope,
    event_type: Kind | Literal["reject", "rename"],
    name: str,
    *,
    change: str | None,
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
    withdraws: Collection[int] = (),
) -> None:
    """Store an event at the scope's moment, unless it is a repeat that would change nothing."""
    name, new_name = _checked(name), None if new_name is None else _checked(new_name)
    time = concepts.TIMELESS if scope.time == math.inf else float(scope.time)
    start = float(max(0.0, time) if start is None else start)
    corners = json.dumps(list(map(float, box))) if box else None
    # What models wrote is left out: it may differ between two runs of one script.
    said = [scope.stream.id, time, start, event_type, fold(name), new_name]
    shown = [sentence, corners, features is None, motion is None, bool(photo)]
    digest = hashlib.sha256(
        b"".join([json.dumps(said + shown).encode(), *(jpeg for _, jpeg in frames)])
    ).hexdigest()

    known = concepts.read(catalogue, scope)
    lineage = known.get(fold(name))
    if lineage is None and event_type in ("reject", "rename"):
        if catalogue.value("SELECT 1 FROM events WHERE digest = :digest", digest=digest):
            return
        raise concepts.unknown_name(name, known)
    if not withdraws and any(digest in each.views | each.rejected for each in known.values()):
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
        time=time,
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
        face=concepts.pack_face(face),
        motion=motion,
        vector=pack(vector),
        change=change,
        withdraws=json.dumps(sorted(withdraws)),
    )
    for taken, jpeg in frames:
        catalogue.insert("event_frames", event=event, time=taken, jpeg=jpeg)
    _mark(catalogue, {event, *withdraws})


def last(catalogue: Catalogue) -> list[sqlite3.Row]:
    """The events of the last change, if that can be taken back."""
    every, final = concepts.events(catalogue), int(catalogue.setting(_FINAL) or 0)
    if not (since := [event for event in every if event["id"] > final]):
        raise InputError(
            "Nothing was undone: a name was forgotten, and neither that nor a change before it "
            "can be taken back."
            if final
            else "There is no change to names to undo."
        )
    change = since[-1]["change"]
    return [event for event in since if event["change"] == change] if change else since[-1:]


def undo(catalogue: Catalogue) -> list[Step]:
    """Delete the events of the last change, inside the caller's transaction."""
    undone = last(catalogue)
    ids = {event["id"] for event in undone}
    roll = concepts.Roll(event for event in concepts.events(catalogue) if event["id"] not in ids)
    steps: list[Step] = []
    for event in undone:
        step = _step(event, roll.known)
        if step not in steps and not (step.what == "view" and Step("naming", step.name) in steps):
            steps.append(step)
        roll.apply(event)
    _mark(catalogue, ids.union(*(json.loads(event["withdraws"]) for event in undone)))
    for number in ids:
        catalogue.rows("DELETE FROM events WHERE id = :id", id=number)
    return steps


def renumber(catalogue: Catalogue, ids: Collection[int]) -> None:
    catalogue.rows(
        "INSERT OR REPLACE INTO untracked (stream, block) SELECT DISTINCT stream, block FROM tracks"
        " WHERE id IN (SELECT value FROM json_each(:ids)) AND stranger ISNULL AND NOT vetted"
        " AND kind = 'being' AND part_of ISNULL",
        ids=json.dumps(list(ids)),
    )


def make_final(catalogue: Catalogue) -> None:
    """Keep `undo` from the changes so far, some of whose events are about to be erased."""
    catalogue.set(_FINAL, str(catalogue.value("SELECT max(id) FROM events")))


def _step(event: sqlite3.Row, known: dict[str, concepts.Lineage]) -> Step:
    lineage = known.get(fold(event["name"]))
    name = lineage.name if lineage else event["name"]
    if event["type"] == "reject":
        return Step("correction", name)
    if event["type"] != "rename":
        return Step("view" if lineage else "naming", name)
    if (target := known.get(fold(event["new_name"]))) and target is not lineage:
        return Step("merge", name, target.name)
    return Step("rename", name, event["new_name"])


def _mark(catalogue: Catalogue, ids: Collection[int]) -> None:
    """Whoever is named was there, even if the detector missed them, so the tracks change."""
    for event in concepts.events(catalogue):
        if event["id"] in ids and event["type"] == "entity" and not event["photo"]:
            start = event["start"]
            tracks.mark(catalogue, event["stream_name"], [max(0.0, start - 1), start])


def _checked(name: str) -> str:
    if len(name) > MAX_NAME or not fold(name):
        raise InputError(f"A name must have 1 to {MAX_NAME} characters. Choose another.")
    return name.strip()
