"""Decoding held to the tools' schemas, so that a model cannot write a call that does not fit."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from pearl_agent.errors import ModelError
from pearl_agent.models.interface import ToolCall
from pearl_agent.models.tool_calls import TOOL_CALL_TOKENS, make_tool_call

Forward = Callable[[Sequence[int]], torch.Tensor]
"""Reads some more tokens, and gives the logits of the next one."""

_LAYOUT = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "lenient": True,
}
"""As chat templates write JSON. Being lenient passes over keywords that the library lacks."""


class CallWriter:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer

    def write(
        self, tools: Sequence[Mapping[str, Any]], forward: Forward, unread: Sequence[int] = ()
    ) -> tuple[ToolCall | None, list[int]]:
        """The likeliest call, and those of its tokens that the model has yet to read.

        `unread` begins as the end of the prompt. Tokens that the schema leaves no choice about are
        read along with the next one chosen.
        """
        from llguidance import LLMatcher

        grammar = LLMatcher.grammar_from_json_schema(_any_call(tools), overrides=_LAYOUT)
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        unread, written = list(unread), list[int]()
        while not matcher.is_stopped() and len(written) < TOOL_CALL_TOKENS:
            if not (tokens := matcher.compute_ff_tokens()):
                allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8))
                logits = forward(unread).float().cpu().numpy()
                tokens, unread = [int(allowed[logits[allowed].argmax()])], []
            matcher.consume_tokens(tokens)
            unread += tokens
            written += tokens
        if matcher.is_error():
            raise ModelError(
                f"A tool's schema cannot be used: {matcher.get_error().splitlines()[0]}"
            )
        if not matcher.is_accepting():
            return None, unread
        call = json.loads(self._vocabulary.decode_str(written))
        return make_tool_call(call["name"], call["arguments"]), unread

    @cached_property
    def _vocabulary(self) -> Any:
        from llguidance.hf import from_tokenizer

        return from_tokenizer(self._tokenizer)


def _any_call(tools: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    calls = [
        {
            "type": "object",
            "properties": {
                "name": {"const": function["name"]},
                "arguments": {
                    "type": "object",
                    "additionalProperties": False,
                    **function.get("parameters", {}),
                },
            },
            "required": ["name", "arguments"],
            "additionalProperties": False,
        }
        for function in (tool["function"] for tool in tools)
    ]
    return {"anyOf": calls}
