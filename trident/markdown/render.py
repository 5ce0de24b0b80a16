"""The stage that keeps the markdown and the store in step, in both directions."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from trident.audience import MAIN_AGENT
from trident.errors import TridentError
from trident.home import Home
from trident.ids import make_id
from trident.markdown import audit_log, ontology
from trident.markdown.blocks import find_blocks, write_block
from trident.markdown.buckets import BucketWriter, touched
from trident.markdown.disk import read_text, sweep_drafts
from trident.markdown.entries import BLOCK
from trident.markdown.files import LEARNINGS_FOLDER, files_in
from trident.markdown.location import bucket_folder, folder_key, folder_of
from trident.markdown.records import load_buckets
from trident.stages import INLINE, Report, Runner
from trident.store.changes import count_waiting, settle, waiting
from trident.store.database import Database, reading, transaction
from trident.store.marks import get_mark, set_mark

_LAYOUT_MARK = "markdown.layout.{agent}"


class Place(NamedTuple):
    """Where an agent's files go, and under which settings."""

    agent: str
    folder: Path
    layout: list[str]
    last_layout: list[str] | None


def has_work(home: Home) -> bool:
    with reading(home) as db:
        return count_waiting(db, "markdown") > 0 or any(_is_behind(db, place) for place in _places(db))


def render(home: Home, runner: Runner = INLINE, *, everything: bool = False) -> Report:
    """Take in hand edits, then rewrite the files that changed.

    With `everything`, every block is rewritten from the store and no edit is taken in: for after a restore or
    an erasure, when the files are older than the store.
    """
    report = Report()
    with home.lock("markdown"):
        _render_changes(home, runner, report, everything)
        if any(count for name, count in report.counts.items() if name.endswith("_by_hand")):
            _render_changes(home, runner, report, everything)  # settles the changes that the edits made
    report.counts = +report.counts
    return report


def _render_changes(home: Home, runner: Runner, report: Report, everything: bool) -> None:
    with reading(home) as db:
        changes = waiting(db, "markdown")
        changed = db.column(
            "SELECT DISTINCT agent FROM memories SEMI JOIN (FROM changes WHERE layer = 'markdown') USING (id)"
        )
        places = [
            place for place in _places(db, everything) if place.agent in changed or everything or _is_behind(db, place)
        ]
    for place in places:
        _render_agent(home, place, runner, report, everything)
    if changes:
        with transaction(home) as db:
            settle(db, changes)


def _places(db: Database, everything: bool = False) -> list[Place]:
    home = db.home
    agents = {*db.column("SELECT agent FROM memories UNION SELECT agent FROM buckets"), *home.settings.workspaces}
    agents |= {MAIN_AGENT} if home.settings.workspace else set()
    if everything:  # a restored store may be older than an agent's first memory
        agents |= {unquote(folder.name) for folder in home.own_workspace(MAIN_AGENT).parent.glob("[!.]*/")}
    settings = home.settings.model_dump_json(include={"timezone", "kinds", "markdown"})
    places = []
    for agent in sorted(agents):
        folder = bucket_folder(home, agent, db)
        layout = [folder_key(home, agent, folder), make_id(settings, (folder / LEARNINGS_FOLDER).is_dir())]
        places.append(Place(agent, folder, layout, get_mark(db, _LAYOUT_MARK.format(agent=agent))))
    return places


def _is_behind(db: Database, place: Place) -> bool:
    return (
        place.layout != place.last_layout
        or ontology.is_behind(db, place.agent)
        or bool(touched(db.home, load_buckets(db, place.agent)))
        or audit_log.is_behind(place.folder, audit_log.latest_events(db, place.agent))
    )


def _render_agent(home: Home, place: Place, runner: Runner, report: Report, everything: bool) -> None:
    agent, folder = place.agent, place.folder
    everywhere = everything or place.layout != place.last_layout
    left = {home.workspace(agent), *([folder_of(home, agent, place.last_layout[0])] if place.last_layout else [])}
    left = left - {folder} if everywhere else set()
    BucketWriter(home, agent, folder, runner, report, trusts_files=not everything).update(everywhere, left)
    with reading(home) as db:
        events = audit_log.latest_events(db, agent)
    try:
        for old_folder in left:
            _move_out(old_folder, folder, report)
        written = audit_log.write(folder, events) + ontology.update(home, agent, folder, everywhere)
    except TridentError as error:
        report.add(Report(problems=[str(error)]))
        _set_layout(home, agent, [place.last_layout[0] if place.last_layout else "", ""])  # so that it is tried again
        return
    report.counts["files_written"] += written
    if everything:
        for parent in {(root / path).parent for root in (folder, *left) for path in files_in(root)}:
            sweep_drafts(parent)
    if place.layout != place.last_layout:
        _set_layout(home, agent, place.layout)
        if folder != home.workspace(agent):
            report.notices.append(
                f"Agent {agent} also talks to other people, who could be shown its workspace. "
                f"So its buckets are in {folder}, and reach you through recall and the memory tools."
            )


def _set_layout(home: Home, agent: str, layout: list[str]) -> None:
    with transaction(home) as db:
        set_mark(db, _LAYOUT_MARK.format(agent=agent), layout)


def _move_out(old_folder: Path, folder: Path, report: Report) -> None:
    """Carry over the blocks that other parts of Trident wrote, such as reflections, and leave nothing behind."""
    ontology.write(old_folder, {})
    for path in files_in(old_folder):
        try:
            blocks = find_blocks(read_text(old_folder / path))
        except TridentError as error:
            report.notices.append(str(error))
            continue
        for block in blocks:
            if block.name != BLOCK:
                write_block(folder / path, block.name, block.body)
                write_block(old_folder / path, block.name, "")
