"""A message that is known to define every `{name}` in it, whatever its grammar."""

import re
from collections.abc import Collection

from pearl_agent.english.definitions import Definition, read_definitions
from pearl_agent.names import fold, tidy

_BRACED = re.compile(r"\{([^{}]+)\}")
_CLAUSE_END = re.compile(r"[.!?;。](?![^{}]{0,100}\})|\band\b(?![^{}]{0,100}\})")
_WHICH = re.compile(
    r"\b(?:the|an?|this|that|my|our) .+?(?=,|:|\{| (?:is|was|as|goes|will)\b|$)", re.IGNORECASE
)


def definitions_by_marks(text: str, known: Collection[str]) -> list[Definition]:
    """As the grammar reads them where it can. A known name may only place the new one."""
    text = tidy(text)
    marked = {fold(name): tidy(name) for name in _BRACED.findall(text) if name.strip()}
    read = {fold(each.name): each for each in read_definitions(text, known)[0]}
    meant = marked.keys() - {fold(name) for name in known} | marked.keys() & read.keys()
    subjects: dict[str, str] = {}
    for clause in _CLAUSE_END.split(text):
        which = _WHICH.search(clause)
        for name in _BRACED.findall(clause):
            subjects.setdefault(fold(name), which[0].strip() if which else "")
    return [
        read.get(key) or Definition(name, subject=subjects.get(key, ""))
        for key, name in marked.items()
        if key in meant or len(marked) == 1
    ]
