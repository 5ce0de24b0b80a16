"""Measures what the classify stage spends around the classifier, as the store grows.

python -m benchmarks.consolidation --messages 500000
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Iterable, Iterator
from time import process_time
from typing import Any

from trident.home import Home
from trident.signals.builtin import Proposal
from trident.signals.classify import classify
from trident.signals.consolidate import plan_write
from trident.stages import Runner
from trident.store.database import reading, transaction
from trident.store.memories import new_memory

STEPS = 5
TRIALS = 11
# One message in twenty is a statement. Names recur, so statements repeat and replace each other.
_MESSAGES = """
    INSERT INTO messages BY NAME
    SELECT 'm' || n AS id, 'main' AS agent, 'owner' AS audience, 'c' || n // 40 AS conversation,
        'main' AS conversation_kind, n % 40 AS position, 'm' || n AS source_id, '' AS speaker, n % 2 = 0 AS by_owner,
        ['user', 'assistant'][1 + n % 2] AS role, to_timestamp(1.7e9 + 60 * n) AS time, time AS ingested_at, '' AS raw,
        CASE WHEN n % 20 THEN 'Could you look at item ' || n || ' again? The output seems off.'
        ELSE 'Remember that ' || [
            name || ' is on port ' || 8000 + n % 7, 'I prefer short answers about ' || name,
            'Priya owns ' || name, 'the ' || name || ' report is due on Friday'
        ][1 + n // 20 % 4] END AS text
    FROM (SELECT n, 'x' || translate((hash(n) % 9000)::VARCHAR, '0123456789', 'bcdfgklmpt') AS name
          FROM range(?, ?) t(n))
"""


class Marked(Runner):
    """Keeps the marked sentences in place of the classifier, whose own speed is measured apart."""

    def map(self, compute: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
        for turns in batches:
            yield [
                [Proposal(turn.text[14:], "fact", 14, len(turn.text), 0.5, True, "")] * turn.text.startswith("Remember")
                for turn in turns
            ]


def classify_seconds(home: Home, first: int, count: int) -> float:
    with transaction(home) as db:
        db.execute(_MESSAGES, [first, first + count])
    return cpu_seconds(lambda: classify(home, Marked(), builtin_only=True))


def cpu_seconds(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    step = parser.parse_args().messages // STEPS // 20 * 20
    print("| Messages | Memories | Backfill, µs a message | One turn with a statement, ms | `plan_write`, ms |")
    with tempfile.TemporaryDirectory() as folder:
        home, size = Home.open(folder), 0
        fields: dict[str, Any] = {"kind": "fact", "origin": "owner", "memory_type": "factual", "valid_from": home.now()}
        memory = new_memory(home.now(), agent="main", audience="owner", text="xbb is on port 9000", **fields)
        for count in (2000, *[step] * STEPS):
            backfill = classify_seconds(home, size, count) / count
            size += count
            turn = statistics.median(classify_seconds(home, size + 20 * n, 2) for n in range(TRIALS))
            size += 20 * TRIALS
            related = statistics.median(cpu_seconds(lambda: plan_write(home, memory)) for _ in range(TRIALS))
            with reading(home) as db:
                stored = " | ".join(
                    f"{db.value(f'SELECT count(*) FROM {each}'):,}" for each in ("messages", "memories")
                )
            print(f"| {stored} | {backfill * 1e6:.0f} | {turn * 1e3:.0f} | {related * 1e3:.0f} |", flush=True)


if __name__ == "__main__":
    main()
