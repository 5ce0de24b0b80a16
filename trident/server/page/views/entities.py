"""The entities that the memories name, and one entity's neighbourhood."""

from collections import Counter, defaultdict

from starlette.responses import Response

from trident.audience import Caller
from trident.entities.graph import Directory, Graph, visible_entities
from trident.entities.vocabulary import Entity
from trident.operations.reading import graph as graph_of
from trident.server.page.diagram import Tie, lay_out
from trident.server.page.visit import Visit
from trident.store.database import Database, reading

MOST_NAMED = 120


def entities(visit: Visit) -> Response:
    graph = visit.run(graph_of, **visit.given("entity")) if visit.given("entity") else None
    if graph and graph.entities:
        return _entity(visit, graph)
    with reading(visit.home) as db:
        directory = Directory(visible_entities(db, Caller(visit.agent)))
        named = _most_named(db, visit.agent, directory)
    return visit.page("entities", named=named, most_named=MOST_NAMED, total=len(directory.nodes))


def _entity(visit: Visit, graph: Graph) -> Response:
    directory = Directory(Entity(node.name, node.type, tuple(node.aliases)) for node in graph.entities)
    centre = graph.entities[0]
    with reading(visit.home) as db:
        diagram = lay_out(_ties(db, graph, directory))
    similar = [directory.nodes[key] for key in directory.find(visit.field("entity"))]
    others = [node for node in similar if node.name != centre.name][:MOST_NAMED]
    return visit.page("entity", graph=graph, centre=centre, others=others, diagram=diagram)


def _most_named(db: Database, agent: str, directory: Directory) -> dict[str, list[tuple[str, int]]]:
    rows = db.rows(
        "SELECT name, count(*) AS total FROM entities JOIN current_memories ON id = memory_id "
        "WHERE agent = ? GROUP BY name ORDER BY total DESC, name",
        [agent],
    )
    totals: Counter[str] = Counter()
    for row in rows:
        totals[directory.key(row["name"])] += row["total"]
    by_type = defaultdict(list)
    for key, total in totals.most_common(MOST_NAMED):
        by_type[directory.nodes[key].type].append((directory.nodes[key].name, total))
    return by_type


def _ties(db: Database, graph: Graph, directory: Directory) -> list[Tie]:
    """Its relations, and then the entities that are only named in the same memories."""
    centre = graph.entities[0].name
    ties = [
        Tie(
            link.subject if link.object == centre else link.object,
            link.predicate.replace("_", " "),
            "ended" if link.until else "holds",
            inward=link.object == centre,
        )
        for link in graph.relations
        if centre in (link.subject, link.object)
    ]
    beside = db.column(
        "SELECT name FROM entities WHERE memory_id IN (SELECT unnest(?::VARCHAR[])) "
        "GROUP BY 1 ORDER BY count(*) DESC, 1",
        [[mention.memory_id for mention in [*graph.mentions, *graph.relations] if not mention.until]],
    )
    ties += [Tie(directory.name(name), "", "mentioned") for name in beside]
    return [tie for tie in ties if tie.name != centre]
