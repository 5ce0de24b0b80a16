"""Where transcripts come from, and whose words they are."""

from pathlib import Path

from trident.settings.section import Section


class Sources(Section):
    """[sources]"""

    paths: tuple[Path, ...] = ()
    """Files and folders that a sync with no path reads, beside OpenClaw's state folder."""
    exclude: tuple[str, ...] = ()
    """Patterns such as `agent:main:cron:*`. A file, folder, agent, session or session key that matches is not read."""


class Owner(Section):
    """[owner]"""

    ids: tuple[str, ...] = ()
    """The owner's sender ids, bare or with their channel: `telegram:4711`. In JSON Lines, the owner's `speaker`."""
