"""The running service: a library, its streams, and what the routes ask of them.

A route takes it as `service: Running`. One that reads is a plain `def`, and so runs on a thread.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from time import monotonic
from typing import Annotated, Any, Literal, Unpack

from fastapi import Depends, Request

from pearl_agent.agent.turn import check_message
from pearl_agent.agent.turns import Token, Turn
from pearl_agent.assistant import Asking, Assistant
from pearl_agent.errors import InputError, PearlError
from pearl_agent.library import Library
from pearl_agent.methods import method_named
from pearl_agent.service.events import Events
from pearl_agent.service.listing import Entry
from pearl_agent.service.placing import unplaced
from pearl_agent.service.playing import Played
from pearl_agent.service.questions import Question, Questions
from pearl_agent.service.refusals import Refusal
from pearl_agent.service.schemas import Health, StreamStatus

log = logging.getLogger(__name__)

Change = Literal["names", "watches"]

_TICK_SECONDS = 0.2
_STATE_SECONDS = 1.0
_RETRY_SECONDS = 10.0
_CLOSING_SECONDS = 3.0
_BEST_FIRST = ("live", "playing", "ended", "starting", "down")
_CHANGES: dict[str, Change] = {"definition": "names", "correction": "names", "watch": "watches"}


class Service:
    def __init__(self, library: Library, entries: Sequence[Entry]) -> None:
        self.library, self.memory, self.settings = library, library.memory, library.settings
        self.events, self.questions = Events(), Questions()
        self.failure: PearlError | None = None
        """Why the service cannot go on, if so."""
        self._ready, self._stopping = threading.Event(), threading.Event()
        self.streams = [Played(entry, library, self._ready) for entry in entries]
        method = method_named(self.settings.method, self.settings)
        self._unplaced = unplaced(method, [each.name for each in self.streams])

    def start(self) -> None:
        for job in (self._load, self._tick):
            threading.Thread(target=job, name=f"pearl{job.__name__}", daemon=True).start()
        for stream in self.streams:
            stream.start()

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
        for each in (*self.streams, self.questions):
            each.join(max(0.0, deadline - monotonic()))

    def stream(self, name: str | None = None) -> Played:
        """The stream of this name. Without one, the first of those that are most nearly live."""
        if not name:
            return min(self.streams, key=lambda e: (not e.assistant, _BEST_FIRST.index(e.state)))
        for stream in self.streams:
            if stream.is_called(name):
                return stream
        served = ", ".join(repr(stream.name) for stream in self.streams)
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

    def statuses(self) -> list[StreamStatus]:
        return [stream.status() for stream in self.streams]

    def changed(self, what: Change) -> None:
        """Tell the clients to fetch something again. Any thread may call this."""
        self.events.publish("changed", {"what": what})

    def health(self) -> Health:
        stalled = ["streams"] if any(each.has_stalled() for each in self.streams) else []
        status = "stalled" if stalled else "ok" if self._ready.is_set() else "starting"
        return Health(status=status, stalled=stalled)

    def ask(
        self,
        text: str,
        stream: str | None = None,
        on_token: Callable[[str], object] = lambda text: None,
        **how: Unpack[Asking],
    ) -> Question[dict[str, Any]]:
        """Queue a remote turn. `await service.ask(...).answered(request)` gives its JSON."""
        check_message(text)
        if stream:
            self.stream(stream)
        elif len(self.streams) > 1:
            if how.get("box") or how.get("at") is not None:
                raise InputError("A box or a time belongs to one stream. Say which, as stream.")
            how["method"] = self._unplaced

        def answer(unwanted: threading.Event) -> dict[str, Any]:
            assistant = self.settled(stream, unwanted)
            where = {"stream": assistant.stream.name}
            how.update({"cancel": unwanted, "remote": True})
            with closing(assistant.events(text, **how)) as events:
                for event in events:
                    if isinstance(event, Token):
                        on_token(event.text)
                        said = {"conversation": how.get("conversation", ""), "text": event.text}
                        self.events.publish("token", where | said)
            assert isinstance(event, Turn)
            if event.kind in _CHANGES:
                self.changed(_CHANGES[event.kind])
            return event.to_json() | where

        return self.questions.submit(answer)

    def settled(self, name: str | None, unwanted: threading.Event) -> Assistant:
        """`assistant`, once the stream has either started or failed to."""
        while self.stream(name).state == "starting" and not unwanted.wait(0.05):
            pass
        return self.assistant(name)

    def _load(self) -> None:
        try:
            self.library.models.expect_answers().load()
            self.library.bind_models()
            self._ready.set()
        except PearlError as error:
            self.failure = error

    def _tick(self) -> None:
        while not self._stopping.wait(_STATE_SECONDS):
            self.events.publish("state", [each.model_dump() for each in self.statuses()])


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Running = Annotated[Service, Depends(_service_of)]
