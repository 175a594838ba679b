"""What a session tells the screen or the plain mode, besides the events of a turn."""

from dataclasses import dataclass, field
from typing import Literal

from pearl_agent.agent.turns import Token, ToolResult, Turn
from pearl_agent.memory import Said
from pearl_agent.memory.moment import Moment
from pearl_agent.models.interface import ToolCall
from pearl_agent.types import Image


@dataclass(frozen=True)
class Asked:
    """The assistant has taken up a message."""

    text: str
    moment: Moment


@dataclass(frozen=True)
class Answered:
    """A turn has ended, or a watch has raised a notice."""

    turn: Turn
    moment: Moment


@dataclass(frozen=True)
class Note:
    """The reply to a command of the chat's own, or a line from the log."""

    text: str
    kind: Literal["info", "progress", "question", "warning", "error"] = "info"


@dataclass(frozen=True)
class Listing:
    """Terms and what they mean."""

    rows: tuple[tuple[str, str], ...]
    pictures: tuple[Image, ...] = field(default=(), compare=False, repr=False)
    """One for each row, if any, for a front end that can draw."""


@dataclass(frozen=True)
class Recalled:
    """The stored conversation, which replaces all that is shown: at the start and after /forget."""

    turns: tuple[Answered, ...]


@dataclass(frozen=True)
class Caption:
    """Words that have just been played."""

    said: Said
    when: str


Update = Asked | ToolCall | ToolResult | Token | Answered | Note | Listing | Recalled | Caption
