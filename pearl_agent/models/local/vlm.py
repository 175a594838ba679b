"""A vision-language model in this process."""

import logging
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from pearl_agent.errors import ModelError
from pearl_agent.models.budget import count_frames, limit_frames
from pearl_agent.models.device import is_out_of_memory
from pearl_agent.models.interface import CAPABLE_PARAMETERS, Message, ModelInfo, Piece, ToolCall
from pearl_agent.models.local.calling import Caller
from pearl_agent.models.local.checkpoint import Checkpoint
from pearl_agent.models.local.engine import Engine
from pearl_agent.models.local.families import count_tokens
from pearl_agent.models.local.reply import TAGS, THOUGHTS, answer_in, open_thought
from pearl_agent.models.local.runner import Reading, Runner
from pearl_agent.models.local.stock import StockRunner
from pearl_agent.models.tool_calls import TOOL_CALL_TOKENS

logger = logging.getLogger(__name__)

_USUAL_CONTEXT = 8192


class LocalVlm:
    """Any image-text model of transformers': in our engine if it is of a tuned family."""

    def __init__(self, checkpoint: Checkpoint, *, caching: bool = True) -> None:
        model, self._template = checkpoint.model, checkpoint.template
        ends = model.generation_config.eos_token_id
        self._ends = {
            self._template.tokenizer.eos_token_id,
            self._template.end_of_turn,
            *(ends if isinstance(ends, list) else [ends]),
        }
        self.runner: Runner[Any] = (
            Engine(checkpoint, caching=caching) if checkpoint.is_tuned else StockRunner(checkpoint)
        )
        self._caller = Caller(self._template, model.config, self._ends)
        text = model.config.get_text_config()
        self.context: int = getattr(text, "max_position_embeddings", None) or _USUAL_CONTEXT
        self._frame_limit: int | None = None
        self._has_adapter = checkpoint.adapter is not None
        is_capable = checkpoint.parameters >= CAPABLE_PARAMETERS
        self.info = ModelInfo(checkpoint.name, checkpoint.revision, str(model.device), is_capable)

    def generate(
        self, messages: Sequence[Message], *, max_tokens: int, final: bool = False
    ) -> Generator[str]:
        begun = messages[-1].parts[-1:] if messages[-1].role == "assistant" else ()
        follows_word = any(isinstance(part, str) and part[-1:].strip() for part in begun)
        with self._answering(messages, adapted=final) as (reading, _):
            for text, log_probability in self._write(reading, max_tokens):
                if piece := Piece(text if follows_word else text.lstrip()):
                    follows_word, piece.log_probability = True, log_probability
                    yield piece

    def score(self, messages: Sequence[Message], replies: Sequence[str]) -> list[float]:
        """A reply also counts inside a tag, as in `<ans>B`, if the model may write one."""
        with self._answering(messages, adapted=True) as (reading, last_token):
            first = self._template.decode([reading.likeliest()[0]]).strip()
            tags = ["", *(TAGS if self._has_adapter or first.startswith("<") else ())]
            # Each is tokenized whole, since `>B` is one token in many vocabularies.
            tokenize = self._template.tokenize_reply
            scores = reading.score([tokenize(last_token, r, tag) for tag in tags for r in replies])
        return list(np.logaddexp.reduce(np.reshape(scores, (len(tags), -1))).tolist())

    def call_tools(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]
    ) -> list[ToolCall]:
        if not self._caller.can_call:
            return []
        with self._answering(messages, tools) as (reading, _):
            return self._caller.call(reading, tools, TOOL_CALL_TOKENS)

    def count_tokens(self, messages: Sequence[Message]) -> int:
        """The length of the prompt that these messages make."""
        return count_tokens(self.runner.encode(messages))

    def clear_caches(self) -> None:
        self.runner.clear_caches()

    @contextmanager
    def _answering(
        self,
        messages: Sequence[Message],
        tools: Sequence[Mapping[str, Any]] = (),
        *,
        adapted: bool = False,
    ) -> Iterator[tuple[Reading, int]]:
        """The model where its answer begins, and the last token that it has read."""
        with self._naming_remedy():
            prompt, reading = self._read(messages, tools, adapted)
            with closing(reading):
                said = self._begin_thought(reading)
                if end := open_thought(self._template.decode(said)):
                    said = self._template.tokenize(f"\n\n{end}\n\n")
                    reading.advance(*said)
                if end or not said:
                    yield reading, [*prompt, *said][-1]
                    return
            with closing(self.runner.read(prompt, adapted=adapted)) as reading:
                yield reading, prompt[-1]

    def _begin_thought(self, reading: Reading) -> list[int]:
        """Lets the model write for as long as it seems to be opening a thought."""
        said: list[int] = []
        text = ""
        while not open_thought(text):
            token = reading.likeliest()[0]
            before, text = text, self._template.decode([*said, token]).lstrip()
            is_opening = any(text.startswith(s) or s.startswith(text) for s in THOUGHTS)
            if text == before or not is_opening:
                break
            reading.advance(token)
            said.append(token)
        return said

    def _read(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]], adapted: bool
    ) -> tuple[Any, Reading]:
        prompt = self._fit(messages, tools)
        try:
            return prompt, self.runner.read(prompt, adapted=adapted)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        # Outside the handler, whose traceback holds on to the failed pass's tensors.
        self.runner.clear_caches(everything=True)
        if self._frame_limit is None and count_frames(messages) > 1:
            self._frame_limit = count_frames(messages) // 2
            logger.warning(
                "Out of memory on %s: showing the model at most %d frames from now on.",
                self.info.device,
                self._frame_limit,
            )
        prompt = self._fit(messages, tools)
        return prompt, self.runner.read(prompt, adapted=adapted)

    def _fit(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]) -> Any:
        """The prompt, with as many of its frames as the model's context holds."""
        limit = self._frame_limit
        while True:
            shown = limit_frames(messages, limit)
            prompt = self.runner.encode(shown, tools)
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
        written, is_whole = 0, max_tokens < 1
        while not is_whole:
            if tokens:
                reading.advance(tokens[-1])
            token, log_probability = reading.likeliest()
            tokens += [] if token in self._ends else [token]
            is_whole = token in self._ends or len(tokens) == max_tokens
            # A character may span tokens, and reads as U+FFFD until its last byte comes.
            text = answer_in(self._template.decode(tokens).rstrip("\ufffd"), is_whole=is_whole)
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
            self.runner.clear_caches(everything=True)
            raise ModelError(
                f"{self.info.name} ran out of memory on {self.info.device}. "
                "Lower --max-frames, or choose a smaller model with --profile or --vlm."
            ) from None
