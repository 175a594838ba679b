"""The file that a message names: "as sam.mp4", "to ~/clips/", 'called "best of Sam"'."""

import re
from collections.abc import Collection
from typing import NamedTuple

from pearl_agent.names import fold, tidy

_KNOWN = "mp4|jpe?g|png|csv|json|html?|gif|avi|mov|mkv|webm|webp|pdf|xlsx?|docx?|txt|md|zip|mp3|wav"
_AS = r"\b(?:as|called|named|under the name)(?: (?:the )?file)?:? "
_TO = r"\b(?:to|into|under)(?: (?:the )?(?:file|folder))?:? "
_ENDING = r"\.[a-z][a-z0-9]{1,4}"
_END = r"(?=[.,!?]*(?: |$))"
_QUOTED = r"""["“'`](?P<file>[^"“”`]{{1,300}}{})["”'`]"""
_WORD = r"(?!(?:as|called|named|to|into) )[^ ]+ "
_BARE = r"(?<!\bof )(?<!\bin )(?<!\bfrom )(?<!\bsaid )(?<!\bsays )(?<![^ ])(?P<bare>)"
_PATTERNS = (
    rf"(?:{_AS}|{_TO}){_QUOTED.format(rf'(?:{_ENDING}|/)')}",
    rf"{_AS}{_QUOTED.format('')}(?=[.!?]*$)",
    rf"{_AS}(?!(?:an?|one) )(?P<file>(?:{_WORD}){{0,4}}?[^ ]+{_ENDING})(?<!\d[ap]\.m)",
    rf"{_TO}(?P<file>[^ ]+\.(?:{_KNOWN}))",
    rf"(?:{_TO}|\bin )(?P<file>(?:~|\.\.?)?/[^ ]*?|[^ ]+/)",
    rf"{_BARE}{_QUOTED.format(rf'[.](?:{_KNOWN})')}",
    rf"{_BARE}(?P<file>[^ ]+\.(?:{_KNOWN}))",
)


class FileName(NamedTuple):
    typed: str = ""
    """A file's name, with or without its folder and its ending, or a folder alone."""

    @property
    def ending(self) -> str:
        match = re.search(rf"(?<=[^/\\]){_ENDING}$", self.typed, re.I)
        return match[0][1:].lower() if match else ""


def find_file(text: str, watched: Collection[str] = ()) -> tuple[FileName, str]:
    """The file, and the text without it. `watched` are the videos' own, which it may mention."""
    text = tidy(text)
    quotes = [match.span() for match in re.finditer(r'"[^"]*"|“[^”]*”', text)]
    for pattern in _PATTERNS:
        for match in re.finditer(pattern + _END, text, re.I):
            is_spoken = any(start < match.start() < end for start, end in quotes)
            is_watched = "bare" in match.groupdict() and fold(match["file"]) in map(fold, watched)
            if not is_spoken and not is_watched:
                rest = tidy(f"{text[: match.start()]} {text[match.end() :].lstrip('.,!?')}")
                return FileName(match["file"]), rest.strip(" ,")
    return FileName(), text
