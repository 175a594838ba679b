"""A vision-language model behind vLLM, llama.cpp, Ollama or `transformers serve`."""

import json
import logging
import re
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from pearl_agent.errors import ModelError
from pearl_agent.models.budget import count_frames, limit_frames
from pearl_agent.models.interface import Message, ModelInfo, ToolCall
from pearl_agent.models.server import Listing, RefusedError, Server, read_number
from pearl_agent.models.server_messages import as_openai, estimate_tokens
from pearl_agent.models.tool_calls import TOOL_CALL_TOKENS, make_tool_call, parse_tool_calls

logger = logging.getLogger(__name__)

_USUAL_CONTEXT = 16384
_OLLAMA_CONTEXT = 4096  # Its default. It cuts a longer prompt without saying so.
_MOST_LOGPROBS = 20
_TOO_LARGE = re.compile(r"^413|too (large|long|many)|context|at most|up to|maximum", re.IGNORECASE)
_IMAGE_LIMIT = re.compile(r"(?:at most|up to|maximum of) (\d+) image", re.IGNORECASE)


class ServerVlm:
    def __init__(
        self, url: str, name: str | None, adapter: str | None = None, flag: str = "--vlm"
    ) -> None:
        """`adapter` is the name under which the server offers the model with its LoRA."""
        self._server = Server(url)
        listing = self._server.find_model(name, flag)
        self._answerer = (
            self._server.find_model(adapter, "--answer-adapter") if adapter else listing
        )
        self._continues = listing.owner == "vllm"
        usual = _OLLAMA_CONTEXT if listing.owner == "library" else _USUAL_CONTEXT
        self.context = int(read_number("PEARL_SERVER_CONTEXT") or listing.context or usual)
        self._frame_limit: int | None = None
        self._has_logprobs = True
        self.info = ModelInfo(listing.name, None, "server", _is_capable(listing))

    def generate(
        self, messages: Sequence[Message], *, max_tokens: int, final: bool = False
    ) -> Generator[str]:
        beginning = ""
        if messages[-1].role == "assistant" and not self._continues:
            messages, beginning = _ask_to_begin(messages)
        is_begun = bool(beginning) or messages[-1].role == "assistant"
        has_spoken = False
        with closing(self._stream(messages, max_tokens + len(beginning) // 3, final)) as pieces:
            for piece in _without_beginning(pieces, beginning):
                if piece := piece if has_spoken or is_begun else piece.lstrip():
                    has_spoken = True
                    yield piece
        if not has_spoken and not is_begun:
            raise ModelError(
                f"{self.info.name} on {self._server.address} sent an empty reply. "
                "Use an Instruct model; a Thinking one spends its tokens before it answers."
            )

    def score(self, messages: Sequence[Message], replies: Sequence[str]) -> list[float] | None:
        """The protocol tells only the likeliest first tokens, so replies must be single words."""
        is_begun = messages[-1].role == "assistant"
        are_words = all(len(reply.split()) == 1 for reply in replies)
        if not self._has_logprobs or not are_words or (is_begun and not self._continues):
            return None
        try:
            with self._server.explaining_errors():
                logprobs = (
                    self._request(
                        messages, 1, final=True, logprobs=True, top_logprobs=_MOST_LOGPROBS
                    )
                    .choices[0]
                    .logprobs
                )
                if logprobs and logprobs.content and logprobs.content[0].top_logprobs:
                    top = [(each.token, each.logprob) for each in logprobs.content[0].top_logprobs]
                    return _score_words(top, replies)
        except RefusedError as error:
            if "logprob" not in error.reason.lower():
                raise
        self._has_logprobs = False
        return None

    def call_tools(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]
    ) -> list[ToolCall]:
        with self._server.explaining_errors():
            reply = self._request(messages, TOOL_CALL_TOKENS, tools=list(tools)).choices[0].message
            functions = [call.function for call in reply.tool_calls or ()]
            calls = [make_tool_call(function.name, function.arguments) for function in functions]
            # A server with no parser for this model leaves the calls in the text.
            return [call for call in calls if call] or parse_tool_calls(reply.content or "")

    def _stream(self, messages: Sequence[Message], max_tokens: int, final: bool) -> Generator[str]:
        is_finished = False
        with (
            self._server.explaining_errors(),
            self._request(messages, max_tokens, final=final, stream=True) as chunks,
        ):
            for choice in (choice for chunk in chunks for choice in chunk.choices or ()):
                is_finished = is_finished or bool(choice.finish_reason)
                if choice.delta and choice.delta.content:
                    yield choice.delta.content
        if not is_finished:
            raise ModelError(
                f"The server at {self._server.address} stopped mid-reply. Look in its log."
            )

    def _request(
        self, messages: Sequence[Message], max_tokens: int, *, final: bool = False, **options: Any
    ) -> Any:
        """Sends fewer frames, now and later, whenever the server refuses that many."""
        if messages[-1].role == "assistant" and self._continues:
            options["extra_body"] = {"continue_final_message": True, "add_generation_prompt": False}
        room = self.context - max_tokens - len(json.dumps(options)) // 3
        while True:
            shown = self._fit(messages, room)
            try:
                with self._server.explaining_errors():
                    return self._server.client.chat.completions.create(
                        model=self._answerer.name if final else self.info.name,
                        messages=as_openai(shown),
                        max_tokens=max_tokens,
                        temperature=0,
                        **options,
                    )
            except RefusedError as error:
                frames = count_frames(shown)
                if frames <= 1 or not _TOO_LARGE.search(error.reason):
                    raise
                stated = _IMAGE_LIMIT.search(error.reason)
                limit = int(stated[1]) if stated and 0 < int(stated[1]) < frames else frames // 2
                self._frame_limit = limit
                logger.warning(
                    "The server refused %d images (%s): sending at most %d from now on.",
                    *(frames, error.reason, limit),
                )

    def _fit(self, messages: Sequence[Message], room: int) -> Sequence[Message]:
        shown = limit_frames(messages, self._frame_limit)
        while (length := estimate_tokens(shown)) > room:
            if (frames := count_frames(shown)) <= 1:
                raise ModelError(
                    f"The prompt has about {length} tokens, too many for a context of "
                    f"{self.context}. Raise the server's context and PEARL_SERVER_CONTEXT."
                )
            shown = limit_frames(messages, max(1, frames * room // length))
        return shown


def _is_capable(listing: Listing) -> bool:
    """Most names tell a model's size. Failing that, llama.cpp counts its language half."""
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])", listing.name.lower())
    if size:
        return float(size[1]) * (1000 if size[2] == "b" else 1) >= 2000
    # That half of Qwen3-VL-2B has 1.7 billion parameters.
    return listing.parameters is None or listing.parameters >= 1.5e9


def _ask_to_begin(messages: Sequence[Message]) -> tuple[list[Message], str]:
    """The protocol has no way to continue a reply, so the model is asked to repeat its start."""
    *earlier, question, begun = messages
    beginning = "".join(part for part in begun.parts if isinstance(part, str)).strip()
    request = [f"\nBegin your reply with: {beginning}"] if beginning else []
    return [*earlier, replace(question, parts=[*question.parts, *request])], beginning


def _without_beginning(pieces: Iterable[str], beginning: str) -> Iterator[str]:
    pieces = iter(pieces)
    start = ""
    for piece in pieces:
        start = (start + piece).lstrip()
        if len(start) >= len(beginning) or not beginning.startswith(start):
            break
    yield start.removeprefix(beginning) if start.startswith(beginning) else f" {start}"
    yield from pieces


def _score_words(top: Sequence[tuple[str, float]], replies: Sequence[str]) -> list[float] | None:
    totals: dict[str, float] = {}
    for token, logprob in top:
        totals[token.strip()] = float(np.logaddexp(totals.get(token.strip(), -np.inf), logprob))
    words = [reply.strip() for reply in replies]
    best = max((totals[word] for word in words if word in totals), default=None)
    # A likelier token that only begins one of the words: that word is several tokens long.
    if best is None or any(
        token and total > best and any(word.startswith(token) for word in words)
        for token, total in totals.items()
    ):
        return None
    floor = min(logprob for _, logprob in top)
    return [totals.get(word, floor) for word in words]
