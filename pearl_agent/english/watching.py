"""Requests to be told of something that has yet to happen."""

import re

from pearl_agent.english.saying import saying_in
from pearl_agent.english.tense import is_about_the_past
from pearl_agent.names import tidy

_TELL = r"(?:(?:tell|notify|alert|warn|ping|call|show) me|let me know|give me a (?:shout|heads.up))"
_WHEN = r"(?:when(?:ever)?|if|as soon as|once|(?:each|every|any|next|the next) time)"
_POLITE = r"(?:(?:ok|okay|and|also|now|please|pearl|(?:can|could|would|will) you)\b[ ,]*)*"
_LISTEN = r"(?:listen (?:out )?for |watch (?:out )?for (?=the (?:word|phrase) ))"
_WATCHES = [
    rf"{_TELL} (?P<word>{_WHEN}) (?P<event>.+?)",
    rf"(?P<word>{_WHEN}) (?P<event>.+?),? (?:please )?{_TELL}",
    r"(?P<word>watch|look out|keep an eye out|watch out) for (?P<event>.+?)",
]


def read_watch(text: str) -> str | None:
    """ "Mira comes in" for "Tell me when Mira comes in"; None for "Tell me when Mira came in"."""
    text = re.sub(rf"^{_POLITE}{_LISTEN}", "tell me when someone says ", text, flags=re.I)
    for pattern in _WATCHES:
        match = re.fullmatch(rf"{_POLITE}{pattern}(?:,? please)?[.!?]*", tidy(text), re.I)
        if match and (saying := saying_in(f"when {match['event']}")) and not saying.lead:
            is_word = not saying.tail and text.rstrip(".!? ").lower().endswith("please")
            is_now = match["word"].lower() == "if" and saying.adverbs in {"is", "are"}
            return None if saying.is_past or is_now else match["event"] + " please" * is_word
        if match and not is_about_the_past(match["event"]):
            asks_now = match["word"].lower() == "if" and re.search(
                r"\b(?:is|are)\b", match["event"]
            )
            is_plain_question = asks_now and re.search(r"\btell me\b", text, re.I)
            return None if is_plain_question else match["event"]
    return None
