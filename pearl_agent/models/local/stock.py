"""Runs any image-text model through its own `generate`, which alone knows all its habits."""

import math
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from copy import copy
from queue import SimpleQueue
from typing import Any

import torch
from transformers import GenerationConfig

from pearl_agent.errors import ModelError
from pearl_agent.models.device import is_out_of_memory
from pearl_agent.models.hub import first_line
from pearl_agent.models.interface import Message
from pearl_agent.models.local.checkpoint import Checkpoint
from pearl_agent.models.local.kernels import flatten_patch_convolutions
from pearl_agent.models.local.runner import Gate
from pearl_agent.models.local.stock_chat import StockChat, StockPrompt

_MOST_TOKENS = 1 << 20


class StockRunner:
    """It keeps nothing between prompts."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model, self.gate = checkpoint.model, Gate(checkpoint.adapter)
        self._chat = StockChat(checkpoint.template, checkpoint.processor)
        flatten_patch_convolutions(self.model)
        # Its own settings may sample, penalise repeats or compile. When to end is for us to say.
        kept = ("bos_token_id", "pad_token_id", "decoder_start_token_id")
        own = self.model.generation_config
        self.model.generation_config = GenerationConfig(**{key: getattr(own, key) for key in kept})

    def encode(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = ()
    ) -> StockPrompt:
        return self._chat.encode(messages, tools)

    def read(self, prompt: StockPrompt, *, adapted: bool = False) -> "StockReading":
        return StockReading(self, prompt, adapted)

    def clear_caches(self, *, everything: bool = False) -> None:
        pass


class _Closed(Exception):
    pass


class StockReading:
    """`generate` runs in a thread, and at each step waits to be told which token it chose."""

    def __init__(self, runner: StockRunner, prompt: StockPrompt, adapted: bool) -> None:
        self._runner, self._prompt, self._adapted = runner, prompt, adapted
        self._said: list[int] = []
        self._tokens: SimpleQueue[int | None] = SimpleQueue()
        self._tables: SimpleQueue[torch.Tensor | Exception] = SimpleQueue()
        self._thread = threading.Thread(target=self._generate, name="pearl-generate", daemon=True)
        self._thread.start()
        try:
            self._table = self._next_table()
        except BaseException:
            self._tokens.put(None)
            raise

    def advance(self, *tokens: int) -> None:
        for token in tokens:
            self._said.append(token)
            self._tokens.put(token)
            self._table = self._next_table()

    def likeliest(self) -> tuple[int, float]:
        value, token = self._table.max(-1)
        return int(token), float(value)

    def logits(self) -> torch.Tensor:
        return self._table

    def score(self, replies: Sequence[Sequence[int]]) -> list[float]:
        """Not every cache can be wound back, so each further branch reads the prompt anew."""
        said, tables = list(self._said), {tuple[int, ...](): self._table}
        for stem in sorted((tuple(reply[:-1]) for reply in replies), key=len, reverse=True):
            if stem not in tables:
                with nullcontext(self) if self._said == said else closing(self._again()) as reading:
                    reading.advance(*said[len(reading._said) :])
                    for end, token in enumerate(stem, 1):
                        reading.advance(token)
                        tables[stem[:end]] = reading._table
        return [
            sum(float(tables[tuple(reply[:at])][token]) for at, token in enumerate(reply))
            for reply in replies
        ]

    def close(self) -> None:
        self._tokens.put(None)
        # Not for ever: the garbage collector may close a reply in a thread that holds the model.
        if threading.current_thread() is not self._thread:
            self._thread.join(timeout=1)

    def _again(self) -> "StockReading":
        return self._runner.read(self._prompt, adapted=self._adapted)

    def _next_table(self) -> torch.Tensor:
        table = self._tables.get()
        if isinstance(table, RuntimeError) and is_out_of_memory(table):
            raise table
        if isinstance(table, Exception):
            raise ModelError(f"The model failed on this prompt: {first_line(table)}.") from table
        return table

    def _generate(self) -> None:
        model = self._runner.model
        try:
            with self._runner.gate.held(self._adapted), torch.inference_mode():
                inputs = copy(self._prompt.inputs).to(device=model.device, dtype=model.dtype)
                model.generate(**inputs, max_new_tokens=_MOST_TOKENS, logits_processor=[self._step])
            raise ModelError("it stopped by itself")
        except _Closed:
            pass
        except Exception as error:
            # A traceback would hold on to the memory that a second try needs.
            is_full = isinstance(error, RuntimeError) and is_out_of_memory(error)
            self._tables.put(error.with_traceback(None) if is_full else error)

    def _step(self, _: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        self._tables.put(logits[0].float().log_softmax(-1).cpu())
        with self._runner.gate.lent():
            token = self._tokens.get()
        if token is None:
            raise _Closed
        forced = torch.full_like(logits, -math.inf)
        forced[0, token] = 0
        return forced
