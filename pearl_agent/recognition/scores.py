"""How well the stored tracks fit each gallery. Only tracks that are new to a gallery are scored."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pearl_agent.memory.tracks import SCORE, Scores
from pearl_agent.recognition.identity import FAINT, Fits, Gallery, fits
from pearl_agent.recognition.looks import Looks

_BATCH = 500


@dataclass
class Scored:
    through: int
    """The id of the last track that has been scored."""
    rows: Scores
    """Those that fit at all, by rising id."""
    lock: threading.Lock = field(default_factory=threading.Lock)

    def extend(self, through: int, rows: Scores) -> None:
        with self.lock:
            if through > self.through:
                self.rows = np.concatenate([self.rows, rows[rows["track"] > self.through]])
                self.through = through


def scored(looks: Looks, galleries: Sequence[Gallery], most: float = math.inf) -> list[Scored]:
    """Brought up to date, or on by about `most` tracks."""
    stored = looks.memory.tracks

    def of(digest: str) -> Scored:
        return looks.impressions.scores.keep(digest, lambda: Scored(*stored.scores(digest)))

    every = [of(gallery.digest) for gallery in galleries]
    while every and most > 0 and (batch := stored.after(min(s.through for s in every), _BATCH)):
        ids, most = np.array([*batch]), most - len(batch)
        behind = [at for at, each in enumerate(every) if each.through < ids[-1]]
        found = fits([*batch.values()], [galleries[at] for at in behind])
        for column, at in enumerate(behind):
            rows = np.rec.fromarrays([ids, *(each[:, column] for each in found)], dtype=SCORE)
            kept = (rows["score"] > FAINT) | rows["by_face"]
            every[at].extend(int(ids[-1]), np.asarray(rows[kept], SCORE))
    return every


def table_of(scores: Sequence[Scored], ids: Sequence[int]) -> Fits:
    """A row for each of these tracks."""
    table, wanted = np.zeros((len(scores), len(ids)), SCORE), np.array(ids, np.int64)
    table["score"] = -1
    for column, rows in zip(table, [each.rows for each in scores], strict=True):
        if len(rows):
            known = np.ascontiguousarray(rows["track"])
            nearest = np.minimum(np.searchsorted(known, wanted), len(rows) - 1)
            is_there = known[nearest] == wanted
            column[is_there] = rows[nearest[is_there]]
    return Fits(table["score"].T, table["is_blind"].T, table["by_face"].T)
