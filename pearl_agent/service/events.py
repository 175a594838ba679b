"""Server-sent events: from any thread, to every client that keeps up."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from pearl_agent.service import limits
from pearl_agent.service.refusals import Refusal


def framed(event: str, data: object) -> str:
    return f"event: {event}\ndata: {json.dumps(data)}\n\n"


class Mailbox:
    """One client's events. Made on the event loop; any thread may post, and never waits."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: asyncio.Queue[str | None] = asyncio.Queue()
        self._is_open = True

    def post(self, frame: str | None) -> None:
        """`None` is the end."""
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._put, frame)

    def _put(self, frame: str | None) -> None:
        if self._is_open:
            self._is_open = frame is not None and self._waiting.qsize() < limits.UNSENT_EVENTS
            self._waiting.put_nowait(frame if self._is_open else None)

    async def frames(self) -> AsyncIterator[str]:
        while True:
            try:
                async with asyncio.timeout(limits.KEEP_ALIVE_SECONDS):
                    frame = await self._waiting.get()
            except TimeoutError:
                frame = ":\n\n"  # A comment, so that a proxy sees that the stream is in use.
            if frame is None:
                return
            yield frame


class EventStream(StreamingResponse):
    """Sends a mailbox's events, and calls `finish` however that ends."""

    media_type = "text/event-stream"

    def __init__(
        self, mailbox: Mailbox, finish: Callable[[], object], status_code: int = 200
    ) -> None:
        super().__init__(mailbox.frames(), status_code, {"X-Accel-Buffering": "no"})
        self._finish = finish

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._finish()


class Events:
    """The clients of `/api/events`."""

    def __init__(self) -> None:
        self._clients: set[Mailbox] = set()
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._clients)

    def publish(self, event: str, data: object) -> None:
        frame = framed(event, data)
        for client in self._clients.copy():
            client.post(frame)

    def subscribe(self, first: str) -> EventStream:
        if self._is_closed:
            raise Refusal(503, "The service is stopping.")
        if len(self._clients) >= limits.EVENT_CLIENTS:
            raise Refusal(503, f"{limits.EVENT_CLIENTS} clients follow the events. Close one.")
        self._clients.add(client := Mailbox())
        client.post(first)
        return EventStream(client, lambda: self._clients.discard(client))

    def close(self) -> None:
        self._is_closed = True
        for client in self._clients.copy():
            client.post(None)
