"""Scores a classifier through the real ingest and classify stages. It prints figures, never a case."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from trident.home import Home
from trident.signals.builtin import Turn, propose
from trident.signals.classify import classify
from trident.sources.ingest import ingest
from trident.store.database import reading

PLANTED_FILE = Path(__file__).parents[1] / "data" / "signals" / "planted.txt"
START = datetime(2026, 3, 10, 9, tzinfo=UTC)
NOTHING = "nothing"

Row = dict[str, Any]
app = typer.Typer(add_completion=False, help=__doc__)


@dataclass(frozen=True)
class Outcome:
    acceptable: list[str]  # best first; empty when nothing should be kept
    given: list[str]
    confident: bool


@app.callback()
def choose_classifier(
    model: Annotated[str, typer.Option(help="A LiteLLM model. The default is the built-in classifier.")] = "",
    api_base: Annotated[str, typer.Option(help="The model server's address.")] = "",
) -> None:
    for name in [name for name in os.environ if name.startswith("TRIDENT_") and not (model and "_LLM__" in name)]:
        del os.environ[name]
    chosen = {"TRIDENT_LLM__MODEL": model, "TRIDENT_LLM__API_BASE": api_base}
    os.environ.update({name: value for name, value in chosen.items() if value})


@app.command()
def cases(path: Path) -> None:
    """Score JSON Lines with `id`, `previous`, `role`, `text`, `kinds` and, optionally, `language`."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    with _classified_turns(turn for number, row in enumerate(rows) for turn in _case_turns(number, row)) as home:
        found = _memories_by_source(home)
    by_language, by_kind = defaultdict(list), defaultdict(list)
    for number, row in enumerate(rows):
        memories = found[f"case-{number}"]
        outcome = Outcome(row["kinds"], [each["kind"] for each in memories], any(m["confident"] for m in memories))
        for language in {"all", row.get("language", "all")}:
            by_language[language].append(outcome)
        by_kind[(row["kinds"] or [NOTHING])[0]].append(outcome)
    print("| Language | Cases | Precision | Recall | Acceptable kind | Precision when confident |\n" + "|---" * 6 + "|")
    for language, outcomes in sorted(by_language.items()):
        print(f"| {language} | {len(outcomes)} | {' | '.join(scores(outcomes))} |")
    print("\n| Best kind | Cases | Kept | Acceptable kind |\n" + "|---" * 4 + "|")
    for kind, outcomes in sorted(by_kind.items()):
        print(f"| {kind} | {len(outcomes)} | {_share(bool(each.given) for each in outcomes)} | {scores(outcomes)[2]} |")


@app.command()
def transcript(path: Path) -> None:
    """Count the memories made from a transcript, then plant signals in it and count those found."""
    with _classified(path) as home, reading(home) as db:
        turns = db.rows(
            "SELECT role, text FROM messages WHERE role IN ('user', 'assistant') AND text != '' ORDER BY time, position"
        )
        memories = db.rows("SELECT origin, kind, confident FROM memory_versions WHERE status = 'active'")
    print(f"{len(turns)} turns gave {len(memories)} memories, {sum(each['confident'] for each in memories)} confident")
    print("by origin and kind:", ", ".join(sorted(f"{each['origin']} {each['kind']}" for each in memories)))
    signals = PLANTED_FILE.read_text(encoding="utf-8").splitlines()
    with _classified_turns(plant(turns, signals)) as home:
        found = _memories_by_source(home)
    # A planted signal opens its message, so a memory of the words after it does not count.
    hits = sum(any(each["span_start"] < len(text) for each in found[f"planted-{n}"]) for n, text in enumerate(signals))
    print(f"{hits} of {len(signals)} planted signals found")


