"""A clause about speech as a query, or as the anchor of one."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from pydantic import ValidationError

from pearl_agent.english import words
from pearl_agent.english.mentions import names_in
from pearl_agent.english.periods import find_period
from pearl_agent.english.saying import END, QUOTED, Saying, saying_in
from pearl_agent.english.scenes import ORDINALS, Fields
from pearl_agent.english.setting import Setting, Unread
from pearl_agent.english.spoken import scenes_of, speaker_of
from pearl_agent.english.timing import LATELY
from pearl_agent.english.tokens import SPEECH
from pearl_agent.errors import InputError
from pearl_agent.query import ANY_WORDS, Query, Scene

Reader = Callable[[str, Setting], list[Query]]
"""Reads words that have no clause about speech left in them."""

_TALKING = 30.0
"""Seconds that "what are they talking about?" reaches back."""
_MOST_SPLITS, _MOST_ANCHORS = 3, 2
_LONGEST_REST = 24
"""Words that may follow the free words."""
_ASKS = {
    "how_often": r"(?:count )?how (?:many times|often|frequently)"
    r"|(?:count )?(?:the )?number of times|count the times",
    "when": r"wh?en|wehn|whn|where|how long (?:ago|since)|how far in"
    r"|(?:at |in )?(?:what|which) (?:time|point|moment|part|minute|timestamp)s?",
    "who": r"who|which (?:one|person|of them)",
    "said": r"(?:wh?at|waht|wut)(?: else| exactly| words| questions?)?",
    "detail": r"(?:what|which|how much|how many)(?: \w+){0,2}",
    "": r"why|how(?: \w+)?",
}
_OF_THE_WINDOW = {"start", "end", "stream", "after", "before", "during", "nearest"}
_ANCHORS = words.listed("when whenever after before while since until as between time moment")
_WHEN = re.compile(
    r"(?:(?:right|just|shortly) )?(?:after|before|while|when|during|since|between|until) \S"
    rf"|(?:for )?the (?:{'|'.join(ORDINALS)}) time\b|(?:just now|a moment ago|recently)$"
    r"|(?:at|in) the (?:very )?(?:start|beginning)$",
    re.I,
)
_ANY_TIME = re.compile(
    r"(?:so far|yet|ever|earlier(?: on)?|already|before|first|last|at all|at (?:any|some) point"
    r"|in total|altogether|more than once|in (?:the|this) (?:whole )?(?:video|film|movie|clip"
    r"|meeting|lecture|talk|episode))$|(?:, )?please$",
    re.I,
)
_PLACED = re.compile(r"(?:right|just|after|before|while|when|during|since|between|at|in)\b", re.I)
_ASKS_ON = re.compile(
    r", ?(?:who|what|was|were|did|how|where)\b| (?:who|what|where) (?:was|were|did)\b", re.I
)
_RESUMES = re.compile(r"(?:who|what|where|when|how|was|were|did|is|and) \S", re.I)
_OCCASION = re.compile(rf"(?:for )?(?:the )?({'|'.join(ORDINALS)})( time)?\b", re.I)
_BESIDE_THAT = {
    r"then|there|at (?:that|the) (?:point|time|moment)": 0,
    r"next|after(?:wards?| that| this)|(?:right|just) after (?:that|this)": 1,
    r"(?:right |just )?before(?: that| this)": -1,
}
_IS_BARE = re.compile("|".join([*_BESIDE_THAT, "(?:right )?now|again|exactly"]), re.I)


def read_speech(text: str, setting: Setting, plain: Reader) -> list[Query]:
    """Raises `Unread` unless every word is accounted for."""
    if not (saying := saying_in(text, setting.was_said)):
        if not (queries := plain(text, setting)):
            raise Unread
        return queries
    is_anchor = _is_an_anchor(saying)
    if is_anchor and len(setting.spoken) == _MOST_ANCHORS:
        raise Unread
    splits = list(_splits(saying, setting, is_anchor))
    for said, rest in splits[:_MOST_SPLITS] + splits[_MOST_SPLITS:][-1:]:
        with suppress(Unread, ValidationError, *([InputError] if _is_a_guess(said) else [])):
            read = _anchored if is_anchor else _asked
            queries = read(saying, said, rest, setting, plain)
            if not (rest and _is_a_guess(said)) or all(_is_likely(q, setting) for q in queries):
                return queries
    raise Unread


def read_awaited(event: str, setting: Setting, *, is_watch: bool = False) -> list[Scene]:
    """ "someone says goodbye". All that follows the verb is the words."""
    is_topic = (lambda topic: not names_in(topic, setting.names)) if is_watch else setting.was_said
    saying = saying_in(f"when {event}", is_topic)
    if not saying or saying.lead or saying.link != "when":
        return []
    said = re.sub(rf"(?:{END}|(?<=[\"”'])) ?(?:again)?\W*$", "", saying.tail)
    with suppress(Unread, ValidationError):
        return [Scene(**fields) for fields in scenes_of(saying, _trimmed(said), setting)]
    return []


def _is_an_anchor(saying: Saying) -> bool:
    """ "When" is one unless it is all that is asked, as in "Tell me when she said it"."""
    if saying.link not in _ANCHORS or re.search(r"how long $", saying.lead, re.I):
        return saying.link in {"after", "before"}
    if saying.link == "time":
        return not re.search(r"\bwhen\b|\bwhat $", saying.lead, re.I)
    if saying.link != "when":
        return True
    asked = words.words_of(saying.lead)
    is_request = not asked or asked[-1] in {"me", "know", "remember", "recall", "out", "it"}
    return not is_request or bool(_ASKS_ON.search(QUOTED.sub("", saying.tail)))


def _trimmed(said: str) -> str:
    return said.strip(" ,:;.!?？。…" + END)


def _is_a_guess(said: str) -> bool:
    """Whether nothing marks where the free words end."""
    return bool(said) and not said.endswith(END) and not QUOTED.search(said)


def _splits(saying: Saying, setting: Setting, is_anchor: bool) -> Iterator[tuple[str, str]]:
    """The free words and what follows them, the likeliest way to part them first."""
    tail = saying.tail.rstrip(" ?？.!")
    quotes = list(QUOTED.finditer(tail))
    if END in tail:
        said, _, rest = tail.partition(END)
        yield said + END, rest
        return
    if quotes and not saying_in(tail[: quotes[0].start()]):
        end = quotes[0].end()
        for quote in quotes[1:]:
            end = (
                quote.end() if re.fullmatch(",? ?(?:or|and)? ", tail[end : quote.start()]) else end
            )
        yield tail[:end], tail[end:]
        yield tail[:end], re.sub(r"^ to \S+", "", tail[end:])
        return
    if not tail or (
        (_asks_for_words(saying) or saying.kind == "talk") and _IS_BARE.fullmatch(tail)
    ):
        yield "", tail
    is_asked = {*words.words_of(saying.lead)} & (words.QUESTION_WORDS | words.AUXILIARIES)
    is_unfinished = is_anchor and (
        not is_asked or re.search(r"(?i)\bhow (?:\w+ ){1,2}$", saying.lead)
    )
    is_unfinished = is_unfinished or saying.link == "between"
    period, _ = find_period(tail, has_clock=setting.epoch is not None)
    starts = [0] * (saying.kind != "say" or _asks_for_words(saying))
    for start in [*starts, *(gap.start() for gap in re.finditer(r",? ", tail))][-_LONGEST_REST:]:
        said, rest = tail[:start], tail[start:].lstrip()
        resumes = is_unfinished and _RESUMES.match(rest.lstrip(", "))
        # "See you at 5:30" is all words if that is what was said.
        joint = " ".join([*said.split()[-1:], rest])
        if period and 0 < start - tail.find(period.text) < len(period.text):
            continue
        if (resumes or _names_a_time(rest, setting)) and not (said and setting.was_said(joint)):
            yield said, rest
    is_unparted = is_anchor and not saying.lead
    is_unread = _asks_for_words(saying) and _PLACED.match(tail) and saying.kind != "topic"
    if not is_unparted and not is_unread:
        yield tail, ""


def _names_a_time(text: str, setting: Setting) -> bool:
    if _ANY_TIME.match(text):
        return True
    text = text.lstrip(", ")
    period, _ = find_period(text, has_clock=setting.epoch is not None)
    return bool(_WHEN.match(text) or (period and text.startswith(period.text)))


def _asks_for_words(saying: Saying) -> bool:
    return _asks(saying)[0] == "said"


def _is_likely(query: Query, setting: Setting) -> bool:
    """ "Look before you leap" has no anchor, and "at 9:00" is words in a five-minute video."""
    anchors = [scene for scene in query.anchors if not scene.says]
    is_known = set(query.all_names) <= set(setting.names)
    is_named = all(scene.names or not scene.shows for scene in anchors)
    return is_known and is_named and (query.start or 0) <= setting.time


def _anchored(saying: Saying, said: str, rest: str, setting: Setting, plain: Reader) -> list[Query]:
    lead = f"{saying.lead}{'while' if saying.link == 'as' else saying.link}"
    if _trimmed(said).lower() in {"that", "this", "it"} and saying.link in {"when", "as"}:
        return read_speech(f"{saying.lead} then {rest}", setting, plain)
    joint = "," if saying.lead.strip() == "" or rest.startswith(",") else ""
    (fields, *others), (nth, rest) = scenes_of(saying, _trimmed(said), setting), _nth(saying, rest)
    if others:
        raise Unread
    scene = Scene(**fields, nth=nth)
    text = f"{lead} {SPEECH}{len(setting.spoken)} happened{joint} {rest}"
    queries = read_speech(text, replace(setting, spoken=[*setting.spoken, scene]), plain)
    if not any(anchor.says == scene.says for query in queries for anchor in query.anchors):
        raise Unread
    return queries


def _asked(saying: Saying, said: str, rest: str, setting: Setting, plain: Reader) -> list[Query]:
    (asks, front, detail), said = _asks(saying), _trimmed(said)
    if (
        not asks
        or "stop" in saying.adverbs
        or (asks == "who" and saying.subject.lower() not in {"", "the one", "that"})
    ):
        raise Unread
    if (saying.kind == "talk" and said) or (
        saying.kind == "voiced" and not said and asks != "said"
    ):
        raise Unread
    nth, rest = _nth(saying, rest, is_loose=asks != "whether")
    if re.fullmatch("(?:right |just )?now", rest, re.I):
        saying, rest = saying._replace(adverbs="just"), ""
    elif rest.lower() in {"again", "exactly"}:
        rest = ""
    elif rest.lower() == "more than once" and asks == "whether":
        asks = "how_often"
    is_latest = re.search(
        r"\b(?:ago|since) ?$", f"{saying.lead}{saying.link * (not saying.is_inverted)}"
    )
    fields: Fields = {"asks": asks, "nth": nth or (-1 if is_latest else None)}
    if re.fullmatch("(?:about )?(?:that|this|it)", said, re.I):
        scenes = [speaker_of(saying, setting) | _pointed(setting)]
        fields["asks"] = "said" if asks == "whether" and not setting.last else asks
    else:
        scenes = scenes_of(saying, f"{detail} {said}".strip(), setting, is_topic=asks == "said")
    speakers = tuple(scenes[0].get("who", ()))
    setting = replace(setting, recent=[*filter(None, [speakers]), *setting.recent])
    window = _window(front, rest, setting, plain)
    if not window and "start" not in scenes[0]:
        window = _unstated(saying, fields, scenes[0], setting, has_more=bool(rest.strip()))
    nth = fields["nth"] or window.get("nth")
    return [
        Query.model_validate(fields | scene | window | {"nth": nth or scene.get("nth")})
        for scene in scenes
    ]


def _asks(saying: Saying) -> tuple[str, str, str]:
    """What is asked, the words before that, and the noun of "which city"."""
    opening = saying.lead + ("" if saying.is_inverted else saying.link)
    opening = re.sub(
        r"(when) (?:was|is) (?:it when|the \w+ time)$", r"\1", opening.strip(), flags=re.I
    )
    opening = re.sub(r"^(.*what time) was it when$", r"\1", opening, flags=re.I)
    for asks, pattern in _ASKS.items():
        if match := re.search(rf"\b(?:{pattern})$", opening, re.I):
            front = opening[: match.start()]
            if asks == "detail":
                return "said", front, re.sub(r"^(?:what|which) ", "", match[0], flags=re.I)
            return asks, front, ""
    return "whether", re.sub(r"\b(?:if|whether)$", "", opening, flags=re.I), ""


def _nth(saying: Saying, rest: str, *, is_loose: bool = True) -> tuple[int | None, str]:
    """Which occasion is meant, and the rest without the words for it."""
    said = words.words_of(saying.adverbs)
    said += (
        words.words_of(saying.lead)[-1:]
        if saying.link == "time" and "when" in saying.lead.lower()
        else []
    )
    match = _OCCASION.match(rest := rest.strip(" ,"))
    after = rest[match.end() :] if match else ""
    if match and (match[2] or is_loose) and re.match(r"$|,| (?:after|before|in|since)\b", after):
        said, rest = [*said, match[1].lower()], after
    if len(nths := {ORDINALS[word] for word in said if word in ORDINALS}) > 1:
        raise Unread
    return next(iter(nths), None), rest


def _window(front: str, rest: str, setting: Setting, plain: Reader) -> Fields:
    """The words that say when are read as they would be in a question about who was there."""
    for pattern, step in _BESIDE_THAT.items():
        if re.fullmatch(pattern, rest.strip(), re.I):
            if not (cited := setting.last and setting.last.cited):
                raise Unread
            start, end = [(cited.start, cited.end), (cited.end, None), (None, cited.start)][step]
            return {"start": start, "end": end, "stream": cited.stream, "nth": step or None}
    front = re.sub(r"(?:^|\W)(?:and|but|so)\W*$", "", front, flags=re.I).strip(" ,")
    rest = "" if _ANY_TIME.match(rest) and rest not in ORDINALS else rest
    if not front and not rest:
        return {}
    joint = " " if front.endswith((".", "!")) else ", "
    text = f"{front and front + joint}who was here {rest}?"
    if (inner := saying_in(text)) and not _is_an_anchor(inner):
        raise Unread
    carrier, *others = read_speech(text, setting, plain)
    fields = {name: value for name, value in carrier if value != Query.model_fields[name].default}
    if others or fields.pop("asks") != "who" or fields.keys() - _OF_THE_WINDOW:
        raise Unread
    return fields


def _unstated(
    saying: Saying, fields: Fields, scene: Fields, setting: Setting, *, has_more: bool
) -> Fields:
    """With no word on when, "what did she say?" is about the latest words."""
    is_open = scene["says"] == ANY_WORDS and not fields["nth"]
    latest = {"nth": -1} if is_open else {}
    if is_open and saying.kind == "topic" and not saying.is_past:
        return {"start": max(0.0, setting.time - _TALKING)}
    if {"just", "recently"} & {*saying.adverbs.split()} or (is_open and not saying.is_past):
        return {"start": max(0.0, setting.time - LATELY), **latest}
    is_of_all = has_more or saying.kind == "topic" or saying.link in {"has", "have"}
    is_of_one = fields["asks"] in {"said", "who"} and not scene.get("who") and not is_of_all
    return latest if is_of_one else {}


def _pointed(setting: Setting) -> Fields:
    """ "Who said that?" is about what was last quoted, or else about what was just said."""
    last = setting.last
    if not last or not last.query.says:
        return {"says": ANY_WORDS, "start": max(0.0, setting.time - LATELY), "nth": -1}
    if not last.cited or last.query.says != ANY_WORDS:
        return {"says": last.query.says, "topic": last.query.topic}
    cited = last.cited
    return {"says": ANY_WORDS, "start": cited.start, "end": cited.end, "stream": cited.stream}
