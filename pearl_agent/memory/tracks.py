"""Tracks, stored a block at a time, and their scores against the names' galleries.

All of it is made from the looks and can be made again. A block whose looks have changed is
`untracked` until the writer has stored it afresh, and a question then works it out for itself.
"""

import json
import math
import sqlite3
import struct
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pearl_agent.memory.catalogue import Catalogue, padded
from pearl_agent.memory.records import Stream
from pearl_agent.memory.scope import Scope
from pearl_agent.perception.tracker import is_cut_off
from pearl_agent.perception.tracks import BLOCK, Span, Step, Track, View, block_of
from pearl_agent.types import Box, Face

SCORE = np.dtype([("track", "<i8"), ("score", "<f4"), ("is_blind", "?"), ("by_face", "?")])
Scores = NDArray[np.void]
Kind = Literal["being", "glimpse", "thing", "picture"]
BLOCKS_OF_LOOKS = f"stream, CAST(time / {BLOCK} AS INTEGER) FROM looks JOIN clips ON id = clip"

_STEP = np.dtype([("time", "<f8"), ("box", "<f4", 4), ("confidence", "<f4")])
_BOX = struct.Struct("<4f")
_STAY = (
    "id, block, place, start, end, last, frames, kind, part_of, apart_from, stranger, faced, box"
)
_IN_IDS = "IN (SELECT value FROM json_each(:ids))"


class Stay(NamedTuple):
    """A track without its features and its path: enough to count visits by."""

    id: int
    """0 if it is not stored."""
    block: int
    place: int
    """Its number among the tracks of its block."""
    start: float
    end: float
    last: float
    frames: int
    kind: Kind
    """A glimpse is somebody seen once, half out of the picture."""
    part_of: int | None
    apart_from: str
    """Places, with spaces between them."""
    stranger: int | None
    faced: bool
    corners: bytes

    @classmethod
    def of(cls, track: Track, place: int) -> "Stay":
        kind: Kind = "picture" if track.is_picture else "being" if track.is_being else "thing"
        if kind == "being" and not track.path[1:] and is_cut_off(track.best.box):
            kind = "glimpse"
        last, box = track.path[-1].time, _BOX.pack(*track.best.box)
        span = track.start, track.end, last, len(track.path)
        others = track.part_of, " ".join(map(str, track.apart_from))
        faced = bool(track.own_faces)
        return cls(0, block_of(last), place, *span, kind, *others, track.stranger, faced, box)

    @property
    def box(self) -> Box:
        return Box._make(_BOX.unpack(self.corners))


