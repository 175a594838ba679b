"""Requests to be told of something that has yet to happen."""

import re
from collections.abc import Sequence

from pearl_agent.english import words
from pearl_agent.english.conditions import parted
from pearl_agent.english.periods import find_period
from pearl_agent.english.saying import saying_in
from pearl_agent.english.tense import is_about_the_past
from pearl_agent.names import tidy
from pearl_agent.query import Scene

_TELL = (
    r"(?:(?:tell|notify|alert|warn|ping|call|show|text|message|e-?mail|wake) me|let me know"
    r"|give me a (?:shout|heads.up)|send me an? (?:notice|notification|alert|message))"
)
_WHEN = r"(?:when(?:ever)?|if|as soon as|once|(?:each|every|any|next|the next) time)"
_LISTEN = r"(?:listen (?:out )?for |watch (?:out )?for (?=the (?:word|phrase) ))"
_WATCH_A_PLACE = r"(?:watch|keep an eye on) (the .+?) for (.+?)( (?:after|at|between) .+|[.!?]*)$"
_WATCHES = [
    rf"{_TELL} (?P<word>{_WHEN}) (?P<event>.+?)",
    rf"(?P<word>{_WHEN}) (?P<event>.+?),? (?:please )?{_TELL}",
    r"(?P<word>watch|look out|keep an eye out|watch out) for (?P<event>.+?)",
]
_BEFORE_ASKING = re.compile(
    rf"(?P<lead>.+?),? (?P<rest>{words.POLITE}{_TELL} {_WHEN} .+?)[.!?]*", re.I
)
_BARE = re.compile(rf"{words.POLITE}(?:or )?((?:if|whenever) [^?]+)", re.I)
_COME_OR_GONE = re.compile(r"\b(?:has|have) (?:left|gone|arrived|come|returned)\b", re.I)
_PERFECT = re.compile(r"\b(?:has|have)(?:n't)?\b|'s been\b|'ve\b", re.I)
_NO = r"n't\b|\b(?:not|never|no|nobody|none|cannot)\b"
_UNSEEN = words.listed(
    """is are has have be been do does can you i there it see seen sign of here around home present
    visible in at the a picture frame view sight room more any longer anymore one body and or else
    not never no nobody none cannot anyone anybody someone stranger strangers person people know
    on screen onscreen camera shot video scene about spot find could we my this to"""
)
"""What a denial may be made of if it is to mean that someone is away."""
_STILL_UNSEEN = words.listed("come comes back by return returned show shows shown turned up appear")
_PLAINER = {
    r"\b(nobody|no one) is left\b": r"\1 is here",
    r"\b(?:go(?:es)?|gets?|walks?) (?:in|into)(?= the picture)": "comes in",
    r"\b(?:go(?:es)?|(?:has|have) gone) missing\b": "is missing",
    r"\bgo(?:es)? out\b(?: of)?": "leaves",
    r"^(the .+?) (?:is|has been|stays) empty\b": r"nobody is in \1",
    r"\b(?:hangs?|loiters?) (?:around|about) (?=the )": "stays in ",
    r"(?<=n't )(.+) any ?(?:more|longer)\b": r"\1",
    r"\b(?:and|but) (.+?) (?:is not|isn't)(?: here)?$": r"without \1",
    r"\b(?:out|outside) of(?! (?:sight|view|frame|shot)\b)": "away from",
    r"\bwh(?:en|ile) (.+?) (?:is|are)(?: away| gone| out|(?: not|n't) (?:here|home))\b": (
        r"without \1"
    ),
    r"\b(?:loiters?|waits?|lurks?|(?:has|have) been (?:waiting|loitering))\b": "stays",
    r"\b(?:on|in|at|from) (?:any|every|all(?: the)?) (?:camera|stream)s?\b|\banywhere\b": "",
}

_ENDS = ("cancel", "delete", "remove", "clear", "drop", "stop")
_PLACES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4}
_PLACES |= dict.fromkeys(["last", "latest", "newest", "that", "this"], -1)
_BETWEEN_NUMBERS = words.listed("the my of and no number numbers watch watches them")

LISTINGS = [
    "what are you watching for",
    "list the watches",
    *(f"{verb} {my}watches" for verb in ("list", "show", "show me") for my in ("", "my ", "all ")),
    *(
        f"{which} watches {verb}"
        for which in ("what", "which")
        for verb in ("are there", "are set")
    ),
    "what watches do I have",
    "what are my watches",
]
CANCELLINGS = [
    *(f"stop {doing} {{name}}" for doing in ("watching for", "listening for", "watching")),
    *(
        f"{stop} me {when} {{name}}"
        for stop in ("stop telling", "stop notifying", "stop alerting", "don't tell", "do not tell")
        for when in ("when", "if", "about")
    ),
    *(
        f"{verb} {what}"
        for verb in _ENDS
        for what in (
            *(f"{the} {word} {{name}}" for the in ("the watch", "the watches", "all watches")
              for word in ("for", "on", "about", "when", "in")),
            "all watches {name}", "watch {name}", "watches {name}", "{name} watch",
            "{name} watches",
        )
    ),
    "cancel all watches",
    "stop watching",
]  # fmt: skip


