"""Cutting sound, as it comes, into the stretches in which somebody speaks."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pearl_agent.models.small.voice import WINDOW
from pearl_agent.video.sound import FOR_MODELS, Sound

Samples = NDArray[np.float32]
Detector = Callable[[Samples], NDArray[np.float32]]

_STEP = WINDOW / FOR_MODELS.rate
_BEGINS = 0.35
"""The detector's chance from which a voice begins."""
_PLAIN, _PLAIN_WINDOWS = 0.7, 3
"""A voice reaches this chance in so many windows. A note or a knock seldom does."""
_FLOOR = 10 ** (-66 / 20)
"""The loudness below which there is no voice, whatever the detector thinks."""
_LEAD = round(0.3 / _STEP)
"""Windows kept from before a voice, whose first consonant the detector misses."""
_LENGTHS = (4.0, 9.0, 14.0, 20.0)
_PAUSES = (0.45, 0.2, 0.1, 0.0)
_PAUSED = (0.2, 0.2, 0.35, 0.8)
"""At each length, a voice ends after so long below such a chance. Long ones lose words."""
LONGEST = 28.0
"""Whisper takes 30 s."""


class Voice(NamedTuple):
    start: float
    end: float
    """When it was plain that the voice had stopped. No later sound has any part in it."""
    samples: Samples


class _Window(NamedTuple):
    start: float
    samples: Samples
    chance: float


class Cutter:
    """Its cuts do not depend on the sizes of the pieces that it is given."""

    def __init__(self, start: float, detect: Detector) -> None:
        self._detect = detect
        self._is_awake = False
        self._rest = np.zeros(0, np.float32)
        self._lead: deque[_Window] = deque(maxlen=_LEAD)
        self._open: list[_Window] = []
        self._began, self._paused = start, 0
        self._time = start

    @property
    def settled(self) -> float:
        """No voice that is still to come draws on sound before this."""
        windows = self._open or self._lead
        return windows[0].start if windows else self._time

    def push(self, sound: Sound) -> list[Voice]:
        first = sound.time - len(self._rest) / FOR_MODELS.rate
        samples = np.concatenate([self._rest, sound.samples[:, 0] / np.float32(32768)])
        whole, self._rest = np.split(samples, [len(samples) // WINDOW * WINDOW])
        windows, voices = whole.reshape(-1, WINDOW), []
        for index, chance in enumerate(self._chances(windows)):
            # Live sound is timed by its arrival, and a burst of it would otherwise go back.
            start, self._time = self._time, max(self._time + 1e-4, first + (index + 1) * _STEP)
            self._time = round(self._time, 6)
            if self._take(_Window(start, windows[index], chance)):
                voices += self.finish()
        return voices

    def finish(self) -> list[Voice]:
        """End the voice that is speaking, if one is."""
        windows, self._open = self._open, []
        if sum(window.chance >= _PLAIN for window in windows) < _PLAIN_WINDOWS:
            return []
        samples = np.concatenate([window.samples for window in windows])
        return [Voice(self._began, self._time, samples)]

    def _chances(self, windows: Samples) -> list[float]:
        is_loud = windows.std(axis=1) > _FLOOR
        chances = np.zeros(len(windows))
        if len(windows) and (self._is_awake or is_loud.any()):
            # A track of silence never wakes the detector.
            first = 0 if self._is_awake else int(is_loud.argmax())
            chances[first:], self._is_awake = self._detect(windows[first:]), True
        return list(chances * is_loud)

    def _take(self, window: _Window) -> bool:
        """Whether a voice ends with this window."""
        if not self._open:
            if window.chance < _BEGINS:
                self._lead.append(window)
                return False
            self._open, self._began = list(self._lead), window.start
            self._lead.clear()
        self._open.append(window)
        length = len(self._open) * _STEP
        is_paused = window.chance < np.interp(length, _LENGTHS, _PAUSED)
        self._paused = self._paused + 1 if is_paused else 0
        return bool(
            self._paused * _STEP > np.interp(length, _LENGTHS, _PAUSES) or length >= LONGEST
        )
