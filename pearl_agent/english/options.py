"""What an option of a multiple-choice question claims about who is there."""

import re
from collections.abc import Collection

from pearl_agent.english import words
from pearl_agent.english.mentions import mentions, replace_names
from pearl_agent.english.places import places_in
from pearl_agent.english.tokens import tokenize
from pearl_agent.names import marked, tidy
from pearl_agent.query import Option, Place
from pearl_agent.times import parse_time

_VERDICT = re.compile(
    r"^(yes|no)\b(?! one\b)(?=\s*(?:[,.;:!-]|$)| (?:s?he|it|they)\b)[\s,.;:!-]*", re.I
)
_CLAUSE = re.compile(
    r"[,;.] (?:and |but )?| (?:but|while|whereas|though) | (?=without |instead of |rather than )"
    r"| and (?=not |neither )",
    re.I,
)
_DENIAL = re.compile(
    r"n't\b|\b(?:not|neither|nor|without|instead of|rather than|absent|missing|gone|never|cannot"
    r"|ha(?:s|ve) left"
    r"|no (?:longer|sign)|nowhere|off[- ]?screen|out of (?:the )?(?:frame|view|sight|shot))\b",
    re.I,
)
_VERB = re.compile(r"\b(?:is|are|was|were|isn't|aren't)\b", re.I)
_STRANGER = re.compile(
    r"\b(?:strangers?|newcomer|un(?:named|known|familiar|defined|recogni[sz]ed)"
    r"|(?:not|never|n't) (?:yet )?(?:been )?(?:named|know|met|introduced|defined)"
    r"|some(?:one|body|thing) (?:else|new)"
    r"|(?:different|another|new|other) "
    r"(?:person|character|man|woman|one|move\w*|gesture|action))\b",
    re.I,
)
_NOBODY = re.compile(r"^(?:neither|none|nobody|no[ -]one|nothing|the \w+ is empty)\b", re.I)
_EVERYBODY = re.compile(r"^(?:both|all|everyone|everybody)\b", re.I)
_BY_A_THING = re.compile(
    r"\b(?:of|to|beside|near|above|below|between) (?:an?|the) (?!other|camera)", re.I
)
_IN_THE_PICTURE = {"left", "right", "middle", "top", "bottom"}
_LIGHT = (
    words.FUNCTION_WORDS
    | words.MOVES
    | set(words.NUMBERS)
    | words.listed("instead rather follow cannot tell")
)
_STAMP = r"\b\d{1,2}(?::[0-5]\d){1,2}\b"
_ONLY = re.compile(r"\b(?:only|alone|just|by (?:him|her|it)self)\b", re.I)


def read_option(option: str, known: Collection[str], subject: Collection[str] = ()) -> Option:
    """`subject` is who the question is about, for options such as "Not visible"."""
    text = tidy(option)[: words.LONGEST_SENTENCE]
    opening = _VERDICT.match(text)
    text = text[opening.end() :] if opening else text
    has_content = _describes(_STRANGER.sub("", text), known)
    present: list[str] = []
    absent: list[str] = []
    for clause in _clauses(text, known):
        names = [mention.name for mention in mentions(clause, known)]
        # "Mira is not running" denies the running; "Mira is not here" denies Mira.
        denial = _DENIAL.search(_STRANGER.sub("", clause))
        denied = denial and not _describes(clause, known)
        if denied and not names and not opening and not _NOBODY.match(clause):
            names = list(subject)
        (absent if denied else present).extend(names)
    # In "facing another person" the stranger is only part of what is described.
    stranger = bool(_STRANGER.search(text)) and not (has_content and opening is None)
    unnamed = not (present or absent)
    nobody = unnamed and bool(_NOBODY.match(text))
    everybody = unnamed and not stranger and bool(_EVERYBODY.match(text))
    return Option(
        text=replace_names(option, known, marked),
        verdict=opening[1].lower() == "yes" if opening else None,
        present=tuple(present),
        absent=tuple(absent),
        only=bool(_ONLY.search(text)),
        everybody=everybody,
        nobody=nobody,
        stranger=stranger,
        describes=has_content and not (nobody or everybody or stranger),
        place=_places(option, known),
        numbers=_numbers(text),
    )


def _describes(text: str, known: Collection[str]) -> bool:
    tokens = tokenize(_DENIAL.sub("", text), known)
    return any(t.tag == "place" or (t.tag == "word" and t.text not in _LIGHT) for t in tokens)


def _places(text: str, known: Collection[str]) -> tuple[Place, ...]:
    """ "Beside the door" says nothing about the other subjects."""
    is_by_a_thing = _BY_A_THING.search(text) and not mentions(text, known)
    return tuple(p for p in places_in(text) if p in _IN_THE_PICTURE or not is_by_a_thing)


def _numbers(text: str) -> tuple[float, ...]:
    said, spelt = words.words_of(re.sub(_STAMP, "", text)), {"once": 1, "twice": 2}
    counts = [
        number * (60 if unit.startswith("min") else 1)
        for word, unit in zip(said, [*said[1:], ""], strict=False)
        if (number := spelt.get(word) or words.number(word))
    ]
    return (*map(parse_time, re.findall(_STAMP, text)), *counts)


def _clauses(text: str, known: Collection[str]) -> list[str]:
    """ "A and B are not here" is one clause; "A is here and B is not" is two."""
    spans = [(mention.start, mention.end) for mention in mentions(text, known)]
    joints = [*_CLAUSE.finditer(text)] + [
        joint
        for joint in re.finditer(" and ", text)
        if _VERB.search(_CLAUSE.split(text[: joint.start()])[-1])
        and _VERB.search(text[joint.end() :])
    ]
    cuts = sorted(
        j.span() for j in joints if not any(a < j.end() and j.start() < b for a, b in spans)
    )
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True) if start < end]
