"""Stretches of time in a sentence: "the last five minutes", "between 2 and 4 pm", "at 1:20"."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from pearl_agent.english.days import DAY, PART_OF_A_DAY, bounds_of_day, midnight_of
from pearl_agent.english.lengths import AMOUNT, LENGTH, SECONDS_IN, seconds_in
from pearl_agent.errors import InputError
from pearl_agent.names import tidy
from pearl_agent.times import parse_time

_WHOLE_DAY, _HALF_A_DAY = timedelta(days=1), timedelta(hours=12)
_UNIT = r"(?:s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|days?)\b"
# `LENGTH` leaves out "an h", which is a length only beside a word like "last" or "ago".
_COUNTED = rf"(?:{LENGTH}|{AMOUNT}[ -][sh]\b)"
_LENGTH = rf"(?P<length>{_COUNTED}|{_UNIT}(?: and a half)?)"
_NUMBER = r"\d{1,6}(?::[0-5]\d){0,2}(?:\.\d+)?"
_SUFFIX = rf"(?: ?(?:[ap]\.?m\b\.?|{_UNIT}))"
_STAMP = r"\d{1,6}(?::[0-5]\d){1,2}(?:\.\d+)?"
_MARK = rf"the (?:{_COUNTED}|{_STAMP}) mark"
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
_OF_TIMES = ("between", "since", "until", "at")
_BARE_HOUR = re.compile(rf"(?<![\w:.])(\d{{1,2}})(?: o'clock)?(?= (?:{PART_OF_A_DAY})\b)", re.I)


@dataclass(frozen=True)
class Period:
    text: str
    """As typed. Tools take periods as text, so that a model can pass them too."""

    def span(self, now: float, epoch: float | None = None) -> tuple[float, float]:
        """Start and end in stream seconds, never after `now`.

        `epoch` is the Unix time of second 0 of a live stream, whose times are the clock's.
        """
        start, end = self.bounds(now, epoch)
        start, end = max(0.0, start), max(0.0, end)
        return min(start, now), min(end + (start == end), now)

    def bounds(self, now: float, epoch: float | None) -> tuple[float, float]:
        """The same as it was said, even if that is yet to come or was over before second 0.

        An instant begins where it ends, and "before yesterday" at minus infinity.
        """
        kind, match = _search(self.text) or ("", None)
        is_of_the_clock = kind in _OF_TIMES and not re.search(rf"[\d -]{_UNIT}| mark", self.text)
        if epoch is not None and (is_of_the_clock or DAY.search(self.text)):
            start, end = _by_the_clock(self.text, now, epoch)
        elif needs_a_clock(self.text):
            raise _no_clock(self.text)
        elif not match:
            raise InputError(
                f"{self.text!r} is not a period. Try 'the last 3 seconds' or 'from 0:12 to 0:15'."
            )
        else:
            start, end = _by_the_stream(kind, match.groupdict(""), now)
        # Another camera may have been on before this one was.
        return start if end < 0 or epoch is not None else max(0.0, start), max(start, end)


def find_period(
    text: str, stand_in: str = "", *, has_clock: bool = False
) -> tuple[Period | None, str]:
    """The first period in the text, and the text with `stand_in` in its place."""
    text = _BARE_HOUR.sub(r"\1:00", text) if has_clock else text
    if has_clock and (day := DAY.search(text)):
        start, end = _with_its_time(day)
    elif found := _search(text):
        start, end = found[1].span()
    else:
        return None, text
    rest = tidy(f"{text[:start]} {stand_in} {text[end:]}")
    return Period(text[start:end]), re.sub(r" (?=[?.!,])|\( ?\)", "", rest).strip(" ,")


def needs_a_clock(text: str) -> bool:
    """In a file, "today" is all of it, and "two days ago" is a length like any other."""
    days = (match["day"].lower() for match in DAY.finditer(text))
    return any(day != "today" and not day.endswith("ago") for day in days)


def _search(text: str) -> tuple[str, re.Match[str]] | None:
    matches = ((kind, re.search(pattern, text, re.I)) for kind, pattern in _PATTERNS.items())
    return next(((kind, match) for kind, match in matches if match), None)


def _with_its_time(day: re.Match[str]) -> tuple[int, int]:
    """Where a day stands, with the time of day that is said right before or after it."""
    text, (start, end) = day.string, day.span()
    for kind in () if day["lead"] else _OF_TIMES:
        for match in re.finditer(_PATTERNS[kind], text, re.I):
            between = text[min(end, match.end()) : max(start, match.start())]
            if not between.strip(" ,"):
                return min(start, match.start()), max(end, match.end())
    return start, end


def _by_the_stream(kind: str, parts: dict[str, str], now: float) -> tuple[float, float]:
    if kind == "today":
        return 0.0, now
    if kind in _OF_TIMES:
        start, end = _with_shared_suffix(parts)
        first, last = _seconds(start) if start else 0.0, _seconds(end) if end else now
        if kind == "between":
            return min(first, last), max(first, last)
        return first, first if kind == "at" else last
    length = seconds_in(parts["length"])
    slack = max(1.0, length / 10)
    return {
        "last": (now - length, now),
        "first": (0.0, length),
        "ago": (now - length - slack, now - length + slack),
    }[kind]


def _by_the_clock(text: str, now: float, epoch: float) -> tuple[float, float]:
    def seconds(moment: datetime) -> float:
        return moment.timestamp() - epoch

    clock, day = datetime.fromtimestamp(epoch + now), DAY.search(text)
    opens, closes = bounds_of_day(day["day"], clock) if day else (clock - _WHOLE_DAY, clock)
    kind, match = _search(DAY.sub("", text)) or ("", None)
    if not match or kind not in _OF_TIMES:
        first, last = seconds(opens), seconds(closes)
        led = {"since": (first, now), "after": (last, now)}
        led |= dict.fromkeys(("before", "until"), (-math.inf, first))
        return led.get(((day and day["lead"]) or "").lower(), (first, min(last, max(first, now))))
    parts = match.groupdict("")
    start, end = _with_shared_suffix(parts)
    offset = _time_of_day(start or end)
    length = (_time_of_day(end or start) - offset) % _WHOLE_DAY
    if start != parts.get("start", "") and length > _HALF_A_DAY:  # "11 to 1 pm" begins at 11 am.
        offset, length = offset + _HALF_A_DAY, length - _HALF_A_DAY
    moment = closes - (closes - midnight_of(closes) - offset) % _WHOLE_DAY
    if moment < opens and not re.search("m", start or end, re.I):  # "3:30 this afternoon"
        moment += _HALF_A_DAY
    if not opens <= moment <= closes:
        raise InputError(f"{text!r} is not a period: that time is not in that part of the day.")
    return {
        "at": (seconds(moment), seconds(moment) + 60),
        "since": (seconds(moment), now),
        "until": (seconds(opens if day else midnight_of(moment)), seconds(moment)),
        "between": (seconds(moment), seconds(moment + length)),
    }[kind]


def _with_shared_suffix(parts: dict[str, str]) -> tuple[str, str]:
    """In "between 2 and 4 pm" and "from 10 to 20 seconds" the suffix is for both."""
    start, end = parts.get("start", ""), parts.get("end", "")
    suffix = re.search(rf"{_SUFFIX}$", end, re.I) if re.fullmatch(_NUMBER, start) else None
    return start + (suffix[0] if suffix else ""), end


def _seconds(text: str) -> float:
    if mark := re.fullmatch(rf"the ({_COUNTED}) mark", text.lower()):
        return seconds_in(mark[1])
    number, suffix = _parted(text)
    if suffix in {"am", "pm"}:
        raise _no_clock(text)
    return parse_time(number) * (SECONDS_IN[suffix[0]] if suffix and ":" not in number else 1)


def _time_of_day(text: str) -> timedelta:
    number, half = _parted(text)
    hour, minute, second = (*map(float, number.split(":")), 0.0, 0.0)[:3]
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _parted(text: str) -> tuple[str, str]:
    """A time's figures, and its unit or half of the day."""
    text = {"noon": "12 pm", "midnight": "12 am"}.get(text.lower(), text.lower())
    number, suffix = re.findall(rf"({_NUMBER}) ?(.*)", text.removesuffix(" mark"))[0]
    return number, suffix.replace(".", "")


def _no_clock(text: str) -> InputError:
    return InputError(f"A video file has no clock, so {text!r} is unknown. Try a time like 1:20.")
