"""Stretches of time in a sentence: "the last five minutes", "between 2 and 4 pm", "at 1:20"."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from pearl_agent.english.words import NUMBERS
from pearl_agent.errors import InputError
from pearl_agent.names import tidy
from pearl_agent.times import parse_time

_DAY = 86400
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": _DAY}
_AMOUNTS: dict[str, float] = {
    **NUMBERS,
    "a": 1,
    "an": 1,
    "a couple of": 2,
    "couple of": 2,
    "few": 3,
    "a few": 3,
}
_AMOUNTS |= dict.fromkeys(["half", "half a", "half an"], 0.5)
_COUNT = rf"\d+(?:\.\d+)?|(?:{'|'.join(sorted(_AMOUNTS, key=len, reverse=True))})\b"
_UNIT = r"(?:s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?)\b"
_LENGTH = rf"(?:(?P<count>{_COUNT}) ?)?(?P<unit>{_UNIT})"
_NUMBER = r"\d{1,6}(?::[0-5]\d){0,2}(?:\.\d+)?"
_SUFFIX = rf"(?: ?(?:[ap]\.?m\b\.?|{_UNIT}))"
_STAMP = r"\d{1,6}(?::[0-5]\d){1,2}(?:\.\d+)?"
_MARK = rf"the (?:(?:{_COUNT})[ -]{{,3}}{_UNIT}|{_STAMP}) mark"
_TIME = rf"(?:{_NUMBER}{_SUFFIX}|{_STAMP}|{_MARK}|noon|midnight)"
_LEAD = r"\b(?:(?:in|over|during|within|from|for|of) )?"
_PATTERNS = {
    "last": rf"{_LEAD}(?:the |these |those )?(?:last|past|previous|final) {_LENGTH}(?! time)",
    "first": rf"{_LEAD}(?:the |that |those |(?<=in ))(?:first|opening) {_LENGTH}(?! time)",
    "ago": rf"\b(?:about |around )?{_LENGTH} ago",
    "between": rf"\b(?:between |from |(?={_STAMP}))(?P<start>{_TIME}|{_NUMBER}) ?"
    rf"(?:and|to|until|through|[-–]) ?(?P<end>{_TIME})",
    "since": rf"\b(?:since|after|from(?= {_TIME} (?:on|to now|until now))) (?P<start>{_TIME})"
    r"(?: (?:on(?:wards?|(?= ?[.,?]|$))|(?:to|until) now)\b)?",
    "until": rf"\b(?:before|(?:up )?until|up to|by|prior to) (?P<end>{_TIME})",
    "at": rf"\b(?:at|around|as of) (?:about |around |exactly )?(?P<start>{_TIME})",
    "today": r"\btoday\b",
}


@dataclass(frozen=True)
class Period:
    text: str
    """As typed. Tools take periods as text, so that a model can pass them too."""

    def span(self, now: float, epoch: float | None = None) -> tuple[float, float]:
        """Start and end in stream seconds, never after `now`.

        `epoch` is the Unix time of second 0 of a live stream, whose times are the clock's.
        """
        start, end = self.bounds(now, epoch)
        return min(start, now), min(end + (start == end), now)

    def bounds(self, now: float, epoch: float | None) -> tuple[float, float]:
        """The same as it was said, even if that is yet to come. An instant begins where it ends."""
        kind, match = _search(self.text) or ("", None)
        if not match:
            raise InputError(
                f"{self.text!r} is not a period. Try 'the last 3 seconds' or 'from 0:12 to 0:15'."
            )
        parts = match.groupdict("")
        if kind in {"last", "first", "ago"}:
            length = _length(parts["count"], parts["unit"])
            slack = max(1.0, length / 10)
            start, end = {
                "last": (now - length, now),
                "first": (0.0, length),
                "ago": (now - length - slack, now - length + slack),
            }[kind]
        elif kind == "today":
            start, end = 0.0 if epoch is None else _seconds("midnight", now, epoch), now
        else:
            start, end = _bounds(parts.get("start", ""), parts.get("end", ""), now, epoch)
            if kind == "at":
                end = start + (0.0 if epoch is None else 60.0)
        return max(0.0, start), max(0.0, start, end)


def find_period(text: str, stand_in: str = "") -> tuple[Period | None, str]:
    """The first period in the text, and the text with `stand_in` in its place."""
    found = _search(text)
    if not found:
        return None, text
    match = found[1]
    rest = tidy(f"{text[: match.start()]} {stand_in} {text[match.end() :]}")
    return Period(match[0]), re.sub(r" (?=[?.!,])|\( ?\)", "", rest).strip(" ,")


def _search(text: str) -> tuple[str, re.Match[str]] | None:
    matches = ((kind, re.search(pattern, text, re.I)) for kind, pattern in _PATTERNS.items())
    return next(((kind, match) for kind, match in matches if match), None)


def _length(count: str, unit: str) -> float:
    count = count.lower() or "1"
    return (_AMOUNTS[count] if count in _AMOUNTS else float(count)) * _UNITS[unit[0].lower()]


def _bounds(start: str, end: str, now: float, epoch: float | None) -> tuple[float, float]:
    last = _seconds(end, now, epoch) if end else now
    if not start:
        return 0.0, last
    # In "between 2 and 4 pm" and "from 10 to 20 seconds" the suffix is for both.
    suffix = re.search(rf"{_SUFFIX}$", end, re.I) if re.fullmatch(_NUMBER, start) else None
    first = _seconds(start + (suffix[0] if suffix else ""), now, epoch)
    if epoch is None or not end:
        return (min(first, last), max(first, last)) if end else (first, last)
    length = (last - first) % _DAY
    if suffix and length > _DAY / 2:  # "11 to 1 pm" begins in the morning.
        first, length = now - (now - first - _DAY / 2) % _DAY, length - _DAY / 2
    return first, first + length


def _seconds(text: str, now: float, epoch: float | None) -> float:
    text = {"noon": "12 pm", "midnight": "12 am"}.get(text.lower(), text.lower())
    if mark := re.fullmatch(rf"the ({_COUNT})[ -]*({_UNIT}) mark", text):
        return _length(mark[1], mark[2])
    number, suffix = re.findall(rf"({_NUMBER}) ?(.*)", text.removesuffix(" mark"))[0]
    half = suffix.replace(".", "") if suffix.replace(".", "") in {"am", "pm"} else ""
    if not half and (suffix or epoch is None):
        return parse_time(number) * (_UNITS[suffix[0]] if suffix and ":" not in number else 1)
    if epoch is None:
        raise InputError(
            f"A video file has no clock, so {text!r} is unknown. Try a time like 1:20."
        )
    hour, minute, second = (*map(float, number.split(":")), 0.0, 0.0)[:3]
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    clock = datetime.fromtimestamp(epoch + now)
    moment = clock.replace(hour=0, minute=0, second=0, microsecond=0)
    moment += timedelta(hours=hour, minutes=minute, seconds=second)
    return (moment - timedelta(days=moment > clock)).timestamp() - epoch
