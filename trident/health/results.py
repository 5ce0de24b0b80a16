"""What a health check found. The last run is kept in a small file, so that it can be shown without running again."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from trident.files import save_atomic
from trident.home import Home

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Result:
    name: str
    status: Status
    detail: str  # what was found, or why the check does not apply; never conversation text
    remedy: str = ""
    of_data: bool = False  # it examines the memory itself, so a rollback can mend it


@dataclass(frozen=True)
class Results:
    time: datetime
    checks: list[Result]

    def having(self, status: Status) -> list[Result]:
        return [check for check in self.checks if check.status == status]


_FORMAT = TypeAdapter(Results)


def last_results(home: Home) -> Results | None:
    """None until the checks have run."""
    try:
        return _FORMAT.validate_json(_path(home).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def save_results(home: Home, results: Results) -> None:
    save_atomic(_path(home), _FORMAT.dump_json(results))


def _path(home: Home) -> Path:
    return home.path / "health.json"
