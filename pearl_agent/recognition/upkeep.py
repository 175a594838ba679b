"""The writer's chores: storing tracks and their scores, expiring strangers, and forgetting."""

import threading
import time
from collections.abc import Collection

from pearl_agent.memory import Memory, Stream
from pearl_agent.memory.changes import Step
from pearl_agent.memory.dropping import Dropped
from pearl_agent.memory.forgetting import Forgotten, Traces
from pearl_agent.memory.moment import Moment
from pearl_agent.recognition.acquaintance import STRANGERS_LAST
from pearl_agent.recognition.blocks import Blocks, Place
from pearl_agent.recognition.galleries import Galleries
from pearl_agent.recognition.identity import fits
from pearl_agent.recognition.impressions import Impressions
from pearl_agent.recognition.looks import Looks
from pearl_agent.recognition.scores import scored
from pearl_agent.recognition.traces import traces_of
from pearl_agent.recognition.undoing import undo

_BLOCKS_AT_ONCE = 30
_TRACKS_AT_ONCE = 2000
_UNSCORED = 200
"""Tracks that are left for a question to score itself, since all scores are stored in one piece."""


class Upkeep:
    """No model runs here. Any thread may call it."""

    def __init__(self, memory: Memory, impressions: Impressions) -> None:
        self._memory, self._impressions = memory, impressions
        self._lock = threading.RLock()

    @property
    def is_overdue(self) -> bool:
        return len(self._memory.tracks.untracked()) > _BLOCKS_AT_ONCE

    def step(self, in_play: Collection[Place] = ()) -> bool:
        """Do a second or so of what is due, and say if there was any. `in_play` is left alone."""
        if not self._memory.writable or not self._memory.streams():
            return False
        with self._lock:
            stamps, galleries = self._memory.tracks.untracked(), self._galleries()
            for place in in_play:
                stamps.pop((place.stream.id, place.number), None)
            return self._track(galleries, stamps) or self._score(galleries) or self._vet(galleries)

    def finish(self) -> None:
        while self.step():
            pass

    def foresee_forgetting(self, name: str) -> Forgotten:
        with self._lock:
            return self._memory.foresee_forgetting(name, self._traces(name))

    def forget(self, name: str) -> Forgotten:
        with self._lock:
            traces, gone = self._traces(name), self._memory.concept_called(name).name
            kept = [g.digest for other, g in self._galleries().by_name.items() if other != gone]
            self._memory.tracks.store_scores({}, kept)
            forgotten = self._memory.forget(name, traces)
            self._impressions.clear()
            return forgotten

    def undo(self) -> list[Step]:
        with self._lock:
            return undo(self._memory, self._impressions)

    def drop(self, stream: Stream) -> Dropped:
        with self._lock:
            dropped = self._memory.drop(stream)
            self._impressions.clear()
            return dropped

    def _traces(self, name: str) -> Traces:
        concept = self._memory.concept_called(name)
        self.finish()
        return traces_of(concept, self._galleries())

    def _galleries(self) -> Galleries:
        moment = Moment(self._memory.everything())
        return Galleries(Looks(moment, self._memory, None, self._impressions))

    def _track(self, galleries: Galleries, stamps: dict[tuple[int, int], int]) -> bool:
        blocks = Blocks(galleries.looks, galleries)
        due = [place for place in blocks.unsettled() if (place.stream.id, place.number) in stamps]
        for place in due[:_BLOCKS_AT_ONCE]:
            stamp = stamps[place.stream.id, place.number]
            self._memory.tracks.store(*place, stamp, *blocks.track(place, {}))
        return bool(due)

    def _score(self, galleries: Galleries) -> bool:
        stored = self._memory.tracks
        if (newest := stored.newest_kept()) <= _UNSCORED:
            return False
        every, through = galleries.by_name.values(), stored.scored_through()
        behind = [each for each in every if newest - through.get(each.digest, 0) > _UNSCORED]
        if behind:
            scores = zip(behind, scored(galleries.looks, behind, _TRACKS_AT_ONCE), strict=True)
            rows = {gallery.digest: (each.through, each.rows) for gallery, each in scores}
            stored.store_scores(rows, [gallery.digest for gallery in every])
        return bool(behind)

    def _vet(self, galleries: Galleries) -> bool:
        old = self._memory.tracks.unvetted(time.time() - STRANGERS_LAST, _TRACKS_AT_ONCE // 10)
        if old:
            scores = fits([*old.values()], [*galleries.by_name.values()]).score
            named = {n for n, row in zip(old, scores, strict=True) if row.max(initial=-1) > 0}
            self._memory.vet(named, old.keys() - named)
        return bool(old)
