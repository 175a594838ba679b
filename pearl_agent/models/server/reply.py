"""A server's reply as it arrives, with the model's reasoning kept out of its text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pearl_agent.models.interface import ToolCall
from pearl_agent.models.tool_calls import make_tool_call

_BRACKETS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
}
_CLOSING = re.compile("|".join(map(re.escape, _BRACKETS.values())))


@dataclass
class Reply:
    content: str = ""
    finish: str | None = None
    prompt_tokens: int | None = None
    calls: list[tuple[ToolCall, str | None]] = field(default_factory=list)
    """Each with its thought signature."""
    likeliest: list[tuple[str, float]] = field(default_factory=list)
    """First tokens, with their log-probabilities."""
    has_thought_apart: bool = False
    """Whether the server took reasoning out of the content."""

    def add(self, event: Mapping[str, Any]) -> None:
        """Take in a chunk of a stream, or a whole completion."""
        if usage := event.get("usage"):
            self.prompt_tokens = usage.get("prompt_tokens") or None
            shown = (self.prompt_tokens or 0) + (usage.get("completion_tokens") or 0)
            hidden = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
            # Gemini counts its thoughts in the total alone.
            self.has_thought_apart |= bool(hidden) or 0 < shown < (usage.get("total_tokens") or 0)
        for choice in event.get("choices") or ():
            said = choice.get("delta") or choice.get("message") or {}
            self.content += said.get("content") or ""
            self.finish = choice.get("finish_reason") or self.finish
            reasoning = said.get("reasoning") or said.get("reasoning_content") or ""
            self.has_thought_apart |= bool(reasoning.strip())
            for each in said.get("tool_calls") or ():
                function, extra = each["function"], each.get("extra_content") or {}
                if call := make_tool_call(function.get("name"), function.get("arguments")):
                    self.calls.append((call, extra.get("google", {}).get("thought_signature")))
            for first in ((choice.get("logprobs") or {}).get("content") or ())[:1]:
                top = first.get("top_logprobs") or ()
                self.likeliest = [(each["token"], each["logprob"]) for each in top]

    @property
    def text(self) -> str:
        """What follows any reasoning. A template may have opened that before the reply began."""
        rest = _CLOSING.split(self.content)[-1]
        start = rest.lstrip()
        may_open = not self.finish and any(opening.startswith(start) for opening in _BRACKETS)
        return "" if may_open or start.startswith(tuple(_BRACKETS)) else rest

    @property
    def has_thought(self) -> bool:
        return self.has_finished_thinking or self.content.lstrip().startswith(tuple(_BRACKETS))

    @property
    def has_finished_thinking(self) -> bool:
        """Whether `text` is known to be no reasoning."""
        return self.has_thought_apart or bool(_CLOSING.search(self.content))

    @property
    def is_empty(self) -> bool:
        return not (self.content or self.calls or self.likeliest or self.has_thought_apart)
