"""Settings: trident.toml, overridden by TRIDENT_<KEY> and TRIDENT_<SECTION>__<KEY>."""

import tomllib
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from trident.errors import TridentError
from trident.settings.kinds import BUILT_IN_KINDS, Kind
from trident.settings.lifecycle import Conversations, Tiers, Tuning
from trident.settings.llm import Llm
from trident.settings.markdown import Markdown
from trident.settings.prefect import Prefect, Schedules
from trident.settings.recall import Recall
from trident.settings.routines import Guard, Heartbeat, Notify
from trident.settings.search import Embedding, Search
from trident.settings.server import Server
from trident.settings.snapshots import Snapshots
from trident.settings.sources import Owner, Sources
from trident.settings.values import UserPath

SETTINGS_FILE = "trident.toml"


def _host_timezone() -> str:
    from tzlocal import get_localzone_name

    return get_localzone_name() or "UTC"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TRIDENT_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    timezone: str = Field(default_factory=_host_timezone)
    """Dates the daily logs and the schedules. The default is the machine's."""
    workspace: UserPath | None = None
    """The main agent's workspace. The default is `workspaces/main` in the home."""
    workspaces: dict[str, UserPath] = {}
    """Workspaces by agent."""
    kinds: dict[str, Kind] = {}
    """Kinds to add or change, by name."""
    owner: Owner = Field(default_factory=Owner)
    sources: Sources = Field(default_factory=Sources)
    llm: Llm = Field(default_factory=Llm)
    embedding: Embedding = Field(default_factory=Embedding)
    search: Search = Field(default_factory=Search)
    recall: Recall = Field(default_factory=Recall)
    tiers: Tiers = Field(default_factory=Tiers)
    tuning: Tuning = Field(default_factory=Tuning)
    conversations: Conversations = Field(default_factory=lambda: Conversations.model_validate({}))
    markdown: Markdown = Field(default_factory=Markdown)
    snapshots: Snapshots = Field(default_factory=Snapshots)
    prefect: Prefect = Field(default_factory=Prefect)
    schedules: Schedules = Field(default_factory=Schedules)
    server: Server = Field(default_factory=Server)
    heartbeat: Heartbeat = Field(default_factory=Heartbeat)
    notify: Notify = Field(default_factory=Notify)
    guard: Guard = Field(default_factory=Guard)

    @field_validator("timezone")
    @classmethod
    def _name_a_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            zones = {zone.lower(): zone for zone in available_timezones()}
        if known := zones.get(name.strip().lower().replace(" ", "_")):
            return known
        raise ValueError(f"{name!r} is not a time zone such as Europe/Lisbon")

    @field_validator("workspace", mode="before")
    @classmethod
    def _take_empty_as_unset(cls, path: object) -> object:
        return path or None

    @field_validator("kinds")
    @classmethod
    def _extend_built_in_kinds(cls, kinds: dict[str, Kind]) -> dict[str, Kind]:
        return BUILT_IN_KINDS | {
            name: BUILT_IN_KINDS.get(name, kind).model_copy(update=kind.model_dump(exclude_unset=True))
            for name, kind in kinds.items()
        }

    @field_validator("tiers")
    @classmethod
    def _name_known_kinds(cls, tiers: Tiers, info: ValidationInfo) -> Tiers:
        kinds = info.data.get("kinds")  # absent if they have a fault of their own
        for name in tiers.never_archive:
            if kinds and name not in kinds:
                raise ValueError(f"never_archive holds {name!r}, which is not a kind. Choose from {', '.join(kinds)}")
        return tiers

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(path: Path) -> Settings:
    try:
        return Settings(**read_toml(path))
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {_reason(fault)}" for fault in error.errors())
        raise TridentError(f"Bad setting in {path} or a TRIDENT_ variable. {faults}.") from None
    except SettingsError as error:
        raise TridentError(f"Bad TRIDENT_ variable: {error}. Lists and tables are written as JSON.") from None


def read_toml(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise TridentError(f"{path} is not in UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise TridentError(
            f"{path} is not TOML: {error}. Text goes in straight quotes, a Windows path in single ones, "
            "and true and false in lower case."
        ) from None


def _reason(fault: ErrorDetails) -> str:
    if fault["type"] == "extra_forbidden":
        return "there is no such key here. Check its spelling, and the [table] above it"
    return fault["msg"].removeprefix("Value error, ")
