"""The service on a port, from opening its memory to letting go of it."""

import socket
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from types import FrameType
from typing import Self

import uvicorn

from pearl_agent.config import Settings, default_memory
from pearl_agent.errors import InputError
from pearl_agent.library import Library
from pearl_agent.service import limits
from pearl_agent.service.app import build_app
from pearl_agent.service.connections import Connection
from pearl_agent.service.listing import Entry
from pearl_agent.service.running import Service
from pearl_agent.service.tokens import Token

_GRACE_SECONDS = 2


class Server:
    """Bad input is refused here, before anything starts. Port 0 takes a free one."""

    def __init__(
        self,
        entries: Sequence[Entry],
        settings: Settings,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        hosts: Iterable[str] = (),
    ) -> None:
        memory = settings.memory or default_memory("served", "streams")
        with ExitStack() as opened:
            self._socket = opened.enter_context(_listen(host, port))
            library = Library(settings.model_copy(update={"memory": memory}))
            opened.callback(library.close, _GRACE_SECONDS)
            self.token = Token.of(library.memory.path)
            self.service = Service(library, entries)
            opened.callback(self.service.close)
            config = uvicorn.Config(
                build_app(self.service, self.token, hosts),
                http=Connection,
                loop="asyncio",
                ws="none",
                lifespan="on",
                log_config=None,
                log_level="error",
                access_log=False,
                proxy_headers=False,
                server_header=False,
                h11_max_incomplete_event_size=limits.HEADER_BYTES,
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
            self._uvicorn = _Uvicorn(config, self.service)
            self._opened = opened.pop_all()
        address, self.port = self._socket.getsockname()[:2]
        address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        self.url = f"http://{f'[{address}]' if ':' in address else address}:{self.port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def run(self) -> None:
        """Serve until `stop` or, on the main thread, a signal."""
        self.service.start()
        self._uvicorn.run([self._socket])
        if self.service.failure:
            raise self.service.failure

    def stop(self) -> None:
        self._uvicorn.should_exit = True


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn's own would raise the signal again, before the memory is closed."""
        self.should_exit = True

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or bool(self._service.failure)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.stop()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0].rstrip(".")
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from None
