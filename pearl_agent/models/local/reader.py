"""A text model in this process that reads a message into a tool call."""

import threading
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from pearl_agent.models import hub
from pearl_agent.models.device import pick_dtype
from pearl_agent.models.interface import CAPABLE_PARAMETERS, Message, ModelInfo, ToolCall
from pearl_agent.models.local import vetting
from pearl_agent.models.local.acceleration import accelerate
from pearl_agent.models.local.checkpoint import load_weights
from pearl_agent.models.local.constrained import CallWriter

_TOKENS_AT_ONCE = 256


class LocalReader:
    """Any chat model that transformers loads. It rereads nothing that the last prompt had."""

    def __init__(self, name: str, device: str) -> None:
        folder, loader = hub.fetch_settings(name), AutoModelForCausalLM
        use = "read messages. Give --reader an Instruct model"
        config = vetting.vet_config(name, folder, device, loader, use, trust=False)
        tokenizer = hub.load_from(folder, AutoTokenizer, name)
        self._template = vetting.vet_template(name, folder, tokenizer)
        # On a CPU it is loaded as stored and shrunk a layer at a time, never whole in float32.
        dtype = "auto" if device == "cpu" else pick_dtype(device)
        self._model = load_weights(loader, name, config, device, dtype=dtype)
        is_capable = self._model.num_parameters() >= CAPABLE_PARAMETERS
        self.info = ModelInfo(name, hub.revision(folder), device, is_capable)
        layers = set(getattr(config.get_text_config(), "layer_types", None) or ())
        # A recurrent layer's state cannot be wound back, and such a layer reads its own weights.
        self._only_attends = layers <= {"full_attention", "sliding_attention"}
        if self._only_attends and not vetting.quantisation(config):
            accelerate(self._model, device, smallest=True)
        self._writer, self._lock = CallWriter(tokenizer), threading.Lock()
        self._cache, self._read = DynamicCache(), list[int]()

    def call_tools(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]
    ) -> list[ToolCall]:
        """One call. A small model is not shown the schemas: its prompt must describe the tools."""
        chat = [_as_text(message) for message in messages]
        contents = [[str(part) for part in message.parts] for message in chat]
        text = self._template.render(chat, contents, tools if self.info.capable else ())
        prompt = self._template.tokenize(text)
        with self._lock, torch.inference_mode():
            pairs = zip(self._read, prompt[:-1], strict=False)
            known = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            if not self._only_attends:
                known, self._cache = 0, DynamicCache(config=self._model.config)
            elif not known:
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


def _as_text(message: Message) -> Message:
    """Not every chat template knows a call or a tool's reply."""
    parts = [part for part in message.parts if isinstance(part, str)]
    parts += [call.to_json() for call in message.tool_calls]
    return Message("user" if message.role == "tool" else message.role, parts)
