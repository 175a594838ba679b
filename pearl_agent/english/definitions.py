"""Sentences that give a name: "This is Mira", "remember this move as Windmill"."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Literal

from pearl_agent.english import words
from pearl_agent.english.mentions import MARKED
from pearl_agent.english.namehood import describes
from pearl_agent.english.naming import split_name
from pearl_agent.english.periods import Period, find_period
from pearl_agent.names import fold, tidy

_SENTENCE_END = re.compile(r"(?<=[.!?;。])(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b[A-Z]\.)\s+")
_OPENING = re.compile(
    r"(?:(?:ok(?:ay)?|oh|hi|hey|hello|yes|no|nope|so|and|now|well|look|please|actually|btw|pearl"
    r"|by the way|from now on|remember(?= *[,:]| that (?:this|the)\b)(?: that)?"
    r"|(?:can|could|would|will) you(?= (?:please )?(?:call|name|remember|save)\b))\b[\s,:!-]*)*",
    re.I,
)
_CLOSING = re.compile(
    r"(?:[\s,]+(?:please|from now on|by the way|btw|again|too|now|ok(?:ay)?"
    r"|(?:and )?(?:please )?remember (?:him|her|it|them|that|this|th\w+ name)))*[\s.!?;。]*$",
    re.I,
)
_REMINDER = re.compile(r"(?:please )?(?:remember|don't forget)\b|from now on\b|thanks?\b", re.I)
_JOINT = re.compile(r",? (?:and|while|&) |, ", re.I)
_MOST_JOINTS = 6
"""Inside one clause."""
_IS = r"(?: is| are|'s|'re| am|'m| (?:will|shall|should) be)"

# Frames that can only be giving a name, so that any word may be one.
_NAMING = [
    rf"(?P<subject>.+){_IS}(?P<role> .+?)?,? (?:called|named|(?:defined|known|referred to) as)"
    r":? (?P<name>.+)",
    r"(?P<subject>.+?)(?:'s)? names?(?: is| are|'s):? (?P<name>.+)",
    r"(?:the )?name of (?P<subject>.+?) is (?P<name>.+)",
    r"(?P<verb>remember|save|store|define|register|label|tag|(?:you (?:must|can) )?refer to)"
    r" (?P<subject>.+?) as:? (?P<name>.+)",
    r"(?P<subject>.+?) is what (?:i|we) call (?P<name>.+)",
]
_CALLING = (
    r"(?:(?:let'?s|let us|i'll|we'll|i will|we will|i|we|you can|just) )?(?:call|name) (?P<rest>.+)"
)
# Frames that also state opinions: "This is Mira" but "This is great".
_POINTING = [
    r"(?P<subject>(?:this|that|these|those)(?: .+?)??|here|it|he|she|they|i|(?:the|my|our|on) .+?)"
    rf"{_IS}:? (?P<rest>.+)",
    r"(?P<subject>)(?:thats|meet|say h(?:i|ello) to|introducing) (?P<rest>.+)",
    r"(?P<subject>)remember (?P<rest>\{[^{}]+\}(?:, .+)?)",
]
_PLACING = r"(?P<rest>.+?) is (?P<subject>(?:the .+|(?:on|in|at) the (?:left|right|middle)))"

_MOVES = words.MOVES | words.listed(
    """dance trick technique stretch manoeuvre maneuver jump kick wave spin swing salute squat
    stroke did"""
)
_AFTER_A_NOUN = words.PREPOSITIONS | words.listed("who that which where doing making performing")
_UNSEEN = words.listed(
    """video videos clip clips file files folder recording recordings footage stream reel report
    film movie audio sound subtitles transcript conversation chat export format problem issue answer
    question reason point idea favourite favorite guess mistake weather language topic meeting"""
)
"""Nouns for what nobody could point at in a frame."""
_SAVED = words.listed(
    """picture pictures photo photos image frame still screenshot snapshot part bit scene moment
    visit visits sighting sightings appearance appearances list table timeline result results
    everything all evidence"""
)
_PLURAL = re.compile(r"\b(?:they|them|their|these|those|are|two|both)\b", re.I)


@dataclass(frozen=True)
class Definition:
    name: str
    kind: Literal["entity", "action"] = "entity"
    subject: str = ""
    """The words that say which one is meant, such as "the one on the left"."""
    period: Period | None = None
    """When an action was shown, if the sentence says."""


def read_definitions(text: str, known: Collection[str] = ()) -> tuple[list[Definition], str]:
    """The names that a message gives, and what else it says, such as a question that follows."""
    found: list[Definition] = []
    rest: list[str] = []
    for sentence in _SENTENCE_END.split(tidy(text)):
        given = {fold(definition.name) for definition in found}
        new = _read_sentence(sentence, {fold(name) for name in known})
        found += [definition for definition in new if fold(definition.name) not in given]
        if not new and not _REMINDER.match(sentence):
            rest.append(sentence)
    return found, " ".join(rest)


def is_question(sentence: str) -> bool:
    first = next(iter(words.words_of(_OPENING.sub("", sentence, count=1))), "")
    first = re.sub(r"n't$|'s$", "", first)
    return sentence.rstrip().endswith(("?", "？")) or first in _ASKING


_ASKING = words.QUESTION_WORDS | words.AUXILIARIES | words.listed("tell describe show")


def _trimmed(sentence: str) -> str:
    return _CLOSING.sub("", _OPENING.sub("", sentence, count=1), count=1)


def _read_sentence(sentence: str, known: set[str]) -> list[Definition]:
    if len(sentence) > words.LONGEST_SENTENCE:
        return []
    body = _trimmed(sentence)
    is_request = re.match(r"(?:can|could|would|will) you (?:please )?(?:call|rem)", sentence, re.I)
    if is_question(sentence) and not is_request and not re.match(r"what \w+ just did", body, re.I):
        return []
    period, without = find_period(body)
    if period and not _read_clauses(without, known) and re.match(r"(?:save|store) ", body, re.I):
        return []  # A stretch is saved to a file, unless it is said to be a move.
    if period:
        body = without if _read_clauses(without, known) else find_period(body, "this move")[1]
    found = _read_clauses(body, known)
    return [replace(d, kind="action", period=period) for d in found] if period else found


def _read_clauses(text: str, known: set[str], unread: set[str] | None = None) -> list[Definition]:
    """Several names in one sentence, the later clauses perhaps leaving out the verb.

    `unread` holds the endings that gave none, which every way of cutting it would try again.
    """
    unread = set() if unread is None else unread
    if text in unread:
        return []
    unread.add(text)
    for joint in islice(_JOINT.finditer(text), _MOST_JOINTS):
        left, right = text[: joint.start()], text[joint.end() :]
        if _is_open(left) or not (first := _read_clause(left, known)):
            continue
        is_list = joint[0] != ", " or bool(_JOINT.search(right))
        if re.fullmatch(_CALLING, left, re.I) and not _PLURAL.search(left):
            verbs = ["", "call "]
        elif is_list and (_PLURAL.search(left) or not _match(_NAMING, left)):
            verbs = ["", "this is "]
        else:
            verbs = [""]
        for verb in verbs:
            if others := _read_clauses(verb + right, known, unread):
                return [first, *others]
    only = _read_clause(text, known)
    return [only] if only else []


def _is_open(text: str) -> bool:
    """Whether the text stops inside a marked name, as in "{Salt and"."""
    return text.count("{") > text.count("}") or text.count("<") > text.count(">")


def _match(patterns: list[str], text: str) -> dict[str, str] | None:
    matches = (re.fullmatch(pattern, text, re.I) for pattern in patterns)
    return next((match.groupdict("") for match in matches if match), None)


def _read_clause(text: str, known: set[str]) -> Definition | None:
    cased = words.case_tells(text)
    if parts := _match(_NAMING, text):
        if re.search(r"\b(?:not|never)\b", parts.get("role", ""), re.I):
            return None
        split = split_name(parts["name"], "named", cased, known)
    elif parts := _match([_CALLING], text):
        split = split_name(parts["rest"], "called", cased, known)
    elif parts := _match(_POINTING, text):
        points = re.fullmatch(r"(?:this|that|these|those)(?: one)?|here|", parts["subject"], re.I)
        split = split_name(parts["rest"], "pointed" if points else "stated", cased, known)
    elif parts := _match([_PLACING], text):
        split = split_name(parts["rest"], "stated", cased, known)
        if split and (split.before or split.after or fold(split.name) in known):
            return None
    else:
        return None
    if not split:
        return None
    phrases = (parts.get("subject", ""), parts.get("role", ""), split.before, split.after)
    subject = " ".join(filter(None, map(_describing, phrases)))
    if not MARKED.search(text) and _is_about_something_else(parts, subject, split.name):
        return None
    return Definition(split.name, "action" if _is_a_move(subject) else "entity", subject)


def _is_about_something_else(parts: dict[str, str], subject: str, name: str) -> bool:
    """Whether the sentence saves a file, or speaks of what cannot be seen in the picture."""
    verb, head = parts.get("verb", "").lower(), set(_head_of(subject)[-1:])
    if verb and name.islower() and describes(name):
        return True
    if verb in {"save", "store"}:
        is_someone = fold(parts["subject"]) in {"him", "her", "me"}
        return not is_someone and not (subject and not head & (_UNSEEN | _SAVED))
    return bool(head & _UNSEEN)


def _head_of(subject: str) -> list[str]:
    """The words up to its noun."""
    return [*takewhile(lambda word: word not in _AFTER_A_NOUN, words.words_of(subject))]


def _describing(phrase: str) -> str:
    """The phrase without the words that only point, or that say nothing of looks."""
    phrase = re.sub(r"\b(?:my|our) friend\b|\bin the scene\b|^\s*\S+'s\b", "", phrase, flags=re.I)
    pointing = r"^(?:(?:this|that|these|those|here|it|its|he|she|they|him|her|his|them|their"
    return re.sub(pointing + r"|i|me|my|our)\b\s*)+", "", tidy(phrase), flags=re.I).strip(" ,")


def _is_a_move(subject: str) -> bool:
    """By the head of the phrase: "this dance" is one, "the girl who does a dance" is not."""
    return not _MOVES.isdisjoint(_head_of(subject))


def defining_sentence(text: str, name: str) -> str:
    """The sentence of a message that gives the name, without its marks."""
    if text.startswith("/"):
        return f"This is {name}."
    sentences = _SENTENCE_END.split(tidy(text))
    sentence = next((s for s in sentences if fold(name) in fold(s)), sentences[0])
    return MARKED.sub(lambda match: match[1] or match[2], sentence)
