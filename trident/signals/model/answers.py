"""Turns what the model returned into statements, trusting none of it."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial

from pydantic import BaseModel

from trident.entities.vocabulary import SPEAKER, Entity, Link, name_key
from trident.erasure.tombstones import load_tombstones
from trident.home import Home
from trident.index.terms import terms_of
from trident.settings.kinds import ASSISTANT_KINDS, LOG_KIND
from trident.signals.builtin.sentences import sentence_spans
from trident.signals.change.wording import read_wording
from trident.signals.echoes import Personas
from trident.signals.history import previous_texts
from trident.signals.model.form import Found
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
        self._previous = previous_texts(messages)
        self._tombstones = load_tombstones(home)
        self._personas = Personas(home)
        self._ids: dict[int, str] = {}  # of the statements so far, by their place in the answer
        self.misread: list[Source] = []  # where the model saw something, and what it made of it was rejected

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
        said = f"{self._previous[message.id]} {message.speaker} {message.text}".casefold()
        if len(text) > MAX_STATEMENT_CHARS or source is None or not _draws_on(text, said):
            self.misread += [source] if source else []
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
            confident=is_quoted and self._numbers_were_said(text),
            topic=self._name(found.topic),
            due_on=_day(found.due_on) if kind in DUE_KINDS else None,
        )
        if was_erased(memory, self._tombstones):
            return None
        entities, links = self._graph(found, f"{said} {text.casefold()}")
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

    def _numbers_were_said(self, text: str) -> bool:
        """Small ones may have been spelt out."""
        content = read_wording(text).content
        numbers = [word.term.lstrip("-") for word in content if word.shape in ("number", "version")]
        digits = " ".join(message.text for message in self._messages.values()).casefold() if numbers else ""
        return all(len(number) <= 2 or number in digits.replace(",", "") for number in numbers)

    def _name(self, name: str) -> str:
        name = " ".join(name.split())
        return "" if len(name) > MAX_NAME_CHARS or self._tombstones.spans(name) else name

    def _entity_name(self, said: str, name: str) -> str:
        name = self._name(name)
        if name_key(name) in _SELF_NAMES:
            return SPEAKER
        return name if any(word in said for word in name_key(name).split()) else ""

    def _graph(self, found: Found, said: str) -> tuple[tuple[Entity, ...], tuple[Link, ...]]:
        named = partial(self._entity_name, said)
        entities = {
            name_key(name): Entity(name, entity.type, tuple(filter(None, map(named, entity.aliases))))
            for entity in found.entities
            if (name := named(entity.name))
        }
        links = []
        for relation in found.relations:
            subject, target = named(relation.subject), named(relation.object)
            predicate = "_".join(re.findall(r"[^\W_]+", self._name(relation.predicate).lower()))
            if subject and target and predicate and subject != target:
                links.append(Link(subject, predicate, target))
                for name in (subject, target):
                    entities.setdefault(name_key(name), Entity(name, "person" if name == SPEAKER else "other"))
        return tuple(entities.values()), tuple(dict.fromkeys(links))


def _draws_on(text: str, said: str) -> bool:
    """Enough of its words are in its message or the turn before to rule out an invention, or another turn's words."""
    terms = set(terms_of(text))
    shared = sum(term[:4] in said for term in terms)
    return shared > 0 and 5 * shared >= len(terms)


def _numbered(ids: list[str], numbers: list[int]) -> list[str]:
    return [ids[number - 1] for number in numbers if 1 <= number <= len(ids)]


def _source(message: Message, found: Found) -> tuple[Source | None, bool]:
    """Where the message says it, which is what a forget hides, and whether the model's quotation is really there."""
    text, words = message.text, re.findall(r"\w+", found.quote[:MAX_STATEMENT_CHARS])
    quoted = re.search(r"\W*".join(map(re.escape, words)), text, re.IGNORECASE) if words else None
    wanted = set(terms_of(f"{found.quote} {found.text}"))
    if quoted:
        start, end = quoted.span()
        around = [span for span in sentence_spans(text) if span[0] < end and start < span[1]]
        whole = min([start, *(span[0] for span in around)]), max([end, *(span[1] for span in around)])
        left_out = wanted.intersection(terms_of(text[slice(*whole)])).difference(terms_of(quoted[0]))
        return Source(message.id, *(whole if left_out else (start, end))), True
    shares = {span: len(wanted.intersection(terms_of(text[slice(*span)]))) for span in sentence_spans(text)}
    best = max(shares, key=shares.__getitem__, default=None)
    return (Source(message.id, *best) if best and shares[best] else None), False


def _day(spelt: str) -> date | None:
    try:
        return date.fromisoformat(spelt[:10])
    except ValueError:
        return None
