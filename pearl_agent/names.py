"""Names as they are compared, and as they stand in a query's free words: in braces."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from pearl_agent.errors import InputError

MAX_NAME = 100
STRANGER_LABEL = re.compile(
    r"\bstranger ?(?:#|no\.? ?|number )?([1-9][0-9]{0,8})\b"
    r"(?![:.][0-9]| (?:times|(?:sec|second|min|minute|hour|day)s?)\b)",
    re.I,
)
_FILE_ENDING = re.compile(r"[^\s.]\.(?:\d?[a-z][a-z0-9]{1,4}|\d?[A-Z][A-Z0-9]{2,3})$")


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
    if is_file_name(name):
        raise InputError(
            f"{name} looks like a file, not a name. To name someone from a photo, use "
            "/define NAME photo.jpg."
        )
    return name


def is_file_name(text: str) -> bool:
    """ "clip.mp4" and "IMG_4.JPG" are; "Dr.Lee", "J.R." and "Robot 2.0" are not."""
    return bool(_FILE_ENDING.search(text))


def now_called(old: str, new: str) -> str:
    return f"{old} is now called {new}."


def stranger_called(number: int) -> str:
    return f"Stranger {number}"


def stranger_in(name: str) -> int | None:
    """The number of a label such as "Stranger 3"."""
    match = STRANGER_LABEL.fullmatch(tidy(name))
    return int(match[1]) if match else None


def labels_in(text: str) -> list[str]:
    return [stranger_called(int(number)) for number in STRANGER_LABEL.findall(text)]


def with_labels_spelt_out(text: str) -> str:
    return STRANGER_LABEL.sub(lambda match: stranger_called(int(match[1])), text)


def marked(name: str) -> str:
    return f"{{{name}}}"


def filled(text: str, names: Iterable[str], by: Callable[[str], str] = str) -> str:
    """The text with each `{Name}` replaced, by default with the plain name."""
    marks = "|".join(re.escape(marked(name)) for name in sorted(names, key=len, reverse=True))
    return re.sub(marks, lambda match: by(match[0][1:-1]), text) if marks else text
