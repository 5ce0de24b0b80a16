"""The tools over MCP."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic_core import to_jsonable_python

from trident.audience import Caller
from trident.errors import TridentError
from trident.home import Home
from trident.operations.definition import Call
from trident.operations.registry import TOOLS, tool_list
from trident.recall.standing import RULES
from trident.server.service import Service

VERSION = version("trident-memory")

Context = ServerRequestContext[Any, Any]


def create_mcp_server(service: Service, call_of: Callable[[Context], Call]) -> Server[Any]:
    """`call_of` says who is calling: from launch flags or a token, never from a tool's arguments."""
    tools = [_tool(described) for described in tool_list()]

    async def list_tools(context: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    def answer(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if params.name not in TOOLS:
                raise TridentError(f"There is no such tool. The tools are {', '.join(TOOLS)}.")
            reply = service.answer(TOOLS[params.name], call_of(context), params.arguments or {})
        except (TridentError, OSError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        structured = to_jsonable_python({"result": reply.result, "notices": reply.notices})
        return types.CallToolResult(content=[types.TextContent(text=reply.text)], structured_content=structured)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(answer, context, params)

    return Server(
        "trident", version=VERSION, instructions=" ".join(RULES), on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve_stdio(home: Home, caller: Caller) -> None:
    service = Service(home)
    server = create_mcp_server(service, lambda _: service.call(caller, "tool"))

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(anyio.to_thread.run_sync, service.warm)  # clients time the handshake
            await server.run(incoming, outgoing, server.create_initialization_options())
            await anyio.to_thread.run_sync(service.finish)

    anyio.run(run)


def _tool(described: dict[str, Any]) -> types.Tool:
    operation = TOOLS[described["name"]]
    return types.Tool(
        name=described["name"],
        title=described["label"],
        description=described["description"],
        input_schema=described["parameters"],
        annotations=types.ToolAnnotations(
            read_only_hint=operation.function.__module__.endswith(".reading"),
            destructive_hint=operation.name == "forget",
            open_world_hint=False,
        ),
    )
