"""Days and parts of days, by the local clock: "yesterday", "this morning", "on Monday night".

Times here have no zone, so that a day runs from midnight to midnight when the clocks change too.
"""

import re
from datetime import datetime, time, timedelta

from pearl_agent.english.lengths import COUNTS, SECONDS_IN, one_of, seconds_in

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAWN = 6
PARTS_OF_A_DAY = {
    "morning": (0, 12),
    "afternoon": (12, 18),
    "evening": (18, 24),
    "night": (18, 24 + DAWN),
}
_DAYS_BACK = {"today": 0, "yesterday": 1, "the day before yesterday": 2}
_PART = "|".join(PARTS_OF_A_DAY)
_WHOLE = (
    rf"{'|'.join(_DAYS_BACK)}|(?:on |last |on last )?(?:{'|'.join(_WEEKDAYS)})"
    rf"|(?:\d{{1,3}}|{one_of(COUNTS)}) days? ago"
)
PART_OF_A_DAY = rf"(?:(?:{_WHOLE})(?: in the| at)?|this) (?:{_PART})|tonight|last night|overnight"
DAY = re.compile(
    r"\b(?:(?P<lead>since|before|until|after|during) )?"
    rf"(?P<day>{PART_OF_A_DAY}|{_WHOLE}|(?:(?:in |over )?the (?:last|past)|this|last) week)\b",
    re.I,
)
_INSTANT = timedelta(milliseconds=1)


def bounds_of_day(text: str, now: datetime) -> tuple[datetime, datetime]:
    """The first and last instant of what `DAY` finds as its `day`."""
    said, today = text.lower().split(), midnight_of(now)
    if said[-1] == "week":
        monday = today - timedelta(days=now.weekday() + 7 * (said[0] == "last"))
        start = now - timedelta(weeks=1) if "the" in said else monday
        return start, start + timedelta(weeks=1) - _INSTANT
    part = "night" if said[-1].endswith("night") else said[-1]
    first, last = PARTS_OF_A_DAY.get(part, (0, 24))
    day = today - timedelta(days=_days_back(said, now))
    return day + timedelta(hours=first), day + timedelta(hours=last) - _INSTANT


def midnight_of(moment: datetime) -> datetime:
    return datetime.combine(moment.date(), time())


def _days_back(said: list[str], now: datetime) -> float:
    if weekday := next((word for word in said if word in _WEEKDAYS), None):
        return (now.weekday() - _WEEKDAYS.index(weekday)) % 7 or (7 if "last" in said else 0)
    if "ago" in said:
        return seconds_in(" ".join(said[: said.index("ago")])) / SECONDS_IN["d"]
    if said[0] in {"last", "overnight"}:
        return 1
    if said in (["tonight"], ["this", "night"]):
        return 1 if now.hour < DAWN else 0
    return next((back for day, back in _DAYS_BACK.items() if " ".join(said).startswith(day)), 0)
