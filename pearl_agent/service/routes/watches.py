"""The standing watches, and the notices that they have raised."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from pearl_agent.english.notices import described
from pearl_agent.errors import InputError
from pearl_agent.models.interface import ToolCall
from pearl_agent.names import tidy
from pearl_agent.service.refusals import Refusal
from pearl_agent.service.running import Running
from pearl_agent.service.schemas import Answered, Message

router = APIRouter(prefix="/api", tags=["watches"])

_MOST_NOTICES = 1000


class WatchRow(BaseModel):
    id: int
    text: str = Field(description='What follows "tell me when".')
    stream: str | None = Field(description="Null if it covers all.")


class NewWatch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(description='"Tell me when Mira comes in", or just "Mira comes in".')
    stream: str | None = Field(None, description="The only one to watch. The default is all.")


class StoredNotice(Answered):
    id: int = Field(description="Later ones have higher ids.")
    watch: int
    recorded: float = Field(description="The Unix time at which it was raised.")
    picture: bool


@router.get("/watches")
def watches(service: Running) -> list[WatchRow]:
    return [
        WatchRow(id=each.id, text=described(each.watch), stream=each.watch.stream)
        for each in service.library.watches.listed()
    ]


@router.post("/watches", response_model=Answered, response_model_exclude_unset=True)
async def watch(body: NewWatch, service: Running, request: Request) -> Any:
    """A turn. Its `kind` is `watch` and its `answer` says what was understood, or else `error`."""
    if not (text := tidy(body.text)):
        raise InputError('Say what to watch for, such as "Mira comes in".')
    where = {"stream": service.called(body.stream)} if body.stream else {}
    call = ToolCall("Watch", {"event": text, **where})
    return await service.call(call, text, body.stream).answered(request)


@router.delete("/watches/{id}")
def unwatch(id: int, service: Running) -> Message:
    if not (chosen := [each for each in service.library.watches.listed() if each.id == id]):
        raise Refusal(404, f"There is no watch {id}. GET /api/watches lists them.")
    service.library.watches.cancel(chosen)
    service.changed("watches")
    return Message(message=f"I'll no longer tell you when {described(chosen[0].watch)}.")


@router.get("/notices", response_model=list[StoredNotice], response_model_exclude_unset=True)
def notices(
    service: Running,
    after: Annotated[int, Query(ge=0, description="The last id that you have.")] = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST_NOTICES)] = 100,
    last: Annotated[int | None, Query(ge=1, le=_MOST_NOTICES, description="The newest.")] = None,
) -> Any:
    """Oldest first."""
    stored = service.memory.notices
    found = stored.last(last) if last else stored.after(after, limit)
    return [each.to_json() for each in found if each.id > after]


@router.get(
    "/notices/{id}/picture",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}},
)
def picture(id: int, service: Running) -> Response:
    if (jpeg := service.memory.notices.picture(id)) is None:
        raise Refusal(404, f"Notice {id} has no picture, or has been erased.")
    return Response(jpeg, media_type="image/jpeg")
