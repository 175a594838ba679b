"""Sentences of some fifty languages as vectors, in which those of like meaning lie close."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from pearl_agent.models.device import inference
from pearl_agent.models.hub import load
from pearl_agent.models.interface import ModelInfo
from pearl_agent.models.local.acceleration import accelerate

_BATCH = 32
_TOKENS = 128
"""The longest input that the model was trained on."""
_VAGUE, _VAGUENESS = ("it", "something", "that thing"), 0.7


class SentenceEmbedder:
    def __init__(self, name: str, device: str) -> None:
        self.info, self._device = ModelInfo(name, None, device), device
        self._model = load(AutoModel, name, dtype=torch.float32).to(device)
        accelerate(self._model.encoder, device)
        self._tokenizer = load(AutoTokenizer, name)
        self._lock = threading.Lock()
        self._vague = self.embed(_VAGUE).mean(axis=0)

    def embed_sought(self, text: str) -> NDArray[np.float32]:
        """For a search. A line such as "Sure." is near to any few words, so that is taken off."""
        sought: NDArray[np.float32] = self.embed([text])[0] - _VAGUENESS * self._vague
        return sought

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit row for each: the mean of its tokens' vectors."""
        rows = np.empty((len(texts), self._model.config.hidden_size), np.float32)
        by_length = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        for first in range(0, len(texts), _BATCH):
            batch = by_length[first : first + _BATCH]
            rows[batch] = self._pooled([texts[at] for at in batch])
        return rows

    def _pooled(self, texts: list[str]) -> NDArray[np.float32]:
        with self._lock, inference(self._device):
            inputs = self._tokenizer(
                texts,
                padding=True,
                truncation=True,
                max_length=_TOKENS,
                split_special_tokens=True,
                return_tensors="pt",
            ).to(self._device)
            tokens = self._model(**inputs).last_hidden_state.float()
            summed = (tokens * inputs.attention_mask[..., None]).sum(dim=1)
            return np.asarray(torch.nn.functional.normalize(summed, dim=-1).cpu())
