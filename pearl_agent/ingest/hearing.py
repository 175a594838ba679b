"""What there is still to hear of a source, a step at a time. One thread does it all."""

import logging
import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple, Protocol

from pearl_agent.memory.spans import SEAM, Span, without
from pearl_agent.perception.speech import Scribe
from pearl_agent.perception.voices import LONGEST, Cutter
from pearl_agent.types import Utterance
from pearl_agent.video.live import LiveSource
from pearl_agent.video.sound import FOR_MODELS, Tape
from pearl_agent.video.soundtrack import Soundtrack
from pearl_agent.video.subtitles import Cues

log = logging.getLogger(__name__)

Store = Callable[[float, float, Sequence[Utterance]], None]
"""Records that a stretch was listened to, and what was said in it."""

_STRIDE = 1.0
"""Seconds of sound in a step, and of silence that is worth a transaction."""
_CUES_STRIDE = 60.0
_BREAK = 2.0
"""Seconds with no live sound that are a disconnection rather than a delay."""


class Place(NamedTuple):
    """Where playback is, for those who follow it."""

    reach: float = 0.0
    """Nothing later is listened to."""
    sought: float = 0.0
    """Where the last jump landed. What follows it is heard first."""
    end: float = math.inf
    """Of the picture, once that is known."""


class Hearing(Protocol):
    def step(self, place: Place) -> bool:
        """Do a little, or return False if nothing is left within reach."""

    def lag(self, place: Place) -> float:
        """Seconds of sound within reach that are still to be read. Any thread may ask."""

    def save(self) -> None:
        """Store the silence that was too short to store on its own."""

    def leave(self) -> None:
        """Store all that can be, above all what could never be heard again."""

    def close(self) -> None:
        """Let go of the source."""


class _Ledger:
    """Stores one unbroken stretch, piece by piece."""

    def __init__(self, store: Store, start: float) -> None:
        self._store, self.stored, self.settled = store, start, start

    def add(self, settled: float, utterances: Sequence[Utterance] = ()) -> None:
        self.settled = max(self.settled, settled)
        if utterances or self.settled - self.stored >= _STRIDE:
            self.save(utterances)

    def save(self, utterances: Sequence[Utterance] = ()) -> None:
        if utterances or self.settled > self.stored:
            self._store(self.stored, self.settled, utterances)
            self.stored = self.settled


class _Stretch:
    """A part of a file that nobody has listened to. Its sound is opened when its turn comes."""

    def __init__(self, store: Store, start: float, end: float) -> None:
        self.ledger, self.reached, self.end = _Ledger(store, start), start, end
        self.opened: tuple[Tape, Cutter] | None = None

    def put_down(self) -> None:
        """A voice that is cut short here will be heard again from its start."""
        if self.opened:
            self.opened[0].close()
        self.opened, self.reached = None, self.ledger.settled


class FileHearing:
    def __init__(self, track: Soundtrack, scribe: Scribe, store: Store, heard: list[Span]) -> None:
        self._track, self._scribe, self._store = track, scribe, store
        self._left = [_Stretch(store, *span) for span in _unheard(heard)]
        self._sought = 0.0

    def step(self, place: Place) -> bool:
        if place.sought != self._sought:
            self._jump(place.sought)
        for stretch in sorted(self._left, key=lambda each: each.end <= place.sought):
            end = min(stretch.end, place.end)
            if stretch.opened and stretch.reached >= end - SEAM:
                self._finish(stretch, end)
                return True
            # A stretch is not opened for the sake of a rounding error.
            if stretch.reached < min(end, place.reach) - (0 if stretch.opened else SEAM):
                self._listen(stretch, min(end, place.reach, stretch.reached + _STRIDE))
                return True
        return False

    def lag(self, place: Place) -> float:
        return sum(max(0.0, min(each.end, place.reach) - each.reached) for each in self._left)

    def save(self) -> None:
        for stretch in self._left:
            stretch.ledger.save()

    leave = save

    def close(self) -> None:
        for stretch in self._left:
            stretch.put_down()

    def _listen(self, stretch: _Stretch, until: float) -> None:
        start = stretch.reached
        if not stretch.opened:
            stretch.opened = self._track.tape(start, FOR_MODELS), self._scribe.cutter(start)
        tape, cutter = stretch.opened
        utterances = self._scribe.write(cutter.push(tape.take(until)))
        stretch.ledger.add(cutter.settled, utterances)
        stretch.reached = until

    def _finish(self, stretch: _Stretch, end: float) -> None:
        assert stretch.opened
        voices = [voice._replace(end=end) for voice in stretch.opened[1].finish()]
        stretch.ledger.add(end, self._scribe.write(voices))
        stretch.ledger.save()
        stretch.put_down()

    def _jump(self, time: float) -> None:
        """Split the stretch that a jump landed far into, at the pause before, so no word is cut."""
        self._sought, before = time, time - LONGEST - _STRIDE
        for index, stretch in enumerate(self._left):
            if stretch.reached < before and time < stretch.end:
                self.close()
                cutter = self._scribe.cutter(before)
                with closing(self._track.tape(before, FOR_MODELS)) as tape:
                    cutter.push(tape.take(time))
                self._left.insert(index + 1, _Stretch(self._store, cutter.settled, stretch.end))
                stretch.end = cutter.settled
                return


