"""What is going on, and what is known."""

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool

from pearl_agent.service.events import EventStream, framed
from pearl_agent.service.running import Running
from pearl_agent.service.schemas import StreamStatus

router = APIRouter(prefix="/api", tags=["state"])


@router.get("/streams")
def streams(service: Running) -> list[StreamStatus]:
    return service.statuses()


@router.get("/events", response_class=EventStream)
async def events(service: Running) -> EventStream:
    """`state` at once and each second, and `notice`, `token` and `changed` as they happen."""
    statuses = await run_in_threadpool(service.statuses)
    return service.events.subscribe(framed("state", [each.model_dump() for each in statuses]))
