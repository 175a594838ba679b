"""Work that a model need not do twice. Nothing here is thread-safe."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import torch

from pearl_agent.models.local.families import Token, count_tokens

KeysAndValues: TypeAlias = torch.Tensor
"""Layers x 2 x heads x tokens x width."""

BLOCK = 512
"""The working cache holds a multiple of this many tokens."""


class WorkingCache:
    """The keys and values of the sequence being read, written in place. Decoders take it as theirs.

    It counts nothing itself: whoever runs the decoder first says where the new tokens go.
    """

    def __init__(self, layers: int) -> None:
        self._layers = layers
        self._store: KeysAndValues = torch.empty(0, 0, 0, 0, 0)
        self.start: int | torch.Tensor = 0
        """With a tensor of one number all shapes are fixed, and a mask must hide the rest."""

    @property
    def capacity(self) -> int:
        return int(self._store.shape[3])

    def update(
        self, keys: torch.Tensor, values: torch.Tensor, layer: int, *_: object, **__: object
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if isinstance(self.start, int):
            end = self.start + keys.shape[2]
            self._reserve(end, keys, kept=self.start)
            held = self._store[layer, :, None, :, :end]
            held[0, :, :, self.start :], held[1, :, :, self.start :] = keys, values
        else:
            held = self._store[layer, :, None]
            held[0].index_copy_(2, self.start, keys)
            held[1].index_copy_(2, self.start, values)
        return held[0], held[1]

    def first(self, length: int) -> KeysAndValues:
        """A view, which the next prompt overwrites."""
        return self._store[:, :, :, :length]

    def load(self, saved: KeysAndValues) -> None:
        self._reserve(saved.shape[3], saved, kept=0)
        self.first(saved.shape[3]).copy_(saved)

    def _reserve(self, length: int, like: torch.Tensor, kept: int) -> None:
        if length > self.capacity:
            heads, _, width = like.shape[-3:]
            capacity = BLOCK * round(length / BLOCK + 1)  # With room for a reply.
            # Zeros, because a mask does not hide what is not a number.
            store = like.new_zeros(self._layers, 2, heads, capacity, width)
            if kept:
                store[:, :, :, :kept] = self.first(kept)
            self._store = store


class VisualCache:
    """Encoded frames, bounded in bytes. The least recently used go first."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._encodings: OrderedDict[Hashable, torch.Tensor] = OrderedDict()
        self.nbytes = 0

    def get(self, key: Hashable) -> torch.Tensor | None:
        if key in self._encodings:
            self._encodings.move_to_end(key)
        return self._encodings.get(key)

    def put(self, key: Hashable, encoding: torch.Tensor) -> None:
        if key not in self._encodings:
            self._encodings[key] = encoding
            self.nbytes += encoding.nbytes
        while self.nbytes > self._max_bytes:
            self.nbytes -= self._encodings.popitem(last=False)[1].nbytes

    def clear(self) -> None:
        self._encodings.clear()
        self.nbytes = 0


@dataclass(frozen=True, eq=False)
class _Entry:
    prompt: Sequence[Token]
    adapted: bool
    saved: KeysAndValues


class PrefixCache:
    """The attention keys and values of recent prompts, found again by how a prompt begins."""

    _MOST_ENTRIES = 16

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._entries: list[_Entry] = []

    @property
    def nbytes(self) -> int:
        return sum(entry.saved.nbytes for entry in self._entries)

    def get(self, prompt: Sequence[Token], adapted: bool) -> tuple[int, KeysAndValues | None]:
        """How many leading items of the prompt are known, and their keys and values."""
        matches = [
            (shared_length(entry.prompt, prompt), entry)
            for entry in reversed(self._entries)
            if entry.adapted == adapted
        ]
        length, entry = max(matches, key=lambda match: match[0], default=(0, None))
        if entry is None or not length:
            return 0, None
        return length, entry.saved[:, :, :, : count_tokens(prompt[:length])]

    def put(self, prompt: Sequence[Token], adapted: bool, held: KeysAndValues) -> None:
        """Keeps a copy."""
        if held.nbytes > self._max_bytes:
            return
        self._entries = [
            entry
            for entry in self._entries
            if entry.adapted != adapted or not is_redundant(entry.prompt, prompt)
        ]
        while (
            self.nbytes + held.nbytes > self._max_bytes or len(self._entries) >= self._MOST_ENTRIES
        ):
            del self._entries[0]
        self._entries.append(_Entry(prompt, adapted, held.clone()))

    def clear(self) -> None:
        self._entries.clear()


def is_redundant(older: Sequence[Token], newer: Sequence[Token]) -> bool:
    """Otherwise the passes over one question's options would push out every other prompt."""
    return count_tokens(older[: shared_length(older, newer)]) >= 0.8 * count_tokens(older)


def shared_length(first: Sequence[Token], second: Sequence[Token]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(first), len(second)))