class SubtitleHearing:
    def __init__(self, cues: Cues, store: Store, heard: list[Span]) -> None:
        self._cues = cues
        self._left = [(_Ledger(store, start), end) for start, end in _unheard(heard)]
        self._end = math.inf

    def step(self, place: Place) -> bool:
        for ledger, end in self._left:
            until = min(end, place.reach, ledger.settled + _CUES_STRIDE)
            if until > ledger.settled:
                ledger.add(until, self._cues.ending(ledger.settled, until))
                return True
        if self._end != place.end and place.end <= place.reach:
            # A cue that outlasts the picture would never be known.
            self._end, (ledger, _) = place.end, self._left[-1]
            cut_short = [cue for cue in self._cues.showing(place.end) if cue.start < place.end]
            ledger.save([replace(cue, end=place.end) for cue in cut_short])
        return False

    def lag(self, place: Place) -> float:
        return sum(max(0.0, min(end, place.reach) - ledger.settled) for ledger, end in self._left)

    def save(self) -> None:
        for ledger, _ in self._left:
            ledger.save()

    leave = save

    def close(self) -> None:
        self._cues.close()


class LiveHearing:
    def __init__(self, source: LiveSource, scribe: Scribe, store: Store) -> None:
        self._source, self._scribe, self._store = source, scribe, store
        self._opened: tuple[_Ledger, Cutter] | None = None
        self._reach: float | None = None
        self._reached = 0.0

    def step(self, place: Place) -> bool:
        if self._reach is None:
            self._source.sound.start()
            if not self._source.sound.is_there:
                log.warning("%s sends no sound. Switch it on in its settings.", self._source.name)
        self._reach, epoch = place.reach, self._source.epoch
        sound = self._source.sound.take(epoch + place.reach)
        if sound is None:
            if not self._source.sound.is_flowing:
                self._finish()
            return False
        sound = sound._replace(time=sound.time - epoch)
        if sound.time - self._reached > _BREAK:
            self._finish()
        if not self._opened:
            start = max(sound.time, self._reached)
            self._opened = _Ledger(self._store, start), self._scribe.cutter(start)
        ledger, cutter = self._opened
        self._reached = sound.time + len(sound.samples) / FOR_MODELS.rate
        utterances = self._scribe.write(cutter.push(sound))
        ledger.add(cutter.settled, utterances)
        return True

    def lag(self, place: Place) -> float:
        return self._source.sound.waiting

    def save(self) -> None:
        if self._opened:
            self._opened[0].save()

    def leave(self) -> None:
        self.close()
        while self._reach is not None and self.step(Place(self._reach)):
            pass
        self._finish()

    def close(self) -> None:
        self._source.sound.stop()

    def _finish(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            ledger, cutter = opened
            utterances = self._scribe.write(cutter.finish())
            ledger.add(cutter.settled, utterances)
            ledger.save()


def _unheard(heard: list[Span]) -> list[Span]:
    return without([(0.0, math.inf)], heard)
