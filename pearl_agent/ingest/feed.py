"""A stream on its way into memory: the playhead and the threads that follow it."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from pearl_agent.ingest.listener import Listener
from pearl_agent.ingest.observer import Observer
from pearl_agent.ingest.playhead import Playhead, Span
from pearl_agent.ingest.worker import Worker
from pearl_agent.memory import Clip


class Feed:
    def __init__(
        self,
        playhead: Playhead,
        worker: Worker,
        observer: Observer | None = None,
        listener: Listener | None = None,
    ) -> None:
        self.playhead, self.worker, self.observer = playhead, worker, observer
        self.listener = listener
        self._backfiller = ThreadPoolExecutor(1, thread_name_prefix="pearl-backfill")
        self._backfills: list[Future[None]] = []
        self._closing = threading.Event()

    def play(self, steps: Iterable[list[Clip]], *, wait: bool) -> None:
        """Hand on the clips from a move of the playhead. With `wait`, until they are indexed."""
        self.worker.start()
        self._start_backfills()
        for clips in steps:
            for clip in clips:
                self.worker.submit(clip, wait=wait)
            if self.observer:
                self.observer.tick(wait)
            if self.listener:
                self.listener.follow(self.playhead.time, self.playhead.end)
        for backfill in [each for each in self._backfills if wait or each.done()]:
            self._backfills.remove(backfill)
            backfill.result()
        if wait:
            self.worker.drain()
        self.worker.check()
        if wait and self.listener:
            self.listener.drain()

    def close(self, timeout: float | None = None) -> None:
        self._closing.set()
        try:
            self._backfiller.shutdown(cancel_futures=True)
            self.playhead.close()
        finally:
            if self.observer:
                self.observer.close(timeout)
            if self.listener:
                self.listener.close(timeout)

    def _start_backfills(self) -> None:
        while self.playhead.gaps:
            self._backfills.append(self._backfiller.submit(self._fill, self.playhead.gaps.pop()))

    def _fill(self, gap: Span) -> None:
        for clips in self.playhead.backfill(gap):
            if clips:
                self.worker.wake()  # The queue is kept for the clips that the user is watching.
            if self._closing.is_set():
                return
