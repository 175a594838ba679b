"""Short messages about the turn before: "undo that", "yes, rename him", "it's someone else"."""

import re
from collections.abc import Collection
from typing import Literal

from pearl_agent.english import words
from pearl_agent.english.definitions import is_question
from pearl_agent.english.mentions import replace_names
from pearl_agent.english.remarks import read_remark
from pearl_agent.names import fold

Choice = Literal["yes", "no", "same", "other"]
"""Or else whether two names are of the same subject, or the new one is of another."""

_YES = (
    r"y|yes|yeah|yep|yup|ok|okay|sure|fine|alright|of course|go (?:ahead|on)"
    r"|(?:please )?do(?: it| that| so)?|confirm(?:ed)?"
)
_NO = r"n|no|nope|nah|no way"
_ASIDE = r"oh|oops|whoops|ah|um|sorry|actually|wait|well|just|please|thanks|thank you|pearl|then"
_WHOM = r"(?: (?:him|her|it|them|that|this|both|the two|the name|OLD))?"
_IT_IS = r"(?:(?:this|that|it|he|she|they) (?:is|are|was) |(?:thats|its|hes|shes|theyre) )"
_ONE = r"(?: (?:one|person|man|woman|guy|boy|girl|dog|cat|animal|thing|character|people))?"
_REPLIES: dict[Choice, str] = {
    "same": rf"(?:an? |the )?(?:rename|renaming|merge|combine){_WHOM}(?: (?:to|as|into) NEW)?"
    rf"|{_IT_IS}?(?:one and )?(?:the )?same{_ONE}|{_IT_IS}?(?:a |the |his |her )?new name"
    r"|change (?:it|(?:the|his|her|its) name)(?: to NEW)?|(?:call (?:him|her|it)|use) NEW instead",
    "other": rf"(?:make )?(?:an? |the )?correct(?:ion)?{_WHOM}(?: to NEW)?|fix{_WHOM}"
    rf"|{_IT_IS}?(?:some(?:one|body|thing) else|(?:a )?different{_ONE}|another{_ONE}"
    rf"|(?:a |his |her )?(?:twin|look ?alike)|not the same{_ONE}|wrong|a mistake|(?:really )?NEW)"
    rf"|(?:{_IT_IS}?not|(?:this|that|it|he|she) isnt) OLD(?: (?:but )?{_IT_IS}?NEW)?"
    rf"|{_IT_IS}?NEW not OLD|(?:youre|you are|you got (?:it|that)) wrong|you mixed them up",
    "no": r"never ?mind|cancel(?: that| it)?|stop|neither|nothing|forget (?:it|that)"
    r"|my (?:bad|mistake)"
    rf"|(?:leave|keep){_WHOM}(?: as (?:it is|is|OLD)| apart| separate)?|{_IT_IS}OLD"
    rf"|(?:youre|you are) right|(?:dont|do not)(?: (?:do|rename|merge|change|correct){_WHOM})?",
}
_LAST = (
    r"(?:that|this|it|what i (?:just )?(?:said|did)"
    r"|(?:the|that|this|my)(?: last| latest| previous)? "
    r"(?:change|one|name|naming|rename|renaming|merge|correction|step|action|thing)"
    r"|last(?: change)?)"
)
_UNDO = re.compile(
    rf"(?:(?:{_ASIDE}|{_NO}|ok|okay|and|now|(?:can|could|would) you|thats wrong|my mistake) )*"
    rf"(?:(?:undo|revert|unmerge)(?: {_LAST}| them)?|(?:reverse|scratch|take back) {_LAST}"
    rf"|(?:i )?(?:take|change) {_LAST} back)(?: (?:{_ASIDE}|too|again|as well|once more))*"
)


def asks_to_undo(text: str) -> bool:
    return bool(_UNDO.fullmatch(_bare(fold(text))))


def read_reply(text: str, old: str = "", new: str = "") -> Choice | None:
    """To a question about a subject that goes by `old`, and has just been called `new`."""
    marks = {name: f"\0{mark}\0" for name, mark in ((old, "old"), (new, "new")) if name}
    marked = fold(replace_names(text, marks, marks.__getitem__))
    said = _bare(re.sub("\0(old|new)\0", lambda match: match[1].upper(), marked))
    if text.rstrip().endswith("?") or not said:
        return None
    around = rf"(?:(?:{_ASIDE}|{_YES}|{_NO}) )*(?:%s)(?: (?:{_ASIDE}))*"
    if re.fullmatch(around % _YES, said) and not re.search(rf"\b(?:{_NO})\b", said):
        return "yes"
    patterns = {**_REPLIES, "no": f"{_REPLIES['no']}|{_NO}|oops|whoops"}
    return next((key for key, it in patterns.items() if re.fullmatch(around % it, said)), None)


def points_at_one(text: str, known: Collection[str]) -> bool:
    """Whether a message could say which subject is meant: "the left one", "in blue"."""
    said = words.words_of(text)
    if not 0 < len(said) <= 8 or is_question(text):
        return False
    if said[-1] in {"left", "right"} and said[0] in {said[-1], "the", "on", "to"}:
        return True
    if read_reply(text) or read_remark(text, known):
        return False
    # "Save that clip" is an order, and "man in blue" is not.
    is_verb = words.lemmas(said[0]).get("VERB") == said[0]
    return not (is_verb and said[1:] and said[1] in words.DETERMINERS | words.PRONOUNS - {"one"})


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.replace("'", "")))
