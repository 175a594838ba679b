"""Sentences that put the assistant right: "that isn't Mira", "rename Tom to Thomas"."""

import re
from collections.abc import Collection

from pearl_agent.english import words
from pearl_agent.english.definitions import read_definitions
from pearl_agent.english.mentions import MARKED, mentions
from pearl_agent.names import fold, tidy, with_labels_spelt_out

_NO = r"(?:(?:no|nope|wrong|actually|sorry|oh|wait|please)\b[\s,.!]*)*"
_IS_NOT = re.compile(
    rf"{_NO}(?:(?P<subject>(?:this|that|the) .+?|this|that|it|he|she)"
    r"(?: is not| isn'?t|'?s not| was not| wasn'?t)|not) (?P<rest>.+)",
    re.I,
)
_NOT_AFTER = re.compile(r"(?P<kept>.+?),? (?:and |but )?not (?P<rest>.+)", re.I)
_RENAMES = [
    r"(?:rename|merge) (?P<old>.+?) (?:to|as|into|with|and) (?P<new>.+)",
    r"change (?P<old>.+?)(?:'s name)? to (?P<new>.+)",
    r"(?P<new>.+?) and (?P<old>.+?) are (?:one and )?the same(?: \w+)?",
    r"(?P<old>.+?) is (?:the same (?:\w+ )?as|(?:now|actually) (?:called|named)) (?P<new>.+)",
]
_MERGING = re.compile(r"^/?merge |\b(?:is|are)(?: one and)? the same\b", re.I)
_UNMASKING = re.compile(
    r"(?:(?P<verb>call|name) )?(?P<old>Stranger \d+)"
    r"(?(verb)(?: as)?|(?: is| was|'s)(?: called| named)?)"
    r" (?P<new>.+)",
    re.I,
)
_LISTING = re.compile(
    r"(?:(?:please|(?:can|could) you) )*(?:(?:show(?: me)?|list|who are|let me see) )?"
    r"(?:all )?(?:the )?(?:strangers|un(?:known|named) (?:people|faces|visitors))(?:,? please)?\W*",
    re.I,
)


def read_rejection(text: str, known: Collection[str]) -> tuple[str, str, str] | None:
    """The name denied, the words for which subject, and the rest, which may give the right name."""
    text = tidy(text)
    if text.endswith("?"):
        return None
    if match := _IS_NOT.fullmatch(text):
        first = next(iter(mentions(match["rest"], known)), None)
        after = match["rest"][first.end :] if first else ""
        if first and first.start == 0 and re.match(r"[\s]*(?:[,.;!]|but |$)", after):
            subject = re.sub(
                r"^(?:this|that|it|he|she)\b ?", "", match["subject"] or "", flags=re.I
            )
            rest = re.sub(r"^(?:but|it'?s|it is)\b", "that is", after.lstrip(" ,.;!"), flags=re.I)
            return first.name, subject, rest
    match = _NOT_AFTER.fullmatch(text.rstrip(".!"))
    if match and (name := _whole_name(match["rest"], known)):
        is_pointing = re.match(rf"{_NO}(?:this|that|it)(?: is|'?s) ", match["kept"], re.I)
        return (name, "", match["kept"]) if is_pointing else None
    return None


def read_unmasking(text: str, known: Collection[str]) -> tuple[str, str] | None:
    """A stranger's label and the name that they are given: "Stranger 5 is Pete"."""
    text = with_labels_spelt_out(_trimmed(text))
    match = _UNMASKING.fullmatch(text)
    if not match or text.endswith("?") or match["old"] in known:
        return None
    definitions, rest = read_definitions(
        f"{'Call him' if match['verb'] else 'This is'} {match['new']}", known
    )
    return (match["old"], definitions[0].name) if len(definitions) == 1 and not rest else None


def asks_for_strangers(text: str) -> bool:
    return bool(_LISTING.fullmatch(tidy(text)))


def read_rename(text: str, known: Collection[str]) -> tuple[str, str] | None:
    """The old name and the new. If the new one is known too, they are to be merged."""
    text = _trimmed(text)
    if text.endswith("?") or len(text) > words.LONGEST_SENTENCE:
        return None
    for index, pattern in enumerate(_RENAMES):
        if not (match := re.fullmatch(pattern, text, re.I)):
            continue
        old, new = (_whole_name(match[part], known) for part in ("old", "new"))
        needs_both = "same" in pattern and "same" in text.lower()
        # An outright command is passed on even with a wrong name, which the tool then reports.
        first, *rest = fold(match["old"]).split()
        is_command = index == 0 and not (rest and first in words.DETERMINERS)
        if (old and (new or not needs_both)) or is_command:
            new = new if new != old else None  # Only its spelling changes.
            return old or _bare(match["old"]), new or _bare(match["new"])
    return None


def asks_to_merge(text: str) -> bool:
    """Whether a message that `read_rename` reads says outright that the two are one."""
    return bool(_MERGING.search(_trimmed(text)))


def _trimmed(text: str) -> str:
    return re.sub(rf"^{_NO}", "", tidy(text), flags=re.I).rstrip(".!")


def _whole_name(text: str, known: Collection[str]) -> str | None:
    return next((name for name in known if name.casefold() == _bare(text).casefold()), None)


def _bare(text: str) -> str:
    marked = MARKED.fullmatch(text := text.strip(' "'))
    return (marked[1] or marked[2]) if marked else text
