import json
import os
import sys

import pytest

from tests.support.transcripts import OpenClawState
from trident.notify import take_unread
from trident.routines.heartbeat import heartbeat


@pytest.fixture
def state(tmp_path, monkeypatch, clock):
    """The sample's store, with its subagent running."""
    state = OpenClawState(tmp_path / "openclaw")
    now = int(clock().timestamp() * 1000)
    subagent = "WHERE session_key LIKE '%:subagent:%'"
    state.execute(
        f"UPDATE session_nodes SET status = 'running', updated_at = ?, last_activity_at = ? {subagent}", now, now
    )
    state.execute(f"UPDATE session_windows SET transcript_updated_at = ? {subagent}", now)
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "openclaw"))
    return state


@pytest.fixture
def calls(state, tmp_path, monkeypatch):
    """An `openclaw` on the PATH that records how it is called."""
    program, log = tmp_path / "bin" / "openclaw", tmp_path / "calls.json"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\nimport json, sys\njson.dump(sys.argv[1:], open({str(log)!r}, 'w'))\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return log


def test_an_idle_subagent_is_flagged_once_and_not_cancelled(home, clock, calls):
    seen = []
    for minutes in (29, 1, 15):
        clock.advance(minutes=minutes)
        heartbeat(home)
        seen.append(take_unread(home, "main"))
    assert seen == [[], ["# Subagent idle\n\n- pdf-research: idle for 30 minutes."], []]
    assert not calls.exists()


def test_it_is_cancelled_when_the_user_turned_that_on(configure, clock, calls):
    clock.advance(minutes=30)
    assert heartbeat(configure("[heartbeat]\ncancel_idle_subagents = true")).counts["cancelled_subagents"] == 1
    *command, parameters = json.loads(calls.read_text())
    assert command == ["gateway", "call", "sessions.abort", "--params"]
    assert json.loads(parameters)["key"].startswith("agent:main:subagent:")


def test_a_cheaper_model_is_suggested_for_a_routine_task(home, state):
    state.execute("UPDATE session_windows SET model = 'claude-opus-4'")
    heartbeat(home)
    assert take_unread(home, "main") == []
    state.execute("UPDATE session_nodes SET label = 'summarise-inbox'")
    heartbeat(home)
    assert "a cheaper model than claude-opus-4 would do" in take_unread(home, "main")[0]
