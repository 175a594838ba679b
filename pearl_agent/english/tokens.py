"""A message as a row of phrases, each tagged with what it means."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pearl_agent.english import words
from pearl_agent.english.mentions import replace_names
from pearl_agent.english.periods import find_period
from pearl_agent.english.spelling import spelt_out
from pearl_agent.names import marked

_STOPS = {",": ",;:-–—(=)", ".": ".!…", "?": "?？"}
_LONGEST_PHRASE = 9
_MOST_PERIODS = 12
_LOOKBACK = 40
_AS_TYPED = words.listed(
    """left times gone missing named known seen spotted including counting excluding leaving
    ignoring setting putting barring disregarding following compared turns visits trips faces
    names exits goes gaps moves people seconds minutes lower shot shots parts bits bit 's"""
)
"""Words whose ending matters, or that only look like a form of a verb."""
BEARS_WRITING = words.listed(
    """sign text writing label note board whiteboard poster banner caption subtitle subtitles title
    slide card badge clock shirt t-shirt tshirt box paper page"""
)
"""What "says" something that can be seen."""
SPEECH = "\2"
"""With a number, it stands for one of `Setting.spoken`."""
_SAID_OF_SOMEONE = words.PREPOSITIONS | words.listed(
    "here there gone back not still never been got just already alone away the a an"
)


class Token(NamedTuple):
    tag: str
    """A key of phrases.toml; "name", "period", "speech", "pronoun" or a stop; else "word"."""
    words: tuple[str, ...]
    """As typed, but spelt out. A name is in braces."""

    @property
    def text(self) -> str:
        return " ".join(self.words)


Tokens = Sequence[Token]


def tokenize(text: str, known: Collection[str], *, has_clock: bool = False) -> list[Token]:
    held: list[str] = []

    def hold(kept: str) -> str:
        held.append(kept)
        return f"\0{len(held) - 1}\0"

    text = replace_names(text.replace("\0", ""), known, lambda name: hold(mark_of(name))).lower()
    text = re.sub(rf"{SPEECH}\d+", lambda match: hold(match[0]), text)
    text = spelt_out(re.sub(r"\0(\d+)\0", r" N\1 ", text), vocabulary())
    for _ in range(_MOST_PERIODS):  # Any more stay words, which nothing accounts for.
        if not (found := find_period(text, f"N{len(held)}", has_clock=has_clock))[0]:
            break
        held.append(f"({found[0].text})")
        text = re.sub(r"(?=[?.!,](?: |$))", " ", found[1])
    said = [held[int(w[1:])] if re.fullmatch(r"N\d+", w) else w for w in text.split()]
    return _tagged(_with_verbs(said))


def mark_of(name: str) -> str:
    """A name as one word, whatever it holds."""
    return marked(name).replace(" ", "\0")


def name_in(word: str) -> str:
    return word[1:-1].replace("\0", " ")


def written(text: str) -> str:
    """Words and marks as a query holds them."""
    return text.replace(" 's", "'s").replace("\0", " ")


def is_name(word: str) -> bool:
    return word.startswith("{") and len(word) > 1


def names_of(tokens: Tokens) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name_in(token.text) for token in tokens if token.tag == "name"))


def spoken(tokens: Iterable[Token]) -> list[str]:
    return [word for token in tokens for word in token.words]


def tags_of(tokens: Tokens) -> set[str]:
    return {token.tag for token in tokens}


def _with_verbs(said: list[str]) -> list[str]:
    """Tells the three meanings of 's apart: is, has, and belonging to."""
    for at, word in enumerate(said):
        if word != "'s" or not at:
            continue
        following = next((w for w in said[at + 1 :] if w not in {"not", "just", "never"}), "")
        owns = said[at - 1] not in words.FUNCTION_WORDS and not is_name(following)
        if owns and {*said[at - 2 : at - 1]} & (words.AUXILIARIES | words.PREPOSITIONS):
            continue
        is_done = following in {"been", "got", "had", "left", "come"} or following.endswith("ed")
        if (
            is_done
            and following not in {"red", "bed"}
            and not (owns and _is_a_thing(said[at + 2 :]))
        ):
            said[at] = "has"
        elif not owns or following in _SAID_OF_SOMEONE or words.is_gerund(following):
            said[at] = "is"
    return said


