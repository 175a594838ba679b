"""Who is seen when, as far as can be known at one moment."""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from pearl_agent.memory import Clip, Concept, ConceptView
from pearl_agent.perception.perceiver import BEINGS, CLEAR
from pearl_agent.recognition.identity import (
    Gallery,
    Look,
    Match,
    apart_from,
    gather_views,
    timeline,
)
from pearl_agent.recognition.looks import Looks
from pearl_agent.result import UNNAMED, Seen, Sighting, bounded
from pearl_agent.types import Subject

T = TypeVar("T")
Span = tuple[float, float]

_STEADIED = 3.0
"""Seconds before a frame that have a say in who is in it."""
_FOLLOWED = 8.0
"""Seconds, each way from a naming, over which the subject is followed to collect more views."""
_ODDS_PER_SCORE = 15.0
_BLOCK = 120.0
"""The past is matched, and kept, in blocks of this many seconds."""


class Impressions:
    """What one moment's `Sight` has worked out and a later one can use: about 12 hours' worth."""

    def __init__(self) -> None:
        self._results: LRUCache[Hashable, Any] = LRUCache(512)
        self._lock = threading.Lock()

    def keep(self, key: Hashable, work_out: Callable[[], T]) -> T:
        return cached(self._results, lambda: key, self._lock)(work_out)()


class Sight:
    def __init__(self, looks: Looks, impressions: Impressions) -> None:
        self.looks, self._keep = looks, impressions.keep
        self._moment = looks.moment
        self._stream = looks.moment.view.stream.name

    @cached_property
    def galleries(self) -> dict[str, Gallery]:
        return {c.name: self._gallery(c) for c in self.looks.concepts if c.kind == "entity"}

    @cached_property
    def matches(self) -> dict[str, Match]:
        """The subject of the present frame that is most like each name."""
        return timeline(self._latest, self.galleries)[-1]

    @cached_property
    def now(self) -> Seen:
        return _seen(self._stream, self._latest[-1], self.matches)

    def past(self, span: Span | None = None) -> Iterator[Seen]:
        """Every sampled frame in time order: of a span of this stream, or of all streams."""
        for block in self._blocks(span):
            yield from (s for s in self._block(*block) if not span or span[0] <= s.time <= span[1])

    def backwards(self) -> Iterator[list[Seen]]:
        """All streams in blocks, the latest first, for those who need only the end."""
        return (self._block(*block) for block in reversed(self._blocks(None)))

    def during(self, clip: Clip) -> list[Seen]:
        return self._match(clip.stream, clip.start, clip.end)

    @cached_property
    def _latest(self) -> list[Look]:
        now = self._moment.current[-1].time
        return self.looks.between(self._stream, now - _STEADIED, now)

    def _blocks(self, span: Span | None) -> list[tuple[str, int]]:
        memory, here = self.looks.memory, self._moment.view.stream
        start, end = span or (0.0, self._moment.time)
        blocks = []
        for stream in [here] if span else [s for s in memory.streams() if s.id <= here.id]:
            stretches = memory.covered(stream)
            if stream.id == here.id:
                stretches.append((self._moment.current[0].time, self._moment.time))
                stretches = [(max(first, start), min(last, end)) for first, last in stretches]
            numbers = {
                number
                for first, last in stretches
                for number in range(int(first // _BLOCK), int(last // _BLOCK) + 1)
            }
            blocks += [(stream.name, number) for number in sorted(numbers)]
        return blocks

    def _block(self, stream: str, number: int) -> list[Seen]:
        start, end = number * _BLOCK, (number + 1) * _BLOCK
        if stream == self._stream and end > self._moment.current[0].time:
            return self._match(stream, start, end)
        clips = tuple(clip.id for clip in self.looks.view_of(stream).clips(start, end))
        key = (stream, number, clips, self._namings, self.looks.missing)
        return self._keep(key, lambda: self._match(stream, start, end))

    def _match(self, stream: str, start: float, end: float) -> list[Seen]:
        looks = self.looks.between(stream, start - _STEADIED, end)
        matched = zip(looks, timeline(looks, self.galleries), strict=True)
        return [_seen(stream, look, found) for look, found in matched if start <= look.time < end]

    @cached_property
    def _namings(self) -> Hashable:
        return tuple(
            (concept.name, view, self._followed_until(view))
            for concept in self.looks.concepts
            for view in concept.views + concept.rejected
        )

    def _gallery(self, concept: Concept) -> Gallery:
        """Namings and corrections in the order given, so that a later one overrules an earlier."""
        gallery = Gallery()
        for view in sorted(concept.views + concept.rejected, key=lambda view: view.id):
            track = self._track(view)
            gallery = gallery.without(track) if view in concept.rejected else gallery.plus(track)
        return gallery

    def _track(self, view: ConceptView) -> Gallery:
        until = self._followed_until(view)

        def follow() -> Gallery:
            if view.box is None or view.features is None:
                subject = self._main_subject(view)
            else:
                subject = Subject(view.box, view.label, 1.0, view.features)
            if not subject or view.photo:
                return Gallery([subject.features] if subject else [])
            looks = self.looks.between(view.stream, view.start - _FOLLOWED, until)
            return gather_views(looks, view.start, subject)

        return self._keep((view, until, self.looks.missing), follow)

    def _main_subject(self, view: ConceptView) -> Subject | None:
        """A name given under the paper's method has a frame, but no subject yet."""
        if not (eyes := self.looks.eyes):
            return None
        return eyes.main_subject(self.looks.memory.view_frames(view)[-1].image, view.description)

    def _followed_until(self, view: ConceptView) -> float:
        end = view.start + _FOLLOWED
        return min(end, self._moment.current[-1].time) if view.stream == self._stream else end


def _seen(stream: str, look: Look, matches: Mapping[str, Match]) -> Seen:
    found = {
        name: Sighting(match.subject.box, bounded(_ODDS_PER_SCORE * match.score))
        for name, match in matches.items()
    }

    def unnamed(subject: Subject) -> float:
        same = [name for name, m in matches.items() if not apart_from(m.subject, [subject])]
        return min([UNNAMED, *(-found[name].odds for name in same)])

    beings = [s for s in look.subjects if s.label in BEINGS and s.confidence >= CLEAR]
    return Seen(stream, look.time, found, tuple(Sighting(s.box, unnamed(s)) for s in beings))
