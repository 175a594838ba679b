"""Which words of a defining phrase are the name: "my dog Biscuit", "Tom, on the left"."""

import re
from typing import Literal, NamedTuple

from pearl_agent.english import words
from pearl_agent.english.words import inflections, is_ordinary, lemmas
from pearl_agent.names import fold

Frame = Literal["named", "called", "pointed", "stated"]
"""What came before the phrase: "is named", "call", "this is", or any other "is"."""

_QUOTED = re.compile(r"""\{([^{}]+)\}|<([^<>]+)>|["“]([^"“”]+)["”]|(?<!\S)['‘](.+?)'(?!\w)""")
_AFTER = re.compile(
    r"\s*[,(]\s*| - | (?=(?:on|in|at|with|who|next to|behind|near|over|from|wearing|holding"
    r"|sitting|standing|here|there)\b)"
)
_PARTICLES = words.listed("van von de da del der la le bin al ibn the of")
_VERDICTS = words.listed(
    """great good bad fine nice cool awesome amazing perfect wrong right true crazy weird boring
    funny beautiful terrible fun garbage rubbish trash crap junk nonsense magic gold art torture
    chaos hell heaven life love work news progress stuff fire water food footage video sus legit"""
)
_ABSTRACT = re.compile(r"\w{3,}(?:ness|ity|tion|sion|ment|ism|ence|ance|ing|ed|ful|ous|able|ly)")
_OBJECTS = words.listed("him her it this that them me these those one")
_MAX_WORDS = 6


class Split(NamedTuple):
    before: str
    name: str
    after: str


def split_name(phrase: str, frame: Frame, cased: bool, known: set[str]) -> Split | None:
    """The name in a phrase and the words around it, or None if the phrase holds no name."""
    split = _marked(phrase) or _unmarked(phrase, frame, cased, known)
    if not split or not split.name:
        return None
    before = words.words_of(split.before)
    if frame == "called":
        return split if before else None
    # "not Mira", "where Tom fell" and "next to Mira" introduce nobody; "my dog Biscuit" does.
    introduces = before and (before[0] in words.DETERMINERS or before[0].endswith("'s"))
    if before and (not introduces or before[-1] in words.PREPOSITIONS or "that" in before):
        return None
    return split


def _marked(phrase: str) -> Split | None:
    owned = (m for m in _QUOTED.finditer(phrase) if not phrase.startswith("'s", m.end()))
    if match := next(owned, None):
        name = next(group for group in match.groups() if group)
        return Split(phrase[: match.start()], name.strip(), phrase[match.end() :].strip(" ,()"))
    return None


def _unmarked(phrase: str, frame: Frame, cased: bool, known: set[str]) -> Split | None:
    """Try the name at the end of each opening stretch of the phrase, shortest first."""
    stops = [match.span() for match in _AFTER.finditer(phrase)] + [(len(phrase), len(phrase))]
    for end, resume in stops[-1:] if frame == "called" else stops:
        tokens = phrase[:end].split()
        start = _name_start(tokens, frame, cased, known)
        if start is not None and 0 < len(tokens) - start <= _MAX_WORDS:
            name = " ".join(tokens[start:])
            if (
                not re.search(r"'s\W*$", name)
                and fold(name) not in words.FUNCTION_WORDS - words.MODALS
            ):
                return Split(" ".join(tokens[:start]), name, phrase[resume:].strip(" ,()"))
    return None


def _name_start(tokens: list[str], frame: Frame, cased: bool, known: set[str]) -> int | None:
    folded = [fold(token).strip(",") for token in tokens]
    if not tokens:
        return None
    if frame == "named":
        return int(len(tokens) > 1 and tokens[0] in words.ARTICLES)
    start = _capitalised_tail(tokens) if cased else None
    if start is not None:
        name = " ".join(folded[start:])
        is_kind = start > 0 and folded[start - 1] in {"a", "an"}  # "a Toyota"
        is_date = frame == "stated" and name in words.CALENDAR
        is_shouted = tokens[start].isupper() and len(tokens[start]) > 1 and is_ordinary(name)
        is_verdict = frame != "called" and start == 0 and (name in _VERDICTS or is_shouted)
        return None if is_kind or is_date or is_verdict else start
    start = _uncased_start(folded, frame, known)
    if start and folded[start - 1] in (words.DETERMINERS | words.PREPOSITIONS) - _OBJECTS:
        return None
    return start


def _capitalised_tail(tokens: list[str]) -> int | None:
    """Where the closing run of capitalised words begins: "Jean van Dyke", "Robot 2"."""
    start = None
    for index in reversed(range(len(tokens))):
        token = tokens[index]
        if token.endswith((",", "'s")) and index < len(tokens) - 1:
            break
        letter = next((character for character in token if character.isalpha()), "")
        if letter and not letter.islower() and token != "I":
            start = index
        elif not (token.isdigit() or (start is not None and token in _PARTICLES)):
            break
    return start


def _uncased_start(folded: list[str], frame: Frame, known: set[str]) -> int | None:
    """With no capital to go by, a name is a word that English lacks, or one out of place."""
    for start in range(len(folded)):
        if " ".join(folded[start:]) in known and (start == 0 or frame == "called"):
            return start
    last, start = folded[-1], len(folded)
    while start and _is_foreign(folded[start - 1]):
        start -= 1
    if frame == "called":
        if folded[0] in words.listed("him her it me") and start > 1:
            return (
                1
                if len(folded) > 1 and folded[1] not in words.FUNCTION_WORDS - words.MODALS
                else None
            )
        return start if start < len(folded) else len(folded) - 1 if _could_name(last) else None
    if start < len(folded):
        return 0 if start == 1 and _could_name(folded[0]) else start
    if frame == "stated" or not _could_name(last):
        return None
    if len(folded) == 1:
        return 0
    # "my dog biscuit", but not "my coffee mug".
    return len(folded) - 1 if folded[0] in words.POSSESSIVES and folded[-2] in _COMPANIONS else None


_COMPANIONS = words.listed(
    """dog cat puppy kitten pet bird parrot rabbit hamster horse fish friend son daughter brother
    sister wife husband partner mother father mum mom dad uncle aunt cousin baby colleague boss
    neighbour neighbor"""
)


def _is_foreign(word: str) -> bool:
    is_drawn_out = re.search(r"(.)\1\1", word)  # "sooo", "coool"
    return not (is_ordinary(word) or is_drawn_out or word in words.CALENDAR | _VERDICTS)


def _could_name(word: str) -> bool:
    """A singular count noun needs an article in English. Without one it is a name."""
    if word in words.MODALS:
        return word == "will"
    parts = lemmas(word)
    if word in words.FUNCTION_WORDS | _VERDICTS | words.CALENDAR or _ABSTRACT.fullmatch(word):
        return False
    if parts.keys() & {"ADJ", "ADV"} or word in words.NUMBERS:
        return False
    return parts.get("NOUN", parts.get("VERB")) == word and inflections(word).get("NNS") != (word,)
