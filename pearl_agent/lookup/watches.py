"""Standing requests to be told when a scene begins or ends."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from pearl_agent.lookup.scenes import deeds_of, odds_of
from pearl_agent.memory.phrases import bare, pattern_of
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Deed
from pearl_agent.result import Seen

_GONE = 1.5
"""Seconds unseen after which someone has left: one missed frame is not enough."""


def holds(watch: Scene, seen: Seen, deeds: Sequence[Deed]) -> bool:
    """Whether the watch's scene is on, whichever `edge` of it is awaited."""
    if watch.move:
        return bool(deeds_of(watch, deeds, [*seen.visible]))
    return odds_of(watch, seen) > 0


def _mentions(watch: Scene, name: str) -> bool:
    pattern = pattern_of(name)
    return name in (*watch.names, watch.says) or bool(
        pattern and pattern.search(bare(watch.says or ""))
    )


@dataclass
class _Progress:
    held: float = -math.inf
    """When the watch's condition last held."""
    told: float = -math.inf
    since: float = -math.inf
    """For speech: from when on words are news."""


class Watches:
    """They last until cancelled or until the assistant closes. Any thread may use them."""

    def __init__(self, cooldown: float) -> None:
        self.cooldown = cooldown
        self._progress: dict[Scene, _Progress] = {}
        self._time = 0.0
        self._lock = threading.Lock()

    def listed(self) -> list[Scene]:
        with self._lock:
            return list(self._progress)

    def add(self, watch: Scene, held: float | None) -> None:
        """`held` is the time, if the condition holds already: that appearance is no news."""
        with self._lock:
            self._progress.setdefault(watch, _Progress(-math.inf if held is None else held))

    def listen_for(self, watch: Scene, since: float) -> None:
        with self._lock:
            self._progress.setdefault(watch, _Progress(since=since))

    def listening(self) -> dict[Scene, float]:
        """The watches for speech, each with the time from which words are news."""
        with self._lock:
            return {watch: each.since for watch, each in self._progress.items() if watch.says}

    def rewound(self, time: float) -> None:
        with self._lock:
            for each in self._progress.values():
                each.since = time

    def cancel(self, name: str | None) -> list[Scene]:
        """Drop the watches that mention a name or some words, or all."""
        with self._lock:
            dropped = [each for each in self._progress if name is None or _mentions(each, name)]
            self._progress = {w: p for w, p in self._progress.items() if w not in dropped}
        return dropped

    def rename(self, old: str, new: str) -> None:
        def renamed(watch: Scene) -> Scene:
            lists = {
                role: tuple(dict.fromkeys(new if n == old else n for n in getattr(watch, role)))
                for role in ("who", "among", "besides", "without")
            }
            lists["without"] = tuple(n for n in lists["without"] if n not in lists["who"])
            return watch.but(**lists, move=new if watch.move == old else watch.move)

        with self._lock:
            self._progress = {renamed(watch): each for watch, each in self._progress.items()}

    def due(self, seen: Seen, deeds: Sequence[Deed]) -> list[Scene]:
        """The watches that this frame sets off."""
        with self._lock:
            if seen.time < self._time - 1:  # Rewound: the same appearance may be wanted again.
                self._progress = {w: _Progress(since=p.since) for w, p in self._progress.items()}
            self._time = seen.time
            return [
                watch
                for watch, progress in self._progress.items()
                if not watch.says and self._is_due(watch, progress, holds(watch, seen, deeds))
            ]

    def _is_due(self, watch: Scene, progress: _Progress, is_on: bool) -> bool:
        unseen = self._time - progress.held
        if is_on:
            progress.held = self._time
        if watch.edge == "leaves":
            is_news = progress.told < progress.held and self._time - progress.told > self.cooldown
            is_due = not is_on and unseen >= _GONE and is_news
        else:
            # The sample on which it last held stands for a second of presence.
            is_due = is_on and unseen - 1 >= max(self.cooldown - 1e-3, _GONE - 1)
        if is_due:
            progress.told = self._time
        return is_due
