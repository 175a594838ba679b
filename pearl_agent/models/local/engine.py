"""Runs a tuned family's model over prompts, reusing encoded frames and shared beginnings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch

from pearl_agent.models.interface import Message
from pearl_agent.models.local.caches import (
    KeysAndValues,
    PrefixCache,
    VisualCache,
    WorkingCache,
    is_redundant,
    shared_length,
)
from pearl_agent.models.local.card import open_card
from pearl_agent.models.local.chat import Chat
from pearl_agent.models.local.checkpoint import Checkpoint
from pearl_agent.models.local.decoder import Decoder
from pearl_agent.models.local.families import FAMILIES, Token, Visual, count_tokens
from pearl_agent.models.local.kernels import flatten_patch_convolutions, fuse_norms
from pearl_agent.models.local.runner import Gate
from pearl_agent.models.local.stepper import Stepper

_MEGABYTE = 1 << 20


@dataclass(eq=False)
class EngineReading:
    engine: "Engine"
    prompt: Sequence[Token]
    """Without its pixels. Empty once it may no longer be reused."""
    adapted: bool
    hidden: torch.Tensor
    """The output at the last token."""
    length: int
    position: int
    """That of the next token."""
    table: torch.Tensor | None = None
    """The next token's log-probabilities, once they have been asked for."""
    saved: KeysAndValues | None = None
    """Its keys and values, while another reading has the working cache."""
    is_open: bool = True

    def advance(self, *tokens: int) -> None:
        self.engine.advance(self, tokens)

    def likeliest(self) -> tuple[int, float]:
        with self.engine.running(self.adapted):
            value, token = torch.stack(self._table().max(-1)).tolist()  # One wait for the device.
        return int(token), value

    def logits(self) -> torch.Tensor:
        with self.engine.running(self.adapted):
            return self._table().cpu()

    def score(self, replies: Sequence[Sequence[int]]) -> list[float]:
        """Replies are read together, as a tree of their beginnings."""
        stems = sorted({tuple(reply[:end]) for reply in replies for end in range(1, len(reply))})
        row = {stem: index for index, stem in enumerate([(), *stems])}
        rows = [row[tuple(reply[:at])] for reply in replies for at in range(len(reply))]
        with self.engine.running(self.adapted):
            if stems:
                tree = self.engine.read_tree(self, stems)
                table = self.engine.predict(torch.cat([self.hidden[None], tree]))
            else:
                table = self._table()[None]
            steps = table[rows, [token for reply in replies for token in reply]].cpu()
        return [float(each.sum()) for each in steps.split([len(reply) for reply in replies])]

    def close(self) -> None:
        self.is_open, self.saved = False, None

    def _table(self) -> torch.Tensor:
        if self.table is None:
            self.table = self.engine.predict(self.hidden[None])[0]
        return self.table


