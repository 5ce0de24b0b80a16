"""OpenClaw's own command makes every change to OpenClaw, since it validates them and tells a running gateway."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from trident.connect.record import Change
from trident.errors import TridentError
from trident.sources.masking import mask

TIMEOUT_SECONDS = 600


class OpenClaw:
    def __init__(self, state: Path) -> None:
        program = shutil.which("openclaw")
        if not program:
            raise TridentError("The `openclaw` command is not on PATH. Install OpenClaw, or add its folder to PATH.")
        self.program, self.state = program, state

    def run(self, *arguments: str, stdin: str = "") -> str:
        name = f"`openclaw {' '.join(arguments[:2])}`"
        try:
            done = subprocess.run(
                [self.program, *arguments],
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_SECONDS,
                env=os.environ | {"OPENCLAW_STATE_DIR": str(self.state), "NO_COLOR": "1"},
            )
        except subprocess.TimeoutExpired:
            raise TridentError(f"{name} did not end. See `openclaw doctor`, then run this again.") from None
        if done.returncode:
            said = mask((done.stderr.strip() or done.stdout.strip())[-1500:])
            raise TridentError(f"{name} failed. Correct the cause, and run this again. It said:\n{said}")
        return done.stdout

    def apply(self, changes: list[Change]) -> None:
        patch: dict[str, Any] = {}
        for change in changes:
            table = patch
            for name in change.key[:-1]:
                table = table.setdefault(name, {})
            table[change.key[-1]] = change.after
        if patch:
            self.run("config", "patch", "--stdin", stdin=json.dumps(patch))
