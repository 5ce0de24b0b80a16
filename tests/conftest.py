import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings

from trident.home import Home

pytest_plugins = ["tests.support.webhook", "tests.support.prefect_server"]

# Not in a fixture: a process reads its zone once, and a shared server or home may be the first to ask.
os.environ["TZ"] = "UTC"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a server or a built home go to one process, so that it is set up once."""
    for item in items:
        shares_prefect = "prefect_endpoint" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("prefect" if shares_prefect else item.path.parent.name))


class FakeClock:
    def __init__(self):
        self.time = datetime(2026, 3, 10, 12, tzinfo=UTC)

    def __call__(self):
        return self.time

    def advance(self, **span):
        self.time += timedelta(**span)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test reads the developer's own settings, memory or OpenClaw."""
    for name in [name for name in os.environ if name.startswith("TRIDENT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TRIDENT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "no-openclaw"))


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def home(clock):
    return Home.open(clock=clock)


@pytest.fixture
def configure(home, clock):
    """Write trident.toml, and return the home opened with it."""

    def write(toml):
        home.settings_file.write_text(toml)
        return Home.open(clock=clock)

    return write


@pytest.fixture
def transcript(tmp_path):
    """Write turns as Trident's JSON Lines. A plain string is something that the owner says."""

    def write(*turns, name="chat", start=datetime(2026, 3, 10, 9, tzinfo=UTC), **shared):
        path = tmp_path / f"{name}.jsonl"
        lines = [
            {
                "session": name,
                "id": f"{name}-{n}",
                "role": "user",
                "time": (start + timedelta(minutes=n)).isoformat(),
            }
            | shared
            | ({"text": turn} if isinstance(turn, str) else turn)
            for n, turn in enumerate(turns)
        ]
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path

    return write


@pytest.fixture
def cli():
    """Run the real command in a process of its own."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "trident", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
