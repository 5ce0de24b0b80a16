"""Has the model read loose turns, so that a benchmark can score it as it does the built-in classifier."""

from collections.abc import Sequence

from trident.audience import MAIN_AGENT, OWNER
from trident.home import Home
from trident.llm.client import ask
from trident.signals.builtin import Proposal, Turn
from trident.signals.model.answers import Answer, Checker, masked
from trident.signals.model.form import Findings
from trident.signals.model.reader import Reader
from trident.signals.model.requests import page_of
from trident.signals.prompt import verify
from trident.signals.statements import Message, Statement

TURNS_PER_CALL = 20


def read_turns(home: Home, turns: Sequence[Turn]) -> list[list[Proposal]]:
    """The stage's own prompt, checks and budget, with each turn as a conversation. No memory is stored."""
    reader = Reader.of(home, verify(home).text)
    chunks = (turns[start : start + TURNS_PER_CALL] for start in range(0, len(turns), TURNS_PER_CALL))
    return [proposals for chunk in chunks for proposals in _read(home, reader, chunk)]


def _read(home: Home, reader: Reader, turns: Sequence[Turn]) -> list[list[Proposal]]:
    messages, numbers = [], {}
    for n, turn in enumerate(turns, start=1):
        other = "assistant" if turn.role == "user" else "user"
        for position, (role, text) in enumerate([(other, turn.previous), (turn.role, turn.text)]):
            place = (f"{n}.{position}", MAIN_AGENT, OWNER, f"{n:03}", "main", position)
            messages += [Message(*place, role, "", role == "user", home.now(), text)] if text else []
        numbers[f"{n}.1"] = n
    findings = ask(home, reader.instructions, page_of(home, {}, messages, numbers), Findings, purpose="benchmark")
    answer = Answer(
        model=reader.endpoint.name,
        reader=reader.id,
        batch_ids=list(numbers),
        message_ids=list(numbers),
        memory_ids=[],
        statements=list(map(masked, findings.statements)),
    )
    found = Checker(home, answer, messages, {}).statements()
    return [list(map(_as_proposal, found.get(message_id, ()))) for message_id in numbers]


def _as_proposal(statement: Statement) -> Proposal:
    memory, [source] = statement.memory, statement.sources
    return Proposal(
        memory.text, memory.kind, source.start, source.end, memory.importance, memory.confident, memory.topic
    )
