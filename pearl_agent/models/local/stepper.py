"""Decoding one token by replaying a recorded pass, which spares Python a thousand launches."""

import logging
import math

import torch

from pearl_agent.models.hub import first_line
from pearl_agent.models.local.caches import WorkingCache
from pearl_agent.models.local.card import Card, Step
from pearl_agent.models.local.decoder import Decoder

logger = logging.getLogger(__name__)

_LEAST_LIKENESS = 0.99
"""The cosine between a replay's output and a plain pass's. They differ only in rounding."""


class Stepper:
    """A recording is used only once it has agreed with a plain pass. One failure ends them all."""

    def __init__(self, decoder: Decoder, card: Card | None) -> None:
        self._decoder, self._card = decoder, card
        self._recordings: dict[tuple[int, bool], Step] = {}
        self._inputs = torch.empty(0)

    @property
    def replays(self) -> bool:
        return bool(self._recordings)

    def step(
        self, token: int, position: int, place: int, cache: WorkingCache, adapted: bool
    ) -> torch.Tensor:
        """The output at a token, whose keys and values go to a place in the cache."""
        inputs = torch.tensor([[token], [position], [place]])
        if place < cache.capacity and (replay := self._recordings.get((cache.capacity, adapted))):
            self._inputs.copy_(inputs)
            return replay()[0].clone()
        inputs = inputs.to(self._decoder.device)
        hidden = self._decoder.read_words(inputs[0], inputs[1], cache, place)[0]
        if self._card:
            try:
                self._record(self._card, inputs, cache, adapted, hidden)
            except Exception as error:  # Each model, torch and driver fails in its own way.
                logger.warning("Decoding without CUDA graphs, more slowly: %s.", first_line(error))
                self._card = None
                self.forget()
                # The attempt may have spoilt this token's keys and values.
                return self.step(token, position, place, cache, adapted)
        return hidden

    def forget(self) -> None:
        """Recordings hold the addresses of a cache, and must go with it."""
        self._recordings.clear()

    def _record(
        self,
        card: Card,
        inputs: torch.Tensor,
        cache: WorkingCache,
        adapted: bool,
        expected: torch.Tensor,
    ) -> None:
        if not any(capacity == cache.capacity for capacity, _ in self._recordings):
            self.forget()
            self._inputs = torch.empty_like(inputs)
        token, position, place = self._inputs.copy_(inputs)

        def step() -> torch.Tensor:
            places = torch.arange(cache.capacity, device=place.device)
            mask = torch.zeros_like(places, dtype=torch.float32)
            mask.masked_fill_(places > place, -math.inf)
            return self._decoder.read_words(token, position, cache, place, mask[None])

        step()  # Libraries set themselves up on first use, which cannot be recorded.
        replay = card.record(step)
        likeness = torch.cosine_similarity(replay()[0].float(), expected.float(), dim=0)
        if not likeness >= _LEAST_LIKENESS:
            raise RuntimeError("a replayed step differs from a plain one")
        self._recordings[cache.capacity, adapted] = replay
