"""Asks about facts that have changed, and counts how often the agent is told of the change. It prints no case."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import typer

from benchmarks.recall.quality_sets import unrelated_prompts
from trident import Memory
from trident.index.update import update_index
from trident.signals.classify import classify

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
EARLIER_DAYS, LATER_DAYS = (0, 120), (150, 360)
REPLY = "Got it, thanks for telling me."
UNCHANGED = "-"
LIMIT = 10


class Fact(NamedTuple):
    statement: str
    update: str
    question: str


@dataclass
class Person:
    facts: list[Fact] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)


class Outcome(NamedTuple):
    changed: bool
    recalled_fact: bool
    recalled_update: bool
    found_update: bool
    lines: int


def main(path: Path) -> None:
    outcomes, intrusions = [], []
    unrelated = unrelated_prompts("reporting" if "reporting" in path.stem else "tuning")
    for person in read_people(path):
        with TemporaryDirectory() as folder, remembering(person, Path(folder)) as memory:
            outcomes += [ask(memory, fact) for fact in person.facts]
            intrusions += [bool(memory.recall(prompt).items) for prompt in unrelated]
    changed, unchanged = ([each for each in outcomes if each.changed == wanted] for wanted in (True, False))
    figures = {
        "Changed: `recall` gives the update": _count([each.recalled_update for each in changed]),
        "Changed: `recall` gives the old fact alone": _count(
            [each.recalled_fact and not each.recalled_update for each in changed]
        ),
        f"Changed: the update is among `search`'s first {LIMIT}": _count([each.found_update for each in changed]),
        "Unchanged: `recall` gives the fact": _count([each.recalled_fact for each in unchanged]),
        "Unchanged: lines in the block": f"{mean(each.lines for each in unchanged):.2f}",
        "Unrelated prompts that recall something": _count(intrusions),
    }
    print("| Measure | Result |\n|---|---|", *(f"| {name} | {figure} |" for name, figure in figures.items()), sep="\n")


def read_people(path: Path) -> list[Person]:
    people = []
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        if line.startswith("== "):
            people.append(Person())
        elif " | " in line:
            people[-1].facts.append(Fact(*line.split(" | ")))
        elif line.strip() and not line.startswith("#"):
            people[-1].asides.append(line)
    return people


def remembering(person: Person, folder: Path) -> Memory:
    transcript = folder / "chat.jsonl"
    transcript.write_text("".join(json.dumps(turn) + "\n" for turn in _turns(person)))
    memory = Memory(folder / "home")
    memory.ingest(transcript)
    classify(memory.home)
    update_index(memory.home)
    return memory


def ask(memory: Memory, fact: Fact) -> Outcome:
    items = memory.recall(fact.question).items
    recalled = {source for item in items for source in item.sources}
    found = {source for hit in memory.search(fact.question, limit=LIMIT) for source in hit.sources}
    changed = fact.update != UNCHANGED
    return Outcome(changed, fact.statement in recalled, fact.update in recalled, fact.update in found, len(items))


def _turns(person: Person) -> Iterator[dict[str, str]]:
    """Each message has a conversation of its own, and its text as its id."""
    chance = random.Random(0)
    later = [fact.update for fact in person.facts if fact.update != UNCHANGED] + person.asides
    for texts, days in (([fact.statement for fact in person.facts], EARLIER_DAYS), (later, LATER_DAYS)):
        for text in texts:
            time = (START + timedelta(days=chance.uniform(*days))).isoformat()
            yield {"session": time, "time": time, "role": "user", "id": text, "text": text}
            yield {"session": time, "time": time, "role": "assistant", "id": f"reply {time}", "text": REPLY}


def _count(results: Sequence[bool]) -> str:
    return f"{sum(results)} of {len(results)}"


if __name__ == "__main__":
    typer.run(main)
