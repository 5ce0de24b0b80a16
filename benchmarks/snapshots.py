"""Measures the space that snapshots take, and what a snapshot and a restore cost as the store grows."""

import json
import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

import typer

from trident.home import Home
from trident.ids import make_id
from trident.lifecycle import manage, tiers
from trident.markdown.render import render
from trident.snapshots.create import create_snapshot, has_work
from trident.snapshots.restore import trial_restore
from trident.store.changes import announce
from trident.store.database import transaction
from trident.store.memories import Evidence, add_memories, new_memory, select_memories
from trident.summaries.build import summarise

MESSAGES_A_MEMORY = 10
KINDS = ("fact", "fact", "preference", "decision", "project", "lesson")

app = typer.Typer(add_completion=False)


class History:
    """Invented conversations, in words with Zipf's frequencies, so that they compress about as prose does."""

    def __init__(self, folder: Path) -> None:
        self.time = datetime(2026, 3, 1, 12, tzinfo=UTC)
        self.home = Home.open(folder, lambda: self.time)
        self.random = random.Random(1)
        self.count = 0
        letters = "eeeettaaooiinnsshrdlcumwfgypb"
        self.words = ["".join(self.random.choices(letters, k=2 + rank.bit_length() // 2)) for rank in range(20_000)]
        self.weights = list(accumulate(1 / rank for rank in range(1, 20_001)))

    def sentence(self) -> str:
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=12)).capitalize() + "."

    def talk(self, count: int) -> None:
        """Users say two sentences and the assistant six. One message in ten yields a memory."""
        messages, memories, evidence = [], [], []
        shared = {"agent": "main", "audience": "owner"}
        for number in range(self.count, self.count + count):
            role = "assistant" if number % 2 else "user"
            said = [self.sentence() for _ in range(6 if number % 2 else 2)]
            when, message_id, text = self.time + timedelta(seconds=number % 1000), make_id(number), " ".join(said)
            messages.append(
                shared
                | {"id": message_id, "source_id": message_id[:8], "conversation": make_id("talk", number // 20)}
                | {"conversation_kind": "main", "position": number, "role": role, "speaker": "", "time": when}
                | {"by_owner": role == "user", "raw": text, "text": text, "ingested_at": self.time}
            )
            if number % MESSAGES_A_MEMORY == 0:
                labels = {"kind": self.random.choice(KINDS), "topic": self.random.choice(self.words[500:512])}
                fields = shared | labels | {"origin": "owner", "memory_type": "factual"}
                memories.append(new_memory(self.time, text=said[0], valid_from=when, **fields))
                evidence.append(Evidence(memories[-1].id, message_id, 0, len(said[0])))
        self.count += count
        with transaction(self.home) as db:
            db.insert("messages", messages)
            announce(db, "message", [str(message["id"]) for message in messages])
            add_memories(db, memories, evidence)

    def revise(self) -> None:
        """Three edits, a forget and five uses, among the memories of all days so far."""
        with transaction(self.home) as db:
            chosen = self.random.sample(select_memories(db, "status = 'active' AND valid_until IS NULL ORDER BY id"), 9)
            for memory in chosen[:3]:
                manage.edit(db, memory, self.sentence(), "owner")
            manage.forget(db, chosen[3])
            tiers.record_uses(db, [memory.id for memory in chosen[4:]])
        tiers.decay(self.home)


@contextmanager
def history() -> Iterator[History]:
    with tempfile.TemporaryDirectory() as folder:
        yield History(Path(folder))


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def sizes(home: Home) -> dict[str, int]:
    return {"folder": size_of(home.snapshots), "cache": size_of(home.snapshots / ".dvc" / "cache")}


def cost(action: Callable[[], object]) -> dict[str, float]:
    """CPU time includes that of git and DVC."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    action()
    return {"wall_s": round(time.perf_counter() - wall, 4), "cpu_s": round(sum(os.times()[:4]) - cpu, 2)}


@app.command()
def space(messages_a_day: int = 300, days: int = 30) -> None:
    """The bytes of all daily snapshots, against those of the last alone."""
    with history() as story:
        for _ in range(days):
            story.time += timedelta(days=1)
            story.talk(messages_a_day)
            story.revise()
            summarise(story.home)
            render(story.home)
            create_snapshot(story.home)
        together = sizes(story.home)
        shutil.rmtree(story.home.snapshots)
        create_snapshot(story.home)
        alone = sizes(story.home)
    ratios = {part: round(together[part] / alone[part], 2) for part in alone}
    print(json.dumps({"all": together, "last_alone": alone, "ratio": ratios}))


@app.command()
def speed(messages: int = 1000) -> None:
    """A snapshot after 20 new messages, the check for work, and a restore of the tables."""
    with history() as story:
        home = story.home
        while story.count < messages:
            story.talk(min(20_000, messages - story.count))
        figures = {"first_snapshot": cost(lambda: create_snapshot(home))}
        later = []
        for _ in range(5):
            story.talk(20)
            later.append(cost(lambda: create_snapshot(home)))
        figures["snapshot_after_20"] = sorted(later, key=lambda run: run["cpu_s"])[2]
        figures["has_work"] = cost(lambda: has_work(home))
        figures["trial_restore"] = cost(lambda: trial_restore(home))
    print(json.dumps({"messages": messages} | figures))


if __name__ == "__main__":
    app()
