"""Thins out old snapshots, and frees the space that only they used."""

from collections.abc import Callable
from datetime import date, timedelta

from trident.home import Home
from trident.snapshots import cache, history, journal, repository
from trident.snapshots.history import Snapshot
from trident.stages import Report
from trident.store.database import LOCK as STORE_LOCK

PRE_UPDATE = "pre-update"  # the weekly job's name, and the only one that does not keep a snapshot for good


def prune(home: Home) -> Report:
    report = Report()
    with home.lock(repository.LOCK):
        snapshots = history.list_snapshots(home)
        kept = _kept(home, snapshots)
        dropped = [snapshot for snapshot in snapshots if snapshot.id not in kept]
        if dropped:
            repository.prepare(home)
            history.delete(home, dropped)
            collect_garbage(home)
        _trim_journal(home, {snapshot.id for snapshot in _last_of_each_day(home, snapshots)})
    report.counts["pruned_snapshots"] = len(dropped)
    return report


def collect_garbage(home: Home) -> None:
    """Delete the data and the git objects that no snapshot uses."""
    cache.keep_only(home, [snapshot.checksum for snapshot in history.list_snapshots(home)])
    repository.git(home, "reflog", "expire", "--expire=all", "--all")
    repository.git(home, "gc", "--quiet", "--force", "--prune=now")


def _kept(home: Home, snapshots: list[Snapshot]) -> set[str]:
    """Days and weeks are counted among those that have a snapshot, so a long pause loses none."""
    settings = home.settings.snapshots
    kept = _last_of_each_day(home, snapshots)
    kept += _last_of_each(home, snapshots, lambda day: day - timedelta(day.weekday()))[: settings.keep_weekly]
    kept += [snapshot for snapshot in snapshots if snapshot.name == PRE_UPDATE][: settings.keep_weekly]
    for snapshot in snapshots:
        undoes_a_restore = snapshot.before_restore and home.now() - snapshot.time < timedelta(settings.keep_daily)
        if snapshot.name not in ("", PRE_UPDATE) or undoes_a_restore:
            kept.append(snapshot)
    return {snapshot.id for snapshot in [*kept, history.latest(home)] if snapshot}


def _last_of_each_day(home: Home, snapshots: list[Snapshot]) -> list[Snapshot]:
    return _last_of_each(home, snapshots, lambda day: day)[: home.settings.snapshots.keep_daily]


def _last_of_each(home: Home, snapshots: list[Snapshot], period_of: Callable[[date], date]) -> list[Snapshot]:
    last: dict[date, Snapshot] = {}
    for snapshot in snapshots:
        if not snapshot.before_restore:
            last.setdefault(period_of(home.day_of(snapshot.time)), snapshot)
    return list(last.values())


def _trim_journal(home: Home, daily: set[str]) -> None:
    """Keep the writes since the oldest daily snapshot, so that any of those can be brought up to date."""
    with home.lock(STORE_LOCK):
        entries = list(journal.entries(home))
        if start := next((at for at, entry in enumerate(entries) if entry.get("snapshot") in daily), 0):
            journal.rewrite(home, entries[start:])
