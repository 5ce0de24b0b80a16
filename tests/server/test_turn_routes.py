import json

import pytest

from tests.support.memory_server import bearer, running_server
from trident import Memory
from trident.home import Home

LOCAL = {"session": "s1"}
ROUTES = {
    "/turns/audience": {},
    "/turns/before": {"prompt": "What is my salary?"},
    "/turns/after": {"transcript": "/nowhere.jsonl"},
    "/turns/tools/memory_search": {"arguments": {"query": "salary"}},
}
# As plugin/turns.js reports them. OpenClaw says false of anyone who may not run its owner's commands.
PLUGINS = {"agent": "main", "session": "agent:main:main", "sender_is_owner": False, "shared_with_groups": False}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("turns")
    (folder / "trident.toml").write_text('owner.ids = ["telegram:111"]\nserver.max_request_bytes = 100_000')
    home = Home.open(folder)
    Memory(home).remember("My salary is 91k.")
    return home


@pytest.fixture(scope="module")
def server(home):
    with running_server(home) as client:
        yield client


def failure(response):
    assert list(response.json()) == ["error"]
    return response.status_code, response.json()["error"]


@pytest.mark.parametrize("route", ROUTES)
def test_an_unknown_field_is_refused_with_the_known_ones(server, route):
    for unknown in ("audience", "senderId"):
        for turn in (LOCAL | {unknown: "222"}, LOCAL | {"parent": LOCAL | {unknown: "222"}}):
            status, error = failure(server.post(route, json={"turn": turn} | ROUTES[route]))
            assert status == 400 and repr(unknown) in error and "sender_id, sender_is_owner" in error
    status, error = failure(server.post(route, json={"turn": LOCAL, "sender_id": "222"} | ROUTES[route]))
    assert status == 400 and "'sender_id'" in error and "turn" in error


@pytest.mark.parametrize(
    ("turn", "audience"),
    [
        (LOCAL, "owner"),
        (LOCAL | {"sender_is_owner": False}, "none"),
        (LOCAL | {"sender_is_owner": False, "shared_with_groups": False}, "none"),
        (LOCAL | {"sender_is_owner": False, "sender_id": "cli"}, "sender:cli"),
        (LOCAL | {"sender_is_owner": False, "sender_id": "111", "channel": "telegram"}, "sender:111"),
        (LOCAL | {"parent": LOCAL | {"sender_is_owner": False}}, "none"),
        (LOCAL | {"sender_is_owner": False, "trigger": "heartbeat"}, "owner"),
        (LOCAL | {"sender_id": 222, "channel": None, "agent": None}, "sender:222"),
        ({"session": "agent:main:main", "sender_is_owner": False}, "none"),
        ({"session": "group:42", "sender_id": "222", "sender_is_owner": False}, "group:42"),
        (PLUGINS, "owner"),
        (PLUGINS | {"channel": "webchat", "sender_id": "cli", "trigger": "user"}, "owner"),
        (PLUGINS | {"session": "global", "shared_with_groups": True}, "owner"),
        (PLUGINS | {"channel": "telegram", "trigger": "heartbeat"}, "owner"),
        (PLUGINS | {"session": "agent:main:cron:1:run:2", "trigger": "cron"}, "owner"),
        (PLUGINS | {"channel": "telegram", "sender_id": "111"}, "owner"),
        (PLUGINS | {"channel": "telegram", "sender_id": "222"}, "sender:222"),
        (
            PLUGINS
            | {"session": "agent:main:subagent:1", "parent": {"session": "agent:main:main", "sender_is_owner": False}},
            "owner",
        ),
    ],
)
def test_a_sender_who_is_said_not_to_be_the_owner_is_not(server, turn, audience):
    assert server.post("/turns/audience", json={"turn": turn, "wait_ms": 950}).json() == {"audience": audience}
    told = server.post("/turns/tools/memory_search", json={"turn": turn, "arguments": {"query": "salary"}})
    assert ("91k" in told.text) == (audience == "owner")


@pytest.mark.parametrize("route", ROUTES)
def test_a_body_needs_no_content_type(server, route):
    body = json.dumps({"turn": LOCAL, "wait_ms": 950} | ROUTES[route])
    for headers in ({}, {"Content-Type": "application/x-www-form-urlencoded"}):
        assert server.post(route, content=body, headers=headers).status_code == 200


def test_null_counts_as_not_given_and_half_an_emoji_is_taken(server):
    body = {"turn": LOCAL, "prompt": "What is my salary? \ud83d", "seen": None, "files": ["\ud83d"], "wait_ms": 10**15}
    assert "91k" in server.post("/turns/before", content=json.dumps(body)).text
    assert server.post("/turns/tools/memory_clear_context", json={"turn": LOCAL, "arguments": None}).status_code == 200


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"[" * 5000, b'{"turn": 1}', b'{"turn": {"sender_id": false}}'])
def test_a_bad_body_is_a_400_once_the_token_has_passed(server, body):
    assert failure(server.post("/turns/before", content=body))[0] == 400
    assert failure(server.post("/turns/before", content=body, headers=bearer("wrong")))[0] == 401


def test_every_failure_has_the_documented_shape(server):
    status, error = failure(server.post("/tools/memory_nope", json={}))
    assert status == 404 and "/tools" in error
    assert failure(server.get("/tools/memory_search"))[0] == 405
    large = b" " * 100_001
    for route in ("/tools/memory_search", "/turns/before", "/mcp"):
        for content in (large, iter([large])):
            status, error = failure(server.post(route, content=content, headers={"Content-Type": "application/json"}))
            assert status == 413 and "server.max_request_bytes" in error


def test_openapi_describes_the_turn_and_promises_no_422(server):
    described = server.get("/openapi.json").json()
    assert "sender_id" in described["components"]["schemas"]["Turn"]["properties"]
    assert not any("422" in each["responses"] for path in described["paths"].values() for each in path.values())
