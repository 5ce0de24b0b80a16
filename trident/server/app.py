"""The HTTP server: every operation with OpenAPI, and MCP at /mcp."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal, cast, get_type_hints

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import to_json
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from trident.entities.graph import Graph
from trident.home import Home
from trident.operations.arguments import json_schema
from trident.operations.definition import Operation
from trident.operations.registry import OPERATIONS, TOOLS, tool_list
from trident.server.access import LoopbackOnly, call_of, service_of, token_of
from trident.server.bodies import json_object
from trident.server.failures import BodyLimit, Failure, handle_failures
from trident.server.mcp_server import VERSION, create_mcp_server
from trident.server.page.routes import page_routes
from trident.server.schedule import keeping_schedules
from trident.server.service import Reply, Service
from trident.server.tokens import owner_token
from trident.server.turns import turn_routes
from trident.turns.live import LiveTurns


def create_app(home: Home) -> FastAPI:
    service, live = Service(home), LiveTurns()
    largest = home.settings.server.max_request_bytes
    owner_token(home)
    # Stateless, so that each request is judged by its own token.
    mcp = StreamableHTTPSessionManager(
        create_mcp_server(service, lambda context: call_of(cast(Request, context.request), "tool")),
        json_response=True,
        stateless=True,
        max_request_body_size=largest,
    )

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await run_in_threadpool(service.warm)
        async with mcp.run():
            with keeping_schedules(service):
                yield
        await run_in_threadpool(live.finish)
        await run_in_threadpool(service.finish)

    # The documentation pages are off, because they load their scripts from another host.
    app = FastAPI(title="Trident", version=VERSION, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.service = service
    app.add_middleware(BodyLimit, largest=largest)
    app.add_middleware(LoopbackOnly)
    handle_failures(app)
    app.add_api_route("/health", _health, summary="Whether the server is up. It needs no token.")
    for routes in (_operation_routes(), turn_routes(live)):
        app.include_router(routes, responses={"default": {"model": Failure, "description": "A failure"}})
    app.router.routes.append(Route("/mcp", _McpEndpoint(mcp)))
    app.router.routes += page_routes()
    return app


class _McpEndpoint:
    def __init__(self, manager: StreamableHTTPSessionManager) -> None:
        self.manager = manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call_of(Request(scope), "tool")  # refuses a request before MCP reads it
        await self.manager.handle_request(scope, receive, send)


async def _health() -> dict[str, str]:
    return {"service": "trident", "version": VERSION}


async def _tools(request: Request) -> list[dict[str, Any]]:
    token_of(request)
    return tool_list()


def _operation_routes() -> APIRouter:
    router = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))])  # names the scheme in OpenAPI
    router.add_api_route("/tools", _tools, summary="The tools, with their parameters as JSON Schema.")
    for name, tool in TOOLS.items():
        _add_route(router, f"/tools/{name}", tool, "tool")
    for operation in OPERATIONS.values():
        _add_route(router, f"/owner/{operation.command.replace(' ', '/')}", operation, "owner")
    return router


def _add_route(router: APIRouter, path: str, operation: Operation[..., Any], origin: Literal["owner", "tool"]) -> None:
    async def endpoint(request: Request) -> Response:
        call = call_of(request, origin)
        arguments = json_object(await request.body())
        reply = await run_in_threadpool(service_of(request).answer, operation, call, arguments)
        return Response(to_json(reply), media_type="application/json")

    result = get_type_hints(operation.function, localns={"Graph": Graph})["return"]
    router.add_api_route(
        path,
        endpoint,
        methods=["POST"],
        response_model=Reply[result],  # type: ignore[valid-type]
        operation_id=operation.tool if origin == "tool" else operation.name,
        summary=operation.description.partition("\n")[0],
        description=operation.description,
        tags=[origin],
        openapi_extra={"requestBody": {"content": {"application/json": {"schema": json_schema(operation, origin)}}}},
    )