def read_watch(text: str, *, has_clock: bool = True) -> str | None:
    """ "Mira comes in" for "Tell me when Mira comes in"; None for "Tell me when Mira came in"."""
    if len(text := tidy(text)) > words.LONGEST_SENTENCE:
        return None
    if (asked := _BEFORE_ASKING.fullmatch(text)) and not parted(asked["lead"]).rest:
        text = f"{asked['rest']} {asked['lead']}"
    if (bare := _BARE.fullmatch(text)) and parted(text).found and not re.search(_TELL, text, re.I):
        text = f"let me know {bare[1]}"
    text = re.sub(rf"^{words.POLITE}{_LISTEN}", "tell me when someone says ", text, flags=re.I)
    text = re.sub(rf"^{words.POLITE}{_WATCH_A_PLACE}", r"watch for \2 in \1\3", text, flags=re.I)
    for pattern in _WATCHES:
        match = re.fullmatch(rf"{words.POLITE}{pattern}(?:,? please)?[.!?]*", text, re.I)
        if not match:
            continue
        event, is_if = match["event"], match["word"].lower() == "if"
        if (saying := saying_in(f"when {event}")) and not saying.lead:
            is_word = not saying.tail and text.rstrip(".!? ").lower().endswith("please")
            is_now = is_if and saying.adverbs in {"is", "are"}
            return None if saying.is_past or is_now else event + " please" * is_word
        may_ask = bool(re.search(r"\b(?:tell|show) me\b", text, re.I))
        wording = parted(event)
        if wording.found and (has_clock or not wording.has_stamps_only):
            is_asked = may_ask and is_if and text.endswith("?")
            is_perfect = (wording.has_duration and not is_asked) or not may_ask
            return None if _is_past(wording.rest, unless_perfect=is_perfect) else event
        is_awaited = not is_if and (not may_ask or bool(_COME_OR_GONE.search(event)))
        if not _is_past(event, unless_perfect=is_awaited):
            asks_now = re.search(r"\b(?:is|are)\b", re.split(r" wh(?:en|ile) ", event)[0])
            return None if may_ask and is_if and asks_now else event
    return None


def picked(text: str, numbers: Sequence[int]) -> list[int] | None:
    """The watches that "all", "2 and 3" or "the last" picks from these. None for other words."""
    said = [word for word in re.findall(r"[^\s,#]+", text.lower()) if word not in _BETWEEN_NUMBERS]
    if text.lower() == "the" and numbers[1:]:
        return []
    if said in ([], ["all"], ["every"], ["everything"], ["both"]):
        return [*numbers]
    found: list[int] = []
    for word in said[:-1] if said[1:] and said[-1] == "one" and said[0] in _PLACES else said:
        if word in _PLACES:
            found.append(next(iter(numbers[_PLACES[word] :]), 0))
        elif "." not in word and (number := words.number(word)) is not None:
            found.append(int(number))
        else:
            return None
    return list(dict.fromkeys(found))


def comes_from_somewhere(event: str) -> bool:
    """ "Mira comes back from the yard": the stream that it names is not where she is awaited."""
    return bool(re.search(r"\b(?:comes?|arrives?|returns?|back|home|in) from\b", event, re.I))


def plainer(event: str) -> str:
    """In words that the reader knows. A question would not be put so."""
    for pattern, wording in _PLAINER.items():
        event = re.sub(pattern, wording, event, flags=re.I)
    return tidy(event)


def is_misread(event: str, scene: Scene, *, lasts: bool) -> bool:
    """Whether a scene says something else than its words: "Mira is not alone" is no leaving."""
    if scene.edge != "leaves":
        return scene.needs_anyone and bool(re.search(r"\bevery(?:one|body)\b", event, re.I))
    if scene.alone or scene.place or scene.move or scene.without:
        return True
    named = {word for name in scene.names for word in words.words_of(name)}
    said = {word for word in map(words.stem, words.words_of(event)) if word not in named}
    allowed = _UNSEEN | _STILL_UNSEEN if lasts else _UNSEEN
    is_denied = re.search(_NO, re.sub(r"(?:n't| not) (?:know|recogni[sz]e)", "", event), re.I)
    return bool(is_denied and said - allowed - {*map(words.stem, named)})


def _is_past(event: str, *, unless_perfect: bool) -> bool:
    if unless_perfect and _PERFECT.search(event) and not find_period(event)[0]:
        return bool(re.search(r"\b(?:ever|so far|yesterday|earlier|before|ago)\b", event, re.I))
    return any(map(is_about_the_past, re.split(r"(?i) when(?:ever)? ", event)))
