"""Turns what the model returned into statements, trusting none of it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from pydantic import BaseModel

from trident.entities.vocabulary import SPEAKER, Entity, Link, name_key
from trident.erasure.tombstones import load_tombstones
from trident.home import Home
from trident.index.terms import terms_of
from trident.settings.kinds import LOG_KIND
from trident.signals.builtin.sentences import sentence_spans
from trident.signals.change.wording import read_wording
from trident.signals.echoes import Personas
from trident.signals.model.form import ASSISTANT_KINDS, Found
from trident.signals.statements import Message, Source, Statement, draft_memory, was_erased
from trident.signals.timing import DUE_KINDS
from trident.sources.masking import mask

MAX_STATEMENT_CHARS = 2000
MAX_NAME_CHARS = 80
MAX_PER_MESSAGE = 24
_SELF_NAMES = ("i", "me", "user", "owner", "speaker")


class Answer(BaseModel):
    """A paid answer, with what its numbers refer to. It is stored until it has been applied."""

    model: str
    reader: str
    batch_ids: list[str]
    message_ids: list[str]
    memory_ids: list[str]
    statements: list[Found]


def masked(found: Found) -> Found:
    entities = [
        entity.model_copy(update={"name": mask(entity.name), "aliases": list(map(mask, entity.aliases))})
        for entity in found.entities
    ]
    relations = [each.model_copy(update={end: mask(text) for end, text in each}) for each in found.relations]
    texts = {name: mask(getattr(found, name)) for name in ("quote", "text", "topic", "kind", "due_on")}
    return found.model_copy(update=texts | {"entities": entities, "relations": relations})


class Checker:
    def __init__(self, home: Home, answer: Answer, messages: Sequence[Message], reads: dict[str, int]) -> None:
        """`messages` include the context, and `reads` counts earlier readings of each."""
        self._home, self._answer, self._reads = home, answer, reads
        self._messages = {message.id: message for message in messages}
        self._said = " ".join(f"{message.speaker} {message.text}" for message in messages).casefold()
        self._tombstones = load_tombstones(home)
        self._personas = Personas(home)
        self._ids: dict[int, str] = {}  # of the statements so far, by their place in the answer

    def statements(self) -> dict[str, list[Statement]]:
        """By message, for every message of the batch."""
        by_message: dict[str, list[Statement]] = {each: [] for each in self._answer.batch_ids if each in self._messages}
        for place, found in enumerate(self._answer.statements, start=1):
            message = self._messages.get(next(iter(_numbered(self._answer.message_ids, [found.message])), ""))
            if not message or len(by_message[message.id]) >= MAX_PER_MESSAGE:
                continue
            statement = self._statement(found, message)
            if statement and statement.memory.id not in self._ids.values():
                self._ids[place] = statement.memory.id
                by_message[message.id].append(statement)
        return by_message

    def _statement(self, found: Found, message: Message) -> Statement | None:
        text, kind = " ".join(found.text.split()), self._kind(found.kind)
        source, is_quoted = _source(message, found)
        if not any(map(str.isalnum, text)) or len(text) > MAX_STATEMENT_CHARS or source is None:
            return None
        if message.role == "assistant" and (
            kind not in ASSISTANT_KINDS or self._personas.restates(message.agent, text)
        ):
            return None
        memory = draft_memory(
            self._home,
            message,
            text,
            kind,
            (self._answer.reader, self._reads.get(message.id, 0)),
            classifier=self._answer.model,
            importance=min(max(0.0, found.importance), 1.0),
            confident=is_quoted and self._is_grounded(text),
            topic=self._name(found.topic),
            due_on=_day(found.due_on) if kind in DUE_KINDS else None,
        )
        if was_erased(memory, self._tombstones):
            return None
        entities, links = self._graph(found)
        earlier = [self._ids[place] for place in found.replaces_statements if place in self._ids]
        return Statement(
            memory,
            (source,),
            message.conversation_kind,
            entities=entities,
            links=links,
            repeats=next(iter(_numbered(self._answer.memory_ids, found.repeats)), None),
            replaces=(*_numbered(self._answer.memory_ids, found.replaces), *earlier) if memory.confident else (),
        )

    def _kind(self, named: str) -> str:
        kinds = {kind.casefold(): kind for kind in self._home.settings.kinds if kind != LOG_KIND}
        return kinds.get(named.strip().casefold(), "fact")

    def _is_grounded(self, text: str) -> bool:
        """Its numbers were said, and enough of its words to rule out an invention."""
        wording = read_wording(text)
        numbers = [word.term for word in wording.content if word.shape in ("number", "version")]
        digits = self._said.replace(",", "")
        said = sum(word.term[:4] in digits or word.shape == "date" for word in wording.content)
        return all(number in digits or len(number) <= 2 for number in numbers) and 3 * said >= len(wording.content)

    def _name(self, name: str) -> str:
        name = " ".join(name.split())
        return "" if len(name) > MAX_NAME_CHARS or self._tombstones.spans(name) else name

    def _entity_name(self, name: str) -> str:
        name = self._name(name)
        if name_key(name) in _SELF_NAMES:
            return SPEAKER
        return name if any(word in self._said for word in name_key(name).split()) else ""

    def _graph(self, found: Found) -> tuple[tuple[Entity, ...], tuple[Link, ...]]:
        entities = {
            name_key(name): Entity(name, entity.type, tuple(filter(None, map(self._entity_name, entity.aliases))))
            for entity in found.entities
            if (name := self._entity_name(entity.name))
        }
        links = []
        for relation in found.relations:
            subject, target = self._entity_name(relation.subject), self._entity_name(relation.object)
            predicate = "_".join(re.findall(r"[^\W_]+", self._name(relation.predicate).lower()))
            if subject and target and predicate and subject != target:
                links.append(Link(subject, predicate, target))
                for name in (subject, target):
                    entities.setdefault(name_key(name), Entity(name, "person" if name == SPEAKER else "other"))
        return tuple(entities.values()), tuple(dict.fromkeys(links))


def _numbered(ids: list[str], numbers: list[int]) -> list[str]:
    return [ids[number - 1] for number in numbers if 1 <= number <= len(ids)]


def _source(message: Message, found: Found) -> tuple[Source | None, bool]:
    """Where the message says it, and whether the model's quotation is really there."""
    words = re.findall(r"\w+", found.quote[:MAX_STATEMENT_CHARS])
    if words and (quoted := re.search(r"\W*".join(map(re.escape, words)), message.text, re.IGNORECASE)):
        return Source(message.id, *quoted.span()), True
    wanted = set(terms_of(f"{found.quote} {found.text}"))
    shares = {span: len(wanted & set(terms_of(message.text[slice(*span)]))) for span in sentence_spans(message.text)}
    best = max(shares, key=shares.__getitem__, default=None)
    return (Source(message.id, *best) if best and shares[best] else None), False


def _day(spelt: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(spelt[:10])
    return None
