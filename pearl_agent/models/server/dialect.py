"""How to ask for a short, greedy reply with no thinking. Servers differ, and say so by refusing."""

import re
from dataclasses import dataclass, replace
from typing import Any

_NEXT_EFFORT = {"none": "minimal", "minimal": "low", "low": None}
_FEWEST = 16  # OpenAI's reasoning models fail on a budget of a token or two.
_UNKNOWN = re.compile(r"unrecogni[sz]ed|unknown|unexpected field|unsupported parameter|extra input")
_OF_EFFORT = re.compile(r"reasoning|effort|\bthink")


@dataclass(frozen=True)
class Dialect:
    effort: str | None = "none"
    """The least `reasoning_effort` that it takes."""
    template_switch: bool = True
    """Whether it takes `chat_template_kwargs`."""
    length: str = "max_tokens"
    greedy: bool = True
    streams_usage: bool = True
    signs: bool = False
    """Whether every earlier tool call must carry a `thought_signature`."""

    @property
    def must_think(self) -> bool:
        return self.effort not in (None, "none")

    def options(self, max_tokens: int, stream: bool) -> dict[str, Any]:
        options = {
            self.length: max_tokens if self.length == "max_tokens" else max(max_tokens, _FEWEST),
            "temperature": 0 if self.greedy else None,
            "reasoning_effort": self.effort,
            "chat_template_kwargs": {"enable_thinking": False} if self.template_switch else None,
            "stream": stream or None,
            "stream_options": {"include_usage": True} if stream and self.streams_usage else None,
        }
        return {name: value for name, value in options.items() if value is not None}

    def without(self, refusal: str, is_untried: bool) -> "Dialect | None":
        """One step nearer to what the server wants. None if it complains of something else."""
        refusal = refusal.lower()
        if self.template_switch and "chat_template_kwargs" in refusal:
            return replace(self, template_switch=False)
        if self.length == "max_tokens" and "max_completion_tokens" in refusal:
            return replace(self, length="max_completion_tokens")
        if self.greedy and "temperature" in refusal:
            return replace(self, greedy=False)
        if self.streams_usage and "stream_options" in refusal:
            return replace(self, streams_usage=False)
        if "thought_signature" in refusal:
            return None if self.signs else replace(self, signs=True)
        # Gemini may refuse an effort with no more than "Request contains an invalid argument".
        is_of_effort = _OF_EFFORT.search(refusal) or (is_untried and "invalid argument" in refusal)
        if self.effort and is_of_effort and "logprob" not in refusal:
            effort = None if _UNKNOWN.search(refusal) else _NEXT_EFFORT[self.effort]
            return replace(self, effort=effort)
        return None
