import configparser
import plistlib
import shlex
import sys

import pytest

from trident.errors import TridentError
from trident.home import Home
from trident.runtime.logs import LARGEST_BYTES, rotate_logs
from trident.runtime.service import install_service


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


def test_the_systemd_unit_names_this_python_and_this_home_and_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIDENT_LLM__API_KEY", "made-up-key")
    service = install_service(Home.open(tmp_path / '100% "mine"'), "linux")

    assert service.path == tmp_path / ".config/systemd/user/trident.service"
    text = service.path.read_text()
    unit = configparser.RawConfigParser(strict=False)
    unit.read_string(text)
    assert shlex.split(unit["Service"]["ExecStart"]) == [sys.executable, "-P", "-m", "trident", "up"]
    assert f'Environment="TRIDENT_HOME={tmp_path}/100%% \\"mine\\""' in text
    assert "made-up-key" not in text
    assert service.left_out == ["TRIDENT_LLM__API_KEY"]


def test_the_launchd_agent_starts_at_login(home):
    agent = plistlib.loads(install_service(home, "darwin").path.read_bytes())
    assert agent["RunAtLoad"]
    assert agent["ProgramArguments"][-1] == "up"
    assert agent["EnvironmentVariables"]["TRIDENT_HOME"] == str(home.path)


def test_windows_is_told_what_to_do(home):
    with pytest.raises(TridentError, match="Task Scheduler"):
        install_service(home, "win32")


def test_a_large_log_is_rotated_under_its_writer(home):
    home.logs.mkdir()
    with (home.logs / "worker.log").open("ab", buffering=0) as log:
        log.write(b"x" * 2 * LARGEST_BYTES + b"end")
        rotate_logs(home)
        log.write(b"next")
    assert (home.logs / "worker.log").read_bytes() == b"next"
    assert (home.logs / "worker.log.1").read_bytes() == b"x" * (LARGEST_BYTES - 3) + b"end"
