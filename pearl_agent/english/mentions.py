"""Where a text mentions a concept, known or not."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from pearl_agent.english import words
from pearl_agent.english.words import WORD, is_ordinary, lemmas
from pearl_agent.names import fold, tidy

MARKED = re.compile(r"\{([^{}]+)\}|<([^<>\s][^<>]*)>")

# Chinese, Japanese, Korean and Thai put no space after a name.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_UNSPACED}]"
_START, _END = re.compile(rf"(?<!{_LETTER})"), re.compile(rf"(?!{_LETTER}|'t\b)", re.I)
_TIGHT = re.compile(r"\{\s*+([^{}]*[^{}\s])\s*+\}|<([^<>]+)>")
"""A mark, and what it holds without the spaces around."""
_ELLIPSIS = re.compile(r"(?:and |(?:and )?(?:what|how) about )#\W*", re.I)
_PRONOUN = re.compile(r"\b(he|she|him|her|his|they|them|their|it|its)\b(?:'(s|re)\b)?", re.I)
_DOING = re.compile(r"\b(?:do|does|did|doing|done) (?:the|a) $", re.I)
_NEAR = 60
"""Characters within which a word is beside another."""
_PLACE_BEFORE = words.listed("in at from into on inside outside speak speaking")
_ASKED_ABOUT = words.listed("is was did does has where's who's")


@dataclass(frozen=True)
class Mention:
    name: str
    """As it was registered, or as typed if it is unknown."""
    start: int
    end: int


def mentions(text: str, known: Iterable[str]) -> list[Mention]:
    """The known names in a tidy text, in order. The longest name wins where two overlap."""
    return list(_mentions(text, tuple(known)))


@lru_cache(maxsize=16)  # Each reader of a message asks again.
def _mentions(text: str, known: tuple[str, ...]) -> list[Mention]:
    found: list[Mention] = []
    taken, said = _Taken(text), _Words(text)
    marks = {match.span(match.lastindex or 0): match.span() for match in _TIGHT.finditer(text)}
    for name in sorted(dict.fromkeys(known), key=len, reverse=True):
        for match in _places_of(tidy(name), text):
            span = marks.get(match.span(), match.span())
            if taken.lacks(*span) and (span != match.span() or _used_as_name(match, said)):
                found.append(Mention(name, *span))
                taken.add(*span)
    # "{Mary Jane}" is not Mary.
    inside = _Taken(text)
    for match in MARKED.finditer(text):
        inside.add(match.start() + 1, match.end() - 1)
    whole = (mention for mention in found if not inside.holds(mention.start, mention.end))
    return sorted(whole, key=lambda mention: mention.start)


def _places_of(name: str, text: str) -> Iterator[re.Match[str]]:
    """The edges are tested apart: a pattern for letters is slow to compile for every name."""
    pattern, at = re.compile(re.escape(name), re.I), 0
    while name and (match := pattern.search(text, at)):
        at = match.start() + 1
        if _START.match(text, match.start()) and _END.match(text, match.end()):
            yield match


def names_in(text: str, known: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(mention.name for mention in mentions(tidy(text), known)))


def replace_names(text: str, known: Iterable[str], by: Callable[[str], str]) -> str:
    text = tidy(text)
    pieces, end = [], len(text)
    for mention in reversed(mentions(text, known)):
        pieces += [text[mention.end : end], by(mention.name)]
        end = mention.start
    return text[:end] + "".join(reversed(pieces))


def unmarked(text: str, known: Iterable[str]) -> str:
    """The text with `{Name}` and `<Name>` written as plain names."""
    return replace_names(text, known, lambda name: name)


def unknown_names(text: str, known: Iterable[str]) -> list[str]:
    """What a question uses as somebody's name although nothing is called that."""
    text = tidy(text)
    taken, said = _Taken(text), _Words(text)
    for mention in mentions(text, known):
        taken.add(mention.start, mention.end)
    marked = [match for match in MARKED.finditer(text) if taken.lacks(*match.span())]
    for match in [*marked, *re.finditer(r'"[^"]*"|“[^“”]*”', text)]:
        taken.add(*match.span())
    names = [match[1] or match[2] for match in marked]
    for is_name, group in groupby(
        WORD.finditer(text), lambda word: taken.lacks(*word.span()) and _looks_like_name(word, said)
    ):
        run = list(group)
        before, _ = said.around(run[0])
        # "the Eiffel Tower", "a Toyota" and "in Paris" are nobody's name.
        if is_name and before not in (words.DETERMINERS - {"this", "that"}) | _PLACE_BEFORE:
            names += re.split(r"\s*,\s*", text[run[0].start() : run[-1].end()])
    return list(dict.fromkeys(name.removesuffix("'s") for name in names))


