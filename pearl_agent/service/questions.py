"""The bounded queue in which turns wait for the models."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Generic, TypeVar

from starlette.requests import Request

from pearl_agent.service import limits
from pearl_agent.service.refusals import Refusal

T = TypeVar("T")


class Question(Generic[T]):
    """`work` is given an event that is set when nobody wants its result any more."""

    def __init__(self, work: Callable[[threading.Event], T]) -> None:
        self._work, self._unwanted = work, threading.Event()
        self.outcome: Future[T] = Future()

    def run(self) -> None:
        with suppress(InvalidStateError):  # It was cancelled meanwhile.
            try:
                result = self._work(self._unwanted)
            except Exception as error:
                self.outcome.set_exception(error)
            else:
                self.outcome.set_result(result)

    def cancel(self, why: str = "The question was cancelled.") -> None:
        with suppress(InvalidStateError):
            self.outcome.set_exception(Refusal(503, why))
        self._unwanted.set()

    async def answered(self, request: Request | None = None) -> T:
        """The result. The work is cancelled with the waiting task, or when its client hangs up."""
        watching = asyncio.create_task(self._cancel_on_leaving(request)) if request else None
        try:
            return await asyncio.wrap_future(self.outcome)
        finally:
            self.cancel()
            if watching:
                watching.cancel()

    async def _cancel_on_leaving(self, request: Request) -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        self.cancel()


class Questions:
    """First come, first served, on threads that no other route needs and no exit waits for."""

    def __init__(self) -> None:
        self._waiting: deque[Question[Any]] = deque()
        self._running: set[Question[Any]] = set()
        self._changed = threading.Condition()
        self._is_closed = False

    def __len__(self) -> int:
        with self._changed:
            return len(self._running) + len(self._waiting)

    def submit(self, work: Callable[[threading.Event], T]) -> Question[T]:
        question = Question(work)
        with self._changed:
            if self._is_closed:
                raise Refusal(503, "The service is stopping.")
            if len(self) >= limits.QUESTIONS:
                raise Refusal(429, f"{limits.QUESTIONS} questions are waiting. Ask again shortly.")
            self._waiting.append(question)
            question.outcome.add_done_callback(lambda _: self._withdraw(question))
            self._start_next()
        return question

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            for question in [*self._waiting, *self._running]:
                question.cancel("The service is stopping.")

    def join(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._running, timeout)

    def _withdraw(self, question: Question[Any]) -> None:
        with self._changed, suppress(ValueError):
            self._waiting.remove(question)

    def _start_next(self) -> None:
        if self._waiting and len(self._running) < limits.ANSWERS_AT_ONCE:
            self._running.add(question := self._waiting.popleft())
            threading.Thread(
                target=self._run, args=(question,), name="pearl-question", daemon=True
            ).start()

    def _run(self, question: Question[Any]) -> None:
        try:
            question.run()
        finally:
            with self._changed:
                self._running.remove(question)
                self._start_next()
                self._changed.notify_all()
