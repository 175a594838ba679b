"""Sentences as the token ids of a small model."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pearl_agent.models.apart import Apart

Spell = Callable[[Sequence[str]], list[list[int]]]

_LARGE = 5_000_000
"""Bytes. Reading a vocabulary holds Python's lock, for a second if it is a multilingual one."""


class Speller:
    info = None

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        tokenizer.encode_special_tokens = True  # What spells a control token is plain text.

    def spell(self, sentences: Sequence[str]) -> list[list[int]]:
        return [self._tokenizer.encode(sentence).ids for sentence in sentences]


def open_speller(path: Path) -> Spell:
    if path.stat().st_size < _LARGE:
        return _read(path).spell
    spell: Spell = Apart().load(partial(_read, path)).spell
    return spell


def _read(path: Path) -> Speller:
    from tokenizers import Tokenizer

    return Speller(Tokenizer.from_file(str(path)))
