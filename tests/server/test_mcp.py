"""The official client drives every tool over both transports."""

import os
import sys

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.calls import learn
from tests.support.memory_server import bearer, running_server
from trident.audience import Caller
from trident.operations.registry import TOOLS
from trident.server.tokens import issue_token


@pytest.fixture(autouse=True)
def history(home, transcript):
    learn(home, transcript("My salary is 91k.", "Ana is responsible for Atlas."))


def over_stdio(*flags):
    command = ["-m", "trident", "mcp", *flags]
    return Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ)))


async def over_http(server, secret, use, mode="auto"):
    async with httpx2.AsyncClient(headers=bearer(secret), timeout=120, trust_env=False) as http:
        await use(Client(streamable_http_client(f"{server.base_url}/mcp", http_client=http), mode=mode))


async def drive_every_tool(connection):
    called = set()

    async def call(name, **arguments):
        called.add(name)
        reply = await client.call_tool(name, arguments)
        assert not reply.is_error, reply.content
        assert reply.content[0].text.startswith("<trident-memory ")
        return reply.structured_content["result"]

    async with connection as client:
        listed = {tool.name for tool in (await client.list_tools()).tools}
        stored = await call("memory_store", text="The kiln fires at 1240 C.", tier="WARM", memory_type="procedural")
        named = {"memoryId": stored["id"]}
        assert (stored["tier"], stored["trusted"]) == ("warm", False)
        assert (await call("memory_search", query="kiln", maxResults=1))[0]["id"] == stored["id"]
        assert "1240" in (await call("memory_recall", query="how hot does the kiln fire?", max_tokens=200))["text"]
        assert (await call("memory_get", id=stored["id"]))["text"] == stored["text"]
        assert "91k" in str(await call("memory_expand", query="salary", max_depth=2))
        assert (await call("memory_explain", **named))["details"]["origin"] == "tool"
        assert "Ana" in str(await call("memory_graph", entity="Atlas"))
        assert (await call("memory_pin", **named))["pinned"]
        assert not (await call("memory_unpin", **named))["pinned"]
        await call("memory_done", **named)
        assert (await call("memory_explain", **named))["details"]["done_at"]
        assert (await call("memory_forget", **named))["memory"]["state"] == "forgotten"
        assert (await call("memory_restore", **named))["state"] == "current"
        assert (await call("memory_set_context", text="Glazing", ttlHours=1))["expires_at"]
        assert not (await call("memory_clear_context"))["text"]
        assert (await call("memory_update", entry="Glazed twelve bowls.", tag="pottery"))["kind"] == "log"
        for name, arguments in (("memory_pin", {"memoryId": "ffffff"}), ("memory_search", {}), ("confirm", named)):
            assert (await client.call_tool(name, arguments)).is_error
    assert called == listed == set(TOOLS)


async def ask_as_a_group(connection):
    async with connection as client:
        assert (await client.call_tool("memory_search", {"query": "salary"})).structured_content["result"] == []
        assert (await client.call_tool("memory_search", {"query": "salary", "audience": "owner"})).is_error


def daily_logs(home):
    return "".join(path.read_text() for path in (home.workspace("main") / "memory/daily").iterdir())


def test_stdio():
    anyio.run(drive_every_tool, over_stdio())
    anyio.run(ask_as_a_group, over_stdio("--audience", "group:1"))


def test_http(home):
    with running_server(home) as server:
        anyio.run(over_http, server, issue_token(home, "editor", "bound"), drive_every_tool)
        group = issue_token(home, "chat", "bound", Caller(audience="group:1"))
        for mode in ("auto", "legacy"):
            anyio.run(over_http, server, group, ask_as_a_group, mode)
    assert "Glazed twelve bowls." in daily_logs(home)