def resolve_pronouns(text: str, recent: list[str]) -> str:
    """A follow-up with its pronoun replaced by who was last talked about."""
    text = tidy(text)
    said = _Words(text)
    asks_detail = bool(words.QUESTION_WORDS & set(words.words_of(text))) and "time" not in text
    for match in _PRONOUN.finditer(text) if recent else ():
        pronoun, (_, after) = match[1].lower(), said.around(match)
        # "What is it doing?" is about something; "Is it raining?" is not.
        if pronoun == "it" and not (asks_detail or after in {"here", "there", "still"}):
            continue
        who = " and ".join(recent) if pronoun.startswith("the") else recent[0]
        owns = pronoun in words.POSSESSIVES and (
            pronoun != "her" or (after not in words.FUNCTION_WORDS and "NOUN" in lemmas(after))
        )
        verb = {"s": " is", "re": " are"}.get((match[2] or "").lower(), "")
        return f"{text[: match.start()]}{who}{_owning(owns)}{verb}{text[match.end() :]}"
    return text


def resolve_ellipsis(text: str, earlier: Sequence[str], known: Collection[str]) -> str:
    """ "And Tom?" as the latest of the earlier questions, asked about Tom instead."""

    def is_elliptical(each: str) -> bool:
        return bool(_ELLIPSIS.fullmatch(replace_names(each, known, lambda _: "#")))

    asked = next((each for each in reversed(earlier) if not is_elliptical(each)), None)
    if not asked or not is_elliptical(text) or names_in(asked, known)[1:]:
        return text
    name = names_in(text, known)[:1]
    if name and names_in(asked, known):
        return replace_names(asked, known, lambda _: name[0])
    again = resolve_pronouns(asked, name)
    return again if names_in(again, known) else text


def _owning(owns: bool) -> str:
    return "'s" if owns else ""


class _Taken:
    """The characters of a text that are spoken for."""

    def __init__(self, text: str) -> None:
        self._marks = bytearray(len(text))

    def add(self, start: int, end: int) -> None:
        self._marks[start:end] = b"\1" * (end - start)

    def lacks(self, start: int, end: int) -> bool:
        return 1 not in self._marks[start:end]

    def holds(self, start: int, end: int) -> bool:
        return 0 not in self._marks[start:end]


class _Words:
    """What is asked of a text at each of its words, without reading all of it again."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def cased(self) -> bool:
        return words.case_tells(self._text)

    def around(self, match: re.Match[str]) -> tuple[str, str]:
        """The words on each side, within the sentence."""
        earlier = self._text[max(0, match.start() - _NEAR) : match.start()]
        before = words.words_of(re.split(r"[.!?\n]", earlier)[-1])
        later = self._text[match.end() : match.end() + _NEAR]
        after = words.words_of(re.split(r"[.!?,\n]", later)[0])
        return (before[-1] if before else ""), (after[0] if after else "")


def _used_as_name(match: re.Match[str], said: _Words) -> bool:
    """Tell Will from "will" and Biscuit from "a biscuit"."""
    typed, word = match[0], fold(match[0])
    if " " in word or not is_ordinary(word) or match.string.startswith("'s", match.end()):
        return True
    before, after = said.around(match)
    if before and typed[0].isupper() and said.cased:
        return True
    if word in words.FUNCTION_WORDS:
        is_object = before in words.AUXILIARIES | words.PREPOSITIONS | {"where's", "see"}
        is_subject = after in (words.AUXILIARIES - {"be", "have", "do"}) | {"and"}
        return word in words.MODALS and (is_object or is_subject or not after)
    if before in {"doing", "do", "did"} or _DOING.search(
        match.string, max(0, match.start() - _NEAR), match.start()
    ):
        return True
    if before in words.ARTICLES | words.POSSESSIVES | (words.SUBJECT_PRONOUNS - {"it"}):
        return False
    next_is_noun = set(lemmas(after)) >= {"NOUN"} and not after.endswith("ing")
    describes = "ADJ" in lemmas(word) and next_is_noun and after not in words.FUNCTION_WORDS
    return not describes or before in words.COPULAS


def _looks_like_name(match: re.Match[str], said: _Words) -> bool:
    typed = match[0].removesuffix("'s")
    before, after = said.around(match)
    if fold(typed) in words.CALENDAR or fold(typed).split("'")[0] == "i" or not before:
        return False
    if said.cased and typed[0].isupper():
        return not typed.isupper() and not re.match(r"\w-", typed)  # TV, T-shirt
    # Without a capital, only a word that English lacks, in the place of the subject.
    in_place = after in words.FUNCTION_WORDS | {""} or "VERB" in lemmas(after)
    return before in _ASKED_ABOUT and in_place and len(typed) > 1 and not is_ordinary(typed)
