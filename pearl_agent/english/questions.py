"""The shape of a question: what it asks, about whom, and when."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from pearl_agent.english import words
from pearl_agent.english.content import content_words
from pearl_agent.english.names import names_in, replace_names
from pearl_agent.english.periods import Period, find_period
from pearl_agent.english.tense import is_about_the_past

Asks = Literal["who", "whether", "where", "when", "how long", "how often", "order", "what"]

_POLITE = re.compile(
    r"^(?:(?:ok|okay|so|and|but|hey|please|pearl|then)\b[ ,]*)*"
    r"(?:(?:can|could|do) you (?:tell me|tell|know|remember|say) |tell me "
    r"|(?:show me|find out) (?=wh|how))?",
    re.I,
)
_SEEKING = re.compile(r"^(?:(?:can|could) you )?(?:find|show me|(?:search|look) for) ", re.I)
_WHO = r"(?:person|people|characters?|ones?|man|woman|boy|girl|child|animals?|friends?)"
_ASKS: dict[Asks, str] = {
    "order": r"\bwh(?:at|ich) order\b",
    "how long": r"^(?:for )?how (?:long|much time|many (?:seconds|minutes|hours))\b(?! ago)",
    "how often": r"^how (?:often|many (?:times|reps|repetitions))\b|^count\b",
    "when": r"^(?:when|(?:at )?what time|how long ago)\b",
    "where": r"^(?:where(?:'s|abouts)?|(?:on |in )?wh(?:ich|at) (?:side|part|corner))\b",
    "who": r"^(?:(?:with |to )?who(?:m|'s)?|what(?: is|'s| are) (?:the|his|her|their) names?"
    rf"|how many {_WHO} (?:have|did) you see\w*"
    r"|name (?:every|the)\w*|which (?:of them )?(?:is|are|was|were)"
    rf"|which (?:of (?:the|these|those|my) )?(?:(?!is |are |was |were )\w+ )?{_WHO})\b",
    "whether": rf"^(?:{'|'.join(words.AUXILIARIES)})(?:n't)?\b",
}
_WHICH_PART = re.compile(r"\bwh(?:ich|at) (?:side|part|corner)\b", re.I)
_RELATION = re.compile(
    r",?(?<!\bgo)(?<!\bgoes)(?<!\bwent)(?<!\br[ua]n)(?<!\blook)(?<!\bchased)"
    r"(?:^| )(?:(?:right|just|immediately|shortly|directly) )?"
    r"(before|after|prior to)\b ([^,?]+)[,?]?",
    re.I,
)
_FIRST = re.compile(r"\b(?:first|earliest|initially|originally)\b", re.I)
_LAST = re.compile(r"\b(?:last|latest|most recent(?:ly)?|previous)\b", re.I)
_JUST = re.compile(r"\b(?:just|a moment ago)\b", re.I)
_NAMING = re.compile(
    r"\b(?:when|as) (?:i|we) (?:first )?(?:named|introduced|defined|showed|(?:told|gave)\b.* name)"
    r"\b[^,?]*|\bwhen \S+ (?:was|were) (?:first )?(?:named|introduced|defined)\b",
    re.I,
)
_LEAVING = re.compile(
    r"\b(?:(?<!the )(?<!far )(?<!is )(?<!was )(?<!were )(?<!upper )(?<!lower )"
    r"left(?! (?:of|\w+ing)\b)"
    r"|(?<!the )leaves?|leaving|disappear\w*|(?:went|go(?:es|ing)?|been) (?:away|out)|exit\w*"
    r"|gone|absent|missing)\b",
    re.I,
)
_ARRIVING = re.compile(
    r"\b(?:c[oa]mes?|coming|arriv\w+|enter\w*|appear(?:s|ed)?|return\w*|(?:show|turn)\w* up)\b",
    re.I,
)


@dataclass(frozen=True)
class Clause:
    text: str
    names: tuple[str, ...]
    has_content: bool
    """Whether it says more than that somebody is seen."""
    pick: Literal["first", "last"] | None
    leaving: bool
    """Whether it is about the end of an appearance."""
    arriving: bool


@dataclass(frozen=True)
class Question:
    text: str
    asks: Asks
    past: bool
    main: Clause
    period: Period | None = None
    relation: Literal["before", "after"] | None = None
    anchor: Clause | None = None
    """What `relation` refers to."""
    at_naming: bool = False
    """Whether it is about the moment when the name was given."""

    @property
    def of_absence(self) -> bool:
        """Whether "yes" would mean that its subject is not there, as in "Is Mira gone?"."""
        return self.main.leaving and not self.main.has_content

    @property
    def alone(self) -> bool:
        return bool(re.search(r"\balone\b|\bby \w+self\b", self.text, re.I))

    @property
    def names_a_move(self) -> bool:
        """Whether it asks for a movement as such: "Which move is this?"."""
        return bool(words.MOVES & set(words.words_of(self.main.text)))


def read_question(text: str, known: Collection[str]) -> Question:
    asked = text = _POLITE.sub("", words.tidy(text))
    past = is_about_the_past(text)
    period, text = find_period(text)
    text, at_naming = _NAMING.subn("", text)
    text, is_seeking = _SEEKING.subn("", text)
    asks = _asks(text, known)
    if is_seeking:
        # "Find the red car" searches the past; "Find Mira" asks where she is.
        asks = "when" if content_words(text, known) else "where"
    past = past or asks in {"when", "how long", "how often", "order"}
    # "Has Mira left?" asks whether she is gone now.
    if re.match(r"ha(?:s|ve)\b", text, re.I) and _LEAVING.search(text) and not period:
        past = False
    match = _RELATION.search(text) if past else None
    if not match:
        return Question(
            asked, asks, past, read_clause(text, known), period, at_naming=bool(at_naming)
        )
    main = read_clause(f"{text[: match.start()]}{text[match.end(2) :]}".lstrip(", "), known)
    anchor = read_clause(match[2], known, subject=main.names)
    relation: Literal["before", "after"] = "after" if match[1].lower() == "after" else "before"
    return Question(asked, asks, past, main, period, relation, anchor)


def _asks(text: str, known: Collection[str]) -> Asks:
    # In "In the game, who scored?" and "When Tom came, what did he hold?" one part does the asking.
    parts = [part.strip() for part in re.split(r"[,?.]", text)]
    asking = [part for part in parts if {*words.words_of(part)[:1]} & words.QUESTION_WORDS]
    if asking[1:] and asking[0].lower().startswith("when"):
        parts.remove(asking[0])
    for part in parts:
        named = replace_names(part, known, lambda _: "#").lower()
        if re.fullmatch(r"(?:who|which one) is #", named):
            return "where"
        if "# or #" in named and (_FIRST.search(part) or _LAST.search(part)):
            return "who"
        if kinds := [kind for kind, pattern in _ASKS.items() if re.search(pattern, part, re.I)]:
            return kinds[0]
        if named.startswith("what"):
            break
    return "what"


def read_clause(text: str, known: Collection[str], subject: tuple[str, ...] = ()) -> Clause:
    """`subject` is who a clause is about if it names nobody, as in "after sitting down"."""
    text = words.tidy(text)
    first = next(iter(words.words_of(text)), "")
    borrows = first.endswith("ing") or first in words.SUBJECT_PRONOUNS | words.POSSESSIVES
    names = tuple(names_in(text, known)) or (subject if borrows else ())
    pick: Literal["first", "last"] | None = None
    if _FIRST.search(text):
        pick = "first"
    elif _LAST.search(text) or _JUST.search(text):
        pick = "last"
    leaving = bool(_LEAVING.search(text))
    has_content = bool(content_words(_WHICH_PART.sub("", _LEAVING.sub("", text)), known))
    return Clause(text, names, has_content, pick, leaving, bool(_ARRIVING.search(text)))
