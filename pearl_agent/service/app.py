"""The ASGI application: every module of `routes/`, behind the guard."""

import pkgutil
from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from mcp.server.transport_security import TransportSecuritySettings
from starlette.routing import Route
from starlette.types import ASGIApp

from pearl_agent.service import routes
from pearl_agent.service.guard import OPEN, Guard
from pearl_agent.service.mcp_tools import build_mcp
from pearl_agent.service.refusals import explain_failures
from pearl_agent.service.running import Service
from pearl_agent.service.schemas import Error
from pearl_agent.service.tokens import Token

_REFUSED = {"content": {"application/json": {"schema": Error.model_json_schema()}}}


def build_app(service: Service, token: Token, hosts: Iterable[str] = ()) -> ASGIApp:
    mcp = build_mcp(service)
    # Our guard has seen to Host and Origin. Nothing is pushed, so there are no sessions.
    mcp_app = mcp.streamable_http_app(
        stateless_http=True,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app = FastAPI(
        title="PEARL Agent",
        version=version("pearl-agent"),
        lifespan=lambda _: mcp.session_manager.run(),
        docs_url=None,  # Both pages would fetch their scripts from elsewhere.
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": _REFUSED, "5XX": _REFUSED},
    )
    app.state.service, app.state.token = service, token
    explain_failures(app)
    for module in pkgutil.iter_modules(routes.__path__):
        app.include_router(import_module(f"{routes.__name__}.{module.name}").router)
    app.router.routes.append(Route("/mcp", mcp_app, methods=["POST"]))
    app.openapi = cache(partial(_with_token, app.openapi))  # type: ignore[method-assign]
    return Guard(app, token, hosts)


def _with_token(describe: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """FastAPI knows nothing of the guard."""
    described = describe()
    described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, methods in described["paths"].items():
        for operation in methods.values():
            operation["security"] = [] if path in OPEN else [{"token": []}]
    return described
