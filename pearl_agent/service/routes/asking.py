"""Turns: asking, naming and anything else that can be said in the chat."""

import logging
from concurrent.futures import Future
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator

from pearl_agent.agent.turns import Turn
from pearl_agent.errors import PearlError
from pearl_agent.service.events import EventStream, Mailbox, framed
from pearl_agent.service.running import Running
from pearl_agent.service.schemas import Answered, Said
from pearl_agent.types import Box

log = logging.getLogger(__name__)
router = APIRouter(prefix="/api", tags=["asking"])

_LONGEST_ID = 100
Fraction = Annotated[float, Field(ge=0, le=1)]


class Ask(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    text: str
    stream: str | None = Field(None, description="Needed to name someone, if there are several.")
    conversation: str | None = Field(
        None, max_length=_LONGEST_ID, description="Any id. Each has a history of its own."
    )
    box: tuple[Fraction, Fraction, Fraction, Fraction] | None = Field(
        None, description="Who is being named: left, top, right and bottom."
    )
    at: float | None = Field(None, ge=0, description="A time of the stream. The default is now.")

    @field_validator("box")
    @classmethod
    def _has_area(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box and not Box(*box).area:
            raise ValueError("write it as [left, top, right, bottom]")
        return box


@router.post(
    "/ask",
    response_model=Answered,
    response_model_exclude_unset=True,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def ask(body: Ask, service: Running, request: Request) -> Any:
    """One turn. With `Accept: text/event-stream`, `token` events and then one `turn`."""
    is_streamed = "text/event-stream" in request.headers.get("accept", "")
    mailbox = Mailbox()
    question = service.ask(
        body.text,
        body.stream,
        lambda text: mailbox.post(framed("token", {"text": text})) if is_streamed else None,
        conversation=body.conversation or "",
        box=Box(*body.box) if body.box else None,
        at=body.at,
    )
    if not is_streamed:
        return await question.answered(request)

    def finish(outcome: Future[dict[str, Any]]) -> None:
        mailbox.post(framed("turn", _ending(body, outcome)))
        mailbox.post(None)

    question.outcome.add_done_callback(finish)
    return EventStream(mailbox, question.cancel)


def _ending(body: Ask, outcome: Future[dict[str, Any]]) -> dict[str, Any]:
    """The status has been sent by now, so a failure is a turn too."""
    if not (error := outcome.exception()):
        return outcome.result()
    why = str(error)
    if not isinstance(error, PearlError):
        log.error("A turn failed.", exc_info=error)
        why = "The service failed on this request. Its log has the cause."
    return Turn(body.at or 0.0, body.text, "error", why).to_json() | {"stream": body.stream or ""}


@router.get("/conversation")
def conversation(
    service: Running,
    conversation: Annotated[str, Query(max_length=_LONGEST_ID)] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[Said]:
    """The latest turns of a conversation, oldest first."""
    return [Said(**asdict(each)) for each in service.memory.latest_turns(conversation, limit)]
