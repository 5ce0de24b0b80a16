"""Carries out an approved plan. The originals are only read."""

from collections import defaultdict

from trident.erasure.erase import finish_erasure
from trident.erasure.files import rename_backups
from trident.erasure.tombstones import load_tombstones
from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home
from trident.ids import make_id
from trident.markdown.disk import read_text
from trident.markdown.notes import ingest_notes
from trident.migrate.lossless_claw import import_database
from trident.migrate.memories import store_memories
from trident.migrate.plan import Plan
from trident.runtime.launch import taking_turn
from trident.snapshots.create import create_snapshot
from trident.snapshots.history import find_snapshot
from trident.sources.ingest import ingest
from trident.sources.masking import mask
from trident.stages import Report

SNAPSHOT_NAME = "before-migrate"


def migrate(home: Home, plan: Plan) -> Report:
    """It fills the store. A sync then classifies, renders and indexes what is new."""
    report = Report(problems=list(plan.problems))
    report.counts.update(new_notes=0, new_memories=0, new_messages=0, new_summaries=0)
    with taking_turn(home):
        finish_erasure(home)
        report.notices += _back_up(home, plan)
        databases = [route for route in plan.routes if route.type == "lossless-claw"]
        if databases:  # the transcripts go first: they know the senders, and their messages are not stored twice
            for paths in [(), *([state] for state in plan.states if (state / "agents").is_dir())]:
                report.counts["new_messages"] += ingest(home, paths).counts["new_messages"]
        for route in databases:
            try:
                report.add(import_database(home, route.path, route.agent))
            except TridentError as error:
                report.problems.append(str(error))
        folders = defaultdict(list)
        for agent, folder in plan.workspaces:
            folders[agent].append(folder)
        return report.add(ingest_notes(home, folders)).add(store_memories(home, plan.memories))


def _back_up(home: Home, plan: Plan) -> list[str]:
    if problems := create_snapshot(home, SNAPSHOT_NAME).problems:
        raise TridentError(f"Nothing was migrated. {' '.join(problems)}")
    notices = [f"To undo the migration, run `trident snapshot restore {find_snapshot(home, None).id}`."]
    tombstones = load_tombstones(home)
    for _, folder in plan.workspaces:
        files = [route.path for route in plan.routes if route.type == "markdown" and route.path.is_relative_to(folder)]
        texts = {path.relative_to(folder): tombstones.scrub(mask(read_text(path))) for path in files}
        copy = home.backups / f"{folder.name}-{make_id(folder, texts)[:8]}"
        for path, text in texts.items():
            save_atomic(copy / path, text.encode())
        notices.append(f"The files of {folder} are copied, with credentials masked, to {copy}.")
    rename_backups(home, tombstones)
    return notices
