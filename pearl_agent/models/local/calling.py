"""A local model's tool calls, in whichever format its template teaches it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import torch

from pearl_agent.models.interface import ToolCall
from pearl_agent.models.local.constrained import CallWriter
from pearl_agent.models.local.runner import Reading
from pearl_agent.models.local.template import Template
from pearl_agent.models.tool_calls import make_tool_call

_OPENING, _CLOSING = "<tool_call>", "\n</tool_call>"
_MOST_CALLS = 4


class Caller:
    """JSON calls are held to the schemas. Any other format is written freely, and then parsed."""

    def __init__(self, template: Template, config: Any, ends: Collection[int | None]) -> None:
        self._template, self._config, self._ends = template, config, ends
        self._writer = CallWriter(template.tokenizer)

    @property
    def can_call(self) -> bool:
        template = self._template
        return template.takes_tools and (template.writes_json_calls or bool(self._format))

    def call(
        self, reading: Reading, tools: Sequence[Mapping[str, Any]], max_tokens: int
    ) -> list[ToolCall]:
        write = self._write_json if self._template.writes_json_calls else self._write_freely
        return write(reading, tools, max_tokens)

    def _write_json(
        self, reading: Reading, tools: Sequence[Mapping[str, Any]], max_tokens: int
    ) -> list[ToolCall]:
        def forward(tokens: Sequence[int]) -> torch.Tensor:
            reading.advance(*tokens)
            return reading.logits()

        tokenize = self._template.tokenize
        calls: list[ToolCall] = []
        said: list[int] = []
        while len(said) < max_tokens and len(calls) < _MOST_CALLS:
            if (token := reading.likeliest()[0]) in self._ends:
                break
            said.append(token)
            unread = [token]
            text = self._template.spell(said)
            # Where the tag is not a token, its last piece may bring the line break along.
            if text.rstrip("\n").endswith(_OPENING):
                unread += [] if text.endswith("\n") else tokenize("\n")
                call, unread = self._writer.write(tools, forward, unread)
                calls += filter(None, [call])
                unread += tokenize(_CLOSING)
                said += unread
            reading.advance(*unread)
        return calls

    def _write_freely(
        self, reading: Reading, tools: Sequence[Mapping[str, Any]], max_tokens: int
    ) -> list[ToolCall]:
        said: list[int] = []
        while (token := reading.likeliest()[0]) not in self._ends:
            if len(said) == max_tokens:
                return []  # The parser would take half a call for a whole one.
            said.append(token)
            reading.advance(token)
        try:
            reply = self._template.tokenizer.parse_response(
                self._template.spell(said), self._format, prefix="", tools=list(tools)
            )
        except ValueError:
            return []
        written = (call.get("function", call) for call in reply.get("tool_calls") or ())
        calls = (make_tool_call(call.get("name"), call.get("arguments")) for call in written)
        return [call for call in calls if call][:_MOST_CALLS]

    @cached_property
    def _format(self) -> Any:
        """How to parse replies: as the tokenizer says, or as transformers knows for the family."""
        from transformers.cli.serving.utils import get_response_template

        # It takes a model in some releases, and a config in others.
        either = SimpleNamespace(config=self._config, model_type=self._config.model_type)
        return get_response_template(self._template.tokenizer, either)