class Tracks:
    """A reader of format 1 finds every block untracked."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def untracked(self) -> dict[tuple[int, int], int]:
        """A stream's id with a block's number, and a stamp that is new with each change there."""
        sql = "SELECT stream, block, stamp FROM untracked"
        if self._catalogue.format < 2:
            sql = f"SELECT *, 0 FROM (SELECT DISTINCT {BLOCKS_OF_LOOKS})"
        return {(stream, block): stamp for stream, block, stamp in self._catalogue.rows(sql)}

    def watched(self, stream: Stream, first: int, last: float) -> list[tuple[int, float, float]]:
        """The stretches that were looked at, in a range of blocks, each with its block's number."""
        return self._tuples(
            "SELECT block, start, end FROM watched WHERE stream = :stream"
            " AND block BETWEEN :first AND :last ORDER BY block, start",
            stream=stream.id,
            first=first,
            last=last,
        )

    def stays(
        self, stream: Stream, first: int, last: float, beside: Collection[int] | None = None
    ) -> list[Stay]:
        """Those of a range of blocks; or only of the blocks that hold a track of `beside`."""
        blocks = "block BETWEEN :first AND :last"
        if beside is not None:
            holding = f"SELECT block FROM tracks WHERE id {_IN_IDS} AND +stream = :stream"
            blocks = f"+{blocks} AND block IN ({holding})"
        rows = self._tuples(
            f"SELECT {_STAY} FROM tracks WHERE stream = :stream AND {blocks} ORDER BY block, place",
            stream=stream.id,
            first=first,
            last=last,
            ids=json.dumps(list(beside or ())),
        )
        return list(map(Stay._make, rows))

    def read(self, ids: Iterable[int]) -> dict[int, Track]:
        return self._read(f"tracks.id {_IN_IDS} ORDER BY tracks.id", ids=json.dumps(list(ids)))

    def after(self, track: int, most: int) -> dict[int, Track]:
        return self._read("tracks.id > :id ORDER BY tracks.id LIMIT :most", id=track, most=most)

    def latest_faces(self, scope: Scope, most: int) -> list[int]:
        """The ids of the last to be stored with a face, among those that are over in `scope`."""
        sql = (
            "SELECT id FROM tracks INDEXED BY tracks_with_faces WHERE faced"
            f" AND {scope.happened('tracks', 'last')} ORDER BY id DESC LIMIT :most"
        )
        return [number for (number,) in self._tuples(sql, most=most, **scope.values)]

    def last_met(self, scope: Scope, most: int) -> list[int]:
        """Likewise each stranger's last track with a face, and last without one."""
        sql = (
            "SELECT max(id) FROM tracks INDEXED BY tracks_by_stranger WHERE stranger NOTNULL AND"
            f" {scope.happened('tracks', 'last')} GROUP BY stranger, faced"
            " ORDER BY 1 DESC LIMIT :most"
        )
        return [number for (number,) in self._tuples(sql, most=most, **scope.values)]

    def of_strangers(self, numbers: Collection[int] | None = None) -> dict[int, int]:
        """The number of each track that has one, or one of these, by its id."""
        among = "NOTNULL" if numbers is None else _IN_IDS
        sql = f"SELECT id, stranger FROM tracks WHERE stranger {among}"
        return dict(self._tuples(sql, ids=json.dumps(list(numbers or ()))))

    def unvetted(self, before: float, most: int) -> dict[int, Track]:
        """Those recorded before a Unix time that have not been through `vet`."""
        return self._read("NOT vetted AND recorded < :before LIMIT :most", before=before, most=most)

    def newest(self) -> int:
        """The highest id that a track has had. It changes whenever one is stored."""
        sql = "SELECT seq FROM sqlite_sequence WHERE name = 'tracks'"
        return int(self._catalogue.value(sql) or 0)

    def newest_kept(self) -> int:
        return next(iter(self._tuples("SELECT max(id) FROM tracks")), (0,))[0] or 0

    def strangers_so_far(self) -> int:
        """The highest number that a stranger has had. None is given twice."""
        return int(self._catalogue.setting("strangers") or 0)

    def scores(self, gallery: str) -> tuple[int, Scores]:
        """The last track that a gallery was scored against, and those that fit it at all."""
        sql = "SELECT through, scores FROM matches WHERE gallery = :gallery"
        through, scores = next(iter(self._tuples(sql, gallery=gallery)), (0, b""))
        return through, np.frombuffer(scores, SCORE)

    def store(
        self,
        stream: Stream,
        block: int,
        stamp: int,
        tracks: Sequence[Track],
        watched: Iterable[Span],
    ) -> None:
        """Nothing is stored if the block has changed since it had that `stamp`."""
        catalogue, key = self._catalogue, {"stream": stream.id, "block": block}
        sql = "SELECT 1 FROM untracked WHERE stream = :stream AND block = :block AND stamp = :stamp"
        with catalogue.transaction():
            if not catalogue.value(sql, stamp=stamp, **key):
                return
            _clear(catalogue, key)
            for start, end in watched:
                catalogue.insert("watched", **key, start=start, end=end)
            for place, track in enumerate(tracks):
                stay = Stay.of(track, place)._asdict()
                stay |= {"id": None, "box": stay.pop("corners"), **key}
                number = catalogue.insert("tracks", **stay, recorded=track.recorded)
                write_details(catalogue, number, track)
            highest = max([self.strangers_so_far(), *(each.stranger or 0 for each in tracks)])
            catalogue.set("strangers", str(highest))

    def scored_through(self) -> dict[str, int]:
        return dict(self._tuples("SELECT gallery, through FROM matches"))

    def store_scores(self, scores: dict[str, tuple[int, Scores]], kept: Sequence[str]) -> None:
        """Those of any gallery that is not to be `kept` go."""
        catalogue = self._catalogue
        with catalogue.transaction():
            catalogue.rows(f"DELETE FROM matches WHERE gallery NOT {_IN_IDS}", ids=json.dumps(kept))
            oldest = catalogue.value("SELECT min(id) FROM tracks") or math.inf
            for gallery, (through, rows) in scores.items():
                packed = rows[rows["track"] >= oldest].tobytes()
                catalogue.insert("matches", gallery=gallery, through=through, scores=packed)

    def _read(self, condition: str, **values: Any) -> dict[int, Track]:
        rows = self._catalogue.format > 1 and self._catalogue.rows(
            "SELECT tracks.*, name, facts, numbers FROM tracks CROSS JOIN track_details"
            f" ON track = tracks.id JOIN streams ON streams.id = stream WHERE {condition}",
            **values,
        )
        return {row["id"]: _track_of(row) for row in rows or ()}

    def _tuples(self, sql: str, **values: Any) -> list[Any]:
        return self._catalogue.tuples(sql, **values) if self._catalogue.format > 1 else []


