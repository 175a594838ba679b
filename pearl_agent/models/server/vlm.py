"""A vision-language model behind a server that speaks the OpenAI protocol."""

import json
import math
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from pearl_agent.errors import ModelError
from pearl_agent.models.budget import count_frames
from pearl_agent.models.interface import CAPABLE_PARAMETERS, Message, ModelInfo, ToolCall
from pearl_agent.models.server.chat import Chat
from pearl_agent.models.server.connection import Listing, Server
from pearl_agent.models.server.errors import TooLargeError
from pearl_agent.models.server.kinds import identify, parameters_in
from pearl_agent.models.server.reply import Reply
from pearl_agent.models.server.room import Room, text_tokens
from pearl_agent.models.tool_calls import TOOL_CALL_TOKENS, parse_tool_calls

_OFF_TOPIC = math.log(0.01)
"""If no reply is this likely, the model is about to write something else, such as a preamble."""


class ServerVlm:
    def __init__(
        self, url: str, name: str | None, adapter: str | None = None, flag: str = "--vlm"
    ) -> None:
        """`adapter` is the name under which the server offers the model with its LoRA."""
        server = Server(url)
        self.kind, listing = identify(server, server.find_model(name, flag))
        self._answerer = (
            server.find_model(adapter, "--answer-adapter") if adapter else listing
        ).name
        self.info = ModelInfo(listing.name, None, "server", _is_capable(listing))
        self._chat = Chat(server, self.kind, self.info)
        self._who = f"{listing.name} on {server.address}"
        self._has_logprobs = True

    @property
    def room(self) -> Room:
        self._chat.greet()
        return self._chat.room

    @property
    def thinks(self) -> bool:
        """Whether it reasons before it answers, though asked not to."""
        self._chat.greet()
        return self._chat.thinks

    @property
    def thinking_tokens(self) -> int:
        """What each reply is given for that."""
        return self._chat.thinking_tokens

    def generate(
        self, messages: Sequence[Message], *, max_tokens: int, final: bool = False
    ) -> Generator[str]:
        beginning = ""
        if messages[-1].role == "assistant" and (self.thinks or not self.kind.continues):
            messages, beginning = _ask_to_begin(messages)
        is_begun = bool(beginning) or messages[-1].role == "assistant"
        has_spoken = False
        with closing(self._stream(messages, max_tokens + len(beginning) // 3, final)) as pieces:
            for piece in _without_beginning(pieces, beginning):
                if piece := piece if has_spoken or is_begun else piece.lstrip():
                    has_spoken = True
                    yield piece
        if not has_spoken and not is_begun:
            raise ModelError(f"{self._who} sent an empty reply. Run `pearl doctor`.")

    def score(self, messages: Sequence[Message], replies: Sequence[str]) -> list[float] | None:
        """The protocol tells only the likeliest first tokens, so replies must be single words."""
        is_begun = messages[-1].role == "assistant"
        are_words = all(len(reply.split()) == 1 for reply in replies)
        if not self._has_logprobs or not are_words or (is_begun and not self.kind.continues):
            return None
        if self.thinks:
            return None
        try:
            *_, reply = self._ask(
                messages, 1, True, logprobs=True, top_logprobs=self.kind.most_logprobs
            )
        except ModelError as error:
            if "logprob" not in str(error).lower():
                raise
            self._has_logprobs = False
            return None
        self._has_logprobs = bool(reply.likeliest) or reply.is_empty
        # A first token that is not in the reply's text belongs to its reasoning.
        is_answer = reply.text.strip() and not self.thinks
        return _score_words(reply.likeliest, replies) if is_answer else None

    def call_tools(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]
    ) -> list[ToolCall]:
        *_, reply = self._ask(messages, TOOL_CALL_TOKENS, False, tools=list(tools))
        # A server with no parser for this model leaves the calls in the text.
        return [call for call, _ in reply.calls] or parse_tool_calls(reply.text, tools)

    def _stream(self, messages: Sequence[Message], max_tokens: int, final: bool) -> Generator[str]:
        told = 0
        with closing(self._ask(messages, max_tokens, final, stream=True)) as replies:
            for reply in replies:
                yield reply.text[told:]
                told = len(reply.text)

    def _ask(
        self, messages: Sequence[Message], max_tokens: int, final: bool, **options: Any
    ) -> Generator[Reply]:
        """The reply as it grows, or only when whole if until then it might have to be taken back.

        It is asked for again if the prompt was too large, or if the model turns out to think.
        """
        chat, room = self._chat, self.room
        model = self._answerer if final else self.info.name
        limit, overflow = room.limit, None
        while True:
            thinks, length = chat.thinks, max_tokens + chat.thinking_tokens
            spare = length + text_tokens(json.dumps(options.get("tools", "")))
            shown = room.fit(messages, spare, limit)
            is_live = options.get("stream") and not thinks and not room.may_be_cut(shown, spare)
            reply, has_told = Reply(), False
            try:
                with closing(chat.send(model, shown, length, **options)) as replies:
                    for reply in replies:
                        if chat.thinks and not thinks:
                            break
                        if is_live and reply.text:
                            if overflow:
                                room.keep(limit, overflow)
                            has_told = True
                            yield reply
                has_answered = reply.has_thought_apart and reply.finish == "stop"
                if chat.thinks and not thinks and not has_answered:
                    if has_told:
                        raise ModelError(f"{self._who} spent its reply on thinking. Ask again.")
                    continue
                self._check(shown, spare, reply, is_stream="stream" in options)
            except TooLargeError as error:
                limit, overflow = room.narrow(shown, spare, limit, error), error
                if not has_told:
                    continue
                room.keep(limit, error)
                raise ModelError(f"{error} Ask again, and it is sent fewer frames.") from None
            if overflow:
                room.keep(limit, overflow)
            yield reply
            return

    def _check(self, shown: Sequence[Message], spare: int, reply: Reply, is_stream: bool) -> None:
        """Raises unless the reply is whole, is an answer, and rests on the whole prompt."""
        room = self._chat.room
        if room.was_cut(shown, reply.prompt_tokens):
            raise TooLargeError(
                f"{self._who} read only {reply.prompt_tokens} tokens of a longer prompt."
            )
        is_large = count_frames(shown) > 1 or room.may_be_cut(shown, spare)
        if reply.finish and reply.finish.startswith("content_filter"):
            raise ModelError(f"{self._who} held its reply back for its content. Ask another way.")
        if reply.is_empty and is_large and self.kind.cuts_silently:
            raise TooLargeError(f"{self._who} sent an empty reply to a long prompt.")
        if is_stream and not reply.finish:
            raise ModelError(f"{self._who} stopped mid-reply. Look in the server's log.")
        if self._chat.thinks and not reply.calls:
            is_cut_short = reply.finish == "length" and not reply.has_finished_thinking
            if is_cut_short or (not reply.text.strip() and (is_stream or reply.finish == "length")):
                raise ModelError(
                    f"{self._who} thinks though asked not to, and came to no answer. "
                    "Use an Instruct model, such as qwen3-vl:8b-instruct on Ollama."
                )


def _is_capable(listing: Listing) -> bool:
    """Most names tell a model's size. Failing that, the server may count its language half."""
    if size := parameters_in(listing.name):
        return size >= CAPABLE_PARAMETERS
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
    if best is None or best < _OFF_TOPIC:
        return None
    # A likelier token that only begins one of the words: that word is several tokens long.
    if any(
        token and total > best and any(word.startswith(token) for word in words)
        for token, total in totals.items()
    ):
        return None
    floor = min(logprob for _, logprob in top)
    return [totals.get(word, floor) for word in words]
