"""A connection to a server that speaks the OpenAI protocol."""

import base64
import ipaddress
import json
import os
import re
import socket
import ssl
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
import openai

from pearl_agent.errors import InputError, ModelError
from pearl_agent.models.server.errors import explain

_RETRIES = 2


@dataclass(frozen=True)
class Listing:
    """What a server says of a model."""

    name: str
    owner: str | None
    context: int | None
    parameters: int | None

    @classmethod
    def of(cls, model: openai.types.Model) -> "Listing":
        """Beyond the protocol, vLLM adds `max_model_len` and llama.cpp adds `meta`."""
        meta = getattr(model, "meta", None) or {}
        context = getattr(model, "max_model_len", None) or meta.get("n_ctx")
        return cls(model.id, model.owned_by, context, meta.get("n_params"))


class Server:
    """Credentials in the URL become a header, and so appear in no message or log."""

    def __init__(self, url: str) -> None:
        url = url.strip()
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_sound = False
        # An unescaped slash in a password moves the rest of it past the host.
        if not is_sound or "@" in parts.path + parts.query + parts.fragment:
            raise InputError(
                "The server's URL cannot be read. Write it as http://HOST:PORT/v1, "
                "with any signs in a password percent-encoded."
            )
        path = re.sub(r"/(chat/completions|embeddings|models)$", "", parts.path.rstrip("/"))
        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path or '/v1'}"
        key = os.environ.get("PEARL_API_KEY", "").strip()
        if not key.isascii() or not key.isprintable():
            raise InputError("PEARL_API_KEY holds a character that no key has. Set it again.")
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        login = base64.b64encode(f"{user}:{password}".encode()).decode()
        self._secrets = [secret for secret in (key, password, user and login) if secret]
        self._seconds = read_number("PEARL_SERVER_TIMEOUT") or 120.0
        is_local = is_this_machine(parts.hostname or "")
        has_proxy = bool(getproxies().keys() & {parts.scheme, "all"})
        self._is_proxied = has_proxy and not is_local and not proxy_bypass(parts.hostname or "")
        self._client = openai.OpenAI(
            base_url=self.address,
            api_key=key or "none",  # Left out, OPENAI_API_KEY would go to this server.
            default_headers={"Authorization": f"Basic {login}"} if user or password else None,
            default_query=dict(parse_qsl(parts.query)),
            timeout=openai.Timeout(self._seconds, connect=min(5.0, self._seconds)),
            max_retries=_RETRIES,
            http_client=_http_client(is_local),
        )

    def list_models(self) -> dict[str, Listing]:
        with self.explaining_errors():
            return {model.id: Listing.of(model) for model in self._client.models.list().data or ()}

    def find_model(self, name: str | None, flag: str) -> Listing:
        """The model of that name, or with no name the only one. `flag` is how users name it."""
        try:
            listings = self.list_models()
        except ModelError as error:
            raise InputError(str(error)) from None
        if name is None and len(listings) == 1:
            return next(iter(listings.values()))
        # Ollama takes a name without its default tag, and Gemini one without its prefix.
        for spelling in (name or "", f"{name}:latest", f"models/{name}"):
            if spelling in listings:
                return listings[spelling]
        offered = ", ".join(list(listings)[:8]) or "no model"
        raise InputError(
            f"The server at {self.address} offers {offered}{f', not {name}' if name else ''}. "
            f"Name one of its models with {flag}."
        )

    def post(self, path: str, body: Mapping[str, Any]) -> Generator[dict[str, Any]]:
        """The reply's JSON objects: one, or those of a stream. Closing this hangs up."""
        with (
            self.explaining_errors(),
            self._client.post(
                path, body=body, cast_to=object, stream=True, stream_cls=openai.Stream[object]
            ) as events,
        ):
            is_stream = "event-stream" in events.response.headers.get("Content-Type", "")
            for event in events if is_stream else [json.loads(events.response.read())]:
                if event.get("error"):  # LM Studio fails with a status of 200.
                    raise explain(self.address, None, event, self._secrets)
                yield event

    def list_natively(self, path: str) -> list[dict[str, Any]] | None:
        """The models on a route of the server's own, beside /v1. None if it has no such route."""
        if not self.address.endswith("/v1"):
            return None
        url = self.address.removesuffix("/v1") + path
        try:
            with self.explaining_errors():
                reply = self._client.get(url, cast_to=object, options={"max_retries": 0})
                return [dict(model) for model in reply["models"] or ()]
        except ModelError:
            return None

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Around a request and the reading of its reply."""
        server = f"The server at {self.address}"
        try:
            yield
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise ModelError(
                f"{server} was silent for {self._seconds:g} s. "
                "Check its load, lower --max-frames, or raise PEARL_SERVER_TIMEOUT."
            ) from None
        except (openai.APIConnectionError, httpx2.RequestError):
            remedy = "Add its host to NO_PROXY" if self._is_proxied else "Start it"
            way = " through the proxy" if self._is_proxied else ""
            raise ModelError(
                f"{server} is out of reach{way}. {remedy}, or check the URL."
            ) from None
        except openai.APIError as error:
            status = error.status_code if isinstance(error, openai.APIStatusError) else None
            body = error.body or error.message
            raise explain(self.address, status, body, self._secrets) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            # The client does not validate replies, so another shape shows only as it is read.
            raise ModelError(
                f"{server} does not answer in the OpenAI protocol. Check that the URL ends in /v1."
            ) from None


def read_number(variable: str) -> float | None:
    """A positive number from the environment, if it is set."""
    text = os.environ.get(variable, "").strip()
    if not text:
        return None
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not float(text):
        raise InputError(f"{variable} cannot be {text!r}. Set it to a positive number.")
    return float(text)


def is_this_machine(host: str) -> bool:
    host = host.lower().rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost" or host == socket.gethostname().lower()
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _http_client(is_local: bool) -> Any:
    """To a proxy, localhost is itself, so it would get the frames and the server would not."""
    if is_local:
        return openai.DefaultHttpxClient(trust_env=False, verify=ssl.create_default_context())
    try:
        return openai.DefaultHttpxClient()
    except (ImportError, ValueError):
        raise InputError(
            "The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used. "
            "Write it as http://HOST:PORT, or for SOCKS run `pip install socksio`."
        ) from None
