"""Times as people type and read them."""

import re
from datetime import datetime
from itertools import pairwise

from pearl_agent.errors import InputError

_TIME = re.compile(
    r"(?:(?:(\d{1,6}):(?=[0-5]?\d:))?(\d{1,6}):(?=[0-5]?\d(?!\d)))?(\d{1,9}(?:\.\d+)?)"
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE = re.compile(
    r"(\d{1,8}(?:\.\d+)?) ?([smhdw]|(?:sec|second|min|minute|hr|hour|day|week)s?)", re.IGNORECASE
)


def parse_time(text: str) -> float:
    """Seconds from `H:MM:SS`, `M:SS` or plain seconds, each with optional decimals."""
    match = _TIME.fullmatch(text.strip())
    if not match:
        raise InputError(
            f"{text[:40]!r} is not a time. Write H:MM:SS, M:SS or seconds, such as 1:23.5."
        )
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return round(hours * 3600 + minutes * 60 + seconds, 6)


def parse_age(text: str) -> float:
    if match := _AGE.fullmatch(text.strip()):
        return float(match[1]) * _SECONDS[match[2][0].lower()]
    # A bare 30 that was meant as days would erase nearly everything.
    if ":" in text or text.strip() == "0":
        return parse_time(text)
    raise InputError(
        f"{text[:40]!r} is not an age. Write a number and a unit, such as 90m, 12h or 30d."
    )


def format_time(seconds: float) -> str:
    """`M:SS`, or `H:MM:SS` from an hour on, rounded down to the second."""
    if seconds <= -1:
        return f"-{format_time(-seconds)}"
    minutes, second = divmod(int(seconds + 1e-6), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def format_span(start: float, end: float) -> str:
    """`0:12-0:15`, or one time when both ends read the same."""
    first, last = format_time(start), format_time(end)
    return first if first == last else f"{first}-{last}"


def format_clock(start: float, end: float, today: float | None) -> str:
    """A span of Unix times by the local clock, with its date unless that is `today`'s."""
    first, last = (datetime.fromtimestamp(moment) for moment in (start, end))
    is_today = today is not None and first.date() == datetime.fromtimestamp(today).date()
    day = "" if is_today else f"{first:%d %b} "
    return day + "-".join(dict.fromkeys(f"{moment:%H:%M:%S}" for moment in (first, last)))


def gaps_between(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """What spans in time order leave out, from zero to the start of the last."""
    pairs = pairwise([(0.0, 0.0), *spans])
    return [(end, start) for (_, end), (start, _) in pairs if start - end > 1e-3]
