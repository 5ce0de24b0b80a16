import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.transcripts import OPENCLAW_SAMPLES, at, stored, write_lines
from trident.home import Home
from trident.sources.ingest import ingest

ODD_VALUES = [None, True, 0, -1, 1e308, "", "\ud83d", "\0", [], [None], [[1]], {}, {"type": {}}, [{"type": "tool_use"}]]
SEEDS = [
    *sorted((OPENCLAW_SAMPLES.parent / "agents").iterdir()),
    *OPENCLAW_SAMPLES.glob("legacy/agents/main/sessions/*.reset.*"),
    Path(__file__).parents[2] / "data/sample/history.jsonl",
]


@settings(max_examples=10)
@given(
    said=st.lists(
        st.tuples(st.sampled_from(["a", "b"]), st.sampled_from(["ok", "no", "ship it"])), min_size=1, max_size=9
    ),
    fields=st.sampled_from([("id", "time", "session"), ("time", "session"), ("id", "session"), ("time",)]),
    data=st.data(),
)
def test_any_split_and_order_gives_the_same_messages(said, fields, data):
    lines = [
        {"role": "user", "text": text} | {key: {"id": n, "time": at(n), "session": session}[key] for key in fields}
        for n, (session, text) in enumerate(said)
    ]
    pieces = data.draw(st.lists(st.lists(st.sampled_from(lines), min_size=1), max_size=2))
    pieces.append(data.draw(st.permutations(lines)))
    with tempfile.TemporaryDirectory() as scratch:
        whole, split = Home.open(f"{scratch}/whole"), Home.open(f"{scratch}/split")
        ingest(whole, [write_lines(Path(scratch, "whole.jsonl"), lines)])
        for number, piece in enumerate(data.draw(st.permutations(pieces))):
            distinct = list({json.dumps(line): line for line in piece}.values())
            ingest(split, [write_lines(Path(scratch, f"{number}.jsonl"), distinct)])
        assert len(stored(whole)) == len(lines)
        assert Counter(stored(split, "id, text")) == Counter(stored(whole, "id, text"))


def mutated(value, dice):
    if dice.random() < 0.04:
        return dice.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: mutated(inner, dice) for key, inner in value.items() if dice.random() > 0.02}
    return [mutated(inner, dice) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", SEEDS, ids=lambda path: path.name[:12])
def test_damaged_transcripts_are_read_or_reported_and_never_twice(home, tmp_path, seed):
    dice = random.Random(seed.name)
    records = [json.loads(line) for line in seed.read_text().splitlines()[:30]]
    for number in range(15):
        path = write_lines(tmp_path / f"in/{number}.jsonl", [json.dumps(mutated(each, dice)) for each in records])
        content = bytearray(path.read_bytes())
        for _ in range(number % 3):
            content[dice.randrange(len(content))] = dice.randrange(256)
        path.write_bytes(content)
    report = ingest(home, [tmp_path / "in"])
    assert report.counts["new_messages"] > 0
    assert report.counts["skipped"] > 0
    for path in (tmp_path / "in").iterdir():
        path.touch()
    assert ingest(home, [tmp_path / "in"]).counts["new_messages"] == 0
