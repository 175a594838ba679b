"""Several threads on the same models: batching, doing nothing twice, and who goes first."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Generic, TypeVar, cast

from cachetools import LRUCache, cached, keys

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Function = TypeVar("Function", bound=Callable[..., Any])


def remembering(
    function: Function, size: int, key: Callable[..., Hashable] = keys.hashkey
) -> Function:
    """Like `lru_cache`, but a thread that asks for what another is working out waits for it."""
    return cast(Function, cached(LRUCache(size), key, condition=threading.Condition())(function))


class Batcher(Generic[Item, Answer]):
    """Nobody waits for a batch to fill: what came during one run makes up the next."""

    def __init__(self, run: Callable[[list[Item]], Sequence[Answer]], most: int) -> None:
        self._run, self._most = run, most
        self._waiting: deque[tuple[Item, Future[Answer]]] = deque()
        self._running = threading.Lock()

    def __call__(self, items: Sequence[Item]) -> list[Answer]:
        asked = [(item, Future[Answer]()) for item in items]
        self._waiting.extend(asked)
        for _, answer in asked:
            while not answer.done():
                with self._running:
                    if not answer.done():
                        self._run_next()
        return [answer.result() for _, answer in asked]

    def _run_next(self) -> None:
        batch = [self._waiting.popleft() for _ in range(min(self._most, len(self._waiting)))]
        try:
            results = self._run([item for item, _ in batch])
        except BaseException as error:
            for _, answer in batch:
                answer.set_exception(error)
        else:
            for (_, answer), result in zip(batch, results, strict=True):
                answer.set_result(result)


class RightOfWay:
    """Answers have it over the indexing of every stream that uses the same models."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._answers = 0

    @contextmanager
    def taken(self) -> Iterator[None]:
        with self._changed:
            self._answers += 1
        try:
            yield
        finally:
            with self._changed:
                self._answers -= 1
                self._changed.notify_all()

    def give(self, seconds: float) -> None:
        """Wait until no answer is being made, but no longer than this."""
        with self._changed:
            self._changed.wait_for(lambda: not self._answers, seconds)


class Turnstile:
    """Lets so many threads in at a time, in the order in which they came, as no semaphore does."""

    def __init__(self, width: int) -> None:
        self._width, self._changed = width, threading.Condition()
        self._line: list[object] = []

    @contextmanager
    def passed(self) -> Iterator[None]:
        with self._changed:
            self._line.append(ticket := object())
            self._changed.wait_for(lambda: ticket in self._line[: self._width])
        try:
            yield
        finally:
            with self._changed:
                self._line.remove(ticket)
                self._changed.notify_all()
