"""A vision-language model in this process."""

import logging
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pearl_agent.errors import ModelError
from pearl_agent.models.budget import count_frames, limit_frames
from pearl_agent.models.chat import Chat
from pearl_agent.models.checkpoint import Checkpoint
from pearl_agent.models.constrained import CallWriter
from pearl_agent.models.device import is_out_of_memory
from pearl_agent.models.engine import Engine, Reading
from pearl_agent.models.families import FAMILIES, Token, count_tokens
from pearl_agent.models.interface import CAPABLE_PARAMETERS, Message, ModelInfo, Piece, ToolCall
from pearl_agent.models.tool_calls import TOOL_CALL_TOKENS

logger = logging.getLogger(__name__)

_OPENING, _CLOSING = "<tool_call>", "\n</tool_call>"
_MOST_CALLS = 4


class LocalVlm:
    """SmolVLM2, Qwen3-VL, Qwen2-VL or LLaVA-OneVision, run by transformers."""

    def __init__(self, checkpoint: Checkpoint, *, caching: bool = True) -> None:
        model = checkpoint.model
        family = FAMILIES[model.config.model_type](model.model, checkpoint.image_processor)
        self._chat = Chat(checkpoint.tokenizer, checkpoint.template, family)
        self._tokenizer, self._writer = checkpoint.tokenizer, CallWriter(checkpoint.tokenizer)
        self._engine = Engine(checkpoint, family, caching=caching)
        self.context = family.decoder.config.max_position_embeddings
        self._frame_limit: int | None = None
        ends = model.generation_config.eos_token_id
        self._ends = {
            checkpoint.tokenizer.eos_token_id,
            *(ends if isinstance(ends, list) else [ends]),
        }
        is_capable = checkpoint.parameters >= CAPABLE_PARAMETERS
        self.info = ModelInfo(checkpoint.name, checkpoint.revision, str(model.device), is_capable)

    def generate(
        self, messages: Sequence[Message], *, max_tokens: int, final: bool = False
    ) -> Generator[str]:
        begun = messages[-1].parts[-1:] if messages[-1].role == "assistant" else ()
        follows_word = any(isinstance(part, str) and part[-1:].strip() for part in begun)
        with self._naming_remedy():
            _, reading = self._read(messages, adapted=final)
            for text, log_probability in self._write(reading, max_tokens):
                if piece := Piece(text if follows_word else text.lstrip()):
                    follows_word, piece.log_probability = True, log_probability
                    yield piece

    def score(self, messages: Sequence[Message], replies: Sequence[str]) -> list[float]:
        with self._naming_remedy():
            prompt, reading = self._read(messages, adapted=True)
            tokens = [self._chat.encode_reply(prompt, reply) for reply in replies]
            return self._engine.log_probabilities(reading, tokens)

    def call_tools(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]
    ) -> list[ToolCall]:
        """The model writes freely until it opens a call, and is then held to the schemas."""
        if not self._chat.takes_tools:
            return []
        calls: list[ToolCall] = []
        with self._naming_remedy():
            _, reading = self._read(messages, tools)

            def forward(tokens: Sequence[int]) -> Any:
                nonlocal reading
                reading = self._engine.advance(reading, *tokens)
                return self._engine.logits(reading)

            said: list[int] = []
            while len(said) < TOOL_CALL_TOKENS and len(calls) < _MOST_CALLS:
                if (token := self._engine.likeliest_token(reading)[0]) in self._ends:
                    break
                said.append(token)
                unread = [token]
                if self._tokenizer.decode(said).endswith(_OPENING):
                    call, unread = self._writer.write(tools, forward, unread + self._encode("\n"))
                    calls += filter(None, [call])
                    said, unread = [*said, *unread], unread + self._encode(_CLOSING)
                forward(unread)
        return calls

    def _encode(self, markup: str) -> list[int]:
        return list(self._tokenizer(markup, add_special_tokens=False).input_ids)

    def count_tokens(self, messages: Sequence[Message]) -> int:
        """The length of the prompt that these messages make."""
        return count_tokens(self._chat.encode(messages))

    def clear_caches(self) -> None:
        self._engine.clear_caches()

    def _read(
        self,
        messages: Sequence[Message],
        tools: Sequence[Mapping[str, Any]] = (),
        *,
        adapted: bool = False,
    ) -> tuple[list[Token], Reading]:
        prompt = self._fit(messages, tools)
        try:
            return prompt, self._engine.read(prompt, adapted=adapted)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        # Outside the handler, whose traceback holds on to the failed pass's tensors.
        self._engine.clear_caches()
        if self._frame_limit is None and count_frames(messages) > 1:
            self._frame_limit = count_frames(messages) // 2
            logger.warning(
                "Out of memory on %s: showing the model at most %d frames from now on.",
                self.info.device,
                self._frame_limit,
            )
        prompt = self._fit(messages, tools)
        return prompt, self._engine.read(prompt, adapted=adapted)

    def _fit(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]) -> list[Token]:
        """The prompt, with as many of its frames as the model's context holds."""
        limit = self._frame_limit
        while True:
            shown = limit_frames(messages, limit)
            prompt = self._chat.encode(shown, tools)
            length, frames = count_tokens(prompt), count_frames(shown)
            if length < self.context:
                return prompt
            if frames <= 1:
                raise ModelError(
                    f"The prompt has {length} tokens and {self.info.name} takes {self.context}. "
                    "Shorten the question."
                )
            limit = max(1, frames * (self.context - 1) // length)

    def _write(self, reading: Reading, max_tokens: int) -> Iterator[tuple[str, float]]:
        tokens: list[int] = []
        written = 0
        while len(tokens) < max_tokens:
            if tokens:
                reading = self._engine.advance(reading, tokens[-1])
            token, log_probability = self._engine.likeliest_token(reading)
            if token in self._ends:
                return
            tokens.append(token)
            # A character may span tokens, and reads as U+FFFD until its last byte comes.
            text = self._chat.decode(tokens).rstrip("\ufffd")
            if len(text) > written:
                yield text[written:], log_probability
                written = len(text)

    @contextmanager
    def _naming_remedy(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            self._engine.clear_caches()
            raise ModelError(
                f"{self.info.name} ran out of memory on {self.info.device}. "
                "Lower --max-frames, or choose a smaller model with --profile or --vlm."
            ) from None
