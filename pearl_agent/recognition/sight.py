"""Who is seen when, as far as can be known at one moment."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple

from pearl_agent.memory import Clip, Stream
from pearl_agent.memory.tracks import Stay
from pearl_agent.names import stranger_in
from pearl_agent.perception.tracks import Span, Track, block_of, joined
from pearl_agent.recognition.blocks import Block, Blocks, Place
from pearl_agent.recognition.frames import outlined, sampled
from pearl_agent.recognition.galleries import Galleries
from pearl_agent.recognition.identity import Gallery, fits
from pearl_agent.recognition.lazy import cached_property
from pearl_agent.recognition.looks import Looks
from pearl_agent.recognition.scores import Scored, scored, table_of
from pearl_agent.recognition.verdicts import Verdict, candidates_of, verdicts_on
from pearl_agent.result import Seen
from pearl_agent.types import Subject

Grain = Literal["visits", "edges", "samples"]
"""How finely a stretch is told. With "edges", the seconds at a track's ends stand apart."""

_RECENT = 3
"""The present depends on no more unsettled blocks of a stream than this, however many there are."""


class Reading(NamedTuple):
    """Some blocks of one stream, by their numbers."""

    stream: Stream
    verdicts: dict[int, list[Verdict]]
    watched: list[tuple[int, float, float]]
    unstored: dict[int, Block]