def _is_a_thing(rest: list[str]) -> bool:
    return bool(rest) and rest[0] not in words.FUNCTION_WORDS and "NOUN" in words.lemmas(rest[0])


def _tagged(said: list[str]) -> list[Token]:
    keys, at, tokens = _keys(said), 0, list[Token]()
    while at < len(said):
        phrases = (tuple(keys[at : at + n]) for n in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((each for each in phrases if each in _phrases()), None)
        end = at + (len(phrase) if phrase else 1)
        token = Token(_phrases()[phrase] if phrase else _tag(said[at]), tuple(said[at:end]))
        tag = _in_context(token, tokens[-_LOOKBACK:], "".join(said[end : end + 1]))
        tokens.append(token._replace(tag=tag))
        at = end
    return tokens


def _in_context(token: Token, before: Tokens, following: str) -> str:
    """The tag, unless the words around it give the phrase another meaning: "Mira pets Tom"."""
    last = next((each.tag for each in reversed(before) if each.tag != "aside"), ",")
    if token.tag == "opener":
        return "aside" if last in _STOPS else "word"
    if token.text == "go" and last in {"first", "second", "third", "last", "else"}:
        return "visit"
    if token.text == "break" and last in {"first", "second", "third", "last", "most", "least"}:
        return "gap"
    if token.text == "once" and (is_name(following) or following in {"he", "she"}):
        return "after"
    if token.text == "just" and (is_name(following) or following in {"them", "him", "her", "the"}):
        return "only"
    if token.text in {"poor", "little", "old", "dear"} and is_name(following):
        return "aside"
    if words.base(token.text) == "say" and last not in {"name", "pronoun", "person", "anyone"}:
        is_written = BEARS_WRITING & {*spoken(before)} or spoken(before[-1:]) == ["it"]
        return "word" if is_written else token.tag
    is_a_noun = token.tag in {"anyone", "visit"} and "VERB" in words.lemmas(token.text)
    if is_a_noun and (words.is_gerund(token.text) or words.is_past(token.text)):
        return "word"
    is_seeing = words.base(token.text) in {"see", "spot", "notice"} and token.text != "seen"
    return "word" if last == "name" and (is_a_noun or is_seeing) else token.tag


def _keys(said: list[str]) -> list[str]:
    return [_key(word, before in words.ARTICLES) for before, word in pairwise(["", *said])]


def _key(word: str, is_no_verb: bool) -> str:
    if is_name(word):
        return "NAME"
    if words.number(word) is not None and word != "one":
        return "NUMBER"
    return word if is_no_verb or word in _AS_TYPED else words.base(word)


def _tag(word: str) -> str:
    if is_name(word):
        return "name"
    if word.startswith("(") and word[1:]:
        return "period"
    if word.startswith(SPEECH) and word[1:]:
        return "speech"
    if word in {"he", "she", "him"}:
        return "pronoun"
    if word.isalnum() or "-" in word[1:] or "'" in word[1:]:
        return "word"
    # Quotation marks and emoji say nothing. A sign such as > does.
    stop = next((tag for tag, marks in _STOPS.items() if word[0] in marks), None)
    return stop or ("word" if word.isascii() and word not in "\"'*" else "aside")


@cache
def _phrases() -> dict[tuple[str, ...], str]:
    return {
        tuple(_keys(phrase.split())): tag
        for tag, listed in reversed(_table().items())
        for pattern in listed.split(",")
        for phrase in _expanded(pattern)
    }


def _expanded(pattern: str) -> Iterator[str]:
    if not (group := re.search(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]", pattern)):
        yield pattern
        return
    for choice in group[1].split("|") if group[1] else [group[2], ""]:
        yield from _expanded(pattern[: group.start()] + choice + pattern[group.end() :])


@cache
def vocabulary() -> frozenset[str]:
    """Every word that the grammar knows."""
    listed = re.findall("[a-z]+", " ".join(_table().values()))
    return words.FUNCTION_WORDS | words.LOOKS | set(listed)


@cache
def _table() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
