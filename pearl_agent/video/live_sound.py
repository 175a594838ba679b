"""The sound of a live source, which is decoded and kept only after `start`."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import av

from pearl_agent.video.sound import FOR_MODELS, Mixer, Sound

logger = logging.getLogger(__name__)

_KEPT_SAMPLES = 120 * FOR_MODELS.rate
_STALL_SECONDS = 2.0


class LiveSound:
    """Timed by its arrival, in Unix time, as the pictures are."""

    def __init__(self, switch_on: Callable[["LiveSound"], None] | None = None) -> None:
        self.is_there = switch_on is not None
        """Whether the source has sound to offer."""
        self.is_on = False
        self._switch_on = switch_on
        self._mixer = Mixer(FOR_MODELS)
        self._kept: deque[Sound] = deque()
        self._count = 0
        self._arrived = 0.0
        self._has_overflowed = False
        self._lock = threading.Lock()

    @property
    def is_flowing(self) -> bool:
        return time.time() - self._arrived < _STALL_SECONDS

    @property
    def waiting(self) -> float:
        """Seconds of it that have not been taken."""
        return self._count / FOR_MODELS.rate

    def start(self) -> None:
        """Raises InputError if a microphone cannot be opened."""
        self.is_on = True
        if self._switch_on:
            self._switch_on(self)

    def stop(self) -> None:
        self.is_on = False

    def offer(self, packet: "av.Packet[Any]") -> None:
        if not self.is_on:
            return
        with suppress(av.FFmpegError):  # Networks lose packets.
            for frame in packet.decode():
                for samples in self._mixer.mix(frame):
                    self._arrived = time.time()
                    self._keep(Sound(self._arrived - len(samples) / FOR_MODELS.rate, samples))

    def take(self, until: float) -> Sound | None:
        """The oldest piece, if it began by `until`."""
        with self._lock:
            if not self._kept or self._kept[0].time > until:
                return None
            self._count -= len(self._kept[0].samples)
            return self._kept.popleft()

    def _keep(self, sound: Sound) -> None:
        with self._lock:
            self._kept.append(sound)
            self._count += len(sound.samples)
            while self._count > _KEPT_SAMPLES:
                self._count -= len(self._kept.popleft().samples)
                if not self._has_overflowed:
                    self._has_overflowed = True
                    logger.warning("Listening cannot keep up, so some speech is lost.")
