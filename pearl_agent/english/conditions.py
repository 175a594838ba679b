"""What narrows a watch in time: "after 10 pm", "at night", "for an hour", "today"."""

import re
from datetime import datetime, timedelta
from itertools import product
from typing import NamedTuple

from pearl_agent.english.days import DAWN, PARTS_OF_A_DAY, bounds_of_day, midnight_of
from pearl_agent.english.lengths import LENGTH, UNIT, one_of, seconds_in
from pearl_agent.english.saying import QUOTED
from pearl_agent.english.words import NUMBERS
from pearl_agent.errors import InputError
from pearl_agent.memory.watches import DAY, Hours
from pearl_agent.names import tidy

_NOON, _LONGEST = DAY // 2, 365 * 86400
_PARTS = {part: Hours(a * 60, b * 60 % DAY) for part, (a, b) in PARTS_OF_A_DAY.items()}
_PARTS["day"] = Hours(_PARTS["night"].closes, _PARTS["night"].opens)
_LENGTH = rf"(?P<length>{LENGTH})"
_AT_LEAST = r"(?:(?:more|longer) than|over|at least|about|around)"
_DURATION = (
    rf"(?<![\w:.])(?P<lead>(?:for|in|spends|has spent|stays) |(?<=gone |away |here ))?"
    rf"(?P<bound>{_AT_LEAST} )?{_LENGTH}(?! (?:ago|after|before|later|or less))"
    r"(?: or (?:more|longer)| straight| in a row| at a stretch| or so)?"
)
_EXPIRY = rf"\b(?:for|in|within|over|during) the (?:next|coming) (?:{_LENGTH}|(?P<unit>{UNIT})\b)"

_HOUR = rf"(?:\d{{1,2}}|{one_of(word for word, n in NUMBERS.items() if 0 < n <= 12)})"
_SUFFIX = r"(?: ?[ap]\.?m\b\.?| in the (?:morning|afternoon|evening)| at night)"
_CLOCK = (
    rf"(?:(?:12 )?(?:noon|midday|midnight)|(?:half past |(?:a )?quarter (?:past|to) )?{_HOUR}"
    rf"(?:[:.]\d\d| thirty)?(?: o'clock)?{_SUFFIX}?)(?!\w|[:.]\d| {UNIT}\b| of\b| who\b)"
)
_AFTER, _BEFORE = r"(?:any ?time )?(?:after|past|later than|from)", r"(?:before|earlier than)"
_RANGES = (
    rf"\b(?P<outside>outside(?: of)? |(?:except|but not|not) )?"
    rf"(?(outside)(?:between |from )?|(?:between |from |after |"
    rf"(?=\d\S{{0,12}} ?(?:[ap]m )?(?:to|[-–]))))"
    rf"(?:the hours of )?(?P<opens>{_CLOCK}),? ?"
    rf"(?:(?:and |but |or )?before|and|to|until|till|through|[-–]) ?(?P<closes>{_CLOCK})",
    rf"\b{_BEFORE} (?P<closes>{_CLOCK}),? (?:or|and) after (?P<opens>{_CLOCK})",
    rf"\b{_AFTER} (?P<opens>{_CLOCK})(?: onwards?\b| on\b(?! \w))?",
    rf"\b{_BEFORE} (?P<closes>{_CLOCK})",
)
_UNTIL = rf"\b(?:until|till) (?P<closes>{_CLOCK})"
_PART = "|".join(_PARTS)
_DAILY = (
    rf"\b(?:(?:in|during) the|at|by|every|each|during) (?P<part>{_PART})(?:s|[ -]?time)?\b"
    r"|\bovernight\b"
)
_TODAY = r"\b(?:today|tonight|this (?:morning|afternoon|evening))\b"
_EVERY_DAY = r"\b(?:every ?day|each day|daily|at any (?:time|hour)|day (?:or|and) night)\b"
_AFTER_WORDS = r"(?<!says )(?<!say )(?<!about )(?<!mentions )(?=.*(?:[ap]\.?m\b|night|noon|:))"
_VAGUE = 'I cannot watch "{}". Give the least length, such as "for 10 minutes".'
_REFUSED = {
    rf"\b(?:by|at) {_CLOCK}": (
        'A watch takes no instant or deadline, such as "{}". Give hours, or a length.'
    ),
    r"\b(?:week ?(?:days?|ends?|nights?)|workdays?|(?:mon|tues|wednes|thurs|fri|satur|sun)days"
    r"|on (?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|next week)\b": (
        'A watch cannot be kept to "{}". It takes hours of every day, or "today".'
    ),
    r"\b(?:(?:after|before|at) (?:dark|dusk|dawn|sunset|sunrise|bedtime|hours)|late at night"
    r"|(?:office|business|working|work|opening|school) hours)\b": (
        'I do not know what time "{}" is. Give hours, such as "between 10 pm and 6 am".'
    ),
    r"\bfor (?:a (?:while|bit|long time)|too long|ages|long|some time|hours|minutes)\b"
    rf"|\btoo long\b|\bfor (?:less than|under|at most|no more than) {_LENGTH}": _VAGUE,
}


