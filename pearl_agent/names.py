"""Names as they are compared, and as they stand in a query's free words: in braces."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from pearl_agent.errors import InputError

MAX_NAME = 100


def tidy(text: str) -> str:
    """One line, composed characters, plain apostrophes."""
    return " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())


def fold(text: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def checked_name(name: str) -> str:
    name = tidy(name)
    if not name:
        raise InputError("A name cannot be empty. Try /define Mira.")
    if len(name) > MAX_NAME:
        raise InputError(f"A name can have up to {MAX_NAME} characters. Choose a shorter one.")
    return name


def marked(name: str) -> str:
    return f"{{{name}}}"


def filled(text: str, names: Iterable[str], by: Callable[[str], str] = str) -> str:
    """The text with each `{Name}` replaced, by default with the plain name."""
    marks = "|".join(re.escape(marked(name)) for name in sorted(names, key=len, reverse=True))
    return re.sub(marks, lambda match: by(match[0][1:-1]), text) if marks else text
