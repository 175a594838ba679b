"""A model in a process of its own.

Importing torch and transformers holds Python's lock for seconds, which would stop the chat's
picture, and could not use a second core. Requests and replies are pickled over two pipes.
"""

import io
import itertools
import logging
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, Self

from pearl_agent.errors import ModelError
from pearl_agent.models.interface import Message, ModelInfo

LOG = -1
"""In place of a request's number."""


class Apart:
    """Begins the imports at once. After `load`, it stands for the model in the other process."""

    info: ModelInfo

    def __init__(self, *imports: str) -> None:
        self._numbers = itertools.count()
        self._starting = threading.Lock()
        self._process = _Process()
        for module in imports:
            self._process.send(next(self._numbers), "prepare", module)

    def load(self, load: Callable[[], object]) -> Self:
        """`load` must pickle."""
        self._load = load
        self.info = self._process.ask(next(self._numbers), "load", load)
        return self

    def generate(
        self, messages: Sequence[Message], *, max_tokens: int, final: bool = False
    ) -> Generator[str]:
        process, reply = self._running(), next(self._numbers)
        try:
            piece = process.ask(reply, "begin", reply, messages, max_tokens, final)
            while piece is not None:
                yield piece
                piece = process.ask(next(self._numbers), "go_on", reply)
        finally:
            process.send(next(self._numbers), "stop", reply)

    def __getattr__(self, method: str) -> Any:
        """Any other of the model's methods."""
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._call, method)

    def _call(self, method: str, *arguments: object) -> Any:
        return self._running().ask(next(self._numbers), "call", method, *arguments)

    def _running(self) -> "_Process":
        """A process that has died is started again."""
        with self._starting:
            if self._process.has_ended:
                process = _Process()
                process.ask(next(self._numbers), "load", self._load)
                self._process = process
            return self._process


class _Process:
    """Ends with this object, or with the program, however that ends."""

    def __init__(self) -> None:
        # In a group of its own it is spared Ctrl-C, which the chat takes for "stop answering".
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # On Windows.
        )
        self._sending = threading.Lock()
        self._waiting: dict[int, Future[Any]] = {}
        self._ended = threading.Event()
        threading.Thread(target=_relay, args=(self._child.stderr,), daemon=True).start()
        shared = self._child, self._waiting, self._ended
        threading.Thread(target=_receive, args=shared, daemon=True).start()
        weakref.finalize(self, self._child.kill)

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    def ask(self, number: int, *request: object) -> Any:
        reply = self._waiting[number] = Future()
        self.send(number, *request)
        if self.has_ended and not reply.done():
            raise _death()
        return reply.result()

    def send(self, *request: object) -> None:
        assert self._child.stdin
        data = pickle.dumps(request)
        with self._sending, suppress(OSError):  # Its end shows at the other pipe.
            self._child.stdin.write(data)
            self._child.stdin.flush()


def _death() -> ModelError:
    return ModelError("The model's process has ended, perhaps for lack of memory. Ask again.")


def _receive(child: Any, waiting: dict[int, Future[Any]], ended: threading.Event) -> None:
    with child.stdout, suppress(EOFError, pickle.UnpicklingError):
        while True:
            number, value = pickle.load(child.stdout)
            if number == LOG:
                logging.getLogger(__name__).log(*value)
            elif reply := waiting.pop(number, None):
                (reply.set_exception if isinstance(value, Exception) else reply.set_result)(value)
    ended.set()
    for reply in list(waiting.values()):
        reply.set_exception(_death())
    child.wait()


def _relay(errors: io.BufferedReader) -> None:
    """Download bars go wherever this process sends its own, and not over the chat's screen."""
    with errors:
        while text := errors.read1():
            print(text.decode(errors="replace"), end="", file=sys.stderr, flush=True)
