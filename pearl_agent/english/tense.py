"""Whether a question is about now or about the past."""

import re

from pearl_agent.english import words
from pearl_agent.english.periods import find_period

_NOW = re.compile(r"(?<!just )(?<!until )\b(?:now|currently|at (?:this|the) moment)\b", re.I)
_PAST = words.listed(
    "was were did had earlier ago previously yesterday ever didn't wasn't weren't before when"
)


def is_about_the_past(question: str) -> bool:
    said = words.words_of(question)
    if find_period(question)[0] or re.search(r"\b(?:just now|so far|last time)\b", question, re.I):
        return True
    # The first verb carries the tense: "Who is holding what Tom dropped?" is about now.
    for index, word in enumerate(said):
        if word in {"has", "have"} and any(map(words.is_past, said[index + 1 :])):
            return True
        if word.endswith(("'s", "'re")) and word.split("'")[0] in words.QUESTION_WORDS:
            word = "is"
        if word in {"is", "are", "am", "does", "do", "can"} and said[index + 1 :][:1] != ["you"]:
            return False
        # In "the named one" and "which masked man" a participle only describes.
        is_verb = index and words.is_past(word) and said[index - 1] not in _NOT_A_VERB
        if word in _PAST or is_verb:
            return not (word in {"before", "when"} and _NOW.search(question))
    return False


_NOT_A_VERB = words.DETERMINERS | words.PREPOSITIONS | {"which"}
