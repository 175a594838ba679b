"""What an option of a multiple-choice question claims about who is there."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from pearl_agent.english.content import content_words
from pearl_agent.english.names import mentions
from pearl_agent.english.words import tidy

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
_ONLY = re.compile(r"\b(?:only|alone|just|by (?:him|her|it)self)\b", re.I)


@dataclass(frozen=True)
class Claim:
    verdict: bool | None
    """An opening yes or no."""
    present: tuple[str, ...]
    """In the order in which they are said."""
    absent: tuple[str, ...]
    only: bool
    """Nobody else is there."""
    everybody: bool
    nobody: bool
    stranger: bool
    has_content: bool
    """Whether it also says something that takes a look at the picture."""


def read_claim(option: str, known: Collection[str], subject: Collection[str] = ()) -> Claim:
    """`subject` is who the question is about, for options such as "Not visible"."""
    text = tidy(option)
    opening = _VERDICT.match(text)
    text = text[opening.end() :] if opening else text
    has_content = bool(content_words(_DENIAL.sub("", _STRANGER.sub("", text)), known))
    present: list[str] = []
    absent: list[str] = []
    for clause in _clauses(text, known):
        names = [mention.name for mention in mentions(clause, known)]
        # "Mira is not running" denies the running; "Mira is not here" denies Mira.
        denial = _DENIAL.search(_STRANGER.sub("", clause))
        denied = denial and not content_words(_DENIAL.sub("", clause), known)
        if denied and not names and not opening and not _NOBODY.match(clause):
            names = list(subject)
        (absent if denied else present).extend(names)
    # In "facing another person" the stranger is only part of what is described.
    stranger = bool(_STRANGER.search(text)) and not (has_content and opening is None)
    unnamed = not (present or absent)
    nobody = unnamed and bool(_NOBODY.match(text))
    everybody = unnamed and not stranger and bool(_EVERYBODY.match(text))
    return Claim(
        opening[1].lower() == "yes" if opening else None,
        tuple(present),
        tuple(absent),
        bool(_ONLY.search(text)),
        everybody,
        nobody,
        stranger,
        has_content and not (nobody or everybody or stranger),
    )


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
