"""Runs a model's decoder over prompts, reusing encoded frames and shared beginnings."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from transformers import DynamicCache

from pearl_agent.models.caches import KeysAndValues, PrefixCache, VisualCache
from pearl_agent.models.checkpoint import Checkpoint
from pearl_agent.models.families import Family, Token, Visual, count_tokens

_MEGABYTE = 1 << 20
_VISUAL_TOKENS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Reading:
    """A decoder's state after some tokens. It is never changed, so it can be continued twice."""

    hidden: torch.Tensor
    """The output at the last token."""
    layers: KeysAndValues
    position: torch.Tensor
    """The position ids of the last token."""
    adapted: bool


class Engine:
    """Holds its lock for one forward pass, so an unfinished reply blocks no other thread."""

    def __init__(self, checkpoint: Checkpoint, family: Family, *, caching: bool) -> None:
        self._model = model = checkpoint.model
        self._family = family
        self._adapter = checkpoint.adapter
        self._is_adapted = checkpoint.adapter is not None
        self._lock = threading.Lock()
        if model.device.type == "cuda":
            # It plans afresh for each length of prompt, which costs more than its kernel saves.
            torch.backends.cuda.enable_cudnn_sdp(False)
        # A frame of SmolVLM2-500M takes 0.25 MB and 1,000 of its tokens take 82 MB;
        # for Qwen3-VL-8B, a pair of frames takes 4 MB and a prompt of 8,192 tokens 1,200 MB.
        # The bounds follow the weights, because a small model is chosen for a small device.
        weights = checkpoint.parameters * model.dtype.itemsize
        self.visuals = VisualCache(max(384 * _MEGABYTE, weights // 16) if caching else 0)
        self.prefixes = PrefixCache(max(512 * _MEGABYTE, weights // 8) if caching else 0)

    def read(self, prompt: Sequence[Token], *, adapted: bool = False) -> Reading:
        adapted = adapted and self._adapter is not None
        with self._running(adapted):
            known, layers = self.prefixes.get(prompt[:-1], adapted)
            positions = self._family.positions(prompt)[..., count_tokens(prompt[:known]) :]
            positions = positions.to(self._model.device)
            embeddings, extras = self._embed(prompt[known:], adapted)
            hidden, layers = self._forward(embeddings, positions, layers, **extras)
            self.prefixes.put(prompt, adapted, layers)
            return Reading(hidden[-1].clone(), layers, positions[..., -1:], adapted)

    def advance(self, reading: Reading, *tokens: int) -> Reading:
        with self._running(reading.adapted):
            positions = reading.position + torch.arange(
                1, len(tokens) + 1, device=reading.position.device
            )
            hidden, layers = self._forward(self._embed_words(tokens), positions, reading.layers)
            return Reading(hidden[-1], layers, positions[..., -1:], reading.adapted)

    def logits(self, reading: Reading) -> torch.Tensor:
        with self._running(reading.adapted):
            return self._model.lm_head(reading.hidden[None])[0]

    def likeliest_token(self, reading: Reading) -> tuple[int, float]:
        """With its log-probability."""
        best = self.logits(reading).float().log_softmax(-1).max(-1)
        return int(best.indices), float(best.values)

    def log_probabilities(self, reading: Reading, replies: Sequence[Sequence[int]]) -> list[float]:
        """Of each reply coming next. Replies are read together, as a tree of their beginnings."""
        stems = sorted({tuple(reply[:end]) for reply in replies for end in range(1, len(reply))})
        with self._running(reading.adapted):
            hidden = reading.hidden[None]
            if stems:
                hidden = torch.cat([hidden, self._read_tree(reading, stems)])
            table = self._model.lm_head(hidden).float().log_softmax(-1)
            row = {stem: index for index, stem in enumerate([(), *stems])}
            return [
                float(
                    table[[row[tuple(reply[:at])] for at in range(len(reply))], list(reply)].sum()
                )
                for reply in replies
            ]

    def clear_caches(self) -> None:
        with self._lock:
            self.visuals.clear()
            self.prefixes.clear()

    @contextmanager
    def _running(self, adapted: bool) -> Iterator[None]:
        with self._lock:
            if self._adapter is not None and adapted != self._is_adapted:
                lora = self._adapter.base_model
                (lora.enable_adapter_layers if adapted else lora.disable_adapter_layers)()
                self._is_adapted = adapted
            with torch.inference_mode():
                yield

    def _read_tree(self, reading: Reading, stems: Sequence[tuple[int, ...]]) -> torch.Tensor:
        """The output at the last token of each stem, which sees the prompt and its own stem."""
        device, dtype = reading.hidden.device, reading.hidden.dtype
        unseen = torch.tensor([[stem[: len(other)] != other for other in stems] for stem in stems])
        mask = torch.zeros(unseen.shape, dtype=dtype).masked_fill(unseen, torch.finfo(dtype).min)
        mask = torch.nn.functional.pad(mask.to(device), (reading.layers[0][0].shape[2], 0))
        positions = reading.position + torch.tensor([len(stem) for stem in stems], device=device)
        embeddings = self._embed_words([stem[-1] for stem in stems])
        return self._forward(embeddings, positions, reading.layers, mask[None, None])[0]

    def _forward(
        self,
        embeddings: torch.Tensor,
        positions: torch.Tensor,
        layers: KeysAndValues,
        mask: torch.Tensor | None = None,
        **extras: Any,
    ) -> tuple[torch.Tensor, KeysAndValues]:
        cache = DynamicCache(config=self._family.decoder.config)
        for layer, (keys, values) in zip(cache.layers, layers, strict=False):
            # `update` would copy them. Sharing is safe: this cache grows by concatenation.
            layer.lazy_initialization(keys, values)
            layer.keys, layer.values = keys, values
        # The cache goes by position, because its keyword differs between transformers releases.
        output = self._family.decoder(
            None, mask, positions, cache, inputs_embeds=embeddings[None], use_cache=True, **extras
        )
        return output.last_hidden_state[0], [(layer.keys, layer.values) for layer in cache.layers]

    def _embed_words(self, tokens: Sequence[int]) -> torch.Tensor:
        ids = torch.tensor(tokens, device=self._model.device)
        return self._family.decoder.get_input_embeddings()(ids)

    def _embed(self, prompt: Sequence[Token], adapted: bool) -> tuple[torch.Tensor, dict[str, Any]]:
        ids = []
        for item in prompt:
            ids += [-1] * count_tokens([item]) if isinstance(item, Visual) else [item]
        embeddings = self._embed_words([max(token, 0) for token in ids])
        visuals = [item for item in prompt if isinstance(item, Visual)]
        if not visuals:
            return embeddings, {}
        is_visual = torch.tensor(ids, device=embeddings.device) < 0
        first, *deeper = torch.cat(self._encode(visuals, adapted), dim=1).to(embeddings.dtype)
        embeddings[is_visual] = first
        if not deeper:
            return embeddings, {}
        # Qwen3-VL adds further visual features to its first few layers.
        return embeddings, {"visual_pos_masks": is_visual[None], "deepstack_visual_embeds": deeper}

    def _encode(self, visuals: Sequence[Visual], adapted: bool) -> list[torch.Tensor]:
        found = {visual: self.visuals.get((visual, adapted)) for visual in visuals}
        missing = [visual for visual, encoding in found.items() if encoding is None]
        size = max(1, _VISUAL_TOKENS_AT_ONCE // max(count_tokens([each]) for each in visuals))
        for start in range(0, len(missing), size):
            batch = missing[start : start + size]
            for visual, encoding in zip(batch, self._family.encode(batch), strict=True):
                found[visual] = encoding
                self.visuals.put((visual.key, adapted), encoding)
        return [found[visual] for visual in visuals]
