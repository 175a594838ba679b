"""Text from users, models and file names, made safe to show."""

import re

from rich.text import Text

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, style: str = "") -> Text:
    """The text as written: never markup, and with nothing that a terminal would obey."""
    return Text(_CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text), style=style)


def one_line(text: str, width: int, style: str = "") -> Text:
    """`plain`, cut to so many cells."""
    line = plain(re.sub(r"\s", " ", text), style)
    line.truncate(width, overflow="ellipsis")
    return line
