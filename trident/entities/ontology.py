"""The owner's graph, as the files under memory/ontology/."""

from typing import get_args

import orjson
import yaml

from trident.audience import OWNER, Caller
from trident.entities.graph import Directory, visible_entities
from trident.entities.vocabulary import PREDICATES, EntityType
from trident.store.database import Database, Row

_MARK = {"by": "trident"}  # tells these lines from a user's own in the same file


def ontology_files(db: Database, agent: str) -> dict[str, str]:
    directory = Directory(visible_entities(db, Caller(agent), rendered=True))
    if not directory.nodes:
        return {}
    relations = db.rows(
        "SELECT subject, predicate, object, valid_from, valid_until, id "
        "FROM relations JOIN memory_versions ON id = memory_id "
        "WHERE agent = ? AND audience = ? AND status = 'active' ORDER BY valid_from, id, subject, predicate, object",
        [agent, OWNER],
    )
    lines: list[Row] = [
        {"entity": node.name, "type": node.type, "aliases": node.aliases} for node in directory.nodes.values()
    ]
    lines += [_relation_line(db, directory, row) for row in relations]
    meanings = {row["predicate"]: f"Subject, {row['predicate'].replace('_', ' ')}, object." for row in relations}
    schema = {"types": list(get_args(EntityType)), "relations": meanings | PREDICATES}
    return {
        "memory/ontology/graph.jsonl": "".join(orjson.dumps(line | _MARK).decode() + "\n" for line in lines),
        "memory/ontology/schema.yaml": "# Written by Trident\n" + yaml.safe_dump(schema, allow_unicode=True, width=120),
    }


def _relation_line(db: Database, directory: Directory, row: Row) -> Row:
    return {
        "subject": directory.name(row["subject"]),
        "relation": row["predicate"],
        "object": directory.name(row["object"]),
        "since": db.home.day_of(row["valid_from"]),
        "until": row["valid_until"] and db.home.day_of(row["valid_until"]),
        "memory": row["id"],
    }
