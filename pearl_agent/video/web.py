"""Asking a camera over HTTP.

The standard library carries the request, since it puts up with cheap cameras' headers, which
stricter clients refuse, and logs no URL. No error that leaves this module quotes one either.
"""

import ipaddress
import socket
import ssl
import time
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from http.client import HTTPException, HTTPResponse

import httpx2

from pearl_agent.errors import InputError
from pearl_agent.video.address import Address

ANSWER_SECONDS = 8.0
REFUSED = "access was refused. Check the user name and password"
SILENT = "it does not answer. Check the address and that the stream is running"
NO_VIDEO = "it is not a video. Give the address of the stream, not of a page that shows it"

_PICTURE_SECONDS = 15.0
_MAX_REDIRECTS = 10
_CHUNK_BYTES = 256 * 1024
_HEADERS = {"User-Agent": "pearl-agent", "Accept": "*/*", "Cache-Control": "no-cache"}


def refusal(address: Address, problem: str) -> InputError:
    return InputError(f"Cannot open {address.shown}: {problem}.")


def failed(cause: object) -> str:
    return f"{cause}. Check the address and that the stream is running"


def is_nearby(host: str) -> bool:
    """Whether a host is this machine or on its own network, where a proxy has no business."""
    with suppress(ValueError):
        return not ipaddress.ip_address(host).is_global
    if "." not in host or host.endswith((".local", ".localhost", ".lan", ".internal", ".arpa")):
        return True
    with suppress(OSError, ValueError):
        return any(is_nearby(str(found[4][0])) for found in socket.getaddrinfo(host, None))
    return False


class Reply:
    """The body of an answer. It simply ends when the connection fails, or pictures are overdue."""

    def __init__(self, response: HTTPResponse) -> None:
        self.kind = response.headers.get("Content-Type", "").lstrip("\"' ").lower()
        if self.kind.startswith("multipart"):
            response.length = None  # Some cameras state that of the first picture.
        self.length = response.length
        self._deadline = 0.0
        self.extend()
        self._response = response
        self._ahead = b""

    def extend(self) -> None:
        """Call this at each picture. Otherwise a trickle of junk would be read for ever."""
        self._deadline = time.monotonic() + _PICTURE_SECONDS

    def peek(self) -> bytes | None:
        """All that has been peeked at, now a chunk longer, or None at the end."""
        chunk = self._receive(_CHUNK_BYTES)
        self._ahead += chunk
        return self._ahead if chunk else None

    def read(self, size: int = _CHUNK_BYTES) -> bytes:
        """What has arrived, waiting only if nothing has."""
        chunk, self._ahead = self._ahead[:size], self._ahead[size:]
        return chunk or self._receive(size)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def close(self) -> None:
        self._response.close()

    def _receive(self, size: int) -> bytes:
        with suppress(OSError, HTTPException, ValueError):
            if time.monotonic() < self._deadline:
                return self._response.read1(size)
        self.close()
        return b""


class Client:
    """Asks one address again and again, over one connection at a time."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._cookies = urllib.request.HTTPCookieProcessor()
        self._logins: dict[tuple[str, bytes], httpx2.Auth] = {}

    def get(self) -> Reply:
        """Raises InputError."""
        try:
            response = self._follow(httpx2.URL(self.address.url))
            if response.status < 300:
                return Reply(response)
            response.close()
            problem = failed(f"the server answered {response.status}")
            problem = REFUSED if response.status in (401, 403) else problem
        except OSError as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            problem = failed(getattr(cause, "strerror", None) or "the connection was closed")
            problem = SILENT if isinstance(cause, TimeoutError) else problem
        except (HTTPException, httpx2.InvalidURL, ValueError, OverflowError):
            problem = failed("its answer is not HTTP, or leads to no usable address")
        # Raised here, since even `from None` keeps the original as the error's context.
        raise refusal(self.address, problem)

    def _follow(self, url: httpx2.URL) -> HTTPResponse:
        for _ in range(_MAX_REDIRECTS):
            response = self._log_in(url)
            if response.status // 100 != 3 or not (location := response.headers["Location"]):
                break
            response.close()
            target = url.join(location)
            is_as_safe = target.host == url.host and target.scheme in (url.scheme, "https")
            keeps_password = is_as_safe and not target.userinfo
            url = target.copy_with(userinfo=url.userinfo) if keeps_password else target
        return response

    def _log_in(self, url: httpx2.URL) -> HTTPResponse:
        """The password is sent only once it is asked for, and in the way that it is asked for."""
        site = url.scheme, url.netloc
        request = httpx2.Request("GET", url.copy_with(userinfo=b"", fragment=None))
        response = self._send(next(self._logins.get(site, httpx2.Auth()).auth_flow(request)))
        if response.status != 401 or not url.userinfo:
            return response
        response.close()
        ways = response.headers.get_all("WWW-Authenticate", [])
        self._logins[site] = httpx2.BasicAuth(url.username, url.password)
        for way in (way for way in ways if way.lower().startswith("digest ")):
            digest = httpx2.DigestAuth(url.username, url.password)
            flow = digest.auth_flow(request)
            challenge = httpx2.Response(401, headers={"WWW-Authenticate": way}, request=next(flow))
            with suppress(httpx2.ProtocolError, NotImplementedError, KeyError, ValueError):
                request, self._logins[site] = flow.send(challenge), digest
                return self._send(request)
        return self._send(next(self._logins[site].auth_flow(request)))

    def _send(self, request: httpx2.Request) -> HTTPResponse:
        opener = urllib.request.OpenerDirector()
        opener.add_handler(self._cookies)
        opener.add_handler(urllib.request.UnknownHandler())
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.HTTPSHandler(context=_encryption()))
        if urllib.request.getproxies() and not is_nearby(request.url.host):
            opener.add_handler(urllib.request.ProxyHandler())
        login = {name: value for name, value in request.headers.items() if name == "authorization"}
        asked = urllib.request.Request(str(request.url), headers=_HEADERS | login)
        response: HTTPResponse = opener.open(asked, timeout=ANSWER_SECONDS)
        return response


@cache
def _encryption() -> ssl.SSLContext:
    """Cameras sign their own certificates, so none is checked, just as FFmpeg checks none."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
