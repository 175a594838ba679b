"""Each name's visits in every stream: those of the report, laid out for drawing."""

import threading
import time
from typing import Annotated

from cachetools import TTLCache, cached
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from pearl_agent.exports.reports import Bounds, stored_report
from pearl_agent.library import Library
from pearl_agent.lookup.visits import Section
from pearl_agent.memory import Concept, Stream, spans
from pearl_agent.service.running import Running
from pearl_agent.types import Evidence

router = APIRouter(prefix="/api", tags=["pictures"])

_KEPT_SECONDS = 2.0


class Stretch(BaseModel):
    start: float
    end: float


class Lane(Stretch):
    name: str
    epoch: float | None
    watched: list[Stretch] = Field(description="Of the rest, nothing can be said.")


class Visitor(BaseModel):
    name: str
    visits: list[Evidence]


class Timeline(BaseModel):
    streams: list[Lane] = Field(description="All cameras have the same stretch of the clock.")
    names: list[Visitor]


@router.get("/timeline")
def timeline(
    service: Running,
    seconds: Annotated[float, Query(gt=0, le=1e9, description="How far back, for cameras.")] = 3600,
) -> Timeline:
    """From what has been indexed, so it waits for no model. A file is given whole."""
    memory = service.memory
    return _timeline(service.library, seconds, tuple(memory.concepts()), len(memory.streams()))


@cached(TTLCache(8, _KEPT_SECONDS), condition=threading.Condition())
def _timeline(
    library: Library, seconds: float, concepts: tuple[Concept, ...], stream_count: int
) -> Timeline:
    """Clients share one, until it is old or the names or streams have changed."""
    memory, now = library.memory, time.time()
    if not stream_count:
        return Timeline(streams=[], names=[])
    firsts = (s.epoch + t for s in memory.streams() if s.epoch for t, _ in memory.covered(s)[:1])
    since = max(now - seconds, min(firsts, default=now - 1))

    def window(stream: Stream) -> Bounds:
        return (None, None) if stream.epoch is None else (since - stream.epoch, now - stream.epoch)

    names = [concept.name for concept in concepts if concept.kind == "entity"]
    report, _ = stored_report(memory, library.stored_sight, window=window)
    return Timeline(
        streams=[_lane(section) for section in report.sections],
        names=[
            Visitor(
                name=name, visits=[each.evidence for each in report.visits if each.name == name]
            )
            for name in names
        ],
    )


def _lane(section: Section) -> Lane:
    stream, start, end, holes = section
    watched = spans.without([(start, end)], [(hole.start, hole.end) for hole in holes])
    stretches = [Stretch(start=first, end=last) for first, last in watched]
    return Lane(name=stream.name, epoch=stream.epoch, start=start, end=end, watched=stretches)
