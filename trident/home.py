"""Trident's folder, with the settings and the clock that apply to it."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path
from threading import RLock
from urllib.parse import quote
from zoneinfo import ZoneInfo

from filelock import FileLock

from trident.audience import MAIN_AGENT
from trident.errors import TridentError
from trident.heaps import share_heaps
from trident.settings import SETTINGS_FILE, Settings, load_settings

Clock = Callable[[], datetime]

FLOWS_LOCK = "flows"
LOCK_POLL_SECONDS = 0.002  # writers hold a lock for milliseconds; the default poll would dominate


def system_clock() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Home:
    path: Path
    settings: Settings
    now: Clock = system_clock

    @classmethod
    def open(cls, path: str | os.PathLike[str] | None = None, clock: Clock = system_clock) -> "Home":
        share_heaps()
        folder = Path(path or os.environ.get("TRIDENT_HOME") or "~/.trident").expanduser().resolve()
        try:
            (folder / "locks").mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)
        except OSError as error:
            raise TridentError(
                f"Cannot use {folder} as Trident's home: {error.strerror}. Set TRIDENT_HOME to a folder of yours."
            ) from error
        return cls(folder, load_settings(folder / SETTINGS_FILE), clock)

    @property
    def settings_file(self) -> Path:
        return self.path / SETTINGS_FILE

    @property
    def database(self) -> Path:
        return self.path / "memory.duckdb"

    @property
    def index(self) -> Path:
        return self.path / "index"

    @property
    def snapshots(self) -> Path:
        return self.path / "snapshots"

    @property
    def prefect(self) -> Path:
        return self.path / "prefect"

    @property
    def prefect_database(self) -> Path:
        return self.prefect / "prefect.db"

    @property
    def backups(self) -> Path:
        return self.path / "backups"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    def day_of(self, time: datetime) -> date:
        return time.astimezone(self.zone).date()

    def own_workspace(self, agent: str) -> Path:
        """The agent's folder inside the home. Its name is escaped, so no agent name leads outside."""
        return self.path / "workspaces" / quote(agent, safe="").replace(".", "%2E")

    def workspace(self, agent: str) -> Path:
        """The workspace that the user chose for the agent, or else its folder inside the home."""
        chosen = self.settings.workspace if agent == MAIN_AGENT else None
        chosen = chosen or self.settings.workspaces.get(agent)
        return (self.path / chosen.expanduser()).resolve() if chosen else self.own_workspace(agent)

    @contextmanager
    def lock(self, name: str, timeout_seconds: float = -1) -> Iterator[None]:
        """Exclude other threads and processes. A thread may nest it, and a killed holder releases it."""
        among_threads, among_processes = _locks(self.path / "locks" / f"{name}.lock")
        with ExitStack() as held:
            try:
                if not among_threads.acquire(timeout=timeout_seconds):
                    raise TimeoutError
                held.callback(among_threads.release)
                held.enter_context(among_processes.acquire(timeout_seconds, LOCK_POLL_SECONDS))
            except TimeoutError as error:
                raise TridentError(f"Another Trident process holds the {name} lock. Try again when it ends.") from error
            yield


@cache
def _locks(path: Path) -> "tuple[RLock, FileLock]":
    """Threads queue on the first, so that only one of them polls the file."""
    return RLock(), FileLock(path, is_singleton=True)
