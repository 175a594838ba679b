"""A memory that is opened for each request, so that another process may write to it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pearl_agent.assistant import Assistant
from pearl_agent.config import Settings, latest_memory
from pearl_agent.library import Library
from pearl_agent.memory import Memory, MemoryBusy, Stream
from pearl_agent.service.reception import Reception
from pearl_agent.service.schemas import StreamStatus
from pearl_agent.toolkit import Models


class Stored(Reception):
    def __init__(self, settings: Settings) -> None:
        self._path = settings.memory or latest_memory()
        Memory(self._path, write=False).close()
        super().__init__(settings.model_copy(update={"memory": self._path, "notify": ()}))
        self._models, self._writing = Models(settings), threading.Lock()

    def stream_names(self) -> list[str]:
        with Memory(self._path, write=False) as memory:
            return [each.name for each in self._offered(memory)]

    def statuses(self) -> list[StreamStatus]:
        with self.reading() as library:
            memory = library.memory
            return [
                StreamStatus(
                    name=stream.name,
                    time=max((end for _, end in memory.covered(stream)), default=0.0),
                    state="stored",
                    lag=library.lag(stream),
                    visible=[],
                    live=stream.epoch is not None,
                    epoch=stream.epoch,
                    duration=None,
                    dropped=0,
                    error=None,
                )
                for stream in memory.streams()
            ]

    def reading(self) -> Library:
        return Library(self.settings, self._models, Memory(self._path, write=False))

    @contextmanager
    def lending(
        self, stream: str | None, unwanted: threading.Event | None = None, *, write: bool = False
    ) -> Iterator[Assistant]:
        """It can `write` only while no other process does."""
        with ExitStack() as opened:
            library = opened.enter_context(self._writer(opened) if write else self.reading())
            name = library.memory.stream(stream or self.settings.stream).name
            settings = self.settings.model_copy(update={"stream": name})
            yield opened.enter_context(Assistant(settings=settings, library=library))

    def _writer(self, opened: ExitStack) -> Library:
        opened.enter_context(self._writing)
        try:
            memory = Memory(self._path, create=False)
        except MemoryBusy:
            return self.reading()
        memory.downloads.can_be_fetched = False
        return Library(self.settings, self._models, memory)

    def _offered(self, memory: Memory) -> list[Stream]:
        """With `--stream`, that is the one that a request means."""
        return [memory.stream(self.settings.stream)] if self.settings.stream else memory.streams()
