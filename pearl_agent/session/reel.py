"""Footage that is only shown, never recorded: a replay, or a video while the assistant starts."""

import math
from collections.abc import Callable, Generator

from pearl_agent.video.source import Shot


class Reel:
    """Moves as an `Assistant` does. `shots(start)` gives the frames; playing stops at `end`."""

    def __init__(
        self, shots: Callable[[float], Generator[Shot]], start: float, end: float = math.inf
    ) -> None:
        self._open, self._end = shots, end
        self._shots: Generator[Shot] | None = None
        self._ahead: Shot | None = None
        self.start = self.time = start
        self.shot: Shot | None = None
        self.ended = False

    def advance(self, to: float, *, wait: bool = False) -> None:
        self._shots = self._shots or self._open(self.start)
        self.time = max(self.time, to)
        while not self.ended:
            shot = self._ahead = self._ahead or next(self._shots, None)
            if shot is None or (self.shot and shot.time >= self._end):
                self.ended = True
            elif self.shot and shot.time > to:
                return
            else:
                self.shot, self._ahead = shot, None

    def seek(self, to: float) -> None:
        self.close()
        self.start = self.time = to
        self.shot, self.ended = None, False
        self.advance(to)

    def close(self) -> None:
        shots, self._shots, self._ahead = self._shots, None, None
        if shots:
            shots.close()
