"""The one check in front of every route: Host, Origin, token, and then the size of the body."""

import asyncio
import ipaddress
import socket
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pearl_agent.service import limits
from pearl_agent.service.refusals import Refusal, refusal
from pearl_agent.service.tokens import Token

_PAGE = [file.name for file in Path(__file__).with_name("page").glob("*") if file.is_file()]
OPEN = frozenset({"/", "/health", "/api/login", *(f"/page/{name}" for name in _PAGE)})
"""The only paths that need no token. None of them gives anything that the memory holds."""
UPLOADING = frozenset({"/api/names/photo"})

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob: data:; media-src 'self' blob:; manifest-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
"""A route's own header of the same name stands."""


def host_in(text: str) -> str:
    """The host of `name:port` or of a URL, in the form in which hosts are compared."""
    try:
        return (urlsplit(text if "://" in text else f"//{text}").hostname or "").rstrip(".")
    except ValueError:
        return ""


class Guard:
    """`names` are those by which a reverse proxy, or the network's DNS, calls the service."""

    def __init__(self, app: ASGIApp, token: Token, names: Iterable[str] = ()) -> None:
        self._app, self._token = app, token
        self._proxies = {host_in(name) for name in names}
        machine = socket.gethostname().lower()
        self._names = {"localhost", machine, f"{machine.partition('.')[0]}.local", *self._proxies}
        self._uploads = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope, receive)
        try:
            _check_head(scope)
            self._check_host(request)
            self._check_origin(request)
            if scope["path"] not in OPEN:
                self._check_token(request)
            with suppress(ClientDisconnect):
                await self._pass_on(request, send_marked)
        except Refusal as refused:
            challenge = {"WWW-Authenticate": "Bearer"} if refused.status == 401 else {}
            await refusal(refused.status, str(refused), challenge)(scope, receive, send_marked)
        return None

    def _check_host(self, request: Request) -> None:
        """Rebinding needs a name that its attacker controls, so any plain address is safe."""
        host = host_in(request.headers.get("host", ""))
        try:
            ipaddress.ip_address(host)
        except ValueError:
            if host not in self._names:
                raise Refusal(
                    403, "This host name is not allowed. Start the service with --allow-host NAME."
                ) from None

    def _check_origin(self, request: Request) -> None:
        origin = request.headers.get("origin")
        if origin is None or origin.partition("://")[2].lower() == request.headers["host"].lower():
            return
        # A proxy may have put its own way of reaching the service in the Host header.
        if host_in(origin) not in self._proxies or _is_from_elsewhere(request):
            raise Refusal(
                403, "Requests from other sites are refused. For a proxy, use --allow-host NAME."
            )

    def _check_token(self, request: Request) -> None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._token.matches(bearer):
            return
        cookie = request.cookies.get(self._token.cookie_name, "")
        if not self._token.matches_cookie(cookie) or _is_from_elsewhere(request):
            raise Refusal(401, "The token is missing or wrong. Send Authorization: Bearer TOKEN.")

    async def _pass_on(self, request: Request, send: Send) -> None:
        is_upload = request.scope["path"] in UPLOADING
        if is_upload and self._uploads >= limits.UPLOADS:
            raise Refusal(429, f"{limits.UPLOADS} uploads are under way. Try again shortly.")
        self._uploads += is_upload
        try:
            if is_upload:
                body = await _body(request, limits.UPLOAD_BYTES, limits.UPLOAD_SECONDS)
            else:
                body = await _body(request, limits.BODY_BYTES, limits.BODY_SECONDS)
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def receive() -> Message:
                return unread.pop() if unread else await request.receive()

            await self._app(request.scope, receive, send)
        finally:
            self._uploads -= is_upload


def _check_head(scope: Scope) -> None:
    """The server's own limit holds only for a head that comes in pieces."""
    parts = [scope["raw_path"], scope["query_string"], *chain(*scope["headers"])]
    if sum(map(len, parts)) > limits.HEADER_BYTES:
        raise Refusal(431, f"The URL and headers may have {limits.HEADER_BYTES // 1024} KiB.")


def _is_from_elsewhere(request: Request) -> bool:
    """SameSite does not tell a host's ports apart, and a picture is fetched with no Origin."""
    return request.headers.get("sec-fetch-site") in ("same-site", "cross-site")


async def _body(request: Request, most: int, seconds: float) -> bytes:
    too_large = Refusal(413, f"The body may have up to {most // 1024:,} KiB. Send less.")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, f"The body did not arrive within {seconds:g} s.") from None
    return bytes(body)
