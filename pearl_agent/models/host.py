"""The program at the other end of `apart.py`: it loads one model and serves requests in turn."""

import gc
import logging
import os
import pickle
import sys
import threading
from collections.abc import Callable, Generator
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any

from pearl_agent.errors import PearlError
from pearl_agent.models.apart import LOG


class _Host(logging.Handler):
    """Its public methods are the requests. It passes the log on, too."""

    def __init__(self, replies: IO[bytes]) -> None:
        super().__init__()
        self._replies = replies
        self._model: Any = None
        self._writing: dict[int, Generator[str]] = {}

    def prepare(self, module: str) -> None:
        import_module(module)

    def load(self, load: Callable[[], Any]) -> object:
        self._model = load()
        gc.freeze()
        gc.enable()
        return self._model.info

    def call(self, method: str, *arguments: object) -> object:
        return getattr(self._model, method)(*arguments)

    def begin(self, reply: int, messages: object, max_tokens: int, final: bool) -> str | None:
        self._writing[reply] = self._model.generate(messages, max_tokens=max_tokens, final=final)
        return self.go_on(reply)

    def go_on(self, reply: int) -> str | None:
        return next(self._writing[reply], None)

    def stop(self, reply: int) -> None:
        if pieces := self._writing.pop(reply, None):
            pieces.close()

    def serve(self, number: int, method: str, *arguments: object) -> None:
        try:
            value = getattr(self, method)(*arguments)
        except PearlError as error:
            value = error
        except Exception as error:  # Its class may live in torch, which the asker has not imported.
            value = RuntimeError(f"{type(error).__name__}: {error}")
        self._reply(number, value)

    def emit(self, record: logging.LogRecord) -> None:
        self._reply(LOG, (record.levelno, "%s", record.getMessage()))

    def _reply(self, number: int, value: object) -> None:
        self._replies.write(pickle.dumps((number, value)))
        self._replies.flush()


def _listen(pipe: IO[bytes], requests: SimpleQueue[Any]) -> None:
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)  # At once, even in the middle of loading.


def _main() -> None:
    gc.disable()  # It would go through the imports' million objects again and again.
    host = _Host(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints is no reply.
    # On Windows, a library that looks at standard input as it loads would wait for our read of it.
    pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    log = logging.getLogger("pearl_agent")
    log.addHandler(host)
    log.setLevel(logging.INFO)
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    while True:
        host.serve(*requests.get())


if __name__ == "__main__":
    _main()
