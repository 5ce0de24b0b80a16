"""Who gets in."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from tests.page.history import form_token, id_of
from trident.server.address import server_url
from trident.server.page.sessions import find_session, open_session, sign_in_link
from trident.server.tokens import owner_token, revoke_token


@pytest.fixture
def neighbour():
    """Another site on this machine. It notes the cookies that it is sent."""
    cookies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.extend(self.headers.get_all("Cookie", []))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<!doctype html><body>Another site")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, cookies
        server.shutdown()


def code_of(link):
    return parse_qs(urlsplit(link).query)["code"][0]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"], ids=["same site", "another site"])
def test_another_origin_can_neither_read_nor_change(page, root, served, neighbour, host):
    """It is even told the page's address and the form's token."""
    port, cookies = neighbour
    memory, token = id_of(served, "green tea"), page.locator("[name=form_token]").first.input_value()
    page.goto(f"http://{host}:{port}/page/")
    assert not cookies

    read = "url => fetch(url, {credentials: 'include'}).then(reply => reply.text(), () => 'refused')"
    assert page.evaluate(read, root) == "refused"
    with page.expect_event("framenavigated") as framed:
        page.set_content(f'<iframe src="{root}"></iframe>')
    assert "green tea" not in page.frames[-1].content() and framed.value

    page.set_content(
        f'<form method=post action="{root}items/{memory}/forget"><button name=form_token value={token}>Go</button>'
    )
    with page.expect_response("**/forget") as posted:
        page.get_by_role("button").click()
    assert posted.value.status == 403
    assert id_of(served, "green tea") == memory


def test_a_link_clicked_on_another_site_signs_in(new_tab, link, neighbour):
    page = new_tab()
    page.goto(f"http://localhost:{neighbour[0]}/")
    page.set_content(f'<a href="{link}">Open</a>')
    page.get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text("remembers")


def test_the_link_works_once_and_holds_no_lasting_secret(page, link, new_tab, served):
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    for secret in (owner_token(served), cookie["value"]):
        assert secret not in link + page.url + page.content()
    assert cookie["value"] not in (served.path / "page.json").read_text()
    stranger = new_tab()
    assert stranger.goto(link).status == 401
    assert stranger.goto(page.url).status == 401
    assert cookie["path"] not in stranger.goto(server_url(served)).text()


def test_a_change_needs_the_forms_token(client, served):
    memory = id_of(served, "green tea")
    for fields in ({}, {"form_token": "guess"}, {"form_token": "é"}):
        assert client.post(f"items/{memory}/forget", data=fields).status_code == 403
    assert client.get(f"items/{memory}/forget").status_code == 404
    assert id_of(served, "green tea") == memory


def test_a_session_opens_no_other_route_and_ends_at_sign_out(client, served):
    cookie = {"Cookie": f"trident_session={client.cookies['trident_session']}"}
    assert client.post(f"{server_url(served)}/owner/list", headers=cookie).status_code == 401
    client.post("sign-out", data={"form_token": form_token(client)})
    assert httpx.get(client.base_url, headers=cookie, timeout=120, trust_env=False).status_code == 401


def test_links_and_sessions_expire_and_end_with_the_owners_token(home, clock):
    late, timely = (code_of(sign_in_link(home, "")) for _ in range(2))
    assert not find_session(home, timely)
    session = open_session(home, timely)
    clock.advance(hours=13)
    assert not open_session(home, late)
    assert find_session(home, session.secret) == session
    clock.advance(days=30)
    assert not find_session(home, session.secret)

    session = open_session(home, code_of(sign_in_link(home, "")))
    revoke_token(home, "owner")
    assert not find_session(home, session.secret)
    owner_token(home)
    assert not find_session(home, session.secret)


def test_the_command_prints_a_link(cli, served, monkeypatch):
    assert "trident serve" in cli("page", status=2).stderr
    monkeypatch.setenv("TRIDENT_HOME", str(served.path))
    assert httpx.get(cli("page").stdout.strip(), trust_env=False, timeout=120).status_code == 303
