"""The deployments in prefect.yaml, with the user's schedules on top."""

from dataclasses import dataclass
from datetime import datetime
from importlib import import_module, resources
from typing import TYPE_CHECKING, Any

import yaml
from cronsim import CronSim, CronSimError

from trident.errors import TridentError
from trident.home import Home

if TYPE_CHECKING:
    from prefect import Flow

TAG = "trident"
CATCH_UP_TAG = "catch-up"


@dataclass(frozen=True)
class Deployment:
    name: str
    entrypoint: str
    parameters: dict[str, Any]
    cron: str | None

    def load_flow(self) -> "Flow[..., Any]":
        module, _, name = self.entrypoint.rpartition(".")
        flow: Flow[..., Any] = getattr(import_module(module), name)
        return flow

    def next_run(self, home: Home, after: datetime) -> datetime | None:
        return next(CronSim(self.cron, after.astimezone(home.zone)), None) if self.cron else None


def flow_name(deployment: str) -> str:
    """With a prefix, because the user's own server may have a flow called "sync"."""
    return f"trident-{deployment}"


def load_deployments(home: Home) -> dict[str, Deployment]:
    entries = yaml.safe_load(resources.files("trident").joinpath("prefect.yaml").read_text())["deployments"]
    crons = {entry["name"]: entry.get("schedules", [{}])[0].get("cron") for entry in entries}
    for key, value in (home.settings.schedules.model_extra or {}).items():
        name = key.lower().replace("_", "-")
        if name not in crons:
            raise TridentError(f"[schedules] names {key!r}, which is no deployment. They are: {', '.join(crons)}.")
        if value is not True:
            crons[name] = _read_cron(home, key, str(value))
    return {
        entry["name"]: Deployment(entry["name"], entry["entrypoint"], entry.get("parameters", {}), crons[entry["name"]])
        for entry in entries
    }


def _read_cron(home: Home, key: str, line: str) -> str | None:
    fields = line.split()
    if line.strip().lower() in ("off", "false"):
        return None
    try:
        if len(fields) != 5:  # cronsim would take a sixth field for seconds at the start, and Prefect at the end
            raise CronSimError("It needs five fields")
        CronSim(line, home.now())
    except CronSimError as error:
        raise TridentError(
            f'schedules.{key} = {line!r} is no cron line. {error}. Write one such as "20 4 * * *", or "off".'
        ) from None
    return " ".join(fields)
