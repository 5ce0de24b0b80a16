"""The stages of an erasure. Each can be run again from its start."""

from trident.erasure.damaged import erase_from_damaged
from trident.erasure.database import compact, erase_from_store
from trident.erasure.files import erase_from_files
from trident.erasure.index import erase_from_index
from trident.erasure.rewriting import discard_export, erase_from_snapshots, predating
from trident.erasure.runs import erase_from_runs
from trident.erasure.tombstones import Tombstones
from trident.home import Home
from trident.index.update import update_index
from trident.markdown.location import agents
from trident.markdown.render import render
from trident.snapshots import history
from trident.snapshots.create import create_snapshot
from trident.stages import Report
from trident.store.database import reading


def hide(home: Home, tombstones: Tombstones) -> Report:
    """Afterwards no command or tool can show the text."""
    with reading(home) as db:
        everyone = agents(db)
    erase_from_store(home, tombstones)
    problems = update_index(home).problems + render(home, everything=True).problems
    problems += erase_from_damaged(home, tombstones)
    return Report(problems=problems + erase_from_files(home, everyone, tombstones))


def purge(home: Home, tombstones: Tombstones) -> Report:
    """Afterwards it is in no byte under the home."""
    problems = erase_from_index(home, tombstones).problems + erase_from_runs(home, tombstones)
    compact(home)  # after the index, whose rewrite would come on top of the memory that DuckDB keeps
    discard_export(home)
    snapshots = history.list_snapshots(home)
    report = erase_from_snapshots(home, snapshots, tombstones)
    if snapshots:
        problems += create_snapshot(home).problems  # a push sends new snapshots only, and this carries the tombstones
    return report.add(Report(problems=problems))


def clean_pulled(home: Home, tombstones: Tombstones) -> Report:
    return erase_from_snapshots(home, predating(home), tombstones)
