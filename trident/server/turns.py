"""The routes that an agent's host calls around each turn. The host reports facts, and the audience is decided here."""

from concurrent.futures import wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic_core import to_json

from trident.errors import NotFoundError
from trident.operations.registry import TOOLS
from trident.server.access import service_of, token_of
from trident.server.tokens import RefusedError
from trident.turns.injection import Prompt
from trident.turns.live import Answer, LiveTurns
from trident.turns.turn import Turn

SUPPORT_SECONDS = 5


@dataclass(frozen=True)
class Asked:
    turn: Turn


@dataclass(frozen=True)
class Ended:
    turn: Turn
    transcript: Path
    reply: str = ""


@dataclass(frozen=True)
class ToolCall:
    turn: Turn
    transcript: Path | None = None
    arguments: dict[str, Any] = field(default_factory=dict)


async def _from_a_host(request: Request) -> None:
    if token_of(request).role == "bound":
        raise RefusedError("This takes a trusted token, since a turn names its own sender.")


def turn_routes(live: LiveTurns) -> APIRouter:
    router = APIRouter(prefix="/turns", tags=["turns"], dependencies=[Depends(_from_a_host)])

    @router.post("/audience", summary="Whose turn it is.")
    async def audience(request: Request, asked: Asked) -> dict[str, str]:
        return {"audience": asked.turn.caller(service_of(request).home).audience}

    @router.post("/before", summary="What to tell the model in this turn.")
    def before(request: Request, asked: Prompt) -> Answer:
        return live.before(service_of(request).home, asked)

    @router.post("/after", summary="Capture what was said. It answers at once.")
    async def after(request: Request, ended: Ended) -> dict[str, bool]:
        live.after(service_of(request).home, ended.turn, ended.transcript, ended.reply)
        return {"queued": True}

    @router.post("/tools/{name}", summary="Call a tool for the turn's audience.")
    def tool(request: Request, name: str, called: ToolCall) -> Response:
        service, turn = service_of(request), called.turn
        if name not in TOOLS:
            raise NotFoundError("There is no such tool. Run `trident connect openclaw` again, to update the plugin.")
        if name == "memory_store" and called.transcript:  # the owner's words in this very turn may support it
            wait([live.after(service.home, turn, called.transcript)], SUPPORT_SECONDS)
        reply = service.answer(
            TOOLS[name], service.call(turn.caller(service.home), "tool", turn.kind), called.arguments
        )
        return Response(to_json(reply), media_type="application/json")

    return router
