"""Relates stored memories to each other, for when they were kept apart at first: under another audience, say."""

from collections.abc import Collection

from trident.home import Home
from trident.signals.change.commit import commit
from trident.signals.change.known import load_known
from trident.signals.change.ledger import Ledger
from trident.signals.statements import Statement
from trident.store.database import reading, transaction
from trident.store.memories import get_versions


def reconcile(home: Home, threads: Collection[str]) -> bool:
    """Join these threads with those that they repeat, outdate or are outdated by. Returns whether any was joined.

    Hold the signals lock.
    """
    if not threads:
        return False
    with reading(home) as db:
        memories = [version for version in get_versions(db, threads) if version.current]
    ledger = Ledger(load_known(home, [Statement(memory) for memory in memories]))
    for memory in memories:
        if (standing := ledger.known.versions[memory.id]).current:
            ledger.reconcile(standing)
    if ledger.outcome.merged:
        with transaction(home) as db:
            commit(db, ledger)
    return bool(ledger.outcome.merged)
