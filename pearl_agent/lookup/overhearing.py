"""The watches for speech. Words reach memory a while after they were played, or long before."""

import math
import threading
from typing import NamedTuple

from pearl_agent.lookup.transcript import SURELY_MEANT, Transcript
from pearl_agent.lookup.watches import Watches
from pearl_agent.memory import Memory, Stream
from pearl_agent.memory.spans import Span
from pearl_agent.names import fold
from pearl_agent.query import ANY_WORDS, Scene
from pearl_agent.result import Quote
from pearl_agent.toolkit import Models

_OUT_OF_ORDER = 120.0
"""Seconds before the latest utterance in which an earlier one may still turn up."""


class Overheard(NamedTuple):
    watch: Scene
    quote: Quote
    is_closest: bool


class Overhearing:
    """An utterance sets off one watch at most, once each time that it is played."""

    def __init__(self, watches: Watches, memory: Memory, stream: Stream, models: Models) -> None:
        self._watches, self.memory, self._stream, self._models = watches, memory, stream, models
        self._examined: dict[int, float] = {}
        """The ends of recent utterances, by id."""
        self._skipped: list[Span] = []
        self._lock = threading.Lock()

    def jumped(self, start: float, to: float) -> None:
        """What a seek passes over is no news, and what it returns to is news again."""
        with self._lock:
            self._examined = {number: end for number, end in self._examined.items() if end <= to}
            self._skipped = [(a, min(b, to)) for a, b in [*self._skipped, (start, to)] if a < to]
            if to < start:
                self._watches.rewound(to)

    def due(self, time: float) -> list[Overheard]:
        if not (watches := self._watches.listening()):
            return []
        view = self.memory.view(self._stream, time)
        with self._lock:
            floor = max(self._examined.values(), default=-math.inf) - _OUT_OF_ORDER
            said = view.speech(max(floor, min(watches.values()) - _OUT_OF_ORDER))
            fresh = [
                at
                for at, each in enumerate(said)
                if each.id not in self._examined
                and not any(start < each.end <= end for start, end in self._skipped)
            ]
            self._examined = {each.id: each.end for each in said}
        found: dict[int, Overheard] = {}
        for watch, since in watches.items() if fresh else ():
            transcript = Transcript(said, [*watch.speakers, *(c.name for c in view.concepts())])
            news = [at for at in fresh if said[at].end > since and at not in found]
            for passage, is_closest in self._matches(watch, transcript, news):
                quote = transcript.quote(passage)
                is_another = quote.speaker and fold(quote.speaker) not in map(fold, watch.speakers)
                if not (watch.speakers and is_another):
                    found[passage[-1]] = Overheard(watch, quote, is_closest)
        return [found[at] for at in sorted(found)]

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
