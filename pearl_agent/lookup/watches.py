"""Standing requests to be told of an arrival, a departure or a movement."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pearl_agent.english.statements import joined
from pearl_agent.recognition.moves import Deed
from pearl_agent.recognition.seen import Seen

_GONE = 1.5
"""Seconds unseen after which someone has left: one missed frame is not enough."""


@dataclass(frozen=True)
class Watch:
    names: tuple[str, ...]
    """Who must all be there. With none, anyone will do."""
    move: str | None = None
    leaving: bool = False

    @property
    def concepts(self) -> tuple[str, ...]:
        return (*self.names, self.move) if self.move else self.names

    def __str__(self) -> str:
        ending = "" if self.names[1:] else "s"
        does = f"do{ending and 'es'} {self.move}"
        verb = does if self.move else ("leave" if self.leaving else "appear") + ending
        return f"{joined(self.names) or 'someone'} {verb}"

    def holds(self, seen: Seen, deeds: Sequence[Deed]) -> bool:
        if self.move:
            return any(self._is_done_by(deed) for deed in deeds)
        if self.names:
            return all(name in seen.visible for name in self.names)
        return bool(seen.visible or seen.strangers)

    def notice(self, seen: Seen, deeds: Sequence[Deed]) -> str:
        if self.move:
            performer = next(deed.by for deed in deeds if self._is_done_by(deed))
            return f"{performer or 'Someone'} is doing {self.move}."
        names = self.names or ([] if self.leaving else list(seen.visible))
        has, is_ = ("have", "are") if names[1:] else ("has", "is")
        if self.leaving:
            return f"{joined(names) or 'Everyone'} {has} left."
        return f"{joined(names) or 'Someone'} {is_} here."

    def _is_done_by(self, deed: Deed) -> bool:
        return deed.move == self.move and deed.odds > 0 and deed.by in (self.names or [deed.by])


@dataclass
class _Progress:
    held: float = -math.inf
    """When the watch's condition last held."""
    told: float = -math.inf


class Watches:
    """They last until cancelled or until the assistant closes. Any thread may use them."""

    def __init__(self, cooldown: float) -> None:
        self._cooldown = cooldown
        self._progress: dict[Watch, _Progress] = {}
        self._time = 0.0
        self._lock = threading.Lock()

    def listed(self) -> list[Watch]:
        with self._lock:
            return list(self._progress)

    def add(self, watch: Watch, held: float | None) -> None:
        """`held` is the time, if the condition holds already: that appearance is no news."""
        with self._lock:
            self._progress.setdefault(watch, _Progress(-math.inf if held is None else held))

    def cancel(self, name: str | None) -> list[Watch]:
        """Drop the watches that mention a name, or all."""
        with self._lock:
            dropped = [each for each in self._progress if name is None or name in each.concepts]
            self._progress = {w: p for w, p in self._progress.items() if w not in dropped}
        return dropped

    def rename(self, old: str, new: str) -> None:
        def renamed(watch: Watch) -> Watch:
            names = tuple(dict.fromkeys(new if name == old else name for name in watch.names))
            return replace(watch, names=names, move=new if watch.move == old else watch.move)

        with self._lock:
            self._progress = {renamed(watch): each for watch, each in self._progress.items()}

    def due(self, seen: Seen, deeds: Sequence[Deed]) -> list[Watch]:
        """The watches that this frame sets off."""
        with self._lock:
            if seen.time < self._time - 1:  # Rewound: the same appearance may be wanted again.
                self._progress = {watch: _Progress() for watch in self._progress}
            self._time = seen.time
            return [
                watch
                for watch, progress in self._progress.items()
                if self._is_due(watch, progress, watch.holds(seen, deeds))
            ]

    def _is_due(self, watch: Watch, progress: _Progress, holds: bool) -> bool:
        unseen = self._time - progress.held
        if holds:
            progress.held = self._time
        if watch.leaving:
            is_news = progress.told < progress.held and self._time - progress.told > self._cooldown
            is_due = not holds and unseen >= _GONE and is_news
        else:
            # The sample on which it last held stands for a second of presence.
            is_due = holds and unseen - 1 >= max(self._cooldown - 1e-3, _GONE - 1)
        if is_due:
            progress.told = self._time
        return is_due
