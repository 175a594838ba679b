"""uvicorn's HTTP, with the limits that it lacks: on connections, and on slow clients."""

import asyncio
import json
import socket
from contextlib import suppress

from uvicorn.protocols.http.h11_impl import H11Protocol

from pearl_agent.service import limits

_FULL = json.dumps({"error": "The service has too many connections. Try again shortly."}).encode()
_REFUSAL = (
    b"HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\nretry-after: 1\r\n"
    b"connection: close\r\ncontent-length: %d\r\n\r\n%s" % (len(_FULL), _FULL)
)


class Connection(H11Protocol):
    _head_due: asyncio.TimerHandle | None = None
    _read_due: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # asyncio leaves this out on a socket that it is handed, and each reply then takes 40 ms.
        with suppress(OSError):
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._await_head()
        if len(self.connections) > limits.CONNECTIONS:
            # Those that have asked for nothing must not keep out one that may.
            silent = [c for c in self.connections if isinstance(c, Connection) and c._is_silent()]
            oldest = min(silent, key=lambda each: each._head_due.when() if each._head_due else 0)
            oldest._turn_away()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._head_due, self._read_due):
            if timer:
                timer.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._await_head()
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._read_due = self.loop.call_later(limits.UNREAD_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._read_due:
            self._read_due.cancel()

    def _is_silent(self) -> bool:
        is_between = self.cycle is None or self.cycle.response_complete
        return is_between and not self.transport.get_write_buffer_size()

    def _turn_away(self) -> None:
        self.connections.discard(self)
        if self.cycle is None:
            self.transport.write(_REFUSAL)
        self.transport.close()

    def _await_head(self) -> None:
        if self._head_due:
            self._head_due.cancel()
        self._head_due = self.loop.call_later(limits.HEADER_SECONDS, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()
