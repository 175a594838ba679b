"""How much of a prompt a server takes, learnt from the tokens that it reports and its refusals."""

import logging
import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pearl_agent.errors import ModelError
from pearl_agent.models.budget import count_frames, limit_frames
from pearl_agent.models.interface import Message, Picture
from pearl_agent.models.server.connection import read_number
from pearl_agent.models.server.errors import TooLargeError
from pearl_agent.models.server.kinds import Kind
from pearl_agent.models.server.messages import pieces_of, size_of

log = logging.getLogger(__name__)

_SMALLEST_CONTEXT = 2048
_BYTES_PER_TOKEN = 3
_PIXELS_PER_TOKEN = 28 * 28  # Qwen2-VL's, for a server that does not count pictures.
_MARKUP = 8
"""The most tokens that a template puts around one piece of a prompt."""


class NoRoomError(ModelError):
    def __init__(self, needed: int, context: int, remedy: str) -> None:
        super().__init__(
            f"The prompt needs about {needed} tokens, and the server's context is {context}. "
            + remedy
        )
        self.remedy = remedy


class Limit(NamedTuple):
    """What refusals have shown, beyond what the server tells."""

    frames: int | None = None
    tokens: int | None = None


class Room:
    def __init__(self, kind: Kind, count: Callable[[Sequence[Picture]], int | None]) -> None:
        """`count` has the server count the tokens of a fixed text with these pictures."""
        self._kind, self._count = kind, count
        self._given = int(read_number("PEARL_SERVER_CONTEXT") or 0)
        self._costs: dict[tuple[int, int], int | None] = {}
        self._text_tokens: int | None = None
        self._has_warned = self._has_image_limit = False
        self.reported: int | None = None
        self.limit = Limit()

    def renew(self, context: int | None, text_tokens: int | None) -> None:
        """Start again from what the server says now: its context, and the fixed text's tokens."""
        self.reported, self._text_tokens, self.limit = context, text_tokens, Limit()

    @property
    def context(self) -> int:
        return min(filter(None, (self._given, self.reported)), default=self._kind.context)

    @property
    def is_counted(self) -> bool:
        return self._text_tokens is not None

    @property
    def remedy(self) -> str:
        if self.limit.frames and self._has_image_limit:
            return self._kind.for_images
        is_ours = self._given and self.context < (self.reported or 0)
        return "Raise PEARL_SERVER_CONTEXT." if is_ours else self._kind.for_context

    def measure(self, picture: Picture) -> int | None:
        """The tokens that the server counts for a picture of this size, asked once."""
        size = size_of(picture)
        if size not in self._costs and self._text_tokens:
            cost = (self._count([picture]) or 0) - self._text_tokens
            self._costs[size] = cost if cost > _MARKUP else None
        return self._costs.get(size)

    def fit(self, messages: Sequence[Message], spare: int, limit: Limit) -> Sequence[Message]:
        """The messages with as many frames as leave `spare` tokens free."""
        frames, context = count_frames(messages), min(self.context, limit.tokens or self.context)
        if frames > 1:
            for piece in pieces_of(messages):
                if isinstance(piece, Picture):
                    self.measure(piece)

        def length(count: int) -> int:
            return self.most_tokens(limit_frames(messages, count)) + spare

        most = min(frames, limit.frames or frames)
        if length(most) <= context:
            return limit_frames(messages, most)
        count = max(1, bisect_right(range(1, most), context, key=length))
        # Our count of text is on the high side, so a server that can refuse has the last word.
        if length(count) > context and self._kind.cuts_silently:
            raise NoRoomError(length(count), context, self.remedy)
        if count < frames and not self._has_warned:
            self._has_warned = True
            log.warning(
                "A context of %d tokens holds %d of this prompt's %d pictures. %s",
                *(context, count, frames, self.remedy),
            )
        return limit_frames(messages, count)

    def may_be_cut(self, shown: Sequence[Message], spare: int) -> bool:
        """Whether only the end of the reply will tell if the server read the whole prompt."""
        is_short = self.most_tokens(shown) + spare <= _SMALLEST_CONTEXT
        return self._kind.cuts_silently and not self.reported and not is_short

    def was_cut(self, shown: Sequence[Message], counted: int | None) -> bool:
        """Whether the server counted fewer tokens than the prompt can have."""
        if not self._kind.cuts_silently or not counted or counted >= self._least_tokens(shown):
            return False
        # Some leave out what they had cached, so that a repeated prompt counts as next to nothing.
        return all((self._count([]) or 0) > 2 for _ in range(2))

    def narrow(
        self, shown: Sequence[Message], spare: int, limit: Limit, error: TooLargeError
    ) -> Limit:
        """A limit under which fewer of these frames are sent."""
        frames, tokens = count_frames(shown), self.most_tokens(shown) + spare
        if frames <= 1 or error.images == 0:
            remedy = self.remedy if error.images is None else self._kind.for_images
            raise ModelError(f"{error} {remedy}") from None
        if error.images and error.images < frames:
            return limit._replace(frames=error.images)
        if error.context and error.context < min(tokens, limit.tokens or tokens):
            return limit._replace(tokens=error.context)
        return limit._replace(frames=frames // 2)

    def keep(self, limit: Limit, error: TooLargeError) -> None:
        """Once a narrower prompt has been answered, which shows that size was the trouble."""
        if limit != self.limit:
            self.limit, self._has_warned = limit, True
            self._has_image_limit = error.images is not None
            most = f"{limit.frames} pictures" if limit.frames else f"{limit.tokens} tokens"
            log.warning("%s Sending at most %s for now. %s", error, most, self.remedy)

    def most_tokens(self, messages: Sequence[Message]) -> int:
        """The context that they need, on the high side."""
        total = 0
        for piece in pieces_of(messages):
            if isinstance(piece, str):
                total += text_tokens(piece) + _MARKUP
            else:
                size = size_of(piece)
                cost = self._costs.get(size) or math.prod(size) // _PIXELS_PER_TOKEN + _MARKUP
                total += max(cost, self._kind.least_picture_tokens)
        return total

    def _least_tokens(self, messages: Sequence[Message]) -> int:
        # A template may leave out tool calls, and no tokenizer joins many words into one token.
        return sum(
            len(piece.split()) * 9 // 10
            if isinstance(piece, str)
            else (self._costs.get(size_of(piece)) or _MARKUP) - _MARKUP
            for piece in pieces_of([replace(message, tool_calls=()) for message in messages])
        )


def text_tokens(text: str) -> int:
    """On the high side."""
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)
