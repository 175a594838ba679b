"""Every stream that the memory holds, served or not, and dropping one."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from pearl_agent.english.dropping import dropped, to_be_dropped
from pearl_agent.memory import Stream
from pearl_agent.service.refusals import Refusal
from pearl_agent.service.running import Running, Service
from pearl_agent.service.schemas import Message

router = APIRouter(prefix="/api/recordings", tags=["recordings"])


class Recording(BaseModel):
    name: str
    live: bool
    seconds: float = Field(description="How much of it has been seen.")
    served: bool


class Dropping(BaseModel):
    stream: str
    confirm: Literal[True]


@router.get("")
def recordings(service: Running) -> list[Recording]:
    return [
        Recording(
            name=stream.name,
            live=stream.epoch is not None,
            seconds=service.memory.seconds_seen(stream),
            served=_is_served(service, stream),
        )
        for stream in service.memory.streams()
    ]


@router.get("/dropping")
def dropping(service: Running, stream: str) -> Message:
    """What dropping it would erase."""
    return Message(message=to_be_dropped(service.library.foresee_drop(_idle(service, stream))))


@router.post("/drop")
def drop(service: Running, body: Dropping) -> Message:
    """Erase it for good. The names that were given in it stay."""
    gone = service.library.drop(_idle(service, body.stream))
    service.changed("names")
    return Message(message=dropped(gone))


def _is_served(service: Service, stream: Stream) -> bool:
    return any(each.is_called(stream.name) for each in service.streams)


def _idle(service: Service, name: str) -> Stream:
    if _is_served(service, stream := service.memory.stream(name)):
        raise Refusal(409, f"{name} is being served. Start the service without it first.")
    return stream
