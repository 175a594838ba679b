"""Frames with their boxes, and footage to play. None of it waits for a model."""

import json
import time as clock
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from pearl_agent.errors import InputError
from pearl_agent.exports.footage import Piece, pieces_of
from pearl_agent.memory import Stream
from pearl_agent.memory.moment import STORED_SIDE, Moment
from pearl_agent.result import Seen, Sighting
from pearl_agent.service.refusals import Refusal
from pearl_agent.service.running import Running, Service
from pearl_agent.service.screens import SIDES, seen_at
from pearl_agent.types import Box, Evidence

router = APIRouter(prefix="/api", tags=["pictures"])

LONGEST_CLIP = 30.0
_MOST_BOXES = 16
Seconds = Annotated[float, Query(ge=0, le=1e10)]


def _gives(media_type: str, header: str, description: str) -> dict[int | str, dict[str, Any]]:
    about = {"description": description, "schema": {"type": "string"}}
    return {200: {"content": {media_type: {}}, "headers": {header: about}}}


@router.get(
    "/frame",
    response_class=Response,
    responses=_gives(
        "image/jpeg",
        "Pearl-Frame",
        "JSON: the frame's `time`; for the present, its `age` in seconds; and if asked for, "
        "`boxes`, each a `box` with a `name` or a `stranger`'s number, as `seen` at that time.",
    ),
)
def frame(
    service: Running,
    stream: str | None = None,
    time: Annotated[float | None, Query(ge=0, le=1e10)] = None,
    side: Annotated[int, Query(ge=1, description=f"Rounded up to one of {SIDES}.")] = STORED_SIDE,
    boxes: bool = False,
) -> Response:
    """The frame on screen, or the one at `time`.

    To name someone on a live frame, fetch it again by its time, and give that as `at`.
    """
    side = next((each for each in SIDES if each >= side), SIDES[-1])
    library, age, seen = service.library, None, None
    if time is None:
        assistant = service.assistant(stream)
        still, taken = service.screens.present(assistant, side)
        age = round(max(0.0, clock.time() - taken), 3)
        shown, is_moving = assistant.stream, not assistant.ended
    else:
        shown, is_moving = _stream(service, stream), False
        still = service.screens.past(library, shown, time, side)
    if boxes:
        seen = library.latest_seen(shown.name) if is_moving else seen_at(library, shown, still.time)
    about = {"time": still.time, "age": age, "seen": seen and seen.time, "boxes": _boxes(seen)}
    return Response(still.jpeg, headers={"Pearl-Frame": json.dumps(about)}, media_type="image/jpeg")


@router.get(
    "/clip",
    response_class=Response,
    responses=_gives("video/mp4", "Pearl-Clip", "JSON: the `start` and `end` of what there was."),
)
async def clip(
    service: Running, start: Seconds, end: Seconds, stream: str | None = None
) -> Response:
    """Up to 30 s, as H.264. It is from the stream's file, or else has a frame a second."""
    if not 0 < end - start <= LONGEST_CLIP:
        raise InputError(f"A clip must end after its start, by up to {LONGEST_CLIP:g} s.")
    piece = await run_in_threadpool(_piece, service, stream, start, end)
    about = json.dumps({"start": piece.part.start, "end": piece.part.end})
    video = await service.replays.of(piece)
    return Response(video, headers={"Pearl-Clip": about}, media_type="video/mp4")


def _stream(service: Service, name: str | None) -> Stream:
    """One that is served, or any other that the memory holds."""
    if name and not any(each.is_called(name) for each in service.streams):
        return service.memory.stream(name)
    return service.assistant(name).stream


def _piece(service: Service, name: str | None, start: float, end: float) -> Piece:
    stream, memory = _stream(service, name), service.memory
    playhead = service.library.playheads.get(stream.name)
    moment = playhead.moment() if playhead else Moment(memory.everything().whole(stream.name))
    (piece,) = pieces_of(moment, memory, [Evidence(stream.name, start, end)])
    if not piece:
        raise Refusal(404, f"No footage of {stream.name} is kept from that time.")
    return piece


def _boxes(seen: Seen | None) -> list[dict[str, Any]]:
    def found(box: Box, name: str | None, stranger: int | None) -> dict[str, Any]:
        edges = [round(min(1.0, max(0.0, float(edge))), 4) for edge in box]
        return {"box": edges, "name": name, "stranger": stranger}

    if not seen:
        return []
    named = [found(box, name, None) for name, box in seen.visible.items()]
    others = sorted((b for b in seen.beings if b.box not in seen.visible.values()), key=_across)
    return [*named, *(found(each.box, None, each.stranger) for each in others)][:_MOST_BOXES]


def _across(being: Sighting) -> float:
    return being.box.centre[0]
