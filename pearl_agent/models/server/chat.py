"""Requests to one model on a server, in the terms that it turns out to take."""

import json
import logging
import re
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from cachetools import LRUCache

from pearl_agent.models.interface import Message, ModelInfo, Picture, ToolCall
from pearl_agent.models.server.connection import Server
from pearl_agent.models.server.errors import RefusedError, TooLargeError
from pearl_agent.models.server.kinds import Kind, read_context
from pearl_agent.models.server.messages import as_openai
from pearl_agent.models.server.reply import Reply
from pearl_agent.models.server.room import Room

log = logging.getLogger(__name__)

_GREETING = "Reply with the one word OK."
_GREETING_TOKENS = 256
_COUNTING_TOKENS = 16
_THINKING_TOKENS = 4096
_TRUSTED_SECONDS = 600
"""For how long a server's limits are believed. It may be restarted with others."""
_NAMED_A_THINKER = re.compile(r"(?<![a-z])(?<!non-)(thinking|qwq|qvq|r1)(?![a-z\d])")
_UNSIGNED = "skip_thought_signature_validator"
"""Gemini's stand-in, for a call that it did not make itself."""


class Chat:
    def __init__(self, server: Server, kind: Kind, info: ModelInfo) -> None:
        self._server, self._kind, self._info = server, kind, info
        self._dialect = kind.dialect
        self._signatures: LRUCache[str, str] = LRUCache(256)
        self._greeting, self._signing = threading.Lock(), threading.Lock()
        self._greeted_at: float | None = None
        self.room = Room(kind, self._count)
        self.thinks = False

    @property
    def thinking_tokens(self) -> int:
        return min(_THINKING_TOKENS, self.room.context // 4) if self.thinks else 0

    def greet(self) -> None:
        """A small request before any that matters. It loads the model, and shows how it replies."""
        with self._greeting:
            if self._greeted_at and time.monotonic() - self._greeted_at < _TRUSTED_SECONDS:
                return
            name, is_capable = self._info.name, self._info.capable
            # Where the template opens the reasoning, only its end shows, and that may not come.
            is_suspect = is_capable or _NAMED_A_THINKER.search(name.lower())
            length = _GREETING_TOKENS if is_suspect else _COUNTING_TOKENS
            *_, reply = self.send(name, [Message("user", [_GREETING])], length)
            if is_suspect and reply.finish == "length":
                self._note_thinking()
            self.room.renew(read_context(self._server, self._kind, name), reply.prompt_tokens)
            self._greeted_at = time.monotonic()

    def send(
        self, model: str, messages: Sequence[Message], max_tokens: int, **options: Any
    ) -> Generator[Reply]:
        """One reply, each time that it grows. A refused option is mended and the request resent."""
        if messages[-1].role == "assistant":
            options |= {"continue_final_message": True, "add_generation_prompt": False}
        dialect, reply = self._dialect, Reply()
        while True:
            conversation = as_openai(messages, partial(self._signature, messages, dialect.signs))
            body = dialect.options(max_tokens, options.get("stream", False)) | options
            body |= {"model": model, "messages": conversation}
            try:
                with closing(self._server.post("/chat/completions", body)) as events:
                    for event in events:
                        with self._server.explaining_errors():
                            reply.add(event)
                        # Kept only now: a refusal for another cause must change nothing.
                        self._dialect = dialect
                        if reply.has_thought or dialect.must_think:
                            self._note_thinking()
                        self._keep_signatures(messages, reply)
                        yield reply
                yield reply
                return
            except RefusedError as error:
                if "output limit was reached" in error.reason:  # OpenAI's way to end for length.
                    self._dialect, reply.finish = dialect, "length"
                    yield reply
                    return
                if not (plainer := dialect.without(error.reason, self._greeted_at is None)):
                    raise
                dialect = plainer

    def _count(self, pictures: Sequence[Picture]) -> int | None:
        messages = [Message("user", [*pictures, _GREETING])]
        try:
            *_, reply = self.send(self._info.name, messages, _COUNTING_TOKENS)
        except (RefusedError, TooLargeError):
            return None  # If the real prompt is refused too, that is reported.
        return reply.prompt_tokens

    def _note_thinking(self) -> None:
        if not self.thinks:
            self.thinks = True
            log.warning(
                "%s thinks though asked not to, so its answers come late. "
                "An Instruct model is quicker.",
                self._info.name,
            )

    def _keep_signatures(self, messages: Sequence[Message], reply: Reply) -> None:
        with self._signing:
            for call, signature in reply.calls:
                if signature:
                    self._signatures[_key(messages, call)] = signature

    def _signature(self, messages: Sequence[Message], is_due: bool, call: ToolCall) -> str | None:
        with self._signing:
            return self._signatures.get(_key(messages, call)) or (_UNSIGNED if is_due else None)


def _key(messages: Sequence[Message], call: ToolCall) -> str:
    """A call comes back from the turn's graph as a new value, so it is known by what it says."""
    parts = (part for message in messages if message.role == "user" for part in message.parts)
    asked = [part for part in parts if isinstance(part, str)]
    return json.dumps([asked, call.name, call.arguments], sort_keys=True)
