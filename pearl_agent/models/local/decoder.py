"""Single passes of a tuned family's decoder, over tokens and encoded frames."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from pearl_agent.models.local.attention import use_grouped_attention
from pearl_agent.models.local.caches import VisualCache, WorkingCache
from pearl_agent.models.local.families import Family, Token, Visual, count_tokens

_VISUAL_TOKENS_AT_ONCE = 4096
_UNBATCHED = {"cpu"}
"""Devices on which a batch of frames is no faster, and only takes memory."""


class Decoder:
    """Each pass gives the output at its tokens, tokens x width. It is not thread-safe."""

    def __init__(self, family: Family, visuals: VisualCache) -> None:
        self._family, self._visuals = family, visuals
        self._model, self.device = family.decoder, family.decoder.device
        use_grouped_attention(self._model)

    def read(
        self, prompt: Sequence[Token], known: int, cache: WorkingCache | None, adapted: bool
    ) -> tuple[torch.Tensor, int]:
        """Reads all but the `known` first items. Also gives the position of the next token."""
        start, positions = count_tokens(prompt[:known]), self._family.positions(prompt)
        embeddings, extras = self._embed(prompt[known:], adapted)
        unread = positions[..., start:].to(self.device)
        return self._run(embeddings, unread, cache, start, **extras), int(positions.max()) + 1

    def read_words(
        self,
        tokens: torch.Tensor,
        positions: torch.Tensor,
        cache: WorkingCache,
        start: int | torch.Tensor,
        mask: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """Positions are not places in the cache: in Qwen, a picture has more tokens than those."""
        embeddings = self._model.get_input_embeddings()(tokens)
        mask = mask if mask is None else mask[None, None]
        return self._run(embeddings, positions[None], cache, start, mask)

    def _run(
        self,
        embeddings: torch.Tensor,
        positions: torch.Tensor,
        cache: WorkingCache | None,
        start: int | torch.Tensor,
        mask: torch.Tensor | None = None,
        **extras: Any,
    ) -> torch.Tensor:
        if cache is not None:
            cache.start = start
        # The cache goes by position, because its keyword differs between transformers releases.
        output = self._model(
            None, mask, positions, cache, embeddings[None], use_cache=cache is not None, **extras
        )
        return output.last_hidden_state[0]

    def _embed(self, prompt: Sequence[Token], adapted: bool) -> tuple[torch.Tensor, dict[str, Any]]:
        listed = []
        for item in prompt:
            listed += [-1] * count_tokens([item]) if isinstance(item, Visual) else [item]
        ids = torch.tensor(listed, device=self.device)
        embeddings = self._model.get_input_embeddings()(ids.clamp(min=0))
        visuals = [item for item in prompt if isinstance(item, Visual)]
        if not visuals:
            return embeddings, {}
        first, *deeper = torch.cat(self._encode(visuals, adapted), dim=1).to(embeddings.dtype)
        is_visual = ids < 0
        embeddings.masked_scatter_(is_visual[:, None], first)
        if not deeper:
            return embeddings, {}
        # Qwen3-VL adds further visual features to its first few layers.
        return embeddings, {"visual_pos_masks": is_visual[None], "deepstack_visual_embeds": deeper}

    def _encode(self, visuals: Sequence[Visual], adapted: bool) -> list[torch.Tensor]:
        keys = [(visual.digest, visual.rows, visual.columns, adapted) for visual in visuals]
        found = {key: self._visuals.get(key) for key in keys}
        missing = defaultdict(list)
        for key, visual in dict(zip(keys, visuals, strict=True)).items():
            if found[key] is None:
                missing[visual.rows, visual.columns].append((key, visual))
        at_once = 0 if self.device.type in _UNBATCHED else _VISUAL_TOKENS_AT_ONCE
        for (rows, columns), alike in missing.items():
            size = max(1, at_once // (rows * columns))
            for start in range(0, len(alike), size):
                batch = dict(alike[start : start + size])
                encodings = self._family.encode(list(batch.values()))
                for key, encoding in zip(batch, encodings, strict=True):
                    found[key] = encoding.clone()  # A view would keep its whole batch alive.
                    self._visuals.put(key, found[key])
        return [found[key] for key in keys]
