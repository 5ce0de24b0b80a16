"""Tells what the assistant says of its own from what it only says back."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from trident.home import Home
from trident.index.terms import terms_of
from trident.signals.builtin.sentences import sentence_spans
from trident.signals.change.ledger import Ledger
from trident.signals.change.wording import read_wording
from trident.signals.corrections import corrected_replies
from trident.signals.credentials import only_gives_a_credential
from trident.signals.forget_requests import request_spans
from trident.signals.history import in_order
from trident.signals.statements import Message, Source, Statement
from trident.sources.openclaw_state import agent_workspaces, state_dir
from trident.store.memories import Evidence, MemoryRecord
from trident.store.retelling import Span, content_words

ECHO_REPLIES = 3  # after a statement, searched for its echo
PERSONA_FILES = ("SOUL.md", "IDENTITY.md", "AGENTS.md", "USER.md", "TOOLS.md")
PERSONA_SHARE = 0.75
PERSONA_LINES = 3


def take_in(
    ledger: Ledger,
    messages: Sequence[Message],
    statements: Mapping[str, Sequence[Statement]],
    take: Callable[[Statement], MemoryRecord | None],
) -> None:
    """Take statements in the order said, leaving out echoes, requests to forget and bare credentials.

    Messages with no entry in `statements` are context.
    """
    fresh: defaultdict[tuple[str, str], list[MemoryRecord]] = defaultdict(list)  # from a person's latest turn
    replies: defaultdict[tuple[str, str], list[Message]] = defaultdict(list)  # since that turn
    unwanted: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # the words of its requests to forget
    for message in in_order(messages):
        line = message.conversation, message.audience
        if message.role == "user":
            requests = request_spans(message.text)
            unwanted[line] = {word for span in requests for word in content_words(message.text[slice(*span)])}
            answered = replies.pop(line, [])[-ECHO_REPLIES:]
            earlier = ledger.known.readings.get(message.id, ())
            fresh[line] = [ledger.known.versions[held] for _, held in earlier]
            for statement in statements.get(message.id, ()):
                if _may_be_kept(statement, requests) and (held := take(statement)):
                    fresh[line].append(held)
                    ledger.outcome.evidence += corrected_replies(statement.memory, held.id, answered)
            continue
        replies[line].append(message)
        if message.id in statements:
            echoes = list(_echoes_in(message, fresh[line])) if len(replies[line]) <= ECHO_REPLIES else []
            ledger.outcome.evidence += echoes
            echoed = [(echo.span_start, echo.span_end) for echo in echoes]
            for statement in statements[message.id]:
                if _may_be_kept(statement, echoed) and unwanted[line].isdisjoint(content_words(statement.memory.text)):
                    take(statement)


def _echoes_in(reply: Message, memories: Sequence[MemoryRecord]) -> Iterator[Evidence]:
    """The reply's sentences that give one of the memories away, by half of its words or by a name or a number."""
    lines = _spans(reply.text) if memories else []
    said = [frozenset(terms_of(reply.text[start:end])) for start, end in lines]
    for memory in memories:
        terms = frozenset(terms_of(memory.text))
        telling = {word.term for word in read_wording(memory.text).content if word.shape != "word" and word.term[1:]}
        for (start, end), words in zip(lines, said, strict=True):
            if terms and (2 * len(terms & words) >= len(terms) or not telling.isdisjoint(words)):
                yield Evidence(memory.id, reply.id, start, end, echo=True)


def _may_be_kept(statement: Statement, left_out: Sequence[Span]) -> bool:
    source = statement.sources[0]
    is_left_out = any(source.overlap(Source(source.message_id, *span)) for span in left_out)
    return not is_left_out and not only_gives_a_credential(statement.memory.text)


def _spans(text: str) -> list[tuple[int, int]]:
    return list(sentence_spans(text)) or [(0, len(text))]


class Personas:
    """The files that agents are told who they are in. They are read to be recognised, and never stored."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._passages: dict[str, list[frozenset[str]]] = {}

    def restates(self, agent: str, text: str) -> bool:
        if agent not in self._passages:
            self._passages[agent] = self._read(agent)
        terms = frozenset(terms_of(text))
        return any(len(terms & passage) >= PERSONA_SHARE * len(terms) for passage in self._passages[agent])

    def _read(self, agent: str) -> list[frozenset[str]]:
        state = state_dir()
        folders = {self._home.workspace(agent), (agent_workspaces(state) if state else {}).get(agent)}
        files = [folder / name for folder in folders if folder for name in PERSONA_FILES]
        lines = [
            terms
            for file in files
            if file.is_file()
            for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            if (terms := frozenset(terms_of(line)))
        ]
        return [frozenset().union(*lines[n : n + PERSONA_LINES]) for n in range(len(lines))]
