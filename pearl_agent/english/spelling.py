"""A message as people type it, spelt out: no shorthand, no contractions and no plain typos."""

import math
import re
from collections.abc import Collection
from functools import cache, lru_cache

from spellchecker import SpellChecker

from pearl_agent.english import words
from pearl_agent.english.mentions import replace_names
from pearl_agent.names import fold

_SHORT_AND_LONG = """
    rn=right now, atm=right now, b4=before, w/=with, w=with, w/o=without, u=you, ppl=people,
    r=are, n=and, &=and, +=and, @=at, pls=please, plz=please, thx=thanks, btwn=between,
    b/w=between, vid=video, smth=something, sth=something, sb=somebody, any1=anyone, pt=point,
    some1=someone, em=them, 'em=them, dis=this, dat=that, da=the, wat=what, wut=what, wen=when,
    vs=versus, incl=including, excl=excluding, tot=total, secs=seconds, sec=second, mins=minutes,
    min=minute, till=until, til=until, abt=about, y/n=yes or no, 1st=first, 2nd=second, 3rd=third,
    4th=fourth, 5th=fifth, ya=you, cannot=can not, can't=can not, cant=can not, won't=will not,
    ain't=is not, im=i am, ive=i have, whos=who's, whats=what's, wheres=where's, whens=when's,
    hows=how's, thats=that's, theres=there's, hes=he's, shes=she's, theyre=they're, weve=we've,
    where'd=where did, what'd=what did, when'd=when did, who'd=who did, how'd=how did, x=times,
    no.=number, avg=average, max=maximum, ur=your, thru=through, pic=picture, approx=roughly,
    atleast=at least, gimme=give me, lemme=let me, tho=anyway, tbh=honestly, hw=how, #=number"""
_SHORTHAND = dict(pair.strip().split("=") for pair in _SHORT_AND_LONG.split(","))
_MEANT = {
    r"\btheir(?= (?:when|at|now|any\w+|some\w+|with|before|after|an?)\b| ?[?.,]|$)": "there",
    r"(?<!you )(?<!i )\bhear\b": "here",
    r"^witch\b": "which",
    r"^were(?= (?:is|was|did|are)\b)": "where",
    r"^dose\b": "does",
    r"^find(?= N\d+\W*$)": "where is",
    r"\baccept(?= N\d)": "except",
    r"\b(more|less|longer|shorter) then\b": r"\1 than",
    r"^(?:seconds|minutes|time) since\b": "how long since",
    r"\bbetween two of\b": "between",
    r"\btime before last\b": "second to last time",
    r"\blast but one\b": "second to last",
    r"\b(first|second|third|last) place\b": r"\1",
    r"\b(?:keep(?:s|ing)?|kept) (N\d+) company\b": r"with \1",
    r"\b(anyone|anybody|someone) (?:who|that) (?:is|was) not (?=N\d)": r"\1 except ",
}
_ENDINGS = {"'re": "are", "'ve": "have", "'m": "am", "'ll": "will", "'d": "would", "'s": "'s"}
_NEGATED = re.compile(r"(is|are|was|were|do|does|did|has|have|had|could|would)n'?t")
_TOKEN = re.compile(
    r"N\d+|no\.(?= of)|[ap]\.m\b\.?|\d+(?:[:.]\d+)*\w*|w/o?(?!\w)|y/n|b/w|'?\w+(?:['-]\w+)*|\.+|\S"
)
_EXPECTED = 30
"""How much likelier a word is for being one that questions are made of."""


def with_names_mended(text: str, known: Collection[str]) -> str:
    """ "Hariet" as "Harriet" and "toms" as "Tom's". "Mara" stays, since she may not be Mira."""
    folded = {fold(name): name for name in known}

    def mended(match: re.Match[str]) -> str:
        typed = fold(match[0])
        if typed in folded or len(typed) > 20:
            return match[0]
        if typed.endswith("s") and typed[:-1] in folded:
            return f"{match[0][:-1]}'s"
        alike = [k for k in folded if abs(len(k) - len(typed)) < 2 and len({*k} ^ {*typed}) < 3]
        slips = _speller().edit_distance_1(typed) if alike and not words.is_ordinary(typed) else ()
        close = [k for k in alike if k in slips and (len(k) > 4 or sorted(k) == sorted(typed))]
        return folded[close[0]] if len(close) == 1 else match[0]

    return re.sub(r"[^\W\d_]+", mended, text)


def is_foreign(text: str, known: Collection[str] = ()) -> bool:
    """Whether a third or more of the words, names apart, are not English."""
    said = words.words_of(replace_names(text, known, lambda _: " "))
    strange = [w for w in said if not (w in _SHORTHAND or w == "s" or words.is_ordinary(w))]
    return bool(said) and 3 * len(strange) >= len(said)


def slips_of(word: str) -> set[str]:
    """The words that it could be with two letters swapped or one left out, unless it is a word."""
    speller = _speller()
    close = () if word in speller else speller.known(speller.edit_distance_1(word))
    return {meant for meant in close if len(meant) > len(word) or sorted(meant) == sorted(word)}


def spelt_out(text: str, vocabulary: Collection[str]) -> str:
    """Lower-case words and marks, a space between each two."""
    spelt: list[str] = []
    for token in _TOKEN.findall(text):
        for word in _SHORTHAND.get(token, token).split():
            stem, mark, ending = word.rpartition("'")
            if negated := _NEGATED.fullmatch(word):
                spelt += [negated[1], "not"]
            elif mark + ending in _ENDINGS:
                spelt += [_mended(stem, vocabulary), _ENDINGS[mark + ending]]
            else:
                spelt.append(_mended(word, vocabulary))
    text = " ".join(filter(None, spelt))
    for pattern, meant in _MEANT.items():
        text = re.sub(pattern, meant, text)
    return text


def _mended(word: str, vocabulary: Collection[str]) -> str:
    """The likeliest word that is one slip away. An unknown noun is better left than changed."""
    if not re.fullmatch("[a-z]{3,20}", word) or word in vocabulary or words.is_ordinary(word):
        return word
    speller = _speller()

    def likelihood(meant: str) -> float:
        is_expected = meant in vocabulary or words.base(meant) in vocabulary
        if sorted(meant) == sorted(word):
            slip = 100.0
        elif len(meant) != len(word) and (len(word) > 3 or (is_expected and word not in speller)):
            slip = 10.0 if len(meant) > len(word) or set(meant) == set(word) else 0.1
        else:
            slip = float(is_expected and len(word) > 4 and meant[0] == word[0])
        return slip * math.sqrt(speller[meant]) * (_EXPECTED if is_expected else 1)

    close = _words_near(word)
    best = max(close, key=likelihood, default=word)
    is_a_word = word in speller and best not in vocabulary
    return word if is_a_word or not likelihood(best) else best


@lru_cache(maxsize=1024)
def _words_near(word: str) -> list[str]:
    return sorted(filter(words.is_ordinary, _speller().known(_speller().edit_distance_1(word))))


@cache
def _speller() -> SpellChecker:
    return SpellChecker(distance=1)
