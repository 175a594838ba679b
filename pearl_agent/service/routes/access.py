"""Trading the token for a cookie, and the one report that needs neither."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from pearl_agent.service.refusals import Refusal
from pearl_agent.service.running import Running
from pearl_agent.service.schemas import Health, Message
from pearl_agent.service.tokens import Token

router = APIRouter(tags=["access"])

_COOKIE_SECONDS = 90 * 24 * 3600


class Login(BaseModel):
    token: str


@router.head("/health", include_in_schema=False)
@router.get("/health", responses={503: {"model": Health}})
async def health(service: Running, response: Response) -> Health:
    """503 while a stage has stalled. A camera that is down is no stall."""
    report = service.health()
    response.status_code = 503 if report.stalled else 200
    return report


@router.post("/api/login")
async def login(body: Login, request: Request, response: Response) -> Message:
    """Set a cookie that stands for the token."""
    token: Token = request.app.state.token
    if not token.matches(body.token):
        raise Refusal(401, "That is not the token. `pearl serve` says where it is kept.")
    response.set_cookie(
        token.cookie_name,
        token.cookie,
        max_age=_COOKIE_SECONDS,
        secure=request.headers.get("origin", "").startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    return Message(message="Logged in.")


@router.post("/api/logout")
async def logout(request: Request, response: Response) -> Message:
    """Remove the cookie from this browser."""
    response.delete_cookie(request.app.state.token.cookie_name, httponly=True, samesite="strict")
    return Message(message="Logged out.")
