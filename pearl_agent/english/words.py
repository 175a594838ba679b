"""Classes of English words: the closed ones listed here, the open ones from a dictionary."""

import re
from functools import lru_cache

from pearl_agent.names import fold


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = listed("a an the")
POSSESSIVES = listed("my your his her its our their")
DETERMINERS = (
    ARTICLES | POSSESSIVES | listed("this that these those some any no each every another")
)
SUBJECT_PRONOUNS = listed("i you he she it we they")
PRONOUNS = SUBJECT_PRONOUNS | listed(
    """me him them us mine yours hers ours theirs one someone somebody something anyone anybody
    anything everyone everybody everything nobody nothing none both neither either all other others
    myself yourself himself herself itself themselves"""
)
COPULAS = listed("am is are was were be been being")
MODALS = listed("will would can could shall should may might must")
AUXILIARIES = COPULAS | MODALS | listed("do does did has have had")
QUESTION_WORDS = listed("who whom whose what which when where why how")
PREPOSITIONS = listed(
    """about above across after against along among around as at before behind below beside between
    by down during for from in inside into like near next of off on onto out outside over past
    through to toward towards under until up with within without"""
)
CONJUNCTIONS = listed("and or but nor so if because while than then")
INTERJECTIONS = listed(
    "ok okay oh hi hey hello yes yeah yep no nope please thanks wow lol omg meh hmm um well btw"
)
FUNCTION_WORDS = (
    (DETERMINERS | PRONOUNS | AUXILIARIES | QUESTION_WORDS | PREPOSITIONS | CONJUNCTIONS)
    | INTERJECTIONS
    | listed("not here there now just very too also again really still only")
)
CALENDAR = listed(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december today yesterday tomorrow christmas"""
)
MOVES = listed(
    "move moves movement movements motion gesture gestures action actions exercise sequence routine"
)
_BELOW_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = dict(
    zip(f"{_BELOW_TWENTY} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True)
)
POLITE = (
    r"(?:(?:ok|okay|so|and|also|now|then|yes|please|pearl|just|(?:can|could|would|will) you"
    r"|i(?:'d| would) like (?:you )?to|i (?:want|need) (?:you )?to)\b[ ,]*)*"
)
"""A pattern for what may open any request."""
LOOKS = listed("wear wearing hold holding carry carrying doing colour color kind look")
"""The words that questions about the picture are made of, whatever it shows."""

LONGEST_SENTENCE = 500
"""Characters. A pattern with several gaps takes time by a power of the length that it is given."""

WORD = re.compile(r"[^\W_][^\s,.;:!?(){}<>\"“”/]*")
"""One word, with its inner apostrophes, hyphens and combining marks."""


def words_of(text: str) -> list[str]:
    return WORD.findall(fold(text))


@lru_cache(maxsize=4096)
def lemmas(word: str) -> dict[str, str]:
    """A word's base form for each part of speech that it can be: NOUN, VERB, ADJ, ADV or AUX."""
    from lemminflect import getAllLemmas

    return {part: forms[0] for part, forms in getAllLemmas(word.lower()).items()}


@lru_cache(maxsize=4096)
def inflections(lemma: str) -> dict[str, tuple[str, ...]]:
    """A base form's spellings by Penn tag, such as NNS for the plural and VBD for the past."""
    from lemminflect import getAllInflections

    return dict(getAllInflections(lemma.lower()))


def base(word: str) -> str:
    """A verb's base form. Any other word stays as it is."""
    return lemmas(word).get("VERB", word) if word.islower() else word


def is_gerund(word: str) -> bool:
    return word.endswith("ing") and base(word) != word


def is_past(word: str) -> bool:
    """Whether the word can be a verb's past tense or past participle."""
    forms = inflections(lemmas(word)["VERB"]) if "VERB" in lemmas(word) else {}
    return word in forms.get("VBD", ()) + forms.get("VBN", ())


def number(word: str) -> float | None:
    return float(word) if re.fullmatch(r"\d{1,9}(?:\.\d+)?", word) else NUMBERS.get(word)


def stem(word: str) -> str:
    """The word without a contraction or a possessive ending."""
    return {"can't": "can", "won't": "will"}.get(word) or re.sub(r"n't$|'\w+$", "", word)


def is_ordinary(word: str) -> bool:
    """Whether the word has a meaning in English other than as a name."""
    bare = stem(fold(word))
    if "-" in bare:
        return all(is_ordinary(part) for part in bare.split("-") if part)
    return bare in FUNCTION_WORDS or bare in NUMBERS or bare[:1].isdigit() or bool(lemmas(bare))


def case_tells(text: str) -> bool:
    """Whether a capital in this text marks a name. In ALL CAPS and Title Case it does not."""
    later = [word for word in WORD.findall(text)[1:] if word.lower() in FUNCTION_WORDS - {"i"}]
    return not text.isupper() and (not later or any(word.islower() for word in later))
