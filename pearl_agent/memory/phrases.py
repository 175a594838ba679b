"""Spoken words as they are compared: with case, accents and punctuation set aside."""

import re
import unicodedata

_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0640\u00ad\u200b-\u200f\u2060]"
)
"""Marks that writers of a script may leave out. Those of Japanese and of Indic scripts matter."""
_UNSTROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_NEGATION = re.compile("n['’ʼ`]t\\b")
"""One word, so that "can" is not found in "can't"."""
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which a word may have no space beside it."""


class _Spacing(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = chr(code) if unicodedata.category(chr(code))[0] in "LMN" else " "
        return self[code]


_SPACING = _Spacing()


def bare(text: str) -> str:
    """Letters and digits, with one space wherever anything else stood between them."""
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_UNSTROKED)
    text = _NEGATION.sub("nt", text)
    return " ".join(unicodedata.normalize("NFC", text).translate(_SPACING).split())


def pattern_of(phrase: str) -> re.Pattern[str] | None:
    """Finds whole words in bare text, however they are spaced: "goodbye" is also "good bye"."""
    if not (letters := bare(phrase).replace(" ", "")):
        return None
    first, last = (bool(re.match(f"[{UNSPACED}]", end)) for end in (letters[0], letters[-1]))
    inside = f"[^ \\n{UNSPACED}]"
    # The first letter comes before the look behind it, which lets the search skip ahead.
    opening = letters[0] + ("" if first else f"(?<!{inside}.)")
    return re.compile(" ?".join([opening, *letters[1:]]) + ("" if last else f"(?!{inside})"))
