"""Every failure leaves as `{"error": one line}`."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from pearl_agent.errors import InputError, ModelError, PearlError


class Refusal(PearlError):
    """A request that gets this HTTP status. A plain `InputError` gets 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    line = " ".join(message.splitlines()).encode(errors="replace").decode()
    retry = {"Retry-After": "1"} if status in (429, 503) else {}
    return JSONResponse({"error": line}, status, {**retry, **(headers or {})})


def explain_failures(app: FastAPI) -> None:
    for kind in (PearlError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)


async def _explain(request: Request, error: Exception) -> JSONResponse:
    match error:
        case Refusal():
            return refusal(error.status, str(error))
        case InputError():
            return refusal(400, str(error))
        case ModelError():
            return refusal(503, str(error))
        case PearlError():
            return refusal(500, str(error))
        case HTTPException():
            return refusal(error.status_code, str(error.detail), error.headers)
        case RequestValidationError():
            return refusal(400, _invalid(error))
    return refusal(500, "The service failed on this request. Its log has the cause.")


def _invalid(error: RequestValidationError) -> str:
    """The value is left out, since it may be the token."""
    problem = error.errors()[0]
    field = ".".join(part for part in problem["loc"][1:] if isinstance(part, str))
    if not field:
        return "The body must be a JSON object, sent with Content-Type: application/json."
    return f"The field {field} cannot be used: {problem['msg'].removeprefix('Value error, ')}."
