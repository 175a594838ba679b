"""What was said, what was listened to, and where speech has been erased for good."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pearl_agent.memory import conversation, notices, spans
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.records import Matrix, Said, Stream
from pearl_agent.memory.scope import Scope
from pearl_agent.memory.spans import SEAM, Span
from pearl_agent.types import Utterance

TABLES = ("utterances", "meanings", "exchanges", "notices")
"""Those that hold spoken words, or what they mean."""

_IN_IDS = "IN (SELECT value FROM json_each(:ids))"


def add(
    catalogue: Catalogue, stream: Stream, start: float, end: float, utterances: Sequence[Utterance]
) -> None:
    if end > start:
        spans.add(catalogue, "listened", stream.id, start, end)
    for each in utterances:
        text = " ".join(each.text.split())
        row: dict[str, Any] = {"stream": stream.id, "start": each.start, "end": each.end}
        is_unwanted = catalogue.value(
            "SELECT 1 FROM utterances WHERE stream = :stream AND text = :text"
            f" AND end BETWEEN :end - {SEAM} AND :end + {SEAM} AND abs(start - :start) <= {SEAM}"
            " UNION ALL SELECT 1 FROM silenced"
            " WHERE stream = :stream AND end > :start AND start < :end LIMIT 1",
            text=text,
            **row,
        )
        if text and not is_unwanted:
            recorded = time.time() if stream.epoch is None else stream.epoch + each.end
            catalogue.insert("utterances", **row, recorded=recorded, text=text)


def heard(catalogue: Catalogue, stream: Stream) -> list[Span]:
    if catalogue.format < 2:
        return []
    with catalogue.lock:
        done = spans.read(catalogue, "listened", stream.id)
        return spans.merged(done + spans.read(catalogue, "silenced", stream.id))


def listened(catalogue: Catalogue, stream: Stream, until: float) -> list[Span]:
    """The stretches of which every word is known by `until`."""
    if catalogue.format < 2:
        return []
    unfinished = "SELECT min(start) FROM utterances WHERE stream = :id AND end > :until"
    with catalogue.lock:
        done = spans.read(catalogue, "listened", stream.id)
        erased = spans.read(catalogue, "silenced", stream.id)
        begun = catalogue.value(unfinished, id=stream.id, until=until)
    return spans.without(done, [*erased, (until if begun is None else min(begun, until), np.inf)])


def select(catalogue: Catalogue, condition: str = "1", /, **values: Any) -> list[Said]:
    """In time order within each stream."""
    if catalogue.format < 2:
        return []
    rows = catalogue.tuples(
        "SELECT utterances.id, name, start, end, text FROM utterances"
        f" JOIN streams ON streams.id = stream WHERE {condition}"
        " ORDER BY stream, start, end, utterances.id",
        **values,
    )
    return list(map(Said._make, rows))


def count(catalogue: Catalogue) -> int:
    return int(catalogue.format > 1 and catalogue.value("SELECT count(*) FROM utterances"))


def known(catalogue: Catalogue, scope: Scope) -> list[Said]:
    """Those that have ended, and that touch the scope's range."""
    condition = f"{scope.happened('utterances', 'end')} AND end >= :start AND start <= :end"
    return select(catalogue, condition, **scope.values)


def meanings(catalogue: Catalogue, model: str, ids: Sequence[int]) -> tuple[list[int], Matrix]:
    """The stored vectors of utterances: whose each is, and a row for each."""
    with catalogue.lock:
        sql = f"SELECT utterance, vector FROM meanings WHERE utterance {_IN_IDS}"
        is_usable = catalogue.setting("sentences") == model
        rows = catalogue.tuples(sql, ids=json.dumps(ids)) if is_usable else []
    packed = np.frombuffer(b"".join(vector for _, vector in rows), "<f2")
    matrix = packed.reshape(len(rows), -1 if rows else 0).astype(np.float32)
    return [number for number, _ in rows], matrix


def add_meanings(catalogue: Catalogue, model: str, ids: Sequence[int], vectors: Matrix) -> None:
    if catalogue.setting("sentences") != model:
        catalogue.rows("DELETE FROM meanings")
        catalogue.set("sentences", model)
    catalogue.rows(f"DELETE FROM meanings WHERE utterance {_IN_IDS}", ids=json.dumps(ids))
    for number, vector in zip(ids, vectors.astype("<f2"), strict=True):
        # It may have been erased while the model worked.
        catalogue.rows(
            "INSERT INTO meanings SELECT id, :vector FROM utterances WHERE id = :id",
            id=number,
            vector=vector.tobytes(),
        )


def drop_with(catalogue: Catalogue, clips: Sequence[int]) -> None:
    """Before clips are deleted: their speech goes, even if it has yet to be heard."""
    sql = f"SELECT stream, start, end FROM clips WHERE id {_IN_IDS}"
    rows = catalogue.tuples(sql, ids=json.dumps(clips))
    for stream in {row[0] for row in rows}:
        for start, end in spans.merged(row[1:] for row in rows if row[0] == stream):
            spans.add(catalogue, "silenced", stream, start, end)
            during = "stream = :stream AND end > :start AND start < :end"
            drop(catalogue, select(catalogue, during, stream=stream, start=start, end=end))


def drop(catalogue: Catalogue, doomed: Iterable[Said]) -> int:
    """Delete utterances and the turns that drew on them, and say how many turns."""
    if not (ids := [each.id for each in doomed]):
        return 0
    which = f"utterances WHERE id {_IN_IDS}"
    turns = conversation.drop_quoting(catalogue, which, ids=json.dumps(ids))
    notices.drop_quoting(catalogue, which, ids=json.dumps(ids))
    for row in catalogue.tuples(f"SELECT stream, start, end FROM {which}", ids=json.dumps(ids)):
        spans.add(catalogue, "silenced", *row)
    catalogue.rows(f"DELETE FROM {which}", ids=json.dumps(ids))
    catalogue.set("unfinished silencing", "yes")
    return turns