@app.command()
def changes(path: Path) -> None:
    """Score lines of `replaces` or `stays`, an earlier message and a later one, with " | " between them."""
    pairs = [line.split(" | ") for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    turns = (
        {"agent": f"pair-{n}", "session": str(time), "role": "user", "text": text, "time": str(time)}
        for n, (_, *texts) in enumerate(pairs)
        for text, time in zip(texts, (START, START + timedelta(weeks=6)), strict=True)
    )
    with _classified_turns(turns) as home, reading(home) as db:
        earlier = db.rows("SELECT agent, valid_until FROM memory_versions WHERE valid_from = ?", [START])
    kept, closed = {row["agent"] for row in earlier}, {row["agent"] for row in earlier if row["valid_until"]}
    print("| Label | Pairs | Earlier one kept | Of those, replaced |\n" + "|---" * 4 + "|")
    for label in ("replaces", "stays"):
        agents = {f"pair-{n}" for n, pair in enumerate(pairs) if pair[0] == label}
        print(
            f"| {label} | {len(agents)} | {len(agents & kept)} | {_share(each in closed for each in agents & kept)} |"
        )


@app.command()
def speed(path: Path) -> None:
    """CPU time of the built-in classifier alone, on a transcript's turns."""
    with _classified(path) as home, reading(home) as db:
        rows = db.rows("SELECT role, text FROM messages WHERE text != '' ORDER BY time, position")
    for role in ("user", "assistant"):
        turns = [Turn(role, row["text"], rows[n - 1]["text"]) for n, row in enumerate(rows) if row["role"] == role]
        started = time.process_time()
        propose(turns)
        print(f"{role}: {1000 * (time.process_time() - started) / max(len(turns), 1):.2f} ms a turn, over {len(turns)}")


def scores(outcomes: Sequence[Outcome]) -> tuple[str, str, str, str]:
    """Precision, recall, the share of the rightly kept with an acceptable kind, and precision when confident."""
    kept = [each for each in outcomes if each.given]
    return (
        _share(bool(each.acceptable) for each in kept),
        _share(bool(each.given) for each in outcomes if each.acceptable),
        _share(not set(each.given).isdisjoint(each.acceptable) for each in kept if each.acceptable),
        _share(bool(each.acceptable) for each in kept if each.confident),
    )


def plant(turns: Sequence[Row], signals: Sequence[str]) -> Iterator[Row]:
    """Spread the signals over the user's turns: every other one in the same message as what the user said."""
    spoken = [n for n, turn in enumerate(turns) if turn["role"] == "user"]
    if len(spoken) < len(signals):
        raise typer.BadParameter(f"Planting needs a transcript with at least {len(signals)} turns by the user.")
    places = {spoken[number * len(spoken) // len(signals)]: number for number in range(len(signals))}
    for n, turn in enumerate(turns):
        if (number := places.get(n)) is None:
            yield turn
        elif number % 2:
            yield turn | {"id": f"planted-{number}", "text": f"{signals[number]}\n{turn['text']}"}
        else:
            yield from (turn | {"id": f"planted-{number}", "text": signals[number]}, turn)


def _case_turns(number: int, row: Row) -> Iterator[Row]:
    """Each case has an agent of its own, so that no case repeats or replaces another."""
    alone = {"session": f"case-{number}", "agent": f"case-{number}"}
    if row.get("previous"):
        yield alone | {"role": "assistant" if row["role"] == "user" else "user", "text": row["previous"]}
    yield alone | {"id": f"case-{number}", "role": row["role"], "text": row["text"]}


@contextmanager
def _classified_turns(turns: Iterable[Row]) -> Iterator[Home]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "turns.jsonl")
        lines = ({"id": f"m{n}", "time": str(START + timedelta(minutes=n))} | turn for n, turn in enumerate(turns))
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        with _classified(path) as home:
            yield home


@contextmanager
def _classified(path: Path) -> Iterator[Home]:
    with TemporaryDirectory() as folder:
        home = Home.open(folder)
        report = ingest(home, [path]).add(classify(home))
        if report.problems:
            raise SystemExit("\n".join(["The run is incomplete, so it has no score.", *report.problems]))
        yield home


def _memories_by_source(home: Home) -> defaultdict[str, list[Row]]:
    found = defaultdict(list)
    with reading(home) as db:
        for row in db.rows(
            "SELECT source_id, kind, confident, span_start FROM evidence "
            "JOIN messages ON messages.id = message_id JOIN memory_versions ON memory_versions.id = memory_id "
            "WHERE NOT echo AND memory_versions.status = 'active'"
        ):
            found[row["source_id"]].append(row)
    return found


def _share(results: Iterable[bool]) -> str:
    listed = list(results)
    return f"{sum(listed) / len(listed):.3f} ({sum(listed)}/{len(listed)})" if listed else "-"


if __name__ == "__main__":
    app()
