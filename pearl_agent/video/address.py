"""A stream's URL, and the form of it that may be shown and stored."""

import hashlib
import re
from dataclasses import dataclass, field

from pearl_agent.errors import InputError

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_URL = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+]+)://(?P<user>[^/?#]*@)?"
    r"(?P<host>(?:\[[0-9a-f:.]+\]|[\w.-]+)(?::\d{1,5})?)(?P<path>/[^?#]*)?(?P<query>[?#].*)?",
    re.IGNORECASE,
)
# Some recorders join their parameters otherwise, and the channel tells their cameras apart.
# The first channel has the fingerprint without one, under which format 1 stored it.
_VALUE = r"(?:(?![_;]channel=(?!1(?!\d))\d)[^&])*"
_SECRET = re.compile(
    r"((?:pas|pwd|psw|token|key|secret|auth|sig|cred|session)[\w-]{0,64}=)" + _VALUE, re.IGNORECASE
)
"""Fingerprints rest on this, so to add a word would part stored streams from their cameras."""
_ALSO_SECRET = re.compile(r"(pw=)" + _VALUE, re.IGNORECASE)
_HARMLESS = re.compile(
    r"(?:action|cam|camera|ch|channel|fps|profile|resolution|src|stream|subtype)=[\w.-]{1,16}",
    re.IGNORECASE,
)
"""Any other query parameter may be a secret, whatever it is called."""


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    shown: str
    fingerprint: str
    """Tells streams apart, and stays the same when a password changes."""
    host: str = field(repr=False)

    @property
    def is_web(self) -> bool:
        return self.url.startswith("http")

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = _URL.fullmatch(text.strip())
        if not match or not match[0].isprintable():
            raise InputError(
                "That URL cannot be read. Write rtsp://user:password@host:port/path, "
                "with any / ? # in the password as %2F %3F %23."
            )
        parts = match.groupdict("")
        scheme, host, query = parts["scheme"].lower(), parts["host"], parts["query"]
        if scheme not in _SCHEMES:
            raise InputError(f"{scheme}:// streams are not supported. Use RTSP or HTTP.")
        # Some cameras take their password in the path.
        public = host + _SECRET.sub(r"\1***", parts["path"])
        identity = public + _SECRET.sub(r"\1", query)
        public = _ALSO_SECRET.sub(r"\1***", public)
        if "@" in parts["path"] + query and ":" in parts["user"] + host:
            # What looks like a host may be the middle of a password that has a / or ? in it.
            public = "***"
        elif kept := [pair for pair in query[1:].split("&") if _HARMLESS.fullmatch(pair)]:
            public += "?" + "&".join(kept)
        return cls(
            scheme + match[0][len(scheme) :],
            f"{scheme}://{public}",
            hashlib.sha256(identity.encode()).hexdigest()[:32],
            re.sub(r":\d+$", "", host).strip("[]").lower(),
        )


def may_hold_password(text: str) -> bool:
    """Whether text that is no URL could be a mistyped one, and so must not be repeated."""
    return bool(re.search(r"\w\w:.*@", text) or _SECRET.search(text))
