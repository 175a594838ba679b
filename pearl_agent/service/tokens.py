"""The service's one secret, and the cookie that a browser holds in its place."""

import hashlib
import hmac
import logging
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Self

from pearl_agent import files
from pearl_agent.errors import InputError
from pearl_agent.memory.folder import explaining_faults

log = logging.getLogger(__name__)

FILE = "token"
_SHORT = 16


class Token:
    def __init__(self, secret: str, kept_in: Path | None = None) -> None:
        if not (secret.isascii() and secret.isprintable()):
            where = kept_in or "PEARL_TOKEN"
            raise InputError(f"The token in {where} must be one line of ASCII, to fit a header.")
        self.secret, self.kept_in = secret, kept_in
        # A browser sends a cookie to every port of a host, so it must not be the token itself,
        # and two services on one host need two names.
        self.cookie = self._derived("cookie")
        self.cookie_name = f"pearl-{self._derived('name')[:8]}"

    @classmethod
    def of(cls, memory: Path) -> Self:
        """`PEARL_TOKEN`, or else the one in the folder of a memory that is open for writing."""
        if given := os.environ.get("PEARL_TOKEN", "").strip():
            if len(given) < _SHORT:
                log.warning("PEARL_TOKEN is easy to guess. Use %d characters or more.", _SHORT)
            return cls(given)
        path = memory / FILE
        with explaining_faults(memory):
            path.touch(0o600)
            with suppress(OSError):  # Some file systems have no permissions.
                path.chmod(0o600)
            if not (secret := files.read_text(path, files.TOKEN).strip()):
                secret = secrets.token_urlsafe(32)
                path.write_text(f"{secret}\n")
        return cls(secret, path)

    def matches(self, offered: str) -> bool:
        return _equal(offered.strip(), self.secret)

    def matches_cookie(self, offered: str) -> bool:
        return _equal(offered, self.cookie)

    def _derived(self, purpose: str) -> str:
        return hmac.new(self.secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()


def _equal(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="backslashreplace"), secret.encode())
