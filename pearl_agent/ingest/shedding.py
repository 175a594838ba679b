"""Keeping fewer frames of a live stream while indexing is behind, so that no backlog grows."""

import logging
from collections.abc import Callable

log = logging.getLogger(__name__)

_THINNING = 10.0
"""For each this many seconds that wait, one more changed frame in a row is dropped."""
_MOST_IN_A_ROW = 2
"""Beyond this, a track could not be followed across them."""
_SWAMPED, _RECOVERED = 40.0, 20.0


class Shedding:
    """`behind` gives the seconds of the stream that wait. The default is never to drop a frame."""

    def __init__(self, behind: Callable[[], float] = lambda: 0.0) -> None:
        self._behind = behind
        self._in_a_row = 0
        self._is_swamped = self._has_warned = False
        self.dropped = 0

    def drops(self, *, may: bool) -> bool:
        """Call for every sample. One that begins a clip, or costs nothing, `may` not go."""
        is_behind = self._behind() >= _THINNING * (self._in_a_row + 1)
        drops = may and is_behind and self._in_a_row < _MOST_IN_A_ROW
        self._in_a_row = self._in_a_row + 1 if drops else 0
        self.dropped += drops
        if drops and not self._has_warned:
            self._has_warned = True
            log.warning("Indexing cannot keep up, so some frames are dropped.")
        return drops

    def is_swamped(self) -> bool:
        """Whether nothing is to be recorded for now. That stretch counts as not watched."""
        self._is_swamped = self._behind() > (_RECOVERED if self._is_swamped else _SWAMPED)
        return self._is_swamped
