"""Spoken words as they are compared: with case, accents and punctuation set aside."""

import re
import unicodedata

_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0640\u00ad\u200b-\u200f\u2060]"
)
"""Marks that writers of a script may leave out. Those of Japanese and of Indic scripts matter."""
_UNSTROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


class _Spacing(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = chr(code) if unicodedata.category(chr(code))[0] in "LMN" else " "
        return self[code]


_SPACING = _Spacing()


def bare(text: str) -> str:
    """Letters and digits, with one space wherever anything else stood between them."""
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_UNSTROKED)
    return " ".join(unicodedata.normalize("NFC", text).translate(_SPACING).split())
