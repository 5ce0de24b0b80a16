"""Takes in what a turn said, from the agent's own transcript."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from pathlib import Path

from trident.erasure.erase import finish_erasure
from trident.home import Home
from trident.index.update import update_index
from trident.items import ItemType
from trident.lifecycle.tiers import record_uses
from trident.signals.classify import classify
from trident.sources.ingest import ingest
from trident.stages import Report
from trident.store.changes import waiting
from trident.store.database import reading, transaction
from trident.turns.turn import Turn

RECENT = timedelta(days=1)  # older messages are a backlog, which the flows take
MOST_ITEMS = 512


def capture(home: Home, turn: Turn, transcript: Path, used: Collection[str] = ()) -> Report:
    """Store, classify and index. `used` are the injected memories that the reply drew on."""
    report = finish_erasure(home)
    with reading(home) as db:
        last_change = db.value("SELECT coalesce(max(number), 0) FROM changes")
    key = turn.session if turn.session.startswith("agent:") else None
    report.add(ingest(home, [transcript], agent=turn.agent, session_key=key))
    report.add(classify(home, since=home.now() - RECENT, builtin_only=True))
    if used:
        with transaction(home) as db:
            record_uses(db, used)
    changed: defaultdict[ItemType, set[str]] = defaultdict(set)
    with reading(home) as db:
        for change in waiting(db, "index", after=last_change)[-MOST_ITEMS:]:
            changed[change.type].add(change.id)
    return report.add(update_index(home, only=changed)) if changed else report
