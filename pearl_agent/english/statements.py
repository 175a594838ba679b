"""Around a model's own words: the start of its answer, stand-ins for names, and no figures."""

import re
from collections.abc import Mapping

from pearl_agent.english import words
from pearl_agent.english.sights import particles
from pearl_agent.memory import Concept
from pearl_agent.names import marked

_DESCRIBING_WORDS = 6
_NUMBER = rf"\b(?:\d+|{'|'.join(word for word, value in words.NUMBERS.items() if value > 1)})\b"
_COUNTED = re.compile(rf"{_NUMBER}(?=(?: [\w-]+){{,2}}? (?:\w+s|people|\w*men|children)\b)", re.I)
_MAY_COUNT = re.compile(rf"{_NUMBER}(?: [\w-]*){{,3}}$", re.I)


def opening_of_answer(question: str, name: str) -> str | None:
    """What follows the name: " is holding" for "what is {Mira} holding", or "'s hat is".

    None unless the sentence is sure to come out grammatical.
    """
    asking = r"(?:what|where)(?: (?:main )?colou?r| kind of \w+)? (is|are|was|were|did|does)"
    match = re.fullmatch(rf"{asking} {re.escape(marked(name))}('s)? ?(.*?)(?: like)?", question)
    if not match:
        return None
    auxiliary, rest = match[1], match[3].split()
    if match[2]:
        is_a_noun = 0 < len(rest) <= 2 and not set(rest) & words.FUNCTION_WORDS
        is_plain = is_a_noun and not words.is_gerund(rest[-1]) and auxiliary in words.COPULAS
        is_plural = is_plain and words.lemmas(rest[-1]).get("NOUN", rest[-1]) != rest[-1]
        agreeing = (
            {"is": "are", "was": "were"}.get(auxiliary, auxiliary) if is_plural else auxiliary
        )
        return f"'s {match[3]} {agreeing}" if is_plain else None
    verb = rest[0] if rest else ""
    if auxiliary in words.COPULAS:
        if verb and not words.is_gerund(verb):
            return None
        deed = [] if verb in {"", "doing"} else [verb, *particles(rest[1:])]
        return " " + " ".join([auxiliary, *deed])
    if verb in {"do", "look"}:
        return " was" if auxiliary == "did" else " is"
    forms = words.inflections(verb).get("VBD" if auxiliary == "did" else "VBZ")
    return " " + " ".join([forms[0], *particles(rest[1:])]) if forms else None


def vetted(names: Mapping[str, str], text: str, is_whole: bool) -> str:
    """A model's words with `names` for their stand-ins, and "some" for its counts and lengths.

    Until the text is whole, an ending that may turn out to be either is held back.
    """
    if not is_whole:
        begun = [each[:n] for each in names for n in range(3, len(each))]
        held = max((len(each) for each in begun if text.lower().endswith(each)), default=0)
        text = _MAY_COUNT.sub("", text[: len(text) - held])
    for called, name in names.items():
        text = name.join(re.split(rf"\b{re.escape(called)}\b", text, flags=re.I))
    return _COUNTED.sub(
        lambda count: "some" if count.start() or count[0].islower() else "Some", text
    )


def stand_in(concept: Concept) -> str:
    """The first few words of a description, to search by."""
    phrase = re.split(r",| (?:with|and) ", concept.description)[0]
    return " ".join(phrase.split()[:_DESCRIBING_WORDS])
