"""The Prefect server and the schedules."""

from pydantic import ConfigDict, Field, SecretStr

from trident.settings.section import Section


class Prefect(Section):
    """[prefect]"""

    port: int = Field(default=4217, ge=0, le=65535)
    """Where `trident up` serves Prefect's API and UI, on 127.0.0.1. 0 takes any free port."""
    api_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """A Prefect server of your own, such as `http://127.0.0.1:4200/api`. Trident then deploys there."""
    auth: SecretStr | None = None
    """`user:password` for that server."""
    api_key: SecretStr | None = None
    """The key for that server, if it is Prefect Cloud."""
    work_pool: str = Field(default="trident", pattern=r"^[\w.-]+$")
    """The work pool that Trident's worker creates and serves."""
    history_days: int = Field(default=7, ge=1)
    """Upkeep deletes Trident's runs from Prefect after this many days."""
    failures_before_notice: int = Field(default=3, ge=1)
    """You are notified when a job has failed, or left work undone, this many times in a row."""


class Schedules(Section):
    """[schedules] A cron line for any deployment, such as `backup = "0 3 * * *"`, or `"off"`."""

    # The keys are the deployments in prefect.yaml, and are checked against it.
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str | bool] = Field(init=False)
