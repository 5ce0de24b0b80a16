"""Copies snapshots to and from a git remote and a DVC remote. Nothing on either is ever replaced or deleted."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from trident.erasure.erase import finish_erasure, owe_erasure, owed_stage
from trident.errors import DamagedStoreError, TridentError
from trident.home import FLOWS_LOCK, Home
from trident.snapshots import cache, history, repository
from trident.snapshots.create import create_snapshot, has_work
from trident.snapshots.history import TAGS, Snapshot
from trident.snapshots.loading import open_snapshot
from trident.snapshots.restore import killed_restore, restore
from trident.snapshots.retention import collect_garbage
from trident.stages import Report
from trident.store.database import reading

_REMOTE = "trident"
_INCOMING = "refs/tags/incoming/"  # tags, so that DVC sees them; they count once their data has come
_URL = re.compile(r"[^/\\]{2,}:")  # a scheme or an SSH host, but not a Windows drive


@dataclass(frozen=True)
class Remotes:
    git: str
    dvc: str


def push(home: Home, git_remote: str | None = None, dvc_remote: str | None = None) -> Report:
    """The data goes first, so that the git remote never points at files that are not there."""
    remotes = _remotes(home, git_remote, dvc_remote)
    report = finish_erasure(home).add(_snapshot_changes(home))
    with home.lock(repository.LOCK):
        history.find_snapshot(home, None)
        _connect(home, remotes)
        if not _URL.match(remotes.git):
            repository.prepare_bare(home, Path(remotes.git))
        known = _on_remote(home, remotes)
        new = [snapshot for snapshot in history.list_snapshots(home) if snapshot.id not in known]
        whole = _whole(home, new)
        repository.dvc(home, "push", "--all-tags")
        if whole:
            repository.git_with_credentials(home, "push", "--", remotes.git, *(TAGS + s.id for s in whole))
    report.counts["pushed_snapshots"] = len(whole)
    report.problems += [f"Snapshot {s.id} is damaged, and was not pushed." for s in new if s not in whole]
    return report


def pull(home: Home, git_remote: str | None = None, dvc_remote: str | None = None) -> Report:
    """Fetch the snapshots that this machine lacks. Where there is no memory yet, restore the newest."""
    remotes = _remotes(home, git_remote, dvc_remote)
    with home.lock(FLOWS_LOCK):
        with home.lock(repository.LOCK):
            report = _fetch(home, remotes)
        snapshots = [snapshot for snapshot in history.list_snapshots(home) if not snapshot.before_restore]
        if not snapshots:
            raise TridentError(
                "The remote holds no whole snapshot. Check both addresses, or push from the old machine."
            )
        if killed_restore(home).get("keep"):  # a killed pull may have left the tables, and nothing else
            return report.add(restore(home))
        if _is_empty(home):
            newest = next((snapshot for snapshot in snapshots if snapshot.messages or snapshot.memories), snapshots[0])
            return report.add(restore(home, newest.id, keep_later_writes=True))
        report.add(finish_erasure(home))
    if report.counts["pulled_snapshots"]:
        report.notices.append("This machine's memory was left as it is. `trident snapshot restore ID` replaces it.")
    return report


def _snapshot_changes(home: Home) -> Report:
    try:
        return create_snapshot(home) if has_work(home) else Report()
    except DamagedStoreError as error:  # the earlier snapshots are then all the more worth pushing
        return Report(problems=[f"What changed since the last snapshot was not pushed. {error}"])


def _fetch(home: Home, remotes: Remotes) -> Report:
    report = Report()
    _connect(home, remotes)
    history.delete(home, history.list_snapshots(home, _INCOMING), _INCOMING)
    lacking = _on_remote(home, remotes) - {snapshot.id for snapshot in history.list_snapshots(home)}
    if lacking:
        owe_erasure(home, owed_stage(home) or "pulled")  # the remote may hold text that was erased here
        specs = [f"{TAGS}{snapshot_id}:{_INCOMING}{snapshot_id}" for snapshot_id in sorted(lacking)]
        repository.git_with_credentials(home, "fetch", "--no-tags", "--no-write-fetch-head", "--", remotes.git, *specs)
    incoming = history.list_snapshots(home, _INCOMING)
    try:
        repository.dvc(home, "fetch", "--all-tags")
    except TridentError as error:  # one incomplete snapshot must not hold back the others
        if not _whole(home, incoming):
            raise
        report.problems.append(str(error))
    whole = _whole(home, incoming)
    history.save(home, {snapshot: history.lock_of(home, snapshot, _INCOMING) for snapshot in whole})
    history.delete(home, incoming, _INCOMING)
    collect_garbage(home)
    report.counts["pulled_snapshots"] = len(whole)
    report.problems += [f"The DVC remote lacks files of snapshot {s.id}." for s in incoming if s not in whole]
    return report


def _remotes(home: Home, git_remote: str | None, dvc_remote: str | None) -> Remotes:
    """A folder given by flag is relative to the working directory, and one in the settings to the home."""
    settings = home.settings.snapshots
    if not ((git_remote or settings.git_remote) and (dvc_remote or settings.dvc_remote)):
        raise TridentError(
            "Name both remotes: pass --git-remote and --dvc-remote, "
            f"or set git_remote and dvc_remote under [snapshots] in {home.settings_file}."
        )
    return Remotes(
        _located(git_remote, Path.cwd()) if git_remote else _located(settings.git_remote, home.path),
        _located(dvc_remote, Path.cwd()) if dvc_remote else _located(settings.dvc_remote, home.path),
    )


def _located(remote: str, base: Path) -> str:
    return remote if _URL.match(remote) else str(base / Path(remote).expanduser())


def _connect(home: Home, remotes: Remotes) -> None:
    """Options that the user set on the DVC remote, such as its credentials, stay while its address does."""
    from dvc.config import Config, ConfigError

    repository.prepare(home)
    try:
        with Config(str(home.snapshots / ".dvc"), validate=False).edit("local") as config:
            config["core"]["remote"] = _REMOTE  # `--remote` is not enough: a push then also asks for the default
            if config["remote"].get(_REMOTE, {}).get("url") != remotes.dvc:
                config["remote"][_REMOTE] = {"url": remotes.dvc}
    except ConfigError as error:
        raise TridentError("DVC cannot use that remote. Give a folder, or a URL such as s3://bucket/path.") from error


def _on_remote(home: Home, remotes: Remotes) -> set[str]:
    listed = repository.git_with_credentials(home, "ls-remote", "--", remotes.git, f"{TAGS}*")
    return set(re.findall(rf"\t{TAGS}([0-9a-f]{{8}})$", listed, re.MULTILINE))


def _whole(home: Home, snapshots: list[Snapshot]) -> list[Snapshot]:
    """Those whose files all pass their checksums. DVC copies a damaged file without noticing."""
    whole, checked = [], set[str]()
    for snapshot in snapshots:
        with suppress(cache.DamagedSnapshotError):
            for checksum in set(open_snapshot(home, snapshot).values()) - checked:
                cache.read(home, checksum)
                checked.add(checksum)
            whole.append(snapshot)
    return whole


def _is_empty(home: Home) -> bool:
    try:
        with reading(home) as db:
            return not db.value("SELECT true FROM messages UNION ALL SELECT true FROM memories LIMIT 1")
    except DamagedStoreError:
        return True
