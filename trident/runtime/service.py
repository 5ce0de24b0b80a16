"""The file that makes the system run `trident up` at login: a systemd user unit, or a launchd agent."""

import os
import plistlib
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home

UNIT = "trident.service"
LABEL = "dev.trident.up"
# A service starts with a bare environment. These say where git, OpenClaw and the embedding model are.
CARRIED_OVER = ("PATH", "OPENCLAW_STATE_DIR", "OPENCLAW_HOME", "OPENCLAW_PROFILE", "HF_HOME", "XDG_CACHE_HOME")


@dataclass(frozen=True)
class InstalledService:
    path: Path
    start_with: list[str]
    left_out: list[str]  # TRIDENT_ variables, which may hold keys and belong in trident.toml


def install_service(home: Home, platform: str = sys.platform) -> InstalledService:
    command = [sys.executable, "-P", "-m", "trident", "up"]  # -P: a folder named trident must not be imported
    variables = {"TRIDENT_HOME": str(home.path)} | {
        name: os.environ[name] for name in CARRIED_OVER if name in os.environ
    }
    if platform == "darwin":
        path = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
        content = _launchd_agent(home, command, variables)
        start_with = [f"launchctl bootstrap gui/$(id -u) {shlex.quote(str(path))}"]
    elif platform == "linux":
        path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user" / UNIT
        content = _systemd_unit(command, variables)
        start_with = [
            "systemctl --user daemon-reload",
            f"systemctl --user enable --now {UNIT}",
            "loginctl enable-linger",
        ]
    else:
        raise TridentError(
            "This system has neither systemd nor launchd. On Windows, have Task Scheduler run "
            f'`"{sys.executable}" -m trident up` at logon, as docs/operations.md shows.'
        )
    save_atomic(path, content)
    left_out = sorted(name for name in os.environ if name.startswith("TRIDENT_") and name not in variables)
    return InstalledService(path, start_with, left_out)


def _systemd_unit(command: list[str], variables: dict[str, str]) -> bytes:
    lines = [
        "[Unit]",
        "Description=Trident memory",
        "",
        "[Service]",
        f"ExecStart={' '.join(map(_quoted, command))}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
        "KillMode=mixed",  # SIGTERM goes to `trident up` alone, which stops the rest in order
        "Restart=on-failure",
        "RestartSec=10",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join([*lines, ""]).encode()


def _quoted(text: str) -> str:
    """As systemd.syntax(7) wants it, with % doubled so that it is no specifier."""
    return '"' + text.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"})) + '"'


def _launchd_agent(home: Home, command: list[str], variables: dict[str, str]) -> bytes:
    home.logs.mkdir(exist_ok=True)
    return plistlib.dumps(
        {
            "Label": LABEL,
            "ProgramArguments": command,
            "EnvironmentVariables": variables,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "StandardOutPath": str(home.logs / "up.log"),
            "StandardErrorPath": str(home.logs / "up.log"),
        }
    )
