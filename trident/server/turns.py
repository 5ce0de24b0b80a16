"""The routes that an agent's host calls around each turn. The host reports facts, and the audience is decided here."""

import json
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_type_hints

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import to_json
from starlette.types import Message

from trident.errors import NotFoundError
from trident.operations.registry import TOOLS
from trident.server.access import service_of, token_of
from trident.server.bodies import json_object, known_fields
from trident.server.tokens import RefusedError
from trident.turns.injection import Prompt
from trident.turns.live import Answer, LiveTurns
from trident.turns.turn import Turn

SUPPORT_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class Asked:
    turn: Turn
    wait_ms: int = 1000  # a host may say on any route how long it waits


@dataclass(frozen=True)
class Ended(Asked):
    transcript: Path
    reply: str = ""


@dataclass(frozen=True)
class ToolCall(Asked):
    transcript: Path | None = None
    arguments: dict[str, Any] = field(default_factory=dict)


class _HostRoute(APIRoute):
    """Checks the token and the fields' names before FastAPI reads the body, which it would do first and leniently."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, shape = super().get_route_handler(), get_type_hints(self.endpoint)["asked"]

        async def checked(request: Request) -> Response:
            if token_of(request).role == "bound":
                raise RefusedError("This takes a trusted token, since a turn names its own sender.")
            body = json.dumps(known_fields(shape, json_object(await request.body()))).encode()

            async def receive() -> Message:
                return {"type": "http.request", "body": body}

            return await handle(
                Request({**request.scope, "headers": [(b"content-type", b"application/json")]}, receive)
            )

        return checked


def turn_routes(live: LiveTurns) -> APIRouter:
    router = APIRouter(prefix="/turns", tags=["turns"], route_class=_HostRoute)

    @router.post("/audience", summary="Whose turn it is.")
    async def audience(request: Request, asked: Asked) -> dict[str, str]:
        return {"audience": asked.turn.caller(service_of(request).home).audience}

    @router.post("/before", summary="What to tell the model in this turn.")
    def before(request: Request, asked: Prompt) -> Answer:
        return live.before(service_of(request).home, asked)

    @router.post("/after", summary="Capture what was said. It answers at once.")
    def after(request: Request, asked: Ended) -> dict[str, bool]:
        live.after(service_of(request).home, asked.turn, asked.transcript, asked.reply)
        return {"queued": True}

    @router.post("/tools/{name}", summary="Call a tool for the turn's audience.")
    def tool(request: Request, name: str, asked: ToolCall) -> Response:
        service, turn = service_of(request), asked.turn
        if name not in TOOLS:
            raise NotFoundError("There is no such tool. Run `trident connect openclaw` again, to update the plugin.")
        if name == "memory_store" and asked.transcript:  # the owner's words in this very turn may support it
            wait([live.after(service.home, turn, asked.transcript)], SUPPORT_SECONDS)
        reply = service.answer(
            TOOLS[name],
            service.call(turn.caller(service.home), "tool", turn.kind),
            asked.arguments,
        )
        return Response(to_json(reply), media_type="application/json")

    return router
