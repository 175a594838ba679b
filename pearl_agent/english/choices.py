"""Which option a model's reply to a multiple-choice question names."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from pearl_agent.names import fold

_TAGGED = re.compile(r"<ans(?:wer)?>([^<>]*)", re.IGNORECASE)
_ALONE = r"(?![\w'’-])(?!\W{1,3}(?:(?:or|and)\W{1,3})?[A-H]\b(?! [a-z]))"
"""A letter that begins no word, and is not the first of several."""
_OPENING = re.compile(rf"\W*([A-Z]){_ALONE}")
_LETTER = re.compile(
    rf"^\W*([A-Za-z])\W*$|^\W*([A-Z])[.):]\s|^\W*([B-H]){_ALONE}(?! is(?: not|n't| wrong))"
    rf"|(?i:\b(?:answer|option|choice)(?: is| would be)?)\W+([A-Z]){_ALONE}"
    r"|(?i:\b(?:is|it's|be|choose|pick|select|say))\W+([A-Z])\W*$"
)


def read_choice(text: str, options: Sequence[str]) -> int | None:
    """The one option that a reply names, by letter or in full; None if it is unclear."""
    tagged = _TAGGED.findall(text)
    text = (tagged[-1] if tagged else re.sub(r"</?\w+>", " ", text)).strip()
    slots = {slot for slot, option in enumerate(options) if fold(option) == fold(text.rstrip("."))}
    # Between the tags, even an "A" with words after it is a letter.
    opening = _OPENING.match(text) if tagged else None
    letters = [opening[1]] if opening else ["".join(found) for found in _LETTER.findall(text)]
    slots = slots or {ascii_uppercase.index(letter.upper()) for letter in letters}
    return slot if len(slots) == 1 and (slot := min(slots)) < len(options) else None
