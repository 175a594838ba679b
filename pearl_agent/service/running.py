"""The running service: a library, its streams, and what the routes ask of them.

A route takes it as `service: Running`. One that reads is a plain `def`, and so runs on a thread.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import monotonic
from typing import Annotated

from fastapi import Depends, Request

from pearl_agent.agent.model_calls import warm_up
from pearl_agent.assistant import Assistant
from pearl_agent.errors import InputError, ModelError, PearlError
from pearl_agent.library import Library
from pearl_agent.service.listing import Entry, placed_in
from pearl_agent.service.playing import Played
from pearl_agent.service.questions import Questions
from pearl_agent.service.reception import Reception
from pearl_agent.service.refusals import Refusal
from pearl_agent.service.replays import Replays
from pearl_agent.service.schemas import Health, Stage, StreamStatus

log = logging.getLogger(__name__)

RETRY_SECONDS = 10.0
STALL_SECONDS = 60.0
_NOTICE_SECONDS, _STATE_SECONDS = 0.1, 1.0
_CLOSING_SECONDS = 3.0
_BEST_FIRST = ("live", "playing", "ended", "starting", "down")


class Service(Reception):
    def __init__(self, library: Library, entries: Sequence[Entry]) -> None:
        super().__init__(library.settings)
        self.library, self.memory = library, library.memory
        self.replays = Replays()
        self.failure: BaseException | None = None
        """Why the service cannot go on, if so."""
        self._can_see, self._stopping = threading.Event(), threading.Event()
        self._is_loaded = False
        self._failing: dict[Callable[[], None], Stage] = {}
        self._told = next((notice.id for notice in self.memory.notices.last(1)), 0)
        self._chores: list[threading.Thread] = []
        entries = placed_in(self.memory.streams(), entries)
        self.streams = [Played(entry, library, self._can_see) for entry in entries]

    def start(self) -> None:
        threading.Thread(target=self._load, name="pearl-load", daemon=True).start()
        for at, stream in enumerate(self.streams):
            stream.start(after=self.streams[:at])
        self._repeat(self._tell_state, _STATE_SECONDS, "streams")
        self._repeat(self._tell_notices, _NOTICE_SECONDS, "notices")

    def stop(self) -> None:
        """End the answers and event streams, so that no connection is left to wait for."""
        self._stopping.set()
        self.questions.close()
        self.events.close()

    def close(self) -> None:
        self.stop()
        deadline = monotonic() + _CLOSING_SECONDS
        for stream in self.streams:
            stream.stop()
        busy: list[Played | threading.Thread | Questions] = [*self.streams, *self._chores]
        for each in [*busy, self.questions]:
            each.join(max(0.0, deadline - monotonic()))

    def stream(self, name: str | None = None) -> Played:
        """The stream of this name. Without one, the first of those that are most nearly live."""
        if not name:
            return min(self.streams, key=lambda e: (_BEST_FIRST.index(e.state), not e.assistant))
        for stream in self.streams:
            if stream.is_called(name):
                return stream
        served = ", ".join(map(repr, self.stream_names()))
        raise Refusal(404, f"No stream of that name is being served. There are: {served}.")

    def assistant(self, name: str | None = None) -> Assistant:
        """The assistant of `stream(name)`. Ask again each time, for it may be replaced."""
        stream = self.stream(name)
        if assistant := stream.assistant:
            return assistant
        raise Refusal(503, stream.status().error or f"{stream.name} is starting. Try again.")

    def assistants(self) -> list[Assistant]:
        """Those of all the streams that have one."""
        return [assistant for stream in self.streams if (assistant := stream.assistant)]

    def called(self, name: str) -> str:
        return self.stream(name).name

    def stream_names(self) -> list[str]:
        return [stream.name for stream in self.streams]

    def statuses(self) -> list[StreamStatus]:
        return [stream.status() for stream in self.streams]

    def reading(self) -> AbstractContextManager[Library]:
        return nullcontext(self.library)

    @contextmanager
    def lending(
        self, stream: str | None, unwanted: threading.Event | None = None, *, write: bool = False
    ) -> Iterator[Assistant]:
        yield self.settled(stream, unwanted) if unwanted else self.assistant(stream)

    def settled(self, stream: str | None, unwanted: threading.Event) -> Assistant:
        """`assistant`, once the stream has either started or failed to."""
        while self.stream(stream).state == "starting" and not unwanted.wait(0.05):
            pass
        return self.assistant(stream)

    def health(self) -> Health:
        """It takes no lock, so that it answers whatever has stalled."""
        stalled = set(self._failing.copy().values())
        if any(stream.has_stalled for stream in self.streams):
            stalled.add("streams")
        if self._is_loaded and self.library.worker.has_stalled(STALL_SECONDS):
            stalled.add("worker")
        if stalled:
            return Health(status="stalled", stalled=sorted(stalled))
        return Health(status="ok" if self._is_loaded else "starting", stalled=[])

    def _load(self) -> None:
        """A model's server may come up later than we do. A wrong setting will not mend itself."""
        models = self.library.models
        try:
            models.expect_answers()
            while not self._is_loaded and not self._stopping.is_set():
                try:
                    models.load(vlm=False)
                    self.library.bind_models()
                    self._can_see.set()
                    models.load()
                    warm_up(models, self._prompts, self._method.users_tools(self._extra))
                except PearlError as error:
                    is_outage = isinstance(error.__context__, ModelError)
                    if isinstance(error, InputError) and not is_outage:
                        raise
                    if self._load not in self._failing:
                        log.warning("Loading a model will be tried again. %s", error)
                    self._failing[self._load] = "models"
                    self._stopping.wait(RETRY_SECONDS)
                else:
                    self._failing.pop(self._load, None)
                    self._is_loaded = True
        except BaseException as error:
            self._give_up(error)

    def _give_up(self, error: BaseException) -> None:
        if not self._stopping.is_set():
            self.failure = self.failure or error

    def _repeat(self, chore: Callable[[], None], seconds: float, stage: Stage) -> None:
        def run() -> None:
            while not self._stopping.wait(seconds):
                try:
                    chore()
                    self._failing.pop(chore, None)
                except Exception as error:
                    if chore not in self._failing and not self._stopping.is_set():
                        bug = None if isinstance(error, PearlError) else error
                        log.warning("The %s are held up. %s", stage, error, exc_info=bug)
                    self._failing[chore] = stage

        self._chores.append(threading.Thread(target=run, name=f"pearl-{stage}", daemon=True))
        self._chores[-1].start()

    def _tell_state(self) -> None:
        try:
            self.library.worker.check()
        except BaseException as error:  # No stream can go on without it.
            self._give_up(error)
        for stream in self.streams:
            stream.note_progress()
        if self.events:
            self.events.publish("state", [each.model_dump() for each in self.statuses()])

    def _tell_notices(self) -> None:
        for notice in self.memory.notices.after(self._told):
            self._told = notice.id
            self.events.publish("notice", notice.to_json())


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Running = Annotated[Service, Depends(_service_of)]
