"""The background thread that runs the stream graph."""

import logging
import math
import os
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic

from pearl_agent.errors import ModelError
from pearl_agent.memory import Clip
from pearl_agent.models.sharing import RightOfWay

log = logging.getLogger(__name__)

QUEUE_SIZE = 32
_RETRY_SECONDS = 2.0
_COURTESY_SECONDS = 5.0
"""How long a clip waits for a turn to end, since both need the same processor."""
_NICENESS = 5
"""So that playback, answers and speech go first, even in the middle of a clip."""


class Worker:
    """Takes clips from each stream's bounded queue in turn and, after those, from the backlog.

    Clips are stored before they get here. One that does not fit in the queue, or meets a model
    that is down, or is left at exit, is only late. Any other failure is raised in the caller.
    With no clip left it does `chores`, for as long as they say that there were any.
    """

    def __init__(
        self,
        process: Callable[[Clip], object],
        backlog: Callable[[], list[Clip]],
        chores: Callable[[], bool],
        right_of_way: RightOfWay,
    ) -> None:
        self._process, self._backlog, self._chores = process, backlog, chores
        self._queues: dict[str, deque[Clip]] = defaultdict(deque)
        self._early: deque[Clip] = deque(maxlen=QUEUE_SIZE)
        """Clips taken from the backlog, perhaps in the instant before they were submitted."""
        self._changed = threading.Condition()
        self._right_of_way = right_of_way
        self._idle = self._stopping = self._behind = self._is_tidy = False
        self._stalled: ModelError | None = None
        self._failure: BaseException | None = None
        self._began = math.inf
        self._thread = threading.Thread(target=self._run, name="pearl-stream", daemon=True)

    def submit(self, clip: Clip, *, wait: bool) -> None:
        """Queue a clip. When the queue is full, either wait or leave the clip to the backlog."""
        with self._changed:
            self._start()
            queue = self._queues[clip.stream]
            if wait:
                self._changed.wait_for(lambda: len(queue) < QUEUE_SIZE or self._is_stuck())
            if clip in self._early:
                return
            if len(queue) < QUEUE_SIZE:
                queue.append(clip)
            elif not self._behind and not self._stalled:
                self._behind = True
                log.warning("Indexing cannot keep up. Clips are kept, and indexed when it can.")
            self._idle = False
            self._changed.notify_all()
            self.check()

    def behind(self, stream: str) -> float:
        """Seconds of a stream that wait for the processor, and not for a model that is down."""
        if self._stalled:
            return 0.0
        queue = self._queues.get(stream, deque()).copy()
        return math.inf if len(queue) >= QUEUE_SIZE else sum(c.end - c.start for c in queue)

    def has_stalled(self, seconds: float) -> bool:
        """Whether it has failed, waits for a model, or has spent this long on one job."""
        return bool(self._failure or self._stalled) or monotonic() - self._began > seconds

    def start(self) -> None:
        with self._changed:
            self._start()

    def wake(self) -> None:
        """Say that the backlog has grown, or that there are chores."""
        with self._changed:
            self._idle = self._is_tidy = False
            self._changed.notify_all()

    def drain(self) -> ModelError | None:
        """Wait until no clip is left. If the model is down, return why instead."""
        with self._changed:
            self._start()
            self._changed.wait_for(lambda: self._idle or self._is_stuck())
            self.check()
            return self._stalled

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def close(self, timeout: float | None = None) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        if self._thread.ident:
            self._thread.join(timeout)

    def _start(self) -> None:
        if not self._thread.ident:
            self._thread.start()

    def _is_stuck(self) -> bool:
        return bool(self._stalled or self._failure or self._stopping)

    def _run(self) -> None:
        if sys.platform == "linux":  # Elsewhere a priority is the whole process's.
            with suppress(OSError):
                os.nice(_NICENESS)
        try:
            while job := self._next():
                self._right_of_way.give(_COURTESY_SECONDS)
                if not self._stopping:
                    self._began = monotonic()
                    job()
                    self._began = math.inf
        except BaseException as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _next(self) -> Callable[[], None] | None:
        with self._changed:
            while True:
                if self._stopping:
                    return None
                if stream := next((name for name, queue in self._queues.items() if queue), None):
                    clips = [self._queues[stream].popleft()]
                    self._queues[stream] = self._queues.pop(stream)  # To the back of the line.
                else:
                    self._early += (clips := self._backlog())
                self._idle = not clips and self._is_tidy
                self._changed.notify_all()
                if not self._idle:
                    self._is_tidy = not clips
                    return partial(self._try, clips[0]) if clips else self._tidy
                self._behind, self._stalled = False, None
                self._changed.wait_for(lambda: not self._idle or self._stopping)

    def _tidy(self) -> None:
        if self._chores():
            self.wake()

    def _try(self, clip: Clip) -> None:
        try:
            self._process(clip)
            self._stalled = None
        except ModelError as error:
            if not self._stalled:
                log.warning("Clips will wait until the model is back. %s", error)
            with self._changed:
                self._stalled = error
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._stopping, _RETRY_SECONDS)
