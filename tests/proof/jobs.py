"""The stages of each flow, without Prefect, and the small homes that they start from."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from trident import Memory
from trident.erasure.erase import finish_erasure
from trident.errors import NotFoundError
from trident.index.update import maintain_index, rebuild_index, update_index
from trident.lifecycle.tiers import decay
from trident.lifecycle.tuning import tune
from trident.markdown.notes import ingest_notes
from trident.markdown.render import render
from trident.routines.briefing import send_briefing
from trident.routines.heartbeat import heartbeat
from trident.routines.reflection import reflect
from trident.runtime.backlog import layer_has_work
from trident.signals.classify import classify
from trident.snapshots.backup import back_up
from trident.snapshots.create import create_snapshot
from trident.snapshots.remotes import pull
from trident.snapshots.restore import restore
from trident.snapshots.retention import prune
from trident.sources.ingest import ingest
from trident.stages import Report
from trident.summaries.build import summarise

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
SECRET = "Zelnikov"
EARLIER = {
    "owner": [
        "I work at Acme.",
        "We decided to use Postgres for the billing project.",
        f"My therapist is called {SECRET}.",
        "I prefer short answers.",
        "The audit is due on 13 March.",
    ],
    "group:7": ["We decided to meet in the library."],
}
LATER = {
    "owner": ["I now work at Birch.", "No, that's wrong: the billing database is in Frankfurt.", "I love olives."],
    "sender:eve": ["I live in Tartu."],
}


@dataclass(frozen=True)
class Job:
    run: Callable  # takes the home, and returns a Report
    prepare: Callable = lambda home: None  # takes a copy of the usual home
    days_later: int = 8
    with_model: bool = False


def write_history(folder, conversations, start):
    folder.mkdir(exist_ok=True)
    for number, (audience, said) in enumerate(conversations.items()):
        session = f"{start:%m%d}-{number}"
        turns = [turn for text in said for turn in (("user", text), ("assistant", "Understood."))]
        lines = [
            {"session": session, "id": f"{session}-{n}", "audience": audience, "role": role, "text": text}
            | {"time": (start + timedelta(minutes=n)).isoformat()}
            for n, (role, text) in enumerate(turns)
        ]
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def chats(home):
    return home.path.parent / "chats"


def make_usual_home(home):
    """A synced history, a snapshot named `first`, and a write that only the store and the journal have."""
    write_history(chats(home), EARLIER, START)
    Memory(home).remember("Staging runs on the blue cluster.")
    sync(home)
    create_snapshot(home, "first")
    Memory(home).remember("The spare key is under the red pot.")


def in_order(home, *stages):
    report = finish_erasure(home)
    for stage in stages:
        report.add(stage(home))
    return report


def when_needed(layer, stage):
    return lambda home: stage(home) if layer_has_work(home, layer) else Report()


VIEWS = (when_needed("render", render), when_needed("embed", update_index))
DERIVED = (when_needed("summarise", summarise), *VIEWS, when_needed("snapshot", create_snapshot))


def read_sources(home):
    if not layer_has_work(home, "ingest", paths=[str(chats(home))]):
        return Report()
    return ingest(home, [chats(home)]).add(ingest_notes(home, {}))


def sync(home):
    return in_order(home, read_sources, when_needed("classify", classify), *DERIVED)


def backfill(home):
    return in_order(home, read_sources, update_index, lambda home: classify(home, reclassify=True), *DERIVED)


def start_empty(home):
    shutil.rmtree(home.path)


def add_transcripts(home):
    write_history(chats(home), LATER, START + timedelta(days=7))


def add_news(home):
    add_transcripts(home)
    edit_by_hand(home)


def edit_by_hand(home):
    path = home.workspace("main") / "MEMORY.md"
    text = path.read_text()
    assert "short answers" in text
    path.write_text(text.replace("short answers", "brief answers") + "\n## Mine\n\nThe boiler is serviced in May.\n")


def move_on(home):
    add_news(home)
    sync(home)


def lose_database(home):
    home.database.write_bytes(b"not a database")


def set_remotes(home):
    outside = home.path.parent
    home.settings_file.write_text(
        f"[snapshots]\nkeep_daily = 1\nkeep_weekly = 1\n"
        f"git_remote = '{outside / 'pointers'}'\ndvc_remote = '{outside / 'data'}'\n"
    )


def move_to_new_machine(home):
    set_remotes(home)
    back_up(type(home).open(home.path, home.now))
    start_empty(home)


def pull_from_remotes(home):
    return pull(home, str(home.path.parent / "pointers"), str(home.path.parent / "data"))


def hard_forget(home):
    with suppress(NotFoundError):  # a rerun first finishes the erasure, and then finds nothing
        Memory(home).forget(matching=SECRET, hard=True, confirm=True)
    return Report()


def write_by_hand(home):
    """As a client would: a write that was acknowledged is never sent again."""
    memory = Memory(home)

    def id_of(words):
        return next(entry.id for entry in memory.list() + memory.list(forgotten=True) if words in entry.text)

    def remember_once(text, **options):
        """One that was stored just before the fault would be strengthened, and then rank higher."""
        if text not in [entry.text for entry in memory.list()]:
            memory.remember(text, **options)

    writes = [
        lambda: remember_once("The wiki is hosted on Fernbox."),
        lambda: memory.log("Rotated the staging certificate."),
        lambda: memory.pin(id_of("blue cluster")),
        lambda: memory.edit(id_of("spare key"), "The spare key is with the neighbour."),
        lambda: memory.forget(id_of("Postgres")),
        lambda: memory.forget(id_of("Acme")),
        lambda: memory.restore(id_of("Acme")),
        lambda: remember_once("The club's door code is 4412.", audience="group:7"),
    ]
    for number, write in enumerate(writes):
        receipt = home.path.parent / f"acknowledged-{number}"
        if not receipt.exists():
            write()
            receipt.touch()
    return in_order(home, *VIEWS)


JOBS = {
    "first-sync": Job(sync, start_empty),
    "sync": Job(sync, add_transcripts),
    "sync-with-edits": Job(sync, add_news),
    "backfill": Job(backfill, add_transcripts, with_model=True),
    "rebuild": Job(
        lambda home: in_order(home, VIEWS[0], lambda home: render(home, everything=True), rebuild_index), edit_by_hand
    ),
    "routines": Job(lambda home: in_order(home, heartbeat, decay, tune, send_briefing, reflect, *VIEWS), days_later=10),
    "backup": Job(lambda home: in_order(home, back_up, maintain_index, prune), set_remotes),
    "writes": Job(write_by_hand),
    "hard-forget": Job(hard_forget),
    "restore": Job(lambda home: restore(home, "first"), move_on),
    "repair": Job(restore, lose_database),
    "pull": Job(pull_from_remotes, move_to_new_machine),
}
