"""The watches for speech. Words reach memory a while after they were played, or long before."""

import math
import threading
from typing import NamedTuple

from pearl_agent.lookup.transcript import SURELY_MEANT, Transcript
from pearl_agent.lookup.watches import Watches
from pearl_agent.memory import Memory, Stream
from pearl_agent.memory.spans import Span
from pearl_agent.memory.watches import Standing
from pearl_agent.names import fold
from pearl_agent.query import ANY_WORDS, Scene
from pearl_agent.result import Quote
from pearl_agent.toolkit import Models

_OUT_OF_ORDER = 120.0
"""Seconds before the latest utterance in which an earlier one may still turn up."""


class Overheard(NamedTuple):
    standing: Standing
    quote: Quote
    is_closest: bool


class Overhearing:
    """An utterance sets off one watch at most, once each time that it is played."""

    def __init__(self, watches: Watches, memory: Memory, stream: Stream, models: Models) -> None:
        self._watches, self.memory, self._stream, self._models = watches, memory, stream, models
        self._examined: dict[int, float] = {}
        """The ends of recent utterances, by id."""
        self._skipped: list[Span] = []
        self._since: dict[int, float] = {}
        """For each watch, the time from which words are news."""
        self._asked = max((end for _, end in memory.covered(stream) if stream.epoch), default=0.0)
        self._lock = threading.Lock()

    def jumped(self, start: float, to: float) -> None:
        """What a seek passes over is no news, and what it returns to is news again."""
        with self._lock:
            self._examined = {number: end for number, end in self._examined.items() if end <= to}
            self._skipped = [(a, min(b, to)) for a, b in [*self._skipped, (start, to)] if a < to]
            self._asked = to
            if to < start:
                listening = self._watches.listening(self._stream, to)
                self._since = dict.fromkeys((each.id for each in listening), to)

    def due(self, time: float) -> list[Overheard]:
        with self._lock:
            listening = self._watches.listening(self._stream, time)
            self._since = {
                each.id: self._since[each.id] if each.id in self._since else self._start_of(each)
                for each in listening
            }
            self._asked = time
            since = {
                each.id: max(self._since[each.id], each.time * self._is_suspended(each))
                for each in listening
            }
        if not listening:
            return []
        view = self.memory.view(self._stream, time)
        with self._lock:
            floor = max(self._examined.values(), default=-math.inf) - _OUT_OF_ORDER
            said = view.speech(max(floor, min(since.values()) - _OUT_OF_ORDER))
            fresh = [
                at
                for at, each in enumerate(said)
                if each.id not in self._examined
                and not any(start < each.end <= end for start, end in self._skipped)
            ]
            self._examined = {each.id: each.end for each in said}
        found: dict[int, Overheard] = {}
        concepts = view.concepts() if fresh else []
        for standing in filter(None, (each.among(concepts) for each in listening if fresh)):
            scene = standing.watch.scene
            transcript = Transcript(said, [*scene.speakers, *(c.name for c in concepts)])
            news = [at for at in fresh if said[at].end > since[standing.id] and at not in found]
            news = [at for at in news if self._is_in_hours(standing, said[at].end)]
            for passage, is_closest in self._matches(scene, transcript, news):
                quote = transcript.quote(passage)
                is_another = quote.speaker and fold(quote.speaker) not in map(fold, scene.speakers)
                if not (scene.speakers and is_another):
                    found[passage[-1]] = Overheard(standing, quote, is_closest)
        return [found[at] for at in sorted(found)]

    def _start_of(self, standing: Standing) -> float:
        """From when on words are news. A camera's last words before a kill may not be told yet."""
        epoch = self._stream.epoch
        if epoch is not None and standing.epoch is not None:
            return max(standing.epoch + standing.time - epoch, self._asked - _OUT_OF_ORDER)
        return standing.time if standing.origin == self._stream.id else self._asked

    def _is_suspended(self, standing: Standing) -> bool:
        """Whether a rewind to before it was set leaves it off."""
        return self._watches.is_ahead(standing, self._stream, standing.time)

    def _is_in_hours(self, standing: Standing, time: float) -> bool:
        hours = standing.watch.hours
        return not hours or hours.hold_at((self._stream.epoch or 0.0) + time)

    def _matches(
        self, watch: Scene, transcript: Transcript, news: list[int]
    ) -> list[tuple[range, bool]]:
        if watch.says == ANY_WORDS or not watch.says:
            return [
                (range(at, at + 1), False) for at in news if self._breaks_silence(transcript, at)
            ]
        exact = {each[-1]: each for each in transcript.with_words(watch.says) if each[-1] in news}
        means = self._models, self.memory
        near = [
            range(at, at + 1)
            for at in (news if watch.topic else ())
            if at not in exact
            if (found := Transcript([transcript.said[at]]).closest(watch.says, *means))
            if found.score >= SURELY_MEANT
        ]
        return [*((each, False) for each in exact.values()), *((each, True) for each in near)]

    def _breaks_silence(self, transcript: Transcript, at: int) -> bool:
        said = transcript.said
        return not at or said[at].start - said[at - 1].end >= self._watches.cooldown
