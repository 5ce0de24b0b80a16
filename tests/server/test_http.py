import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.memory_server import bearer, running_server
from trident import Memory
from trident.audience import Caller
from trident.home import Home
from trident.operations.registry import TOOLS
from trident.server.address import server_url
from trident.server.tokens import issue_token, revoke_token, tokens_file

SEARCH = "/tools/memory_search"
SALARY = {"query": "salary"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "trident.toml").write_text("[server]\nmax_request_bytes = 100_000")
    home = Home.open(folder)
    Memory(home).remember("My salary is 91k.")
    return home


@pytest.fixture(scope="module")
def server(home):
    with running_server(home) as client:
        yield client
    assert server_url(home) is None


def test_a_reply_has_the_result_and_a_text_for_the_model(server):
    reply = server.post(SEARCH, json=SALARY).json()
    assert reply["result"][0]["text"] == "My salary is 91k."
    assert reply["text"].startswith("<trident-memory ")
    assert server.post("/tools/memory_get", json={"id": "ffffff"}).status_code == 404
    for body in (b"{", b"[]", b'{"limit": 1}', b"[" * 5000):
        assert server.post(SEARCH, content=body).status_code == 400


def test_the_route_sets_the_origin(server):
    assert not server.post("/tools/memory_store", json={"text": "The bins go out on Monday."}).json()["result"][
        "trusted"
    ]
    assert server.post("/owner/remember", json={"text": "The dentist is Dr Okafor."}).json()["result"]["trusted"]


@pytest.mark.parametrize("path", [SEARCH, "/owner/search", "/mcp"])
def test_requests_are_checked_before_they_are_read(server, path):
    def status(**headers):
        return server.post(path, json=SALARY, headers=headers).status_code

    assert status(Authorization="") == status(Authorization="Bearer wrong") == 401
    assert status(Host="rebound.example") == status(Host="localhost.example") == 421
    assert status(Origin="https://page.example") == status(Origin="null") == status(Origin="http://127.0.0.1:1") == 403
    assert server.post(path, json={"query": "x" * 100_001}).status_code == 413


def test_its_own_origin_is_served(server):
    assert server.post(SEARCH, json=SALARY, headers={"Origin": str(server.base_url)}).status_code == 200


def test_a_bound_token_is_one_caller_until_it_is_revoked(home, server):
    group = bearer(issue_token(home, "group", "bound", Caller(audience="group:1")))
    assert server.post(SEARCH, json=SALARY, headers=group).json()["result"] == []
    assert server.post(SEARCH, json=SALARY, headers=group | {"Trident-Audience": "owner"}).status_code == 403
    assert server.post("/owner/search", json=SALARY, headers=group).status_code == 403
    revoke_token(home, "group")
    assert server.post(SEARCH, json=SALARY, headers=group).status_code == 401
    assert tokens_file(home).stat().st_mode & 0o077 == 0


def test_a_trusted_token_must_name_its_caller(home, server):
    plugin = bearer(issue_token(home, "plugin", "trusted")) | {"Trident-Agent": "main"}

    def post(path, audience):
        return server.post(path, json=SALARY, headers=plugin | {"Trident-Audience": audience})

    assert server.post(SEARCH, json=SALARY, headers=plugin).status_code == post(SEARCH, "").status_code == 403
    assert post(SEARCH, "owner").json()["result"]
    assert post(SEARCH, "group:%E7%BE%A4").json()["result"] == []
    assert post("/owner/search", "owner").status_code == 403


def test_openapi_describes_every_tool(server):
    paths = server.get("/openapi.json").json()["paths"]
    listed = {tool["name"]: tool["parameters"] for tool in server.get("/tools").json()}
    for name in TOOLS:
        schema = paths[f"/tools/{name}"]["post"]["requestBody"]["content"]["application/json"]["schema"]
        assert schema == listed[name]


def test_searches_are_answered_while_a_write_waits(home, server):
    with ThreadPoolExecutor(1) as pool, home.lock("store"):
        write = pool.submit(server.post, "/tools/memory_update", json={"entry": "Waited for the store."})
        for _ in range(5):
            assert server.post("/tools/memory_recall", json={"query": "what is my salary?"}).json()["result"]["items"]
        assert not write.done()
    assert write.result().status_code == 200


def test_a_home_has_one_server_and_its_tokens_have_commands(home, server, cli, monkeypatch):
    monkeypatch.setenv("TRIDENT_HOME", str(home.path))
    assert server_url(home) == str(server.base_url)
    assert "already runs" in cli("serve", "--port", 0, status=2).stderr
    secret = cli("token", "issue", "phone", "--agent", "helper").stdout.strip()
    assert server.post(SEARCH, json=SALARY, headers=bearer(secret)).json()["result"] == []
    listed = cli("token", "list", "--json").stdout
    assert {"name": "phone", "role": "bound", "agent": "helper", "audience": "owner"} in json.loads(listed)
    assert secret not in listed
