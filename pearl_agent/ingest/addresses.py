"""Where notices are sent, through Apprise. An address is a secret, and stays in this module."""

import hashlib
import logging
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from pearl_agent.errors import InputError
from pearl_agent.memory.notices import Notice

_TITLE = "PEARL Agent"
"""It holds no word of the user's, since some services take markup in a title."""


class Address:
    """It prints as its place among the addresses, and its kind."""

    def __init__(self, url: str, place: int) -> None:
        import apprise  # It takes a second to load.

        logging.getLogger("apprise").disabled = True  # Its messages quote tokens.
        self._url, self._place = url.strip(), place
        self._asset = apprise.AppriseAsset(async_mode=False, app_id=_TITLE, app_desc=_TITLE)
        try:
            service = apprise.Apprise.instantiate(self._url, self._asset) or self._webhook()
        except ValueError:
            service = None
        if not service:
            scheme = re.match(r"[a-zA-Z][a-zA-Z0-9]{1,15}://", self._url)
            raise InputError(
                f"Notices cannot be sent to address {place}{f' ({scheme[0]}…)' if scheme else ''}. "
                "Write it as an Apprise URL, such as ntfy://TOPIC or https://HOST/PATH."
            )
        self._service: Any = service

    def __repr__(self) -> str:
        return f"address {self._place} ({self._service.service_name})"

    @cached_property
    def digest(self) -> str:
        """What stands for it in the memory. It is slow to make, as an address may be guessed."""
        url = self._url.encode(errors="replace")
        return hashlib.scrypt(url, salt=b"pearl notify", n=2**14, r=8, p=1, dklen=16).hex()

    def send(self, notice: Notice, when: str, jpeg: bytes | None) -> bool:
        """Whether it was taken. One thread at a time may call this."""
        import apprise
        from apprise.attachment.memory import AttachMemory
        from apprise.plugins.custom_json import NotifyJSON

        if isinstance(self._service, NotifyJSON):
            self._service.payload_extras["notice"] = notice.to_json()
        pictures = apprise.AppriseAttachment()
        if jpeg and self._service.attachment_support:
            name = f"notice-{notice.id}.jpg"
            pictures.add(AttachMemory(jpeg, name, "image/jpeg"))  # type: ignore[no-untyped-call]
        sender = apprise.Apprise(self._service, asset=self._asset)
        body = f"{notice.answer}\n{notice.stream}, {when}"
        return bool(sender.notify(body, _TITLE, body_format="text", attach=pictures or None))

    def _webhook(self) -> Any:
        """A web address of no known service gets JSON, with its path and query as they stand."""
        import apprise

        parts = urlsplit(self._url)
        if parts.scheme not in {"http", "https"} or not parts.hostname or parts.port == 0:
            return None
        scheme, host = parts.scheme.replace("http", "json"), parts.netloc.rpartition("@")[2]
        hook: Any = apprise.Apprise.instantiate(f"{scheme}://{host}", self._asset)
        if hook:
            hook.fullpath = parts.path + f"?{parts.query}" * bool(parts.query)
            hook.user = parts.username and unquote(parts.username)
            hook.password = parts.password and unquote(parts.password)
            hook.redirects = False  # Most would turn the POST into a GET, and seem to succeed.
        return hook


def addresses_of(urls: Sequence[str]) -> list[Address]:
    """Raises for one that cannot be used. Nothing is sent."""
    places = {url.strip(): place for place, url in reversed([*enumerate(urls, start=1)])}
    return [Address(url, places[url]) for url in sorted(places, key=places.__getitem__)]
