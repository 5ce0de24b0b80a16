"""The snapshot folder's own git and DVC repository, and the only place that starts either program."""

import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home

LOCK = "snapshots"
STAGE = "snapshot"
OUTPUT = "export"

_SCAFFOLD = {
    ".gitignore": f"/{OUTPUT}\n/local\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
}
TRACKED = (*_SCAFFOLD, "dvc.yaml", "dvc.lock")

_FULL_BYTES = 1 << 20
_MADE_FIRST = ("HEAD", "config", "refs")  # by `git init`, which makes `objects` last
_GIT_OPTIONS = (f"core.hooksPath={os.devnull}", "core.fsync=all", "gc.auto=0", "core.logAllRefUpdates=false")
# What a calling git, such as one that runs a hook, sets to point at its own repository.
_GIT_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


def exists(home: Home) -> bool:
    return (home.snapshots / ".git" / "HEAD").exists()


def local_folder(home: Home) -> Path:
    """State that is neither versioned nor pushed."""
    return home.snapshots / "local"


def prepare(home: Home) -> None:
    """Make the repository usable. Call it under the snapshots lock: any other lock is a killed process's."""
    for name, content in _SCAFFOLD.items():
        save_atomic(home.snapshots / name, content.encode())
    save_atomic(home.snapshots / "dvc.yaml", files("trident").joinpath("dvc.yaml").read_bytes())
    git_folder = home.snapshots / ".git"
    for stale in [*git_folder.glob("*.lock"), *git_folder.glob("refs/**/*.lock"), home.snapshots / ".dvc/tmp/rwlock"]:
        stale.unlink(missing_ok=True)
    if not (git_folder / "objects" / "pack").exists() or not exists(home):
        git(home, "init", "--quiet", "--template=", "--initial-branch=main")


def prepare_bare(home: Home, folder: Path) -> None:
    """Make a repository to push to, if the folder is missing, is empty, or holds an unfinished one."""
    if any(path.name.removesuffix(".lock") not in _MADE_FIRST for path in folder.glob("*")):
        return
    for stale in folder.glob("*.lock"):
        stale.unlink()
    if not folder.parent.is_dir():  # more likely a disk that is not mounted than a folder to make
        raise TridentError(f"{folder.parent} does not exist. Create or mount it, and push again.")
    _run(home, "git init", ["git", "init", "--quiet", "--bare", "--template=", str(folder)], _users_environment(), b"")


def git(home: Home, *arguments: str, stdin: bytes = b"") -> str:
    """Local work, which the user's configuration, hooks and signing have no say in."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return _git(home, arguments, environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}, stdin)


def git_with_credentials(home: Home, *arguments: str) -> str:
    """Work with a remote, which needs the user's keys, credential helpers and proxies."""
    return _git(home, arguments, _users_environment(), b"")


def dvc(home: Home, *arguments: str) -> None:
    """DVC's Python API changes the working directory and prints, so it gets a process of its own."""
    environment = _users_environment() | {"DVC_SITE_CACHE_DIR": str(local_folder(home) / "dvc")}
    _run(home, f"dvc {arguments[0]}", [sys.executable, "-m", "dvc", *arguments], environment, b"")


def _users_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _GIT_LOCATION}


def _git(home: Home, arguments: tuple[str, ...], environment: dict[str, str], stdin: bytes) -> str:
    options = [part for option in _GIT_OPTIONS for part in ("-c", option)]
    # Naming the folder keeps git from falling back on a repository that the home lies in.
    command = ["git", "--git-dir=.git", "--work-tree=.", *options, *arguments]
    try:
        return _run(home, f"git {arguments[0]}", command, environment, stdin)
    except FileNotFoundError as error:
        raise TridentError("Snapshots need git, which is not on the PATH. Install it, and try again.") from error


def _run(home: Home, name: str, command: list[str], environment: dict[str, str], stdin: bytes) -> str:
    done = subprocess.run(command, cwd=home.snapshots, env=environment, input=stdin, capture_output=True)
    if done.returncode:
        from trident.sources.masking import mask

        if shutil.disk_usage(home.snapshots).free < _FULL_BYTES:  # DVC may only say "disk I/O error"
            raise TridentError(f"The disk under {home.snapshots} is full. Free some space, and run the command again.")
        reason = " ".join(mask(done.stderr.decode(errors="replace")).split())
        raise TridentError(f"`{name}` failed in {home.snapshots}: {reason[:600]}")
    return done.stdout.decode(errors="replace")
