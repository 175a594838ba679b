"""What the agent asks of a vision-language model and of an embedder.

Implementations may be called from several threads. They raise `InputError` when they cannot be
loaded and `ModelError` when one request fails.
"""

import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pearl_agent.types import Box, Frame, Image, Vector

CAPABLE_PARAMETERS = 2e9
PLAIN_LANGUAGE = 0.85
"""The chance from which one line settles its language by itself."""

Detail = Literal["low", "high"]
"""Low detail costs between a quarter and two thirds of the tokens and time, by the model."""


@dataclass(frozen=True, eq=False)
class Picture:
    """A still image in a prompt."""

    image: Image
    detail: Detail = "high"


@dataclass(frozen=True, eq=False)
class Footage:
    """Frames of one clip in a prompt: a video where the model takes one, else timed images."""

    frames: Sequence[Frame]
    detail: Detail = "low"


Part = str | Picture | Footage
"""A string is always plain text, even one that spells a model's control token."""


class Piece(str):
    """A piece of a reply, from a model that tells how likely it found it."""

    log_probability = 0.0


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]

    def to_json(self) -> str:
        return json.dumps({"name": self.name, "arguments": self.arguments}, ensure_ascii=False)


@dataclass(frozen=True)
class Message:
    """One message. `tool` messages answer the calls of the message before them, in order."""

    role: Literal["system", "user", "assistant", "tool"]
    parts: Sequence[Part]
    tool_calls: Sequence[ToolCall] = ()


@dataclass(frozen=True)
class ModelInfo:
    name: str
    revision: str | None
    device: str
    """A torch device, or `server`."""
    capable: bool = False
    """Whether it follows instructions and calls tools. Models under 2B parameters do not."""


class ToolCaller(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def call_tools(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]]
    ) -> list[ToolCall]:
        """The calls that the model makes next, given tools as OpenAI function schemas."""


class VisionLanguageModel(ToolCaller, Protocol):
    def generate(
        self, messages: Sequence[Message], *, max_tokens: int, final: bool = False
    ) -> Generator[str]:
        """The greedy reply, piece by piece. Closing the generator stops the model.

        A last message from the assistant is continued. `final` marks the answer to the user,
        which is all that an answer adapter applies to.
        """

    def score(self, messages: Sequence[Message], replies: Sequence[str]) -> list[float] | None:
        """The log-probability that the final answer begins with each reply; None if unknown."""


class Embedder(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def embed_clip(self, frames: Sequence[Frame]) -> Vector: ...

    def embed_text(self, text: str) -> Vector: ...


class FoundFace(NamedTuple):
    box: Box
    confidence: float
    """From 0 to 1."""
    vector: Vector
    """Scaled so that two within a distance of 1 are one person's."""


class FaceReader(Protocol):
    smallest: int
    """The width in pixels of the smallest face that it finds."""

    def find(self, image: Image) -> list[FoundFace]: ...


class Transcript(NamedTuple):
    text: str
    sureness: float
    """The mean log-probability of its tokens."""
    silence: float
    """The chance that nothing was said."""
    language: str
    """The one that it was taken for; empty for a model that knows only one."""
    language_chance: float
    """By this sound alone."""


class Transcriber(Protocol):
    def transcribe(
        self, samples: NDArray[np.float32], spoken: Mapping[str, float], before: Mapping[str, str]
    ) -> Transcript:
        """The words in up to 30 s of sound at 16 kHz.

        `spoken` is the seconds of each language of late, and `before` the last words in each.
        """
