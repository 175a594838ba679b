"""What one moment has worked out and a later one can use. Each key holds all that went into it."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache, cached

T = TypeVar("T")


class Shelf:
    def __init__(self, size: int) -> None:
        self._results: LRUCache[Hashable, Any] = LRUCache(size)
        self._lock = threading.Lock()

    def keep(self, key: Hashable, work_out: Callable[[], T]) -> T:
        return cached(self._results, lambda: key, self._lock)(work_out)()

    def clear(self) -> None:
        with self._lock:
            self._results.clear()


class Impressions:
    def __init__(self) -> None:
        self.galleries, self.scores = Shelf(2048), Shelf(128)
        self.blocks, self.acquaintances = Shelf(64), Shelf(32)

    def clear(self) -> None:
        for shelf in vars(self).values():
            shelf.clear()
