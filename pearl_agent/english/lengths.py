"""Lengths of time: "90 s", "twenty-five minutes", "an hour and a half", "1 min 30 s"."""

import re
from collections.abc import Iterable
from itertools import product

from pearl_agent.english.words import NUMBERS

SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
"""By a unit's first letter."""
COUNTS = NUMBERS | {"a": 1, "an": 1}
COUNTS |= {
    f"{tens} {unit}": ten + one
    for (tens, ten), (unit, one) in product(NUMBERS.items(), repeat=2)
    if ten >= 20 and 0 < one < 10
}
_AMOUNTS: dict[str, float] = {**COUNTS, "a few": 3, "few": 3}
_AMOUNTS |= dict.fromkeys(["a couple of", "a couple", "couple of"], 2)
_AMOUNTS |= dict.fromkeys(["half", "half a", "half an", "a half"], 0.5)
_AMOUNTS |= {"a quarter of an": 0.25, "quarter of an": 0.25, "three quarters of an": 0.75}


def one_of(phrases: Iterable[str]) -> str:
    longest_first = sorted(phrases, key=len, reverse=True)
    return f"(?:{'|'.join(phrase.replace(' ', '[ -]') for phrase in longest_first)})"


AMOUNT = rf"(?:\d{{1,6}}(?:\.\d+)?|{one_of(_AMOUNTS)}(?=[ -]))"
UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|(?<=\d)[smhd]|(?<=\d )[smh])"
_HALF = r"(?: and a half)?"
_TERM = rf"({AMOUNT})?({_HALF})[ -]?(?:(?:whole|full) )?({UNIT}|[sh])(?![a-z])({_HALF})"
_COUNTED = rf"{AMOUNT}{_HALF}[ -]?(?:(?:whole|full) )?{UNIT}(?![a-z]){_HALF}"
LENGTH = rf"{_COUNTED}(?:,? ?(?:and )?{_COUNTED}){{,4}}"


def seconds_in(length: str) -> float:
    """Of a match of `LENGTH`, a bare unit as in "the last minute", or an `AMOUNT` of s or h."""
    seconds = 0.0
    for amount, half, unit, half_after in re.findall(_TERM, length.lower()):
        count = _AMOUNTS.get(amount.replace("-", " "))
        count = float(amount or 1) if count is None else count
        seconds += (count + 0.5 * bool(half or half_after)) * SECONDS_IN[unit[0]]
    return seconds
