"""A text model in this process that reads a message into a tool call."""

import threading
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from pearl_agent.errors import InputError
from pearl_agent.models import hub
from pearl_agent.models.acceleration import accelerate
from pearl_agent.models.constrained import CallWriter
from pearl_agent.models.device import pick_dtype
from pearl_agent.models.interface import CAPABLE_PARAMETERS, Message, ModelInfo, ToolCall

_TOKENS_AT_ONCE = 256


class LocalReader:
    """Any chat model that transformers loads. It rereads nothing that the last prompt had."""

    def __init__(self, name: str, device: str) -> None:
        self._tokenizer = hub.load(AutoTokenizer, name)
        if not self._tokenizer.chat_template:
            raise InputError(f"{name} has no chat template. Give --reader an Instruct model.")
        # On a CPU it is loaded as stored and shrunk a layer at a time, never whole in float32.
        dtype = "auto" if device == "cpu" else pick_dtype(device)
        self._model = hub.load(AutoModelForCausalLM, name, dtype=dtype).to(device)
        is_capable = self._model.num_parameters() >= CAPABLE_PARAMETERS
        self.info = ModelInfo(name, hub.revision(hub.fetch(name)), device, is_capable)
        accelerate(self._model, device, smallest=True)
        self._writer, self._lock = CallWriter(self._tokenizer), threading.Lock()
        self._cache, self._read = DynamicCache(), list[int]()

    def call_tools(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]
    ) -> list[ToolCall]:
        """One call. A small model is not shown the schemas: its prompt must describe the tools."""
        shown = list(tools) if self.info.capable else None
        chat = [{"role": _role(message), "content": self._text(message)} for message in messages]
        text = self._tokenizer.apply_chat_template(
            chat, tools=shown, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        prompt = self._tokenizer(text, add_special_tokens=False).input_ids
        with self._lock, torch.inference_mode():
            pairs = zip(self._read, prompt[:-1], strict=False)
            known = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            if not known:
                self._cache = DynamicCache()
            elif known < len(self._read):
                self._cache.crop(known - len(self._read))
            self._read = prompt[:known]
            if len(prompt) - known > _TOKENS_AT_ONCE:  # Even if the call leaves no choice.
                self._forward(prompt[known:-1])
            call, _ = self._writer.write(tools, self._forward, prompt[len(self._read) :])
        return [call] if call else []

    def _forward(self, tokens: Sequence[int]) -> torch.Tensor:
        for start in range(0, len(tokens), _TOKENS_AT_ONCE):
            ids = torch.tensor([tokens[start : start + _TOKENS_AT_ONCE]], device=self.info.device)
            # The cache goes by position, because its keyword differs between transformers releases.
            output = self._model(ids, None, None, self._cache, use_cache=True, logits_to_keep=1)
            self._read += tokens[start : start + _TOKENS_AT_ONCE]
        return output.logits[0, -1]

    def _text(self, message: Message) -> str:
        """A user's words stay text, even those that spell a control token."""
        text = "".join(part for part in message.parts if isinstance(part, str))
        text += "".join(call.to_json() for call in message.tool_calls)
        for control in self._tokenizer.get_added_vocab():
            text = text.replace(control, " ".join([control[0], control[1:]]))
        return text


def _role(message: Message) -> str:
    """Not every chat template knows a tool's reply."""
    return "user" if message.role == "tool" else message.role
