"""A memory as it stood at one moment."""

import math
import time as clock
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from pearl_agent.errors import InputError
from pearl_agent.memory import clips, concepts, conversation, looks, spans, speech, streams
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.frames import FrameFiles
from pearl_agent.memory.records import Clip, Concept, Exchange, Matrix, Said, Sample, Stream
from pearl_agent.memory.scope import Scope, horizons
from pearl_agent.memory.search import Search
from pearl_agent.memory.spans import Span
from pearl_agent.types import Look, Vector


@dataclass(frozen=True)
class MemoryView:
    """`stream` up to `time`, and what other streams had shown by then. Nothing later ever shows.

    A `start` or an `end` is a time in this stream, so either one leaves the other streams out.
    """

    stream: Stream
    time: float
    _catalogue: Catalogue = field(repr=False)
    _files: FrameFiles = field(repr=False)
    _search: Search = field(repr=False)
    _sees_all: bool = field(default=False, repr=False)
    _reach: tuple[tuple[Stream, float], ...] | None = field(default=None, repr=False, compare=False)
    _playing: frozenset[int] = field(default=frozenset(), repr=False)
    """The ids of the files that are being played at once."""

    @cached_property
    def others(self) -> dict[Stream, float]:
        """The other streams that it reaches into, and how far."""
        if self._reach is not None:
            return {s: until for s, until in self._reach if s.id != self.stream.id}
        if self._sees_all:
            return {other: math.inf for other in self.streams() if other.id != self.stream.id}
        return horizons(self.stream, self.time, self.streams())

    def streams(self) -> list[Stream]:
        """All that the memory has, within reach or not, as they were first opened."""
        return streams.read(self._catalogue)

    def reaching(self, present: float, opened: Mapping[int, float]) -> "MemoryView":
        """With the other cameras up to this one's `present`, and open streams up to their own.

        `opened` has their times by their ids.
        """
        known = self.streams()
        reach = horizons(self.stream, present, known)
        reach |= {stream: opened[stream.id] for stream in known if stream.id in opened}
        files = (s.id for s in known if s.epoch is None and s.id in {self.stream.id, *opened})
        return replace(self, _reach=tuple(reach.items()), _playing=frozenset(files))

    @cached_property
    def shifts(self) -> dict[str, float]:
        """For each stream that shares this one's clock, what turns its times into this one's."""
        own, epochs = self.stream.epoch, {other.name: other.epoch for other in self.others}
        live = {
            n: epoch - own for n, epoch in epochs.items() if own is not None and epoch is not None
        }
        return {**live, self.stream.name: 0.0}

    def order_of(self, stream: Stream, time: float) -> tuple[float, float]:
        """Sorts files as they were opened, and live streams by the clock, as if they were one.

        So are files that play at once, by their own times.
        """
        if stream.epoch is None:
            return max(self._playing) if stream.id in self._playing else stream.id, time
        live = (other.id for other in (*self.others, self.stream) if other.epoch is not None)
        return max(live), stream.epoch + time

    def concepts(self) -> list[Concept]:
        return [each.concept for each in concepts.read(self._catalogue, self.scope()).values()]

    def concepts_like(self, vector: Vector, k: int) -> list[Concept]:
        """The `k` concepts with the descriptions nearest to `vector`, best first."""
        return self._search.concepts(vector, k, self.scope())

    def clips(
        self, start: float | None = None, end: float | None = None, *, all_streams: bool = False
    ) -> list[Clip]:
        """The clips that have ended and overlap the range, in time order."""
        scope = self.scope(start, end, all_streams)
        return clips.select(self._catalogue, f"{scope.ended} {clips.IN_TIME_ORDER}", **scope.values)

    def current(self) -> Clip | None:
        """The stored clip that is running, cut down to the part that has happened."""
        scope = self.scope(self.time, self.time)
        running = clips.select(
            self._catalogue, f"{scope.begun} ORDER BY end LIMIT 1", **scope.values
        )
        return self._so_far(running[0]) if running else None

    def frames(self, clip: Clip) -> list[Sample]:
        return clips.frames(self._catalogue, self._files, self._so_far(clip))

    def frame_vectors(self, clip: Clip) -> Matrix | None:
        """One row for each of the clip's `times`, if they were stored."""
        return clips.frame_vectors(self._catalogue, self._so_far(clip))

    def pending(self, limit: int) -> list[Clip]:
        """Clips that have ended but that search cannot find yet, newest first."""
        return self._lacking("indexed", limit)

    def unperceived(self, limit: int) -> list[Clip]:
        """Clips that have ended but have no looks yet, newest first."""
        return self._lacking("perceived", limit)

    def search(
        self, vector: Vector, k: int, *, start: float | None = None, end: float | None = None
    ) -> list[tuple[Clip, float]]:
        """The `k` ended clips nearest to `vector`, with their cosines, best first.

        Of equally good clips the latest comes first.
        """
        return self._search.clips(vector, k, self.scope(start, end))

    def around(self, clip: Clip, n: int) -> list[Clip]:
        """The clip and up to `n` ended clips on each side, never across a gap, in time order."""
        before, after = self._beside(clip, n, later=False), self._beside(clip, n, later=True)
        return [*reversed(before), self._so_far(clip), *after]

    def looks(
        self, start: float | None = None, end: float | None = None, *, all_streams: bool = False
    ) -> list[Look]:
        """What the detector saw in the range, ends included, in time order."""
        return looks.read(self._catalogue, self.scope(start, end, all_streams))

    def look_times(self, start: float, end: float) -> list[float]:
        return looks.times(self._catalogue, self.scope(start, end))

    def speech(
        self, start: float | None = None, end: float | None = None, *, all_streams: bool = False
    ) -> list[Said]:
        """The utterances that have ended and touch the range, in time order."""
        return speech.known(self._catalogue, self.scope(start, end, all_streams))

    def listened(self) -> list[Span]:
        """The stretches of this stream of which every word is known. Read it before `speech`."""
        return speech.listened(self._catalogue, self.stream, self.time)

    def footage(self) -> list[Span]:
        """The stretches of this stream that are stored, in time order. Pruning takes the oldest."""
        sql = "SELECT start FROM clips WHERE stream = :id ORDER BY end LIMIT 1"
        oldest = self._catalogue.value(sql, id=self.stream.id)
        covered = [] if oldest is None else spans.read(self._catalogue, "spans", self.stream.id)
        kept = ((max(start, oldest), min(end, self.time)) for start, end in covered)
        return [(start, end) for start, end in kept if start <= end]

    def recorded(self, time: float) -> float:
        """The Unix time at which a time of this stream happened or, in a file, was indexed."""
        if self.stream.epoch is not None:
            return self.stream.epoch + time
        sql = "SELECT recorded FROM clips WHERE stream = :id AND end > :time ORDER BY end LIMIT 1"
        return float(self._catalogue.value(sql, id=self.stream.id, time=time) or clock.time())

    def motion(self, start: float, end: float) -> list[bytes]:
        """The motion of the clips that overlap the range. The last may run on past `time`."""
        scope = self.scope(start, end)
        sql = f"SELECT motion FROM clips JOIN motion ON clip = id WHERE {scope.begun} ORDER BY end"
        return [motion for (motion,) in self._catalogue.rows(sql, **scope.values)]

    def history(self, limit: int, among: str = "") -> list[Exchange]:
        """The last `limit` exchanges of a conversation, in the order recorded."""
        scope = self.scope()
        condition = scope.happened("exchanges")
        return conversation.latest(self._catalogue, among, condition, limit, **scope.values)

    def epoch_of(self, stream: str) -> float | None:
        """The Unix time of a live stream's second 0."""
        return next((s.epoch for s in self.streams() if s.name == stream), None)

    def whole(self, stream: str) -> "MemoryView":
        """The view from as far into a stream as this one reaches. It reaches no further."""
        if stream == self.stream.name:
            return self
        for other, until in self.others.items():
            if other.name == stream:
                reach = (*self.others.items(), (self.stream, self.time))
                return replace(self, stream=other, time=until, _reach=reach)
        unseen = streams.find(self._catalogue, stream).name
        raise InputError(
            f"{unseen} comes after this point of {self.stream.name}, and I never look ahead. "
            f"Open {unseen} to ask about it, or give `pearl ask` the option --stream."
        )

    def scope(
        self, start: float | None = None, end: float | None = None, all_streams: bool = True
    ) -> Scope:
        reaches_out = all_streams and start is None and end is None
        return Scope(self.stream, self.time, start, end, self.others if reaches_out else {})

    def _lacking(self, flag: str, limit: int) -> list[Clip]:
        scope = self.scope()
        return clips.select(
            self._catalogue,
            f"NOT {flag} AND {scope.ended} ORDER BY stream DESC, end DESC LIMIT :limit",
            index="clips_to_embed" if flag == "indexed" else "clips_to_perceive",
            limit=limit,
            **scope.values,
        )

    def _so_far(self, clip: Clip) -> Clip:
        if clip.stream != self.stream.name or clip.end <= self.time:
            return clip
        times = tuple(time for time in clip.times if time <= self.time)
        return replace(clip, end=self.time, times=times, indexed=False)

    def _beside(self, clip: Clip, n: int, *, later: bool) -> list[Clip]:
        found: list[Clip] = []
        while len(found) < n:
            other = clips.neighbour(self._catalogue, found[-1] if found else clip, later=later)
            if other is None or other != self._so_far(other):
                break
            found.append(other)
        return found
