"""Where a text mentions a concept, known or not."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from pearl_agent.english import words
from pearl_agent.english.words import WORD, is_ordinary, lemmas
from pearl_agent.names import fold, tidy

MARKED = re.compile(r"\{([^{}]+)\}|<([^<>\s][^<>]*)>")

# Chinese, Japanese, Korean and Thai put no space after a name.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_UNSPACED}]"
_ELLIPSIS = re.compile(r"(?:and |(?:and )?(?:what|how) about )#\W*", re.I)
_PRONOUN = re.compile(r"\b(he|she|him|her|his|they|them|their|it|its)\b(?:'(s|re)\b)?", re.I)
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
    found: list[Mention] = []
    for name in sorted(known, key=len, reverse=True):
        spelt = re.escape(tidy(name))
        pattern = rf"(\{{\s*{spelt}\s*\}}|<{spelt}>)|(?<!{_LETTER}){spelt}(?!{_LETTER}|'t\b)"
        for match in re.finditer(pattern, text, re.I):
            if _free(match, found) and (match[1] or _used_as_name(match)):
                found.append(Mention(name, *match.span()))
    # "{Mary Jane}" is not Mary.
    marks = [match.span() for match in MARKED.finditer(text)]
    whole = (m for m in found if not any(a < m.start and m.end < b for a, b in marks))
    return sorted(whole, key=lambda mention: mention.start)


def names_in(text: str, known: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(mention.name for mention in mentions(tidy(text), known)))


def replace_names(text: str, known: Iterable[str], by: Callable[[str], str]) -> str:
    text = tidy(text)
    for mention in reversed(mentions(text, known)):
        text = text[: mention.start] + by(mention.name) + text[mention.end :]
    return text


def unmarked(text: str, known: Iterable[str]) -> str:
    """The text with `{Name}` and `<Name>` written as plain names."""
    return replace_names(text, known, lambda name: name)


def unknown_names(text: str, known: Iterable[str]) -> list[str]:
    """What a question uses as somebody's name although nothing is called that."""
    text = tidy(text)
    taken = mentions(text, known)
    marked = [match for match in MARKED.finditer(text) if _free(match, taken)]
    taken += [Mention("", *match.span()) for match in marked]
    taken += [Mention("", *match.span()) for match in re.finditer(r'"[^"]*"|“[^”]*”', text)]
    names = [match[1] or match[2] for match in marked]
    cased = words.case_tells(text)
    for is_name, group in groupby(
        WORD.finditer(text), lambda word: _free(word, taken) and _looks_like_name(word, cased)
    ):
        run = list(group)
        before, _ = _around(run[0])
        # "the Eiffel Tower", "a Toyota" and "in Paris" are nobody's name.
        if is_name and before not in (words.DETERMINERS - {"this", "that"}) | _PLACE_BEFORE:
            names += re.split(r"\s*,\s*", text[run[0].start() : run[-1].end()])
    return list(dict.fromkeys(name.removesuffix("'s") for name in names))


def resolve_pronouns(text: str, recent: list[str]) -> str:
    """A follow-up with its pronoun replaced by who was last talked about."""
    text = tidy(text)
    for match in _PRONOUN.finditer(text):
        pronoun, (_, after) = match[1].lower(), _around(match)
        if not recent or (pronoun == "it" and not _is_a_thing(text, after)):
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


def _is_a_thing(text: str, after: str) -> bool:
    """ "What is it doing?" is about something; "Is it raining?" is not."""
    asks_detail = bool(words.QUESTION_WORDS & set(words.words_of(text))) and "time" not in text
    return asks_detail or after in {"here", "there", "still"}


def _free(match: re.Match[str], taken: list[Mention]) -> bool:
    return all(match.end() <= other.start or other.end <= match.start() for other in taken)


def _around(match: re.Match[str]) -> tuple[str, str]:
    """The words on each side, within the sentence."""
    before = words.words_of(re.split(r"[.!?\n]", match.string[: match.start()])[-1])
    after = words.words_of(re.split(r"[.!?,\n]", match.string[match.end() :])[0])
    return (before[-1] if before else ""), (after[0] if after else "")


def _used_as_name(match: re.Match[str]) -> bool:
    """Tell Will from "will" and Biscuit from "a biscuit"."""
    typed, word = match[0], fold(match[0])
    if " " in word or not is_ordinary(word) or match.string.startswith("'s", match.end()):
        return True
    before, after = _around(match)
    if before and typed[0].isupper() and words.case_tells(match.string):
        return True
    if word in words.FUNCTION_WORDS:
        is_object = before in words.AUXILIARIES | words.PREPOSITIONS | {"where's", "see"}
        is_subject = after in (words.AUXILIARIES - {"be", "have", "do"}) | {"and"}
        return word in words.MODALS and (is_object or is_subject or not after)
    if before in {"doing", "do", "did"} or re.search(
        r"\b(?:do|does|did|doing|done) (?:the|a) $", match.string[: match.start()], re.I
    ):
        return True
    if before in words.ARTICLES | words.POSSESSIVES | (words.SUBJECT_PRONOUNS - {"it"}):
        return False
    next_is_noun = set(lemmas(after)) >= {"NOUN"} and not after.endswith("ing")
    describes = "ADJ" in lemmas(word) and next_is_noun and after not in words.FUNCTION_WORDS
    return not describes or before in words.COPULAS


def _looks_like_name(match: re.Match[str], cased: bool) -> bool:
    typed = match[0].removesuffix("'s")
    before, after = _around(match)
    if fold(typed) in words.CALENDAR or fold(typed).split("'")[0] == "i" or not before:
        return False
    if cased and typed[0].isupper():
        return not typed.isupper() and not re.match(r"\w-", typed)  # TV, T-shirt
    # Without a capital, only a word that English lacks, in the place of the subject.
    in_place = after in words.FUNCTION_WORDS | {""} or "VERB" in lemmas(after)
    return before in _ASKED_ABOUT and in_place and len(typed) > 1 and not is_ordinary(typed)