def mark(catalogue: Catalogue, stream: str, times: Iterable[float]) -> None:
    """Say that what is known of these times has changed."""
    for block in set(map(block_of, times)):
        catalogue.rows(
            "INSERT OR REPLACE INTO untracked (stream, block)"
            " SELECT id, :block FROM streams WHERE name = :stream",
            block=block,
            stream=stream,
        )


def drop_with(catalogue: Catalogue, clips: Sequence[int]) -> None:
    """Before clips are deleted: their blocks' tracks go, and what is left of each is untracked."""
    ids = json.dumps(clips)
    blocks = catalogue.tuples(f"SELECT DISTINCT {BLOCKS_OF_LOOKS} WHERE id {_IN_IDS}", ids=ids)
    for stream, block in blocks:
        key = {"stream": stream, "block": block}
        _clear(catalogue, key)
        catalogue.rows(
            "INSERT INTO untracked (stream, block)"
            " SELECT :stream, :block FROM clips WHERE stream = :stream"
            f" AND end > :block * {BLOCK} AND end <= (:block + 1) * {BLOCK}"
            f" + (SELECT max(end - start) FROM clips) AND id NOT {_IN_IDS} LIMIT 1",
            ids=ids,
            **key,
        )


def _clear(catalogue: Catalogue, key: dict[str, int]) -> None:
    for table in "tracks", "watched", "untracked":
        catalogue.rows(f"DELETE FROM {table} WHERE stream = :stream AND block = :block", **key)


def write_details(catalogue: Catalogue, number: int, track: Track) -> None:
    facts = {
        "label": track.label,
        "best": track.path.index(track.best),
        "weights": [view.weight for view in track.views],
        "faces": [[face.quality, len(face.vector)] for face in track.faces],
        **{key: getattr(track, key) for key in ("has_borrowed", "is_alive", "stirs", "stills")},
    }
    vectors = np.concatenate([each[0] for each in (*track.faces, *track.views)]).astype("<f2")
    numbers = np.array([*map(tuple, track.path)], _STEP).tobytes() + vectors.tobytes()
    catalogue.insert(
        "track_details", track=number, facts=padded(json.dumps(facts)), numbers=numbers
    )


def _track_of(row: sqlite3.Row) -> Track:
    facts, steps = json.loads(row["facts"]), np.frombuffer(row["numbers"], _STEP, row["frames"])
    columns = (steps[name].tolist() for name in ("time", "box", "confidence"))
    path = [Step(time, Box._make(box), sure) for time, box, sure in zip(*columns, strict=True)]
    numbers = np.frombuffer(row["numbers"], "<f2", offset=steps.nbytes).astype(np.float32)
    faces = []
    for quality, size in facts.pop("faces"):
        faces.append(Face(numbers[:size], quality))
        numbers = numbers[size:]
    weights = facts.pop("weights")
    return Track(
        row["name"],
        path=path,
        best=path[facts.pop("best")],
        views=list(map(View, numbers.reshape(len(weights), -1), weights)),
        faces=faces,
        apart_from=tuple(map(int, row["apart_from"].split())),
        **facts,
        **{key: row[key] for key in ("start", "end", "part_of", "stranger", "recorded")},
    )
