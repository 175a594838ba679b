"""The names and the strangers: listing them, and every change to them.

What is changed here belongs to no moment of any stream, and so holds at all of them.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Condition, Event
from typing import Literal, TypeVar

from cachetools import LRUCache, cached
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from pearl_agent.agent.context import Context
from pearl_agent.agent.naming import name_photo, name_stranger
from pearl_agent.english.changes import forgotten, renamed, to_be_forgotten, undone
from pearl_agent.errors import InputError
from pearl_agent.lookup.roster import roster
from pearl_agent.memory.moment import Moment
from pearl_agent.memory.records import Kind
from pearl_agent.names import checked_name, stranger_called
from pearl_agent.recognition.sight import Sight
from pearl_agent.recognition.strangers import Stranger, strangers
from pearl_agent.service.refusals import Refusal
from pearl_agent.service.running import Running, Service
from pearl_agent.service.schemas import Message
from pearl_agent.types import Evidence, Image
from pearl_agent.video.pictures import decode_photo, encode_jpeg, shrink

router = APIRouter(prefix="/api", tags=["names"])

_SIDE = 384
Row = TypeVar("Row")


class Jpeg(Response):
    media_type = "image/jpeg"


class Named(BaseModel):
    name: str
    kind: Kind
    views: int
    description: str
    last_seen: Evidence | None = Field(description="The last visit. A move has none.")
    was: list[str] = Field(description="Its earlier names.")


class Unnamed(BaseModel):
    number: int
    visits: int
    last_seen: Evidence


class Renaming(BaseModel):
    old: str
    new: str
    merge: bool = Field(default=False, description="Whether `new` may be a name in use.")


class Forgetting(BaseModel):
    name: str
    confirm: Literal[True]


class Unmasking(BaseModel):
    number: int
    name: str


@router.get("/concepts")
@router.get("/names")
def names(service: Running) -> list[Named]:
    """As `pearl memory concepts --json`."""
    return _listed(service, _named)


@router.get("/names/picture", response_class=Jpeg)
def picture(service: Running, name: str) -> Jpeg:
    with _looking_up():
        return _jpeg(service.memory.picture(service.memory.concept(name)))


@router.post("/names/photo")
async def photo(service: Running, request: Request, name: str) -> Message:
    """Name the subject of the picture that is the body, or add it as a view."""
    name, data = checked_name(name), await request.body()
    return await _with_models(service, request, lambda it: name_photo(it, name, decode_photo(data)))


@router.post("/names/rename")
def rename(service: Running, body: Renaming) -> Message:
    memory, new = service.memory, checked_name(body.new)
    with _looking_up():
        old = memory.concept(body.old)
    taken = memory.other_called(new, old)
    if taken and taken.kind == old.kind and not body.merge:
        raise Refusal(409, f"{taken.name} is a name already. Merge {old.name} into it?")
    memory.rename(memory.stream(), math.inf, old.name, new)
    return _changed(service, renamed(old.name, memory.concept(new).name, is_merge=bool(taken)))


@router.post("/names/undo")
def undo(service: Running) -> Message:
    """Take back the last naming, correction, rename or merge, wherever it was made."""
    return _changed(service, undone(service.library.undo()))


@router.get("/names/forgetting")
def forgetting(service: Running, name: str) -> Message:
    """What forgetting it would erase."""
    with _looking_up():
        service.memory.concept_called(name)
    return Message(message=to_be_forgotten(service.library.foresee_forgetting(name), name))


@router.post("/names/forget")
def forget(service: Running, body: Forgetting) -> Message:
    """Erase it for good."""
    with _looking_up():
        service.memory.concept_called(body.name)
    return _changed(service, forgotten(service.library.forget(body.name)))


@router.get("/strangers")
def unnamed(service: Running) -> list[Unnamed]:
    """The last to have been seen comes first."""
    return _listed(service, _unnamed)


@router.get("/strangers/picture", response_class=Jpeg)
def strangers_picture(service: Running, number: int) -> Jpeg:
    if (portrait := _stranger(service, number).portrait()) is None:
        raise Refusal(404, f"No picture of {stranger_called(number)} is left.")
    return _jpeg(portrait)


@router.post("/strangers/name")
async def unmask(service: Running, request: Request, body: Unmasking) -> Message:
    """Give a stranger a name, new or known, which names their past too."""
    name = checked_name(body.name)

    def work(context: Context) -> str:
        return name_stranger(context, _stranger(service, body.number).number, name)[0]

    return await _with_models(service, request, work)


@contextmanager
def _looking_up() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Refusal(404, str(error)) from None


def _listed(service: Service, make: Callable[[Sight], list[Row]]) -> list[Row]:
    """Clients share a listing until the memory changes."""

    return _worked_out(service, make, service.memory.revision)


@cached(LRUCache(4), condition=Condition())
def _worked_out(service: Service, make: Callable[[Sight], list[Row]], revision: int) -> list[Row]:
    return make(sight) if (sight := _sight(service)) else []


def _named(sight: Sight) -> list[Named]:
    return [Named(**entry.to_json()) for entry in roster(sight)]


def _unnamed(sight: Sight) -> list[Unnamed]:
    every = sorted(strangers(sight).values(), key=lambda each: each.last_seen, reverse=True)
    visits = {each.number: each.visits for each in every}
    return [Unnamed(number=n, visits=len(own), last_seen=own[-1]) for n, own in visits.items()]


def _sight(service: Service) -> Sight | None:
    """Of all that is indexed. It waits for no model."""
    memory = service.memory
    return service.library.stored_sight(Moment(memory.everything())) if memory.streams() else None


def _strangers(service: Service) -> dict[int, Stranger]:
    return strangers(sight) if (sight := _sight(service)) else {}


def _stranger(service: Service, number: int) -> Stranger:
    if stranger := _strangers(service).get(number):
        return stranger
    raise Refusal(404, f"Nobody goes by {stranger_called(number)}.")


async def _with_models(
    service: Service, request: Request, work: Callable[[Context], str]
) -> Message:
    """It waits its turn among the questions."""

    def run(unwanted: Event) -> Message:
        assistant, library = service.settled(None, unwanted), service.library
        moment = Moment(service.memory.everything())
        context = assistant.context(at=moment, history=False, cancel=unwanted, remote=True)
        with library.models.right_of_way.taken():
            return _changed(
                service, work(replace(context, look=lambda: library.stored_sight(moment)))
            )

    return await service.questions.submit(run).answered(request)


def _changed(service: Service, message: str) -> Message:
    service.library.names_changed()
    service.changed("names")
    service.changed("watches")
    return Message(message=message)


def _jpeg(image: Image) -> Jpeg:
    return Jpeg(encode_jpeg(shrink(image, _SIDE)))