class Engine:
    """One reading at a time has the working cache, and the others keep copies.

    The model is held for one pass, so an unfinished reply blocks no other thread.
    """

    def __init__(self, checkpoint: Checkpoint, *, caching: bool) -> None:
        self._model = model = checkpoint.model
        family = FAMILIES[model.config.model_type](model.model, checkpoint.image_processor)
        self._chat, self._gate = Chat(checkpoint.template, family), Gate(checkpoint.adapter)
        # A frame of SmolVLM2-500M takes 0.25 MB and 1,000 of its tokens take 82 MB;
        # for Qwen3-VL-8B, a pair of frames takes 4 MB and a prompt of 8,192 tokens 1,200 MB.
        # The bounds follow the weights, because a small model is chosen for a small device.
        weights = checkpoint.parameters * model.dtype.itemsize
        self.visuals = VisualCache(max(384 * _MEGABYTE, weights // 16) if caching else 0)
        self.prefixes = PrefixCache(max(512 * _MEGABYTE, weights // 8) if caching else 0)
        self._is_caching, self._layers = caching, family.decoder.config.num_hidden_layers
        self._cache = WorkingCache(self._layers)
        self._holder: EngineReading | None = None
        self._card, self._decoder = open_card(model.device), Decoder(family, self.visuals)
        self.stepper = Stepper(self._decoder, self._card)
        flatten_patch_convolutions(model)
        if self._card:
            fuse_norms(family.decoder)

    def encode(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = ()
    ) -> list[Token]:
        return self._chat.encode(messages, tools)

    def read(self, prompt: Sequence[Token], *, adapted: bool = False) -> EngineReading:
        adapted = adapted and self._gate.has_adapter
        with self.running(adapted):
            known = self._load_beginning(prompt, adapted)
            hidden, position = self._decoder.read(prompt, known, self._cache, adapted)
            keys = [item.key if isinstance(item, Visual) else item for item in prompt]
            reusable, length = keys if self._is_caching else [], count_tokens(prompt)
            reading = EngineReading(self, reusable, adapted, hidden[-1].clone(), length, position)
            self._holder = reading
            return reading

    def advance(self, reading: EngineReading, tokens: Sequence[int]) -> None:
        with self.running(reading.adapted):
            self._resume(reading)
            position, start = reading.position, reading.length
            if len(tokens) == 1:
                hidden = self.stepper.step(tokens[0], position, start, self._cache, reading.adapted)
            else:
                places = range(position, position + len(tokens))
                ids, positions = torch.tensor([tokens, places], device=self._decoder.device)
                hidden = self._decoder.read_words(ids, positions, self._cache, start)[-1]
            reading.hidden, reading.table = hidden, None
            reading.length, reading.position = start + len(tokens), position + len(tokens)

    def read_tree(self, reading: EngineReading, stems: Sequence[tuple[int, ...]]) -> torch.Tensor:
        """While `running`: the output at the end of each stem, which sees the prompt and itself."""
        self._resume(reading)
        device = self._decoder.device
        unseen = torch.tensor([[stem[: len(other)] != other for other in stems] for stem in stems])
        mask = torch.zeros(unseen.shape, dtype=reading.hidden.dtype).masked_fill(unseen, -math.inf)
        mask = torch.nn.functional.pad(mask.to(device), (reading.length, 0))
        ends = [[stem[-1] for stem in stems], [reading.position + len(stem) - 1 for stem in stems]]
        ids, positions = torch.tensor(ends, device=device)
        return self._decoder.read_words(ids, positions, self._cache, reading.length, mask)

    def predict(self, hidden: torch.Tensor) -> torch.Tensor:
        """While `running`: the log-probabilities of the token after each output."""
        return self._model.lm_head(hidden).float().log_softmax(-1)

    def clear_caches(self, *, everything: bool = False) -> None:
        with self.running(False):
            self.visuals.clear()
            self.prefixes.clear()
            if self._holder and self._holder.is_open:
                self._holder.prompt = []
                return
            self._holder = None
            if everything:
                self.stepper.forget()
                self._cache = WorkingCache(self._layers)

    @contextmanager
    def running(self, adapted: bool) -> Iterator[None]:
        """No tensor of the device may be used outside this, since it has a stream of its own."""
        stream = self._card.running() if self._card else nullcontext()
        with self._gate.held(adapted), torch.inference_mode(), stream:
            yield

    def _load_beginning(self, prompt: Sequence[Token], adapted: bool) -> int:
        """Brings the longest known beginning into the working cache, and counts its items."""
        last = self._holder
        held = last.prompt if last and last.adapted == adapted else []
        in_place = shared_length(held, prompt[:-1])
        known, saved = self.prefixes.get(prompt[:-1], adapted)
        self._vacate(keeps_prompt=not held or not is_redundant(held, prompt))
        if saved is None or known <= in_place:
            return in_place
        self._cache.load(saved)
        return known

    def _resume(self, reading: EngineReading) -> None:
        if reading is not self._holder:
            self._vacate(keeps_prompt=True)
            self._cache.load(reading.saved)
            self._holder, reading.saved = reading, None

    def _vacate(self, *, keeps_prompt: bool) -> None:
        if last := self._holder:
            if last.is_open:
                last.saved = self._cache.first(last.length).clone()
            if keeps_prompt and last.prompt:
                held = self._cache.first(count_tokens(last.prompt))
                self.prefixes.put(last.prompt, last.adapted, held)
        self._holder = None
