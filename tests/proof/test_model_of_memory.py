"""Any sequence of operations leaves each caller seeing what a simple model says, and nothing else."""

import json
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run_machine

from tests.conftest import FakeClock
from tests.support.calls import learn
from tests.support.snapshots import places_holding
from trident import Memory
from trident.errors import NotFoundError
from trident.home import Home
from trident.index.update import rebuild_index
from trident.markdown.render import render
from trident.snapshots.create import create_snapshot
from trident.snapshots.restore import restore

CALLERS = [("main", "owner"), ("main", "group:7"), ("main", "sender:eve"), ("ana", "owner")]
# No statement repeats or replaces another. Each use of one gets a word that stands nowhere else.
STATEMENTS = [
    "I am allergic to {}.",
    "We decided to use {} for invoices.",
    "My sister is called {}.",
    "I live in {}.",
    "Always sign letters with {}.",
    "I work at {}.",
    "Never deploy on {} without asking me.",
    "My dog is called {}.",
    "We decided to host the wiki on {}.",
    "I prefer {} tea.",
]
WORDS = [start + end for start in ("Zorv", "Quib", "Blen", "Vask", "Trul", "Myrd") for end in ("atch", "onk", "ulp")]

callers = st.sampled_from(CALLERS)
picks = st.integers(0, 9)


@dataclass
class Fact:
    caller: tuple[str, str]
    statement: str
    word: str
    transcript: Path | None = None
    said: str = ""  # the word in its message, which outlasts an edit
    state: str = "current"  # or pending, or forgotten
    earlier: list[str] = field(default_factory=list)

    def seen_by(self, agent, audience):
        return self.caller[0] == agent and audience in ("owner", self.caller[1])


def words_in(value):
    return {word for word in WORDS if word.lower() in str(value).lower()}


def having(*states):
    return precondition(lambda self: any(fact.state in states for fact in self.facts))


class Machine(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.folder, self.clock = Path(mkdtemp(dir=parent)), FakeClock()
        self.home = Home.open(self.folder / "home", self.clock)
        self.statements, self.words = list(STATEMENTS), list(WORDS)
        self.facts, self.erased, self.snapshots = [], set(), {}

    def memory(self, caller):
        self.clock.advance(minutes=1)
        return Memory(self.home, agent=caller[0], audience=caller[1])

    def new_fact(self, caller):
        self.facts.append(Fact(caller, self.statements.pop(0), self.words.pop(0)))
        return self.facts[-1]

    def choose(self, pick, *states):
        candidates = [fact for fact in self.facts if fact.state in states]
        fact = candidates[pick % len(candidates)]
        listed = self.memory(fact.caller).list(forgotten=fact.state == "forgotten")
        return fact, next(entry.id for entry in listed if fact.word in entry.text)

    @initialize(first=callers, second=callers)
    def begin(self, first, second):
        self.ingest(first)
        self.remember(second)
        self.classify()
        self.snapshot()

    @precondition(lambda self: self.statements and self.words)
    @rule(caller=callers)
    def ingest(self, caller):
        fact = self.new_fact(caller)
        fact.state, fact.said, fact.transcript = "pending", fact.word, self.folder / f"{len(self.words)}.jsonl"
        shared = {"session": fact.transcript.stem, "agent": caller[0], "audience": caller[1]}
        turns = [("user", fact.statement.format(fact.word)), ("assistant", "Noted.")]
        lines = [shared | {"role": role, "text": text, "time": self.clock().isoformat()} for role, text in turns]
        fact.transcript.write_text("".join(json.dumps(line) + "\n" for line in lines))
        self.memory(CALLERS[0]).ingest(fact.transcript)

    @having("pending")
    @rule()
    def classify(self):
        learn(self.home, *(fact.transcript for fact in self.facts if fact.transcript))
        for fact in self.facts:
            fact.state = fact.state.replace("pending", "current")

    @precondition(lambda self: self.statements and self.words)
    @rule(caller=callers)
    def remember(self, caller):
        fact = self.new_fact(caller)
        self.memory(caller).remember(fact.statement.format(fact.word))

    @having("current")
    @precondition(lambda self: self.words)
    @rule(pick=picks)
    def edit(self, pick):
        fact, id = self.choose(pick, "current")
        fact.earlier.append(fact.word)
        fact.word = self.words.pop(0)
        self.memory(fact.caller).edit(id, fact.statement.format(fact.word))

    @having("current")
    @rule(pick=picks, caller=callers)
    def forget(self, pick, caller):
        fact, id = self.choose(pick, "current")
        if not fact.seen_by(*caller):
            with pytest.raises(NotFoundError):
                self.memory(caller).forget(id)
            caller = fact.caller
        self.memory(caller).forget(id)
        fact.state = "forgotten"

    @having("forgotten")
    @rule(pick=picks)
    def restore(self, pick):
        fact, id = self.choose(pick, "forgotten")
        self.memory(fact.caller).restore(id)
        fact.state = "current"

    @having("current", "forgotten")
    @rule(pick=picks)
    def hard_forget(self, pick):
        fact, id = self.choose(pick, "current", "forgotten")
        self.memory(fact.caller).forget(id, hard=True, confirm=True)
        self.facts.remove(fact)
        self.erased |= {fact.word, *fact.earlier}
        for word in (fact.word, *fact.earlier):
            assert places_holding(self.home.path, word) == []

    @rule()
    def snapshot(self):
        name = f"point-{len(self.snapshots)}"
        assert create_snapshot(self.home, name).problems == []
        self.snapshots[name] = deepcopy(self.facts)

    @rule(pick=picks)
    def restore_snapshot(self, pick):
        name = f"point-{pick % len(self.snapshots)}"
        assert restore(self.home, name).problems == []
        self.facts = [fact for fact in deepcopy(self.snapshots[name]) if fact.word not in self.erased]

    @precondition(lambda self: any(fact.transcript for fact in self.facts))
    @rule()
    def lose_the_database(self):
        self.home.database.unlink()
        assert restore(self.home).problems == []
        self.classify()

    @rule()
    def rebuild(self):
        assert render(self.home, everything=True).add(rebuild_index(self.home)).problems == []

    @invariant()
    def each_caller_sees_its_own(self):
        for caller in CALLERS:
            memory, query = self.memory(caller), " ".join(WORDS)
            facts = [fact for fact in self.facts if fact.seen_by(*caller) and fact.state != "forgotten"]
            kept = {fact.word for fact in facts if fact.state == "current"}
            findable = kept | {fact.said for fact in facts if fact.said}
            assert sorted(word for entry in memory.list() for word in words_in(entry.text)) == sorted(kept), caller
            assert words_in(memory.search(query, mode="full_text", limit=100)) == findable, caller
            assert words_in([memory.search(query, limit=100), memory.recall(query)]) <= findable, caller

    @invariant()
    def the_markdown_holds_the_owners_memories(self):
        for agent in ("main", "ana"):
            own = [fact for fact in self.facts if fact.caller == (agent, "owner") and fact.state == "current"]
            files = [path for path in self.home.workspace(agent).rglob("*") if path.is_file()]
            shown = words_in([path.read_text() for path in files])
            assert {fact.word for fact in own} <= shown <= {word for fact in own for word in (fact.word, *fact.earlier)}


@pytest.mark.parametrize(("runs", "steps"), [(2, 12), pytest.param(10, 25, marks=pytest.mark.slow)])
def test_any_sequence_of_operations_agrees_with_the_model(tmp_path, runs, steps):
    chosen = settings(
        max_examples=runs, stateful_step_count=steps, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_machine(lambda: Machine(tmp_path), settings=chosen)
