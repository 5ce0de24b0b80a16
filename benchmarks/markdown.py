"""Times rendering and summarising on a large invented store: `python -m benchmarks.markdown`."""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta

from trident.home import Home
from trident.markdown import notes, render
from trident.store.changes import announce
from trident.store.database import transaction
from trident.store.memories import Evidence, add_memories, new_memory
from trident.summaries.build import summarise

KINDS = ["fact"] * 5 + ["project", "decision", "preference", "lesson", "correction"]
WORDS = [f"word{n}" for n in range(5000)]
DAYS = 730
REPEATS = 10


def add_turns(home: Home, numbers: range, total: int, memory_every: int) -> None:
    chance, now = random.Random(numbers.start), home.now()
    messages, memories, evidence = [], [], []
    for n in numbers:
        text, said = " ".join(chance.choices(WORDS, k=12)), now - timedelta(days=DAYS) * max(1 - n / total, 0)
        said_by = {"agent": "main", "audience": "owner", "text": text}
        place = {"id": f"m{n}", "source_id": f"m{n}", "conversation": f"c{n // 60}", "position": n, "time": said}
        kind = {"conversation_kind": "main", "role": "user", "speaker": "", "by_owner": True}
        messages.append(said_by | place | kind | {"raw": text, "ingested_at": now})
        if n % memory_every == 0:
            about = {"kind": chance.choice(KINDS), "topic": chance.choice(WORDS[:40]), "memory_type": "factual"}
            memories.append(new_memory(now, valid_from=said, origin="owner", **said_by, **about))
            evidence.append(Evidence(memories[-1].id, f"m{n}", 0, len(text)))
    with transaction(home) as db:
        db.insert("messages", messages)
        announce(db, "message", [f"m{n}" for n in numbers], only="summaries")
        add_memories(db, memories, evidence)


def cpu_ms(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return (time.process_time() - start) * 1000


def measure(home: Home, memories: int, messages: int) -> dict[str, float]:
    for start in range(0, messages, 20_000):
        add_turns(home, range(start, min(start + 20_000, messages)), messages, messages // memories)
    figures = {"first render": cpu_ms(lambda: render.render(home)), "first summaries": cpu_ms(lambda: summarise(home))}
    steps: dict[str, Callable[[], object]] = {
        "render one new memory": lambda: render.render(home),
        "summarise one new message": lambda: summarise(home),
        "find nothing to render": lambda: render.has_work(home),
        "find no new notes": lambda: notes.has_work(home, {}),
    }
    rounds = []
    for n in range(messages, messages + REPEATS):
        add_turns(home, range(n, n + 1), messages, 1)
        rounds.append({name: cpu_ms(step) for name, step in steps.items()})
    figures |= {name: statistics.median(times[name] for times in rounds) for name in steps}
    return figures | {"render everything again": cpu_ms(lambda: render.render(home, everything=True))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=50_000)
    parser.add_argument("--messages", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, spent in measure(Home.open(folder), arguments.memories, arguments.messages).items():
            print(f"{name:28}{spent:10.0f} ms of CPU")


if __name__ == "__main__":
    main()
