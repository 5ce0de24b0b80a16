"""Decides whether an HTTP request is served, and as whom."""

import re
from typing import Literal
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from trident.errors import NotFoundError, TridentError
from trident.operations.definition import Call
from trident.server.service import Service
from trident.server.tokens import RefusedError, Token, find_token
from trident.settings.lifecycle import CONVERSATION_KINDS

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")


class UnknownTokenError(TridentError):
    """The request has no valid token."""


class LoopbackOnly:
    """Keeps web pages out: by Host where one rebinds its name to this machine, and by Origin otherwise."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)


def _refusal(headers: Headers) -> JSONResponse | None:
    host = ",".join(headers.getlist("host")).lower()
    if not _LOOPBACK.fullmatch(host):
        return JSONResponse({"error": "Trident answers only as 127.0.0.1 or localhost."}, 421)
    if any(origin.lower() != f"http://{host}" for origin in headers.getlist("origin")):
        return JSONResponse({"error": "Trident does not answer pages from another origin."}, 403)
    return None


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def token_of(request: Request) -> Token:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    token = find_token(service_of(request).home, secret.strip()) if scheme.lower() == "bearer" else None
    if not token:
        raise UnknownTokenError("Send a valid token as `Authorization: Bearer TOKEN`. `trident token show` prints one.")
    return token


def call_of(request: Request, origin: Literal["owner", "tool"]) -> Call:
    token = token_of(request)
    if origin == "owner" and token.role != "owner":
        raise RefusedError("This takes the owner's own token.")
    agent, audience, kind = (_header(request, name) for name in ("agent", "audience", "conversation-kind"))
    caller = token.caller(agent, audience)
    kind = kind or ("group" if caller.audience.startswith("group:") else "main")
    if kind not in CONVERSATION_KINDS:
        raise TridentError(f"Trident-Conversation-Kind is one of {', '.join(CONVERSATION_KINDS)}.")
    return service_of(request).call(caller, origin, kind)


def error_response(error: Exception) -> JSONResponse:
    if isinstance(error, UnknownTokenError):
        return JSONResponse({"error": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
    statuses: dict[type, int] = {RefusedError: 403, NotFoundError: 404, TridentError: 400}
    return JSONResponse({"error": str(error)}, statuses.get(type(error), 503))


def _header(request: Request, name: str) -> str | None:
    """Values are percent-encoded, since an id may be in any script."""
    value = request.headers.get(f"trident-{name}")
    return None if value is None else unquote(value)
