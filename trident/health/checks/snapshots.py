"""Whether memory could be brought back."""

import shutil
from datetime import timedelta

from trident.errors import TridentError
from trident.health.checks.definition import NotApplicable, check, when
from trident.home import Home
from trident.snapshots import create, history, restore
from trident.store.database import reading

MAX_UNSAVED = timedelta(days=2)


@check("Install git, and put it on the PATH.")
def git(home: Home) -> str:
    if not (found := shutil.which("git")):
        raise TridentError("There is no git on the PATH, so no snapshot can be taken or restored.")
    return f"Snapshots use {found}."


@check("Run `trident snapshot create`. `trident up` takes one every day.", needs="store")
def snapshot_age(home: Home) -> str:
    last = history.latest(home)
    with reading(home) as db:
        unsaved_since = db.value(
            "SELECT min(ingested_at) "
            "FROM (SELECT ingested_at FROM messages UNION ALL SELECT ingested_at FROM memories) "
            "WHERE $1::TIMESTAMPTZ IS NULL OR ingested_at > $1",
            [last and last.time],
        )
    if unsaved_since and home.now() - unsaved_since > MAX_UNSAVED and create.has_work(home):
        raise TridentError(f"What was stored since {when(home, unsaved_since)} is in no snapshot.")
    if last is None:
        raise NotApplicable("There is no snapshot yet.")
    return f"The last snapshot was taken at {when(home, last.time)}."


@check("Run `trident snapshot create`, which replaces damaged files, or `trident snapshot pull`.", needs="git")
def trial_restore(home: Home) -> str:
    if not (last := history.latest(home)):
        raise NotApplicable("There is no snapshot yet.")
    counts = restore.trial_restore(home).counts
    return f"Snapshot {last.id} restores. Messages: {counts['messages']:,}. Memory versions: {counts['memories']:,}."