class Sight:
    def __init__(self, looks: Looks) -> None:
        self.looks, self._view = looks, looks.moment.view
        self._galleries = Galleries(looks)
        self._blocks = Blocks(looks, self._galleries)
        self._asked_from = self

    def of(self, stream: str) -> "Sight":
        """The same instant from another stream, with the same names, tracks and strangers."""
        if stream == self._view.stream.name:
            return self
        first = self._asked_from
        moment = first.looks.moment.of(stream)
        other = Sight(replace(first.looks, moment=moment, asked_from=first.looks))
        other._galleries, other._asked_from = first._galleries, first
        return other

    @property
    def galleries(self) -> dict[str, Gallery]:
        return self._galleries.by_name

    @cached_property
    def now(self) -> Seen:
        time = self.looks.moment.current[-1].time
        return self.between(self._view.stream.name, time, time)[-1]

    def subject_of(self, name: str) -> Subject | None:
        """The subject of the present frame that is most like a name."""
        now, found = self.now, self.now.found.get(name)
        look = self.looks.between(now.stream, now.time, now.time)[-1]
        return next((each for each in look.subjects if found and each.box == found.box), None)

    def numbers_among(self, names: Iterable[str]) -> set[int]:
        """Of those that are strangers' labels, and nobody's name."""
        return {n for name in names if name not in self.galleries and (n := stranger_in(name))}

    def past(self, span: Span) -> list[Seen]:
        """Every sampled frame in a span of this stream, ends included."""
        return self.between(self._view.stream.name, *span)

    def during(self, clip: Clip) -> list[Seen]:
        return [s for s in self.between(clip.stream, clip.start, clip.end) if s.time < clip.end]

    def between(self, stream: str, start: float, end: float) -> list[Seen]:
        reading = self._read(self.looks.view_of(stream).stream, (start, end), None)
        blocks = sorted({number for number, _, _ in reading.watched})
        return [seen for number in blocks for seen in self._samples(reading, number, (start, end))]

    def outline(
        self,
        names: Collection[str] | None = None,
        span: Span | None = None,
        grain: Grain = "visits",
        cuts: Collection[float] = (),
        *,
        alone: bool = False,
    ) -> list[Seen]:
        """All that was watched, a stream at a time. Far from any of `names`, it seems empty.

        `span` and `cuts` are times of this stream, and of any other that shares its clock.
        `alone` leaves the other streams out.
        """
        frames: list[Seen] = []
        for reading in self.readings(names, span, alone=alone):
            name, shift = reading.stream.name, self._view.shifts.get(reading.stream.name, math.inf)
            verdicts = [verdict for each in reading.verdicts.values() for verdict in each]
            times, watched = {time - shift for time in cuts}, reading.watched
            if grain == "edges":
                times |= {time for verdict in verdicts for time in _around_edges(verdict.stay)}
            if grain == "samples":
                for number in reading.verdicts:
                    frames += self._samples(reading, number, (0, math.inf))
                verdicts, watched = [], [row for row in watched if row[0] not in reading.verdicts]
            frames += outlined(name, joined(row[1:] for row in watched), verdicts, times)
        streams = {stream.name: stream for stream in (*self._view.others, self._view.stream)}
        order = {name: self._view.order_of(stream, 0) for name, stream in streams.items()}
        return sorted(frames, key=lambda seen: (order[seen.stream], seen.stream, seen.time))

    def readings(
        self, names: Collection[str] | None, span: Span | None, *, alone: bool = False
    ) -> Iterator[Reading]:
        beside = None if names is None else self._tracks_like(names)
        for stream in *(() if alone else self._view.others), self._view.stream:
            if not span:
                yield self._read(stream, (0, math.inf), beside)
            elif (shift := self._view.shifts.get(stream.name)) is not None:
                yield self._read(stream, (span[0] - shift, span[1] - shift), beside)

    def tracks_of(self, reading: Reading, stays: Sequence[Stay]) -> list[Track | None]:
        """None for one that has been erased or pruned meanwhile."""
        stored = self.looks.memory.tracks.read(stay.id for stay in stays if stay.id)
        return [
            stored.get(stay.id) if stay.id else reading.unstored[stay.block].tracks[stay.place]
            for stay in stays
        ]

    def _samples(self, reading: Reading, number: int, span: Span) -> Iterator[Seen]:
        stream, (start, end) = reading.stream.name, Place(reading.stream, number).span
        verdicts = reading.verdicts.get(number, [])
        tracks = self.tracks_of(reading, [verdict.stay for verdict in verdicts])
        times = self.looks.times(stream, max(start, span[0]), min(end, span[1]))
        return sampled(stream, times, [(v, t) for v, t in zip(verdicts, tracks, strict=True) if t])

    def _read(self, stream: Stream, span: Span, beside: Collection[int] | None) -> Reading:
        stored, names = self.looks.memory.tracks, [*self.galleries]
        end = min(span[1], self.looks.view_of(stream.name).time)
        first, last = block_of(max(0.0, span[0])), block_of(end) if end < math.inf else end
        sight = self._asked_from
        unsettled = sight._unsettled
        stale = {p.number for p in unsettled if p.stream == stream and first <= p.number <= last}
        stays = [s for s in stored.stays(stream, first, last, beside) if s.block not in stale]
        watched = [row for row in stored.watched(stream, first, last) if row[0] not in stale]
        ids = [stay.id for stay in stays]
        candidates = candidates_of(table_of(self._scores, ids), names) if ids else []
        is_recent = all(Place(stream, number) in sight._latest for number in stale)
        blocks = {} if not stale else sight._recent if is_recent else sight._all
        unstored = {number: blocks[Place(stream, number)] for number in sorted(stale)}
        for number, block in unstored.items():
            stays += [Stay.of(track, place) for place, track in enumerate(block.tracks)]
            candidates += candidates_of(fits(block.tracks, [*self.galleries.values()]), names)
            watched += [(number, *stretch) for stretch in block.watched]
        verdicts, at = {}, 0
        for number, group in groupby(stays, lambda stay: stay.block):
            own = list(group)
            verdicts[number] = verdicts_on(own, candidates[at : (at := at + len(own))])
        return Reading(stream, verdicts, sorted(watched), unstored)

    def _tracks_like(self, names: Collection[str]) -> list[int]:
        ids = list(self.looks.memory.tracks.of_strangers(self.numbers_among(names)))
        for name, each in zip(self.galleries, self._scores, strict=True):
            if name in names:
                ids += each.rows["track"][each.rows["score"] > 0].tolist()
        return ids

    @property
    def _scores(self) -> list[Scored]:
        return scored(self.looks, [*self.galleries.values()])

    @cached_property
    def _unsettled(self) -> list[Place]:
        return self._blocks.unsettled()

    @cached_property
    def _latest(self) -> list[Place]:
        """Cameras' blocks are worked out together, so that no two give out the same number."""
        going = [s for s, until in self._view.others.items() if until < math.inf]
        own = ([p for p in self._unsettled if p.stream == s] for s in (*going, self._view.stream))
        latest = {place for places in (self._unsettled, *own) for place in places[-_RECENT:]}
        return [place for place in self._unsettled if place in latest]

    @cached_property
    def _recent(self) -> dict[Place, Block]:
        return self._blocks.worked_out(self._latest)

    @cached_property
    def _all(self) -> dict[Place, Block]:
        return self._blocks.worked_out(self._unsettled)


def _around_edges(stay: Stay) -> tuple[float, ...]:
    return stay.start - 1, min(stay.start + 1, stay.last), stay.last, stay.end + 1
