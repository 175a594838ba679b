"""Which words of a defining phrase are the name: "my dog Biscuit", "Tom, on the left"."""

import re
from typing import Literal, NamedTuple

from pearl_agent.english import words
from pearl_agent.english.namehood import WORD_NAMES, describes, is_a_remark
from pearl_agent.english.words import inflections, is_ordinary, lemmas
from pearl_agent.names import fold, is_file_name

Frame = Literal["named", "called", "pointed", "stated"]
"""What came before the phrase: "is named", "call", "this is", or any other "is"."""

_QUOTED = re.compile(r"""\{([^{}]+)\}|<([^<>]+)>|["“]([^"“”]+)["”]|(?<!\S)['‘](.+?)'(?!\w)""")
_AFTER = re.compile(
    r"\s*[,(]\s*| - | (?=(?:on|in|at|with|who|next to|behind|near|over|from|wearing|holding"
    r"|sitting|standing|here|there)\b)"
)
_PARTICLES = words.listed("van von de da del der la le bin al ibn the of")
_OBJECTS = words.listed("him her it this that them me these those one")
_MAX_WORDS = 6


class Split(NamedTuple):
    before: str
    name: str
    after: str


def split_name(phrase: str, frame: Frame, cased: bool, known: set[str]) -> Split | None:
    """The name in a phrase and the words around it, or None if the phrase holds no name."""
    split = _marked(phrase) or _unmarked(phrase, frame, cased, known)
    if not split or not split.name or any(map(_is_a_path, phrase.split())):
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
        is_remark = is_shouted or is_a_remark(name, is_capitalised=True)
        is_verdict = frame != "called" and start == 0 and is_remark and name not in known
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
            return None if len(folded) < 2 or _is_no_nickname(folded[0], folded[1:]) else 1
        return start if start < len(folded) else len(folded) - 1 if _could_name(last) else None
    if start < len(folded):
        return 0 if start == 1 and _could_name(folded[0]) else start
    if frame == "stated" or not _could_name(last):
        return None
    if len(folded) == 1:
        return 0 if last in WORD_NAMES else None
    # "my dog biscuit", but not "my coffee mug".
    return len(folded) - 1 if folded[0] in words.POSSESSIVES and folded[-2] in _COMPANIONS else None


_COMPANIONS = words.listed(
    """dog cat puppy kitten pet bird parrot rabbit hamster horse fish friend son daughter brother
    sister wife husband partner mother father mum mom dad uncle aunt cousin baby colleague boss
    neighbour neighbor"""
)


def _is_no_nickname(whom: str, said: list[str]) -> bool:
    """ "call him tiny" gives one. "call me later" and "call it done" do not."""
    first = said[0]
    if first in WORD_NAMES:
        return False
    is_when = first in words.CALENDAR | {"tonight"} or (not said[1:] and "ADV" in lemmas(first))
    is_verdict = whom == "it" and not said[1:] and describes(first)
    return is_when or is_verdict or first in words.FUNCTION_WORDS


def _is_a_path(word: str) -> bool:
    word = word.strip("{}<>\"'“”,()")
    return is_file_name(word) or bool(re.search(r"^[.~]*/\w|\w[/\\][a-z]|:[/\\]", word))


def _is_foreign(word: str) -> bool:
    is_word = is_ordinary(word) or word in words.CALENDAR
    return not is_word and not is_a_remark(word, is_capitalised=False)


def _could_name(word: str) -> bool:
    """For an ordinary word after "call it" or "my dog". A count noun would need an article."""
    if word in WORD_NAMES:
        return True
    if word in words.FUNCTION_WORDS | words.CALENDAR | words.MOVES or word in words.NUMBERS:
        return False
    parts = lemmas(word)
    if describes(word) or is_a_remark(word, is_capitalised=True):
        return False
    return parts.get("NOUN", parts.get("VERB")) == word and inflections(word).get("NNS") != (word,)
