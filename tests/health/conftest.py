import shutil

import pytest

from tests.conftest import FakeClock
from tests.support.calls import learn
from tests.support.transcripts import write_lines
from trident import Memory
from trident.home import Home
from trident.snapshots.create import create_snapshot

SAID = ["From now on, always answer in British English.", "My sister Marta lives in Porto.", "What is on today, then?"]


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("healthy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENCLAW_STATE_DIR", str(folder / "none"))
        patch.setenv("TRIDENT_TIMEZONE", "UTC")
        home = Home.open(folder / "home", FakeClock())
        lines = [{"role": "user", "text": text, "time": f"2026-03-10T09:0{n}:00Z"} for n, text in enumerate(SAID)]
        learn(home, write_lines(folder / "chat.jsonl", lines))
        create_snapshot(home)
        Memory(home).remember("The staging server listens on port 8443.")
    return home.path


@pytest.fixture
def healthy(home, template):
    """A synced home with a snapshot, and one write since."""
    shutil.copytree(template, home.path, dirs_exist_ok=True)
    return home
