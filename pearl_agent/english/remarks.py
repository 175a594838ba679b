"""Messages that are said to the assistant, or are about it, and not about the video."""

import re
from collections.abc import Collection
from typing import Literal

from pearl_agent.english.mentions import replace_names
from pearl_agent.names import fold

Remark = Literal[
    "greeting", "thanks", "assent", "help", "time", "names", "about", "forget", "comment"
]

_ASSENT = r"ok|okay|alright|great|good|nice|cool|perfect|right|wow|got it|i see"
_THAT_IS = r"(?:this|that)(?: is|'?s)"
_PATTERNS: dict[Remark, str] = {
    "greeting": r"(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there)?",
    "thanks": r"(?:many )?thank(?:s| you)(?: a lot| (?:so|very) much)?|cheers",
    "assent": rf"(?:{_THAT_IS} )?(?:{_ASSENT})|never ?mind|# is (?:my|our) \w+",
    "time": r"what time is it|what(?:'s| is) the time",
    "help": r"help(?: me)?|what can (?:you do|i (?:ask|say))(?: you)?|how does (?:this|it) work"
    r"|(?:who|what) are you|",  # Or no word at all.
    "names": r"(?:whom?|(?:wh(?:at|ich)|how many)(?: \w+)?) "
    r"(?:do you (?:know|remember)|(?:have|did) (?:i|we) (?:named?|introduced?|taught you))"
    r"(?: so far| in total| in all| altogether)?"
    r"|(?:remind|tell) me who you know(?: by name)?(?: so far)?"
    r"|(?:list|show)(?: me)?(?: all)?(?: the| your)? (?:names|concepts)",
    "about": r"(?:tell me|what do you (?:know|remember)) about #|do you (?:know|remember) #",
    "forget": r"(?:forget(?: about)?|delete|erase) #",
    "comment": rf"{_THAT_IS} [^\W\d]+$",
}


def read_remark(text: str, known: Collection[str]) -> Remark | None:
    """None if there is anything more to the message, as in "Thanks, and where is Mira?"."""
    said = " ".join(re.findall(r"[\w'#]+", fold(replace_names(text, known, lambda _: "#"))))
    for remark, pattern in _PATTERNS.items():
        if re.fullmatch(rf"(?:(?:{_ASSENT}|please|pearl) )*(?:{pattern})(?: please| pearl)?", said):
            return None if remark == "comment" and "?" in text else remark
    return None