class Conditions(NamedTuple):
    hours: Hours | None = None
    seconds: float = 0.0
    until: float | None = None


class Wording(NamedTuple):
    """A text, parted into its conditions and the rest."""

    rest: str
    found: dict[str, list[re.Match[str]]]

    @property
    def has_duration(self) -> bool:
        return "duration" in self.found or _VAGUE in self.found

    @property
    def has_stamps_only(self) -> bool:
        """Whether "after 1:20" may as well be a time in a file."""
        said = [match[0] for matches in self.found.values() for match in matches]
        return all(":" in each and not re.search(_SUFFIX, each, re.I) for each in said)


def parted(text: str, *, spoken: bool = False) -> Wording:
    """Quoted words are left as they are. So is what may be part of `spoken` words in no quotes."""
    text, found = tidy(text), dict[str, list[re.Match[str]]]()
    searched = QUOTED.sub(lambda quote: "\1" * len(quote[0]), text)
    kinds = [
        *((why, pattern) for pattern, why in _REFUSED.items()),
        ("every day", _EVERY_DAY),
        ("expiry", _EXPIRY),
        *(("range", pattern) for pattern in _RANGES),
        ("until", _UNTIL),
        ("today", _TODAY),
        ("daily", _DAILY),
        ("duration", _DURATION),
    ]
    if spoken and not QUOTED.search(text):
        kinds = [
            (kind, f"{_AFTER_WORDS}(?:{it})") for kind, it in kinds if kind in {"range", "daily"}
        ]
    for kind, pattern in kinds:
        for match in re.finditer(pattern, searched, re.I):
            if kind == "duration" and not _is_a_duration(match):
                continue
            found.setdefault(kind, []).append(match)
            is_verb = kind == "duration" and (match["lead"] or "").lower().startswith(("s", "has"))
            filler = (" is" if is_verb else "").ljust(len(match[0]))
            text, searched = (
                each[: match.start()] + filler + each[match.end() :] for each in (text, searched)
            )
    return Wording(re.sub(r"(?: ?,)+", ",", tidy(text)).strip(" ,") if found else text, found)


def conditions_of(wording: Wording, now: datetime) -> Conditions:
    """Raises for those that are unclear, or that a watch cannot keep."""
    for kind, matches in wording.found.items():
        if kind in _REFUSED.values():
            raise InputError(kind.format(matches[0][0]))
    said = {kind: matches[0] for kind, matches in wording.found.items()}
    rivals = [wording.found.get(kind, []) for kind in ("range", "duration")]
    rivals += [
        [match for kind in kinds for match in wording.found.get(kind, [])]
        for kinds in (("today", "daily"), ("today", "until", "expiry"))
    ]
    if twice := next((each for each in rivals if each[1:]), None):
        first, second = (match[0].strip() for match in twice[:2])
        raise InputError(f'A watch cannot take both "{first}" and "{second}". Set one for each.')
    named = said.get("today") or said.get("daily")
    part = next((_PARTS[p] for p in _PARTS if named and _names_a_part(named[0], p)), None)
    hours = _hours_of(said["range"], part) if "range" in said else part
    seconds = _seconds_of(said["duration"]) if "duration" in said else 0.0
    return Conditions(hours, seconds, _end_of(said, hours, now))


def checked_length(seconds: float) -> float:
    if not 1 <= seconds <= _LONGEST:
        raise InputError("A watch takes a length from a second to a year. Give another.")
    return float(seconds)


