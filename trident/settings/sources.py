"""Where transcripts come from, and whose words they are."""

from pydantic import field_validator

from trident.settings.section import Section
from trident.settings.values import Location, OneOrMore, UserPath


class Sources(Section):
    """[sources]"""

    paths: OneOrMore[UserPath] = ()
    """Files and folders that a sync with no path reads, beside OpenClaw's state folder."""
    exclude: OneOrMore[Location] = ()
    """Patterns such as `agent:main:cron:*`. A file, folder, agent, session or session key that matches is not read."""


class Owner(Section):
    """[owner]"""

    ids: OneOrMore[str] = ()
    """The owner's sender ids, bare or with their channel: `telegram:4711`. In JSON Lines, the owner's `speaker`."""

    @field_validator("ids")
    @classmethod
    def _without_stray_spaces(cls, ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(":".join(part.strip() for part in name.split(":")) for name in ids)
