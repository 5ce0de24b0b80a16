"""Gives every failure the same shape, {"error": "..."}, the web framework's own included."""

from dataclasses import dataclass

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from trident.errors import TridentError
from trident.server.access import error_response

_REASONS = {
    404: "There is no such tool or route. GET /tools lists the tools, and GET /openapi.json the routes.",
    405: "This route takes another method. GET /openapi.json describes the routes.",
    413: "The body is larger than server.max_request_bytes allows.",
}


@dataclass(frozen=True)
class Failure:
    error: str


class BodyLimit:
    """Starlette answers a declared length in plain text. For a streamed body it raises, and the handlers answer."""

    def __init__(self, app: ASGIApp, largest: int) -> None:
        self.app, self.largest = RequestBodyLimitMiddleware(app, largest), largest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared = Headers(scope=scope).get("content-length", "") if scope["type"] == "http" else ""
        is_too_large = declared.isdecimal() and int(declared) > self.largest
        await (JSONResponse({"error": _REASONS[413]}, 413) if is_too_large else self.app)(scope, receive, send)


def handle_failures(app: FastAPI) -> None:
    for failure in (TridentError, OSError):
        app.add_exception_handler(failure, lambda _, error: error_response(error))
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(RequestValidationError)(_invalid)


async def _refused(request: Request, error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": _REASONS.get(error.status_code, error.detail)}, error.status_code, error.headers)


async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    faults = [f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}" for fault in error.errors()[:5]]
    return error_response(TridentError(f"Bad field. {'; '.join(faults)}."))
