"""What a local model asks of the code that runs its weights: the engine, or stock transformers."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import torch

from pearl_agent.models.interface import Message
from pearl_agent.models.local.families import Token

Prompt = TypeVar("Prompt", bound=Sequence[Token])


class Reading(Protocol):
    """A model that has read a prompt and some of its reply. Several may be open at once."""

    def advance(self, *tokens: int) -> None: ...

    def likeliest(self) -> tuple[int, float]:
        """The next token, with its log-probability."""

    def logits(self) -> torch.Tensor:
        """Of the next token, on the CPU."""

    def score(self, replies: Sequence[Sequence[int]]) -> list[float]:
        """The log-probability of each reply coming next. Only `close` may follow."""

    def close(self) -> None: ...


class Runner(Protocol[Prompt]):
    def encode(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = ()
    ) -> Prompt:
        """The prompt, ending where the assistant speaks or goes on speaking."""

    def read(self, prompt: Prompt, *, adapted: bool = False) -> Reading: ...

    def clear_caches(self, *, everything: bool = False) -> None:
        """Forget earlier prompts. `everything` also gives up the memory to work in."""


class Gate:
    """Lets one thread at a time run a model, with its adapter on or off."""

    def __init__(self, adapter: Any) -> None:
        self._adapter = adapter
        self._is_adapted = self.has_adapter = adapter is not None
        self._lock = threading.Lock()

    @contextmanager
    def held(self, adapted: bool) -> Iterator[None]:
        with self._lock:
            self._switch(adapted)
            yield

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Within `held`, lets other threads have the model meanwhile."""
        adapted = self._is_adapted
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()
            self._switch(adapted)

    def _switch(self, adapted: bool) -> None:
        if self.has_adapter and adapted != self._is_adapted:
            lora = self._adapter.base_model
            (lora.enable_adapter_layers if adapted else lora.disable_adapter_layers)()
            self._is_adapted = adapted