def _is_a_duration(match: re.Match[str]) -> bool:
    before, lead = match.string[: match.start()].lower(), (match["lead"] or "").lower()
    if lead == "in ":  # "Has not been seen in an hour", but not "arrives in an hour".
        return bool(re.search(r"n't\b|\b(?:not|no|nobody)\b", before))
    return match["lead"] is not None or bool(match["bound"] and "than" in match["bound"].lower())


def _names_a_part(said: str, part: str) -> bool:
    return part in said.lower() and said.lower() != "today"


def _seconds_of(match: re.Match[str]) -> float:
    return checked_length(seconds_in(match["length"] or match["unit"]))


def _end_of(said: dict[str, re.Match[str]], hours: Hours | None, now: datetime) -> float | None:
    if "expiry" in said:
        return now.timestamp() + _seconds_of(said["expiry"])
    if "until" in said:
        return min(_next(minute, now) for minute in _readings(said["until"]["closes"]))
    if "today" not in said:
        return None
    end = bounds_of_day(said["today"][0], now)[1].timestamp()
    if end < now.timestamp():
        raise InputError(f'"{said["today"][0]}" is over. Give hours that are still to come.')
    runs_on = "range" in said and hours and hours.hold_at(end)
    return _next(hours.closes, datetime.fromtimestamp(end)) if runs_on and hours else round(end)


def _next(minute: int, now: datetime) -> float:
    today = midnight_of(now) + timedelta(minutes=minute)
    return (today if today > now else today + timedelta(days=1)).timestamp()


def _hours_of(match: re.Match[str], part: Hours | None) -> Hours:
    said = [text for end in ("opens", "closes") if (text := match.groupdict().get(end))]
    is_24 = any(re.match(r"0|1[3-9]|2\d", text) for text in said)
    readings = [_readings(text, is_24=is_24) for text in said]
    if part and readings[0][1:]:
        within = [each for each in readings[0] if _span(part.opens, each) <= _span(*part)]
        readings[0] = within[-1:] or readings[0]
    if all(each[1:] for each in readings):
        first, last = readings[0][0] or _NOON, readings[-1][0]
        if not (said[1:] and first >= DAWN * 60 and last < first):
            hour = said[0].removesuffix(" o'clock")
            raise InputError(f'"{match[0]}" could be by day or by night. Say {hour} am or pm.')
        readings[0] = [first]  # "Between 9 and 5" is the working day.
    if said[1:]:
        opens, closes = min(product(*readings), key=lambda ends: _span(*ends) or DAY)
    elif match.groupdict().get("opens"):
        opens = readings[0][0]
        closes = DAWN * 60 if _span(_PARTS["night"].opens, opens) < _span(*_PARTS["night"]) else 0
    else:
        closes = readings[0][0]
        opens = part.opens if part else 0 if closes else DAWN * 60
    if opens == closes:
        raise InputError(f'"{match[0]}" begins as it ends. Leave it out for the whole day.')
    return Hours(closes, opens) if match.groupdict().get("outside") else Hours(opens, closes)


def _readings(text: str, *, is_24: bool = False) -> list[int]:
    """Minutes after midnight. There are two if nothing tells am from pm."""
    said = text.lower()
    if word := re.search(r"\bnoon|midday|midnight", said):
        return [0 if word[0] == "midnight" else _NOON]
    match = re.search(rf"\b({_HOUR})(?:[:.](\d\d)|( thirty))?", said)
    assert match
    hour, minute = int(NUMBERS.get(match[1]) or match[1]), int(match[2] or (30 if match[3] else 0))
    if minute > 59 or hour * 60 + minute > DAY or (hour > 12 and re.search(r"a\.?m\b", said)):
        raise InputError(f'"{text}" is no time of day. Write it like 10 pm or 22:00.')
    minute += 30 if "half" in said else -15 if "quarter to" in said else 15 * ("quarter" in said)
    if hour > 12 or (is_24 and not re.search(_SUFFIX, said)):
        return [(hour * 60 + minute) % DAY]
    early, late = ((hour % 12 * 60 + minute + half) % DAY for half in (0, _NOON))
    if re.search(r"a\.?m\b|morning", said) or ("night" in said and hour % 12 < DAWN):
        return [early]
    return [late] if re.search(_SUFFIX, said) else [early, late]


def _span(opens: int, closes: int) -> int:
    return (closes - opens) % DAY
