"""Puts conversations through ingest and classify, and reads back what was kept."""

from datetime import UTC, datetime

from trident.signals.classify import classify
from trident.sources.ingest import ingest
from trident.store.database import reading, transaction
from trident.store.memories import select_memories

JANUARY, MARCH, JUNE, SEPTEMBER = (datetime(2025, month, 15, 9, tzinfo=UTC) for month in (1, 3, 6, 9))


def learn(home, *paths, **options):
    ingest(home, paths)
    return classify(home, **options)


def reply(text):
    return {"role": "assistant", "text": text}


def memories(home, condition="status = 'active' AND valid_until IS NULL"):
    with reading(home) as db:
        return select_memories(db, f"{condition} ORDER BY valid_from, text")


def texts(home):
    return [memory.text for memory in memories(home)]


def query(home, sql):
    with reading(home) as db:
        return db.column(sql)


def manage(home, action, memory, *arguments):
    """Apply a function of `lifecycle.manage` to a memory."""
    with transaction(home) as db:
        return action(db, memory, *arguments)


def turns_in(request):
    """The turns of a classifier's request that may yield a statement."""
    return [turn for conversation in request.data["conversations"] for turn in conversation if "n" in turn]


def reads(findings):
    """A script for the model server: for each turn that holds a key of `findings`, that statement.

    `repeats` and `replaces` name known memories by a part of their text.
    """

    def script(request):
        statements = []
        for turn in turns_in(request):
            for quote, found in findings.items():
                if quote in turn["text"]:
                    found = {"text": found} if isinstance(found, str) else dict(found)
                    for field in found.keys() & {"repeats", "replaces"}:
                        found[field] = [known["n"] for known in request.data["known"] if found[field] in known["text"]]
                    statements.append({"message": turn["n"], "quote": quote, "kind": "fact"} | found)
        return {"statements": statements}

    return script
