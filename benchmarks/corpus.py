"""A large home to measure against, built once from LoCoMo's turns and kept under .cache/.

python -m benchmarks.corpus locomo10.json 500000
"""

import argparse
import json
import random
import resource
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.recall.quality_sets import SAMPLE, History, locomo
from trident.home import Home
from trident.ids import make_id
from trident.index.encoding import Done, Stored, Work, embed_batch
from trident.index.state import read_state
from trident.index.update import update_index
from trident.markdown.render import render
from trident.signals.change.known import catch_up
from trident.snapshots.create import create_snapshot
from trident.stages import Runner
from trident.store.changes import announce
from trident.store.database import Row, transaction
from trident.store.memories import Evidence, add_memories, new_memory

CACHE = Path(__file__).parents[1] / ".cache" / "benchmarks"
SIZES = (1000, 50_000, 500_000)
START, LENGTH = datetime(2023, 1, 1, tzinfo=UTC), timedelta(days=365)
MESSAGES_A_CONVERSATION = 25
MESSAGES_A_MEMORY = 20
HOT_MEMORIES = 30
KINDS = ("fact", "fact", "fact", "fact", "fact", "project", "preference", "decision", "lesson", "correction")
TOPICS = ("family", "work", "travel", "health", "art", "sport", "books", "home")
STATEMENTS = (
    "The {service} service listens on port {number} of {host}.",
    "{host} is responsible for the {service} project.",
    "We decided to keep {service} on version {number} until {host} agrees.",
    "I prefer {service} to {host} for the weekly report.",
)
TAG = " x"  # a number after it makes each copy of a turn differ
NOISE = 0.03  # in each dimension, so that the copies of a turn have a cosine near 0.75
BATCH = 10_000

Turn = dict[str, str]


def turns_of(path: Path) -> list[Turn]:
    """Split A, so that the reporting split stays unseen."""
    return [turn for history in locomo(path, "tuning") for turn in turns_in(history)]


def turns_in(history: History) -> list[Turn]:
    assert isinstance(history.source, list)
    return history.source


def questions_of(path: Path) -> list[str]:
    questions = [question.text for history in locomo(path, "tuning") for question in history.questions]
    return random.Random(0).sample(questions, len(questions))


def turn_at(turns: Sequence[Turn], number: int) -> Turn:
    turn = turns[number % len(turns)]
    return turn | {"text": turn["text"] + tag_of(number)}


def tag_of(number: int) -> str:
    return f"{TAG}{number % 7919}"


def statement_at(number: int) -> str:
    """A fact that neither repeats nor replaces another number's."""
    dice = random.Random(number)
    service, host = ("".join(dice.choices("bdfgklmnprstvz", k=2) + dice.choices("aeiou", k=2)) * 2 for _ in range(2))
    return dice.choice(STATEMENTS).format(service=service, host=host.title(), number=dice.randrange(1000, 9999))


def new_fact(number: int) -> str:
    return statement_at(-number - 1000)


def new_transcript(home: Home, number: int, messages: int) -> Path:
    """A conversation that took place just now: the sample history's turns, and a fact to keep."""
    sample = [json.loads(line) for line in SAMPLE.read_bytes().splitlines()]
    turns = [turn_at(sample, number * messages + at) for at in range(messages - 1)]
    turns.append({"role": "user", "text": f"Remember that {new_fact(number)}"})
    place = {"session": f"new-{number}", "time": home.now().isoformat()}
    placed = [turn | place | {"id": f"new-{number}-{at}"} for at, turn in enumerate(turns)]
    return save_turns(home.path.with_name(f"new-{number}.jsonl"), placed)


def save_turns(path: Path, turns: Iterable[Turn]) -> Path:
    path.write_text("".join(json.dumps(turn) + "\n" for turn in turns), encoding="utf-8")
    return path


