import json
import subprocess
import sys

import pytest

from tests.support.memory_server import bearer, running_server
from tests.support.prefect_server import eventually
from tests.support.transcripts import write_lines
from trident import Memory
from trident.connect import claude_code, claude_hook
from trident.errors import TridentError
from trident.home import Home
from trident.runtime.locks import is_held
from trident.server.address import LOCK
from trident.server.tokens import issue_token, load_tokens

OWN = {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    (tmp_path / "claude").mkdir()
    return tmp_path / "claude"


def read(path):
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_connecting_twice_and_disconnecting_leaves_the_users_own_settings(folder, encoding):
    (folder / "settings.json").write_text(json.dumps(OWN), encoding=encoding)
    (folder / ".claude.json").write_text('{"history": "cut \\ud83d"}')
    for _ in range(2):
        claude_code.connect(Home.open(), "main")
    assert len(read(folder / "settings.json")["hooks"]["Stop"]) == 2
    assert "mcp" in read(folder / ".claude.json")["mcpServers"]["trident"]["args"]
    assert Home.open().settings.sources.paths == (folder / "projects",)
    claude_code.disconnect(Home.open())
    assert read(folder / "settings.json") == OWN and read(folder / ".claude.json") == {"history": "cut \ud83d"}
    assert not Home.open().settings.sources.paths and not load_tokens(Home.open())


def test_moving_to_its_own_agent_stops_filing_its_transcripts_under_main(folder):
    claude_code.connect(Home.open(), "main")
    claude_code.connect(Home.open(), "code")
    assert not Home.open().settings.sources.paths


def test_settings_that_cannot_be_read_are_left_alone(folder, home):
    (folder / "settings.json").write_text('{"model": ')
    with pytest.raises(TridentError, match=r"settings\.json is not JSON"):
        claude_code.connect(home, "main")
    assert [path.name for path in folder.iterdir()] == ["settings.json"]


def test_the_hooks_capture_a_conversation_and_recall_it_once_in_the_next(folder):
    home = Home.open()
    claude_code.connect(home, "main")
    Memory(home).remember("I prefer replies in bullet points.", kind="preference")
    said = {"role": "user", "content": "Our staging server runs in Frankfurt."}
    record = {"type": "user", "uuid": "u1", "parentUuid": None, "sessionId": "one", "message": said}
    transcript = write_lines(folder / "projects/app/one.jsonl", [record | {"timestamp": home.now().isoformat()}])

    def hook(name, session, **fields):
        event = {"hook_event_name": name, "session_id": session, "transcript_path": str(transcript)} | fields
        return claude_hook.handle(home.path, "main", event, wait_ms=120_000)

    with running_server(home) as client:
        hook("Stop", "one")
        assert "bullet points" in hook("SessionStart", "two", source="startup")
        recalled = hook("UserPromptSubmit", "two", prompt="Where does our staging server run?")
        assert "Frankfurt" in recalled and "bullet points" not in recalled
        assert hook("UserPromptSubmit", "two", prompt="Where does our staging server run?") == ""
        assert "bullet points" in hook("SessionStart", "two", source="compact")
        bound = bearer(issue_token(home, "guest", "bound"))
        assert client.post("/turns/before", json={"turn": {"session": "two"}}, headers=bound).status_code == 403
        assert client.post("/turns/before", json={"turn": {"session": "two"}}, headers=bearer("x")).status_code == 401


def test_the_installed_hook_lets_the_prompt_through_while_the_server_starts(folder, home):
    claude_code.connect(home, "main")
    [[hook]] = [group["hooks"] for group in read(folder / "settings.json")["hooks"]["UserPromptSubmit"]]
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "Hello"})
    with home.lock(LOCK):
        done = subprocess.run(hook["command"], shell=True, input=event, capture_output=True, text=True, check=True)
    assert done.stdout == "" and "still starting" in done.stderr


def test_a_server_that_a_hook_started_logs_no_sign_in_link_and_ends_with_the_connection(folder, configure):
    home = configure("[server]\nport = 0")
    claude_code.connect(home, "main")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "Hello"}
    command = [sys.executable, "-m", claude_hook.__name__, home.path, "main"]
    subprocess.run(command, input=json.dumps(event), text=True, check=True)
    log = home.logs / "memory-server.log"
    try:
        eventually(lambda: "Memory page" in log.read_text())
    finally:
        claude_code.disconnect(home)
    eventually(lambda: not is_held(home, LOCK))
    assert "sign-in" not in log.read_text()
    with pytest.raises(TridentError, match="not connected"):
        claude_hook.handle(home.path, "main", event)
