"""What the routes give, as OpenAPI describes it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from pearl_agent.agent.turns import Kind
from pearl_agent.types import Evidence

State = Literal["starting", "live", "playing", "ended", "down", "stored"]
"""Only `pearl mcp`, which plays nothing, has `stored`."""
Stage = Literal["models", "worker", "streams", "notices"]


class Error(BaseModel):
    error: str = Field(description="One line: the cause, then the remedy.")


class Message(BaseModel):
    message: str


class Health(BaseModel):
    status: Literal["starting", "ok", "stalled"]
    stalled: list[Stage]


class StreamStatus(BaseModel):
    name: str
    time: float = Field(description="Seconds from the stream's start.")
    state: State
    lag: float = Field(description="Seconds of stored video that search cannot find yet.")
    visible: list[str] = Field(description="The names on screen.")
    live: bool
    epoch: float | None = Field(description="The Unix time of a live stream's second 0.")
    duration: float | None
    dropped: int = Field(description="Frames that came too fast to be looked at.")
    error: str | None = Field(description="Why it is down.")


class Said(BaseModel):
    """A turn, as the conversation keeps it."""

    stream: str
    time: float
    input: str
    kind: Kind
    answer: str
    concepts: list[str]
    evidence: list[Evidence]


class Answered(Said):
    """A turn as `pearl run --json` prints it, and the stream that it was put to."""

    model_config = ConfigDict(extra="allow")

    tools: list[str]
    visible: list[str] | None = Field(default=None, description="Only if the turn looked.")
    query: dict[str, Any] | None
    seconds: float
