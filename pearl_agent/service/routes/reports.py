"""Reports of who was there when, and the files that turns have saved."""

import threading
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from pearl_agent.english.streams import UnclearStream
from pearl_agent.errors import InputError
from pearl_agent.exports import reports, tables
from pearl_agent.service.refusals import Refusal
from pearl_agent.service.running import Running

router = APIRouter(prefix="/api", tags=["reports"])

_AT_ONCE = threading.BoundedSemaphore(2)
_PATIENCE = 10.0
Seconds = Annotated[float | None, Query(allow_inf_nan=False, description="A time of the stream.")]


class Visit(BaseModel):
    name: str
    stream: str
    start: float
    end: float
    start_time: str | None = Field(None, description="By the clock, for a live stream.")
    end_time: str | None = None


@router.get(
    "/report",
    response_model=list[Visit],
    responses={200: {"content": {"text/csv": {}, "text/html": {}}}},
)
def report(
    service: Running,
    name: Annotated[list[str], Query(default_factory=list)],
    stream: str = "",
    start: Seconds = None,
    end: Seconds = None,
    format: Literal["json", "csv", "html"] = "json",
) -> Response:
    """Every stored visit. The header `Pearl-Caveats` says what was not watched or indexed."""
    streams = service.memory.streams()
    is_windowed = start is not None or end is not None
    if not streams:
        raise Refusal(503, "No stream has started yet. Try again.")
    if is_windowed and streams[1:] and not stream:
        raise InputError("A start or an end belongs to one stream. Say which, as stream.")
    if start is not None and end is not None and start > end:
        raise InputError("The start is later than the end. Swap them.")
    if not _AT_ONCE.acquire(timeout=_PATIENCE):
        raise Refusal(429, "Other reports are being made. Try again.")
    try:
        found, sight = reports.stored_report(
            service.memory,
            service.library.stored_sight,
            [*filter(None, name)],
            stream,
            (lambda _: (start, end)) if is_windowed else None,
        )
        body = reports.rendered(found, sight, format)
    except UnclearStream as error:
        raise Refusal(404, str(error)) from None
    finally:
        _AT_ONCE.release()
    headers = {"Pearl-Caveats": quote(" ".join(tables.caveats_of(found)), safe=" :,()")}
    if format != "json":
        file = quote(reports.file_name(found, format))
        headers["Content-Disposition"] = f"attachment; filename*=utf-8''{file}"
    return Response(body, headers=headers, media_type=reports.FORMATS[format])


@router.get("/downloads/{id}", response_class=FileResponse)
def download(service: Running, id: str) -> FileResponse:
    """A file that a turn has saved, for an hour."""
    if not (found := service.memory.downloads.find(id)):
        raise Refusal(404, "There is no such download, or no longer. Save it again.")
    return FileResponse(found[1], filename=found[0].name)
