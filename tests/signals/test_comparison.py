import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trident.signals.change.comparison import outdates, says_the_same, what_stays_true
from trident.signals.change.keys import keys_of
from trident.signals.change.wording import Said
from trident.store.memories import new_memory


def read_pairs():
    for line in Path(__file__).with_name("pairs.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            verdict = line[3:]
        elif " | " in line:
            older, newer, *rest = line.split(" | ")
            kind, newer = re.fullmatch(r"(?:\[(\w+)\] )?(.*)", newer).groups()
            yield pytest.param(Said(older, "fact"), Said(newer, kind or "fact"), verdict, "".join(rest), id=line[:150])


def keys(said, clock):
    fields = {"agent": "main", "audience": "owner", "origin": "owner", "memory_type": "factual"}
    return keys_of(new_memory(clock(), text=said.text, kind=said.kind, valid_from=clock(), **fields))


@pytest.mark.parametrize(("older", "newer", "verdict", "rest"), list(read_pairs()))
def test_pair(older, newer, verdict, rest, clock):
    found = "repeats" if says_the_same(older, newer) else "replaces" if outdates(older, newer) else "differs"
    assert found == verdict
    if verdict == "replaces":
        assert what_stays_true(older, newer) == rest
    if verdict != "differs":
        assert keys(older, clock) & keys(newer, clock)


WORDS = (
    "I my is not now on 8443 , . ; and from to moved prefer over instead of Friday (2026-03-13) Acme work at “ ” → 是"
    " cut up $5 9:30 ditched dropped for cancelled the it's"
)
sentences = st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join) | st.text(max_size=40)


@given(sentences, sentences)
def test_any_text_can_be_compared_and_repeats_itself(first, second):
    older, newer = Said(first, "fact"), Said(second, "correction")
    assert says_the_same(older, older)
    assert not what_stays_true(older, newer) or outdates(older, newer)
