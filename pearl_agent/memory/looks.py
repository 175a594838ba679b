"""What the detector saw in each sampled frame, kept so that a name given now is found earlier."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pearl_agent.memory.catalogue import Catalogue, padded
from pearl_agent.memory.records import Clip
from pearl_agent.memory.scope import Scope
from pearl_agent.perception.tracks import Track
from pearl_agent.types import Box, Face, Look, Subject

_SAME_BOX = 0.99


def add(catalogue: Catalogue, clip: Clip, looks: Mapping[float, Sequence[Subject]]) -> None:
    for time in sorted(looks):
        subjects, features = _encode(looks[time])
        detection = catalogue.value(
            "SELECT id FROM detections WHERE id = (SELECT max(id) FROM detections)"
            " AND subjects = :subjects AND features = :features",
            subjects=subjects,
            features=features,
        ) or catalogue.insert("detections", subjects=subjects, features=features)
        catalogue.insert("looks", clip=clip.id, time=time, detection=detection)
    catalogue.rows("UPDATE clips SET perceived = 1 WHERE id = :id", id=clip.id)


def read(catalogue: Catalogue, scope: Scope) -> list[Look]:
    """Looks in time order. Those stored once share one tuple of subjects."""
    with catalogue.lock:
        rows = catalogue.rows(
            "SELECT name, time, start, detection FROM clips CROSS JOIN looks ON clip = clips.id"
            f" JOIN streams ON streams.id = stream WHERE {scope.sampled} ORDER BY stream, time",
            **scope.values,
        )
        seen = _detections(catalogue, (row["detection"] for row in rows))
    return [
        Look(stream, time, start, seen[detection])
        for stream, time, start, detection in rows
        if detection in seen  # Another process may have pruned it in between.
    ]


def times(catalogue: Catalogue, scope: Scope) -> list[float]:
    """Those of `read`, at a fraction of the cost."""
    sql = f"SELECT time FROM clips CROSS JOIN looks ON clip = id WHERE {scope.sampled} ORDER BY 1"
    return [time for (time,) in catalogue.rows(sql, **scope.values)]


def edit(catalogue: Catalogue, track: Track, change: Callable[[Subject], Subject | None]) -> int:
    """Replace the subjects that a track went through, or drop them for None. Say how many."""
    boxes = {step.time: step.box for step in track.path}
    rows = catalogue.rows(
        "SELECT time, detection FROM clips CROSS JOIN looks ON clip = id"
        " WHERE stream = (SELECT id FROM streams WHERE name = :stream) AND end >= :start"
        " AND end <= :end + (SELECT max(end - start) FROM clips) AND time BETWEEN :start AND :end",
        stream=track.stream,
        start=track.path[0].time,
        end=track.path[-1].time,
    )
    places = {detection: boxes[time] for time, detection in rows if time in boxes}
    count = 0
    for number, seen in _detections(catalogue, places).items():
        edited = [change(s) if s.box.overlap(places[number]) > _SAME_BOX else s for s in seen]
        if changed := sum(new is not old for new, old in zip(edited, seen, strict=True)):
            count += changed
            subjects, features = _encode([*filter(None, edited)])
            catalogue.rows(
                "UPDATE detections SET subjects = :subjects, features = :features WHERE id = :id",
                subjects=subjects,
                features=features,
                id=number,
            )
    return count


def _detections(catalogue: Catalogue, ids: Iterable[int]) -> dict[int, tuple[Subject, ...]]:
    rows = catalogue.rows(
        "SELECT id, subjects, features FROM detections"
        " WHERE id IN (SELECT value FROM json_each(:ids))",
        ids=json.dumps(list(set(ids))),
    )
    return {number: _decode(subjects, features) for number, subjects, features in rows}


def _encode(subjects: Sequence[Subject]) -> tuple[str, bytes]:
    listed = [
        [
            each.label,
            float(each.confidence),
            *map(float, each.box),
            each.stirred,
            each.face and [each.face.quality, len(each.face.vector)],
        ]
        for each in subjects
    ]
    vectors = [*(each.features for each in subjects), *(s.face.vector for s in subjects if s.face)]
    if not vectors:
        return "[]", b""
    return padded(json.dumps(listed)), np.concatenate(vectors).astype("<f2").tobytes()


def _decode(subjects: str, features: bytes) -> tuple[Subject, ...]:
    # Format 1 has neither of the last two fields.
    listed: list[list[Any]] = [[*row, None, None][:8] for row in json.loads(subjects)]
    if not listed:
        return ()
    numbers = np.frombuffer(features, "<f2").astype(np.float32)
    at = len(numbers) - sum(row[7][1] for row in listed if row[7])
    decoded = []
    for row, vector in zip(listed, numbers[:at].reshape(len(listed), -1), strict=True):
        label, confidence, *box, stirred, faced = row
        face = Face(numbers[at : (at := at + faced[1])], faced[0]) if faced else None
        decoded.append(Subject(Box(*box), label, confidence, vector, face, stirred))
    return tuple(decoded)
