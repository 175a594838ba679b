"""Clips in the catalogue, with their frames and motion."""

import json
import time
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from pearl_agent.memory import spans
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.frames import FrameFiles
from pearl_agent.memory.records import Clip, Matrix, Sample, Stream
from pearl_agent.memory.spans import SEAM

IN_TIME_ORDER = "ORDER BY clips.stream, clips.start, clips.end"


def select(catalogue: Catalogue, condition: str, /, index: str = "", **values: Any) -> list[Clip]:
    rows = catalogue.rows(
        "SELECT clips.id, (SELECT name FROM streams WHERE id = clips.stream), start, end, times,"
        f" indexed FROM clips {index and f'INDEXED BY {index}'} WHERE {condition}",
        **values,
    )
    return [
        Clip(number, stream, start, end, tuple(json.loads(times)), bool(indexed))
        for number, stream, start, end, times, indexed in rows
    ]


def exists(catalogue: Catalogue, clip: Clip) -> bool:
    """False once it has been pruned, which may happen while it waits for a model."""
    return bool(catalogue.value("SELECT 1 FROM clips WHERE id = :id", id=clip.id))


def add(
    catalogue: Catalogue,
    files: FrameFiles,
    stream: Stream,
    start: float,
    end: float,
    frames: Sequence[Sample],
    motion: bytes | None,
) -> Clip:
    span: dict[str, Any] = {"stream": stream.id, "start": start, "end": end}
    same = "stream = :stream AND start = :start AND end = :end"
    if stored := select(catalogue, same, **span):
        return stored[0]
    number = catalogue.insert(
        "clips",
        **span,
        recorded=time.time() if stream.epoch is None else stream.epoch + end,
        times=json.dumps([float(moment) for moment, _ in frames]),
        frames=json.dumps(files.write([jpeg for _, jpeg in frames])),
    )
    if motion is not None:
        catalogue.insert("motion", clip=number, motion=motion)
    spans.add(catalogue, "spans", stream.id, start, end)
    return select(catalogue, same, **span)[0]


def uncover(catalogue: Catalogue, clip: Clip) -> None:
    """Take a clip's span out of what counts as stored, so that indexing returns to it."""
    holding = (
        "spans WHERE stream = (SELECT stream FROM clips WHERE id = :id)"
        " AND start < :end AND end > :start"
    )
    span = {"id": clip.id, "start": clip.start, "end": clip.end}
    rows = catalogue.rows(f"SELECT stream, start, end FROM {holding}", **span)
    catalogue.rows(f"DELETE FROM {holding}", **span)
    for stream, first, last in rows:
        for start, end in (first, clip.start), (clip.end, last):
            if end - start > SEAM:
                catalogue.insert("spans", stream=stream, start=start, end=end)


def neighbour(catalogue: Catalogue, clip: Clip, *, later: bool) -> Clip | None:
    """The clip that adjoins `clip` on one side."""
    side = (
        f"start BETWEEN :start + 1e-9 AND :end + {SEAM} AND end > :end ORDER BY start DESC"
        if later
        else f"end BETWEEN :start - {SEAM} AND :end - 1e-9 AND start < :start ORDER BY end"
    )
    found = select(
        catalogue,
        f"stream = (SELECT id FROM streams WHERE name = :stream) AND {side} LIMIT 1",
        stream=clip.stream,
        start=clip.start,
        end=clip.end,
    )
    return found[0] if found else None


def frames(catalogue: Catalogue, files: FrameFiles, clip: Clip) -> list[Sample]:
    """The frames at the clip's `times`; none if it has been pruned."""
    with catalogue.lock:
        return [
            (moment, files.read(key))
            for times, keys in catalogue.rows(
                "SELECT times, frames FROM clips WHERE id = :id", id=clip.id
            )
            for moment, key in zip(json.loads(times), json.loads(keys), strict=True)
            if moment in clip.times
        ]


def frame_near(
    catalogue: Catalogue, files: FrameFiles, stream: Stream, moment: float
) -> Sample | None:
    nearby = [
        clip
        for side in ("start <= :at ORDER BY start DESC", "start > :at ORDER BY start")
        for clip in select(
            catalogue,
            f"stream = :stream AND times != '[]' AND {side} LIMIT 1",
            stream=stream.id,
            at=moment,
        )
    ]
    samples = [sample for clip in nearby for sample in frames(catalogue, files, clip)]
    return min(samples, key=lambda sample: abs(sample[0] - moment), default=None)


def add_frame_vectors(catalogue: Catalogue, clip: Clip, vectors: Matrix) -> None:
    if len(vectors) != len(clip.times):
        raise ValueError(f"{len(vectors)} vectors for {len(clip.times)} frames")
    # Compression is for a still camera, whose rows are all the same.
    packed = zlib.compress(np.asarray(vectors, "<f2").tobytes(), 1)
    catalogue.insert("frame_vectors", clip=clip.id, vectors=packed)


def frame_vectors(catalogue: Catalogue, clip: Clip) -> Matrix | None:
    rows = catalogue.rows(
        "SELECT times, vectors FROM frame_vectors JOIN clips ON id = clip WHERE id = :id",
        id=clip.id,
    )
    if not rows or not clip.times:
        return None
    times = json.loads(rows[0]["times"])
    matrix = np.frombuffer(zlib.decompress(rows[0]["vectors"]), "<f2").reshape(len(times), -1)
    return matrix[np.isin(times, clip.times)].astype(np.float32)
