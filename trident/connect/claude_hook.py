"""The command behind Claude Code's hooks. It runs on every prompt, so it imports next to nothing.

Whatever goes wrong, it ends within a second and with status 0: status 2 would block the prompt.
"""

import json
import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from trident.errors import TridentError
from trident.files import save_atomic
from trident.ids import make_id

TOKEN_NAME = "claude-code"
EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
SESSIONS = Path("connections", "claude-code-sessions")  # in the home
WAIT_MS = 850
PROMPT_CHARS = 100_000
MOST_IDS = 500

Json = dict[str, Any]


def handle(home: Path, agent: str, event: Json, wait_ms: int = WAIT_MS) -> str:
    """Returns the text to add to the model's context."""
    name, turn = event["hook_event_name"], {"agent": agent, "session": event["session_id"]}
    # Claude Code keeps what a hook adds, so each thing is said once until it starts or compacts again.
    told_file = home / SESSIONS / f"{make_id(event['session_id'])}.json"
    if name in ("SessionStart", "SessionEnd"):
        told_file.unlink(missing_ok=True)
    if name not in ("SessionStart", "UserPromptSubmit"):
        ended = {"transcript": event["transcript_path"], "reply": event.get("last_assistant_message") or ""}
        _post(home, "/turns/after", {"turn": turn, **ended}, wait_ms)
        return ""
    told = json.loads(told_file.read_bytes()) if told_file.exists() else {"standing": "", "ids": []}
    asked = {
        "turn": turn,
        "prompt": event.get("prompt", "")[-PROMPT_CHARS:],
        "seen": told["ids"],
        "compacted": event.get("source") == "compact",
        "wait_ms": wait_ms,
    }
    answer = _post(home, "/turns/before", asked, wait_ms)
    standing, ids = make_id(answer["standing"]), list(dict.fromkeys(told["ids"] + answer["ids"]))
    save_atomic(told_file, json.dumps({"standing": standing, "ids": ids[-MOST_IDS:]}).encode())
    return "\n".join(filter(None, [answer["standing"] if standing != told["standing"] else "", answer["context"]]))


def _post(home: Path, route: str, body: Json, wait_ms: int) -> Json:
    token = json.loads((home / "tokens.json").read_bytes()).get(TOKEN_NAME)
    if not token:  # a running Claude Code may keep its hooks after `disconnect`
        raise TridentError("it is not connected; `trident connect claude-code` connects it")
    if not _server_runs(home):
        _start_server(home)
        raise TridentError("its server is not up, and is being started")
    if not (home / "server.json").exists():
        raise TridentError("its server is still starting")
    url = json.loads((home / "server.json").read_bytes())["url"]
    headers = {"Authorization": f"Bearer {token['secret']}", "Content-Type": "application/json"}
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=wait_ms / 1000)) as connection:
        connection.request("POST", route, json.dumps(body, ensure_ascii=False).encode(errors="replace"), headers)
        response = connection.getresponse()
        if response.status != 200:
            raise TridentError(f"its server answered {response.status}")
        return dict(json.load(response))


def _server_runs(home: Path) -> bool:
    """A killed server leaves its address behind, but not its lock."""
    try:
        with FileLock(home / "locks" / "server.lock", timeout=0):
            return False
    except Timeout:
        return True


def _start_server(home: Path) -> None:
    (home / "logs").mkdir(exist_ok=True)
    with (home / "logs" / "memory-server.log").open("ab") as log:
        subprocess.Popen(
            [sys.executable, "-P", "-m", "trident", "serve", "--while-connected"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=home,
            env=os.environ | {"TRIDENT_HOME": str(home)},
            start_new_session=True,
        )


def main(home: str, agent: str) -> None:
    try:
        event = json.load(sys.stdin.buffer)
        if context := handle(Path(home), agent, event):
            output = {"hookEventName": event["hook_event_name"], "additionalContext": context}
            print(json.dumps({"hookSpecificOutput": output}))
    except Exception as error:
        print(f"trident: this turn goes on without it: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
