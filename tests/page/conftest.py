"""One home, one server and one browser for all of the page's tests. Each test changes only its own memories."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.history import TURNS
from tests.support.calls import learn
from tests.support.memory_server import running_server
from trident.home import Home
from trident.runtime.locks import WORKER_LOCK
from trident.server.address import server_url
from trident.server.page.sessions import sign_in_link
from trident.snapshots.create import create_snapshot

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE_MS = 90_000


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """The home, while its server runs."""
    folder = tmp_path_factory.mktemp("page")
    start = datetime.now(UTC) - timedelta(days=2)
    lines = [
        {"session": "chat", "id": f"m{n}", "role": "user", "time": (start + timedelta(minutes=n)).isoformat()} | turn
        for n, turn in enumerate(TURNS)
    ]
    (folder / "chat.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("OPENCLAW_STATE_DIR", str(folder / "no-openclaw"))
        environment.setenv("TRIDENT_TIMEZONE", "UTC")
        home = Home.open(folder / "home")
        learn(home, folder / "chat.jsonl")
        create_snapshot(home, "first")
        with home.lock(WORKER_LOCK), running_server(home):  # with that lock held, it starts no flow
            yield home


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlast these tests."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need chromium on PATH."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def link(served):
    return sign_in_link(served, server_url(served))


@pytest.fixture
def new_tab(browser):
    """Opens a tab with no cookies."""
    contexts = []

    def open_tab(**options):
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        return contexts[-1].new_page()

    yield open_tab
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_tab, link):
    """A signed-in tab on the overview. A script error or a breach of the content policy fails the test."""
    tab, faults = new_tab(), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.expose_function("noteBreach", lambda directive: faults.append(directive))
    tab.add_init_script("addEventListener('securitypolicyviolation', event => noteBreach(event.violatedDirective))")
    tab.goto(link)
    yield tab
    assert not faults


@pytest.fixture
def root(page):
    return page.url


@pytest.fixture
def client(link):
    """A signed-in HTTP client, whose paths start at the overview."""
    with httpx.Client(timeout=120, trust_env=False, follow_redirects=True) as signed_in:
        signed_in.base_url = signed_in.get(link).url
        yield signed_in
