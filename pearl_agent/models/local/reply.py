"""What models write around an answer: thoughts before it, and tags about it."""

import re

THOUGHTS = {
    "<think>": "</think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>": "<channel|>",
}
"""What opens a thought, and what closes it."""
TAGS = {"<ans>": "</ans>", "<answer>": "</answer>"}
"""The same for an answer. The adapters of PEARL's authors write the first."""
MARKERS = frozenset(marker for pair in (THOUGHTS | TAGS).items() for marker in pair)

_HIDDEN = re.compile(
    "|".join(
        [rf"{re.escape(start)}.*?(?:{re.escape(end)}\s*|\Z)" for start, end in THOUGHTS.items()]
        + [re.escape(marker) for marker in sorted(MARKERS)]
    ),
    re.DOTALL,
)
_BEGUN = tuple({marker[:end] for marker in MARKERS for end in range(1, len(marker))})


def answer_in(reply: str, *, is_whole: bool) -> str:
    """A reply without thoughts and tags. Until it is whole, what may become one is held back."""
    text = _HIDDEN.sub("", reply)
    if is_whole:
        return text
    held = max((len(begun) for begun in _BEGUN if text.endswith(begun)), default=0)
    return text[: len(text) - held]


def open_thought(text: str) -> str | None:
    """What would close the thought in which the text ends, if it ends in one."""
    return next(
        (end for start, end in THOUGHTS.items() if text.rfind(start) > text.rfind(end)), None
    )