class Precomputed(Runner):
    """Embeds each turn once. Its copies get that vector with noise, so that they do not all tie."""

    def __init__(self) -> None:
        self.known: dict[str, Stored] = {}
        self.dice = np.random.default_rng(0)

    def map(self, compute: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
        return map(self.embed, batches)

    def embed(self, work: Work) -> Done:
        originals = {text: text.rsplit(TAG, 1)[0] for text in work.texts}
        done = embed_batch(Work(work.settings, sorted(set(originals.values()) - self.known.keys())))
        if done.failure:
            raise SystemExit(done.failure)
        self.known |= done.by_text
        return Done({text: self._with_noise(self.known[original]) for text, original in originals.items()})

    def progress(self, stage: str, done: int, total: int) -> None:
        if done % 51_200 == 0 or done == total:
            print(f"Indexed {done:,} of {total:,}, with a peak of {peak_mb()} MB", file=sys.stderr)

    def _with_noise(self, stored: Stored) -> Stored:
        vector = stored.vector + NOISE * self.dice.standard_normal(len(stored.vector), dtype=np.float32)
        return Stored(vector / np.linalg.norm(vector), stored.tokens)


def peak_mb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def folder_of(size: int) -> Path:
    return CACHE / str(size)


def ensure(path: Path, size: int) -> None:
    """It is built in a process of its own, whose peak of memory is recorded."""
    if not (_record(size).exists() and read_state(Home.open(folder_of(size)))):
        print(f"Building a home with {size:,} messages, once", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "benchmarks.corpus", path, str(size)], check=True)


def build_peak_mb(size: int) -> int:
    return int(json.loads(_record(size).read_bytes())["peak_mb"])


def build(path: Path, size: int) -> None:
    """Store, index, render and snapshot. The history has no summaries."""
    _record(size).unlink(missing_ok=True)
    shutil.rmtree(folder_of(size), ignore_errors=True)
    home, turns = Home.open(folder_of(size)), turns_of(path)
    for first in range(0, size, BATCH):
        _store(home, turns, range(first, min(first + BATCH, size)), size)
    update_index(home, Precomputed())
    peak = peak_mb()
    catch_up(home)
    render(home)
    create_snapshot(home)
    _record(size).write_text(json.dumps({"peak_mb": peak}))


@contextmanager
def copy_of(size: int) -> Iterator[Home]:
    """A home that may be written to. LanceDB never changes a data file, so those are linked."""

    def link_or_copy(source: str, target: str) -> None:
        if source.endswith((".lance", ".idx")):
            Path(target).hardlink_to(source)
        else:
            shutil.copy2(source, target)

    with TemporaryDirectory(dir=CACHE) as scratch:
        yield Home.open(shutil.copytree(folder_of(size), Path(scratch, "home"), copy_function=link_or_copy))


def _record(size: int) -> Path:
    return CACHE / f"{size}.json"


def _store(home: Home, turns: Sequence[Turn], numbers: range, size: int) -> None:
    dice = random.Random(numbers.start)
    messages = [_message(turn_at(turns, number), number, START + LENGTH * (number / size)) for number in numbers]
    memories, evidence = [], []
    for place in sorted(dice.sample(range(len(messages)), len(messages) // MESSAGES_A_MEMORY)):
        message = messages[place]
        said = {name: message[name] for name in ("agent", "audience", "text", "speaker", "ingested_at")}
        labels = {"kind": dice.choice(KINDS), "topic": dice.choice(TOPICS), "memory_type": "factual"}
        tier = "hot" if size - numbers[place] <= HOT_MEMORIES * MESSAGES_A_MEMORY else "cold"
        memories.append(new_memory(home.now(), valid_from=message["time"], origin="owner", tier=tier, **said, **labels))
        evidence.append(Evidence(memories[-1].id, message["id"], 0, len(message["text"])))
    with transaction(home) as db:
        db.insert("messages", messages)
        announce(db, "message", [message["id"] for message in messages], only="index")
        add_memories(db, memories, evidence)


def _message(turn: Turn, number: int, time: datetime) -> Row:
    conversation, position = divmod(number, MESSAGES_A_CONVERSATION)
    return (
        {"id": make_id(number), "source_id": f"m{number}", "agent": "main", "audience": "owner"}
        | {"conversation": make_id("talk", conversation), "conversation_kind": "main", "position": position}
        | {"role": "user", "speaker": turn["speaker"], "by_owner": True, "raw": turn["text"], "text": turn["text"]}
        | {"time": time, "ingested_at": time, "classification": "done"}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("locomo", type=Path, help="locomo10.json of snap-research/locomo")
    parser.add_argument("messages", type=int)
    arguments = parser.parse_args()
    build(arguments.locomo, arguments.messages)
