"""What is known about one entity, as far as the caller may see."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from trident.audience import NOBODY, Caller
from trident.entities.records import OWNER_NAME
from trident.entities.vocabulary import Entity, name_key
from trident.errors import TridentError
from trident.home import Home
from trident.store.database import Database, Row, reading
from trident.store.items import memory_items
from trident.store.memories import get_memories
from trident.store.visibility import visible_memories

MAX_RELATIONS = 200
MAX_MENTIONS = 20
MAX_NAME_CHARS = 500

_QUESTION = re.compile(r"^who(?:'s| is| are)? ?(?:responsible for|in charge of|owns|leads|maintains|works (?:at|on))? ")


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    type: str
    aliases: list[str]


@dataclass(frozen=True, slots=True)
class Mention:
    memory_id: str
    text: str
    since: datetime
    until: datetime | None  # None while it holds
    sources: tuple[str, ...]
    speaker: str
    trusted: bool


@dataclass(frozen=True, slots=True)
class Relation(Mention):
    subject: str
    predicate: str
    object: str


@dataclass(frozen=True, slots=True)
class Graph:
    entities: list[Node]  # those that the name may mean, and then their neighbours
    relations: list[Relation]  # those that hold come first, newest first
    mentions: list[Mention]  # other current memories that name it


class Directory:
    """Joins the names of one entity. An alias that two entities claim joins nothing."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        entities = list(entities)
        claims = defaultdict(set)
        for entity in entities:
            for alias in entity.aliases:
                claims[name_key(alias)].add(name_key(entity.name))
        self._joined = {alias: min(names) for alias, names in claims.items() if len(names) == 1}
        grouped = defaultdict(list)
        for entity in entities:
            grouped[self.key(entity.name)].append(entity)
        self.nodes = {key: _node(key, named) for key, named in sorted(grouped.items())}

    def key(self, name: str) -> str:
        seen = [name_key(name)]
        while (joined := self._joined.get(seen[-1])) and joined not in seen:
            seen.append(joined)
        return min(seen[seen.index(joined) :]) if joined else seen[-1]  # two names may be aliases of each other

    def name(self, name: str) -> str:
        return node.name if (node := self.nodes.get(self.key(name))) else name

    def find(self, name: str) -> list[str]:
        """The entity of that name, and those whose names hold it: "Priya" finds "Priya Nair"."""
        key, words = self.key(name), set(name_key(name).split())
        near = [each for each in self.nodes if each != key and words <= set(each.split())]
        return [key] * (key in self.nodes) + near


def neighbourhood(home: Home, caller: Caller, name: str) -> Graph:
    from trident.signals.change.known import catch_up

    wanted = name_key(_QUESTION.sub("", name_key(name[:MAX_NAME_CHARS])))
    if not wanted:
        raise TridentError("Name a person, an organisation, a project or a tool.")
    if caller.audience == NOBODY:
        return Graph([], [], [])
    catch_up(home)
    with reading(home) as db:
        entities = visible_entities(db, caller)
        directory = Directory(entities)
        keys = directory.find(OWNER_NAME if wanted in ("i", "me") and caller.is_owner else wanted)
        names = sorted({entity.name for entity in entities if directory.key(entity.name) in keys})
        links = _visible_rows(db, caller, "relations", names, ("subject", "object"), MAX_RELATIONS)
        named = _visible_rows(db, caller, "entities", names, ("name",), MAX_RELATIONS)
        linked = {row["memory_id"] for row in links}
        others = list(dict.fromkeys(row["memory_id"] for row in named if not row["until"]))
        others = [memory_id for memory_id in others if memory_id not in linked][:MAX_MENTIONS]
        facts = _facts(db, [*linked, *others])
    relations = [
        Relation(
            **facts[row["memory_id"]],
            subject=directory.name(row["subject"]),
            predicate=row["predicate"],
            object=directory.name(row["object"]),
        )
        for row in links
    ]
    keys += [directory.key(row[end]) for row in links for end in ("subject", "object")]
    nodes = [directory.nodes[key] for key in dict.fromkeys(keys) if key in directory.nodes]
    return Graph(nodes, relations, [Mention(**facts[memory_id]) for memory_id in others])


def entities_of(db: Database, memory_id: str) -> list[str]:
    return db.column("SELECT name FROM entities WHERE memory_id = ? ORDER BY name", [memory_id])


def visible_entities(db: Database, caller: Caller, rendered: bool = False) -> list[Entity]:
    """`rendered` leaves out what was shared by another agent or said to another audience."""
    visible, values = visible_memories(caller)
    if rendered:
        visible, values = "agent = ? AND audience = ?", [caller.agent, caller.audience]
    rows = db.rows(
        "SELECT DISTINCT name, type, aliases FROM entities JOIN memory_versions ON id = memory_id "
        f"WHERE status = 'active' AND {visible} ORDER BY ALL",
        values,
    )
    return [Entity(row["name"], row["type"], tuple(row["aliases"])) for row in rows]


def _visible_rows(
    db: Database, caller: Caller, table: str, names: list[str], ends: tuple[str, ...], limit: int
) -> list[Row]:
    visible, values = visible_memories(caller)
    named = " OR ".join(f"{end} IN (SELECT unnest(?::VARCHAR[]))" for end in ends)
    return db.rows(
        f"SELECT {table}.*, valid_until AS until FROM {table} JOIN memory_versions ON id = memory_id "
        f"WHERE status = 'active' AND {visible} AND ({named}) "
        f"ORDER BY until IS NOT NULL, valid_from DESC, id, {table}.rowid LIMIT {limit}",
        [*values, *[names] * len(ends)],
    )


def _facts(db: Database, memory_ids: list[str]) -> dict[str, Row]:
    return {
        item.id: {"memory_id": item.id, "text": item.text, "since": item.time, "until": item.outdated_at}
        | {"sources": item.sources, "speaker": item.speaker, "trusted": item.trusted}
        for item in memory_items(db, get_memories(db, memory_ids))
    }


def _node(key: str, named: list[Entity]) -> Node:
    name = min((entity.name for entity in named), key=lambda name: (name_key(name) != key, len(name), name))
    types = Counter(entity.type for entity in named if entity.type != "other")
    spellings = {spelling for entity in named for spelling in (entity.name, *entity.aliases)}
    aliases = sorted(spelling for spelling in spellings if spelling.casefold() != name.casefold())
    return Node(name, max(sorted(types), key=types.__getitem__, default="other"), aliases)
