"""Snapshots and their remotes."""

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from trident.settings.section import Section
from trident.settings.values import Location


class Snapshots(Section):
    """[snapshots]"""

    git_remote: Location = ""
    """The git repository that `push` and `pull` use for the pointers: a URL or a folder."""
    dvc_remote: Location = ""
    """The DVC remote that they use for the data: a folder, or a URL such as `s3://bucket/path`."""
    keep_daily: PositiveInt = 14
    """How many days keep their last snapshot."""
    keep_weekly: NonNegativeInt = 8
    """How many weeks keep their last snapshot. Named snapshots are always kept."""
    after_backup: str = ""
    """A shell command to run after each backup, such as one that snapshots the VPS."""
    after_backup_timeout_seconds: PositiveFloat = 1800
    """How long that command may take."""
