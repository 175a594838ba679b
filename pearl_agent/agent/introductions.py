"""The user's own name, for "tell me when someone says my name". It is what they said it is."""

import re
from itertools import pairwise

from pearl_agent.agent.context import Context
from pearl_agent.english import words
from pearl_agent.english.definitions import is_question
from pearl_agent.english.saying import saying_in
from pearl_agent.english.spoken import OWN_NAME
from pearl_agent.names import tidy

WHAT_IS_YOUR_NAME = "What is your name?"
_TURNS_SEARCHED = 1000
_NAME = r"(?P<name>[^\W\d][\w'-]*(?: (?!and\b|please\b)[^\W\d][\w'-]*){0,2})"
_INTRODUCTION = re.compile(
    rf"(?:(?:hi|hello|ok|okay)\W+)?(?:my name(?: is|'s)|call me|(?P<loose>i am|i'm)) {_NAME}"
    r"(?:[.!,;]+ ?| and |$)",
    re.I,
)
_REPLY = re.compile(rf"(?:it'?s |it is |i am |i'm |my name(?: is|'s) |call me )?{_NAME}[.!]*", re.I)
_ASIDE = re.compile(rf"\bmy name(?:[,:] | ?\(| - |, which is )(?!please){_NAME}\)?[.!?]*$", re.I)


def wants_own_name(text: str) -> bool:
    saying = saying_in(text)
    return bool(saying and OWN_NAME.match(saying.tail))


def message_of(context: Context) -> str:
    """The request without its introduction, or the one that was waiting for this name."""
    text, asked = context.request.text, context.asked_back
    if asked and asked.answer == WHAT_IS_YOUR_NAME and _replied(text):
        return asked.input
    match = _INTRODUCTION.match(tidy(text))
    return match.string[match.end() :] if match and wants_own_name(text) else text


def own_name(context: Context) -> str | None:
    past = context.exchanges(_TURNS_SEARCHED) if context.request.history else []
    turns = [(each.input, each.answer, each.kind) for each in past if each.kind != "notice"]
    pairs = pairwise([("", "", ""), *turns, (context.request.text, "", "")])
    for (_, asked, _), (text, _, kind) in reversed(list(pairs)):
        if asked == WHAT_IS_YOUR_NAME and (name := _replied(text)):
            return name
        match = _INTRODUCTION.match(tidy(text)) or _ASIDE.search(tidy(text))
        # "I am tired" gives no name.
        is_loose = match and match.groupdict().get("loose") and kind != "definition"
        if match and not (is_loose and words.is_ordinary(match["name"].split()[0])):
            return match["name"]
    return None


def _replied(text: str) -> str | None:
    match = _REPLY.fullmatch(tidy(text))
    if not match or (" " in match["name"] and is_question(text)):
        return None
    said = words.words_of(match["name"])
    is_no_name = {*said} & (words.FUNCTION_WORDS - words.MODALS | {"never", "cancel", "stop"})
    return None if is_no_name else match["name"]
