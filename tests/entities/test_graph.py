import json

import pytest
import yaml

from tests.support.model_server import ModelServer
from tests.support.signals import JANUARY, JUNE, learn, manage, memories, reads
from trident.audience import Caller
from trident.entities.extraction import extract
from trident.entities.graph import neighbourhood
from trident.entities.ontology import ontology_files
from trident.lifecycle.manage import edit, forget
from trident.store.database import reading

OWNER = Caller()


def relations(home, name, caller=OWNER):
    return [(each.subject, each.predicate, each.object) for each in neighbourhood(home, caller, name).relations]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("Priya owns billing.", ["Priya responsible_for billing"]),
        ("priya owns billing now", ["priya responsible_for billing"]),
        ("The search index is maintained by Tom Reed.", ["Tom Reed responsible_for search index"]),
        ("I work at Birch.", ["I works_at Birch"]),
        ("I'm a backend engineer at Maré Alta, in Porto.", ["I works_at Maré Alta"]),
        ("my daughter Mara is allergic to peanuts", ["Mara daughter_of I"]),
        ("Helena is my manager.", ["Helena manager_of I"]),
        ("My sister Lena lives in Oslo.", ["Lena lives_in Oslo", "Lena sister_of I"]),
        ("Larkspur runs on Postgres.", ["Larkspur uses Postgres"]),
        ("We decided to go with Postgres 17 for Larkspur, for its constraints.", ["Larkspur uses Postgres"]),
        ("Priya owns a bike.", []),
        ("I own a house.", []),
        ("Caching leads to stale reads.", []),
        ("Priya doesn't own billing.", []),
        ("Who owns billing?", []),
        ("If Tom owns billing, ask him.", []),
        ("I worked at Acme.", []),
        ("My daughter is nine.", []),
    ],
)
def test_clear_relations_are_found_without_a_model(text, links):
    assert [" ".join(link) for link in extract(text)[1]] == links


def test_the_graph_says_who_is_responsible_since_when_and_from_where(home, transcript, cli):
    learn(
        home,
        transcript("Priya owns billing.", start=JANUARY),
        transcript("Tom owns billing now.", name="b", start=JUNE),
    )
    graph = neighbourhood(home, OWNER, "Who is responsible for the billing service?")
    assert [(each.subject, each.since, each.until, each.sources) for each in graph.relations] == [
        ("Tom", JUNE, None, ("b-0",)),
        ("Priya", JANUARY, JUNE, ("chat-0",)),
    ]
    assert json.loads(cli("graph", "billing", "--json").stdout)["relations"][0]["subject"] == "Tom"


def test_relations_follow_their_memorys_audience_edits_and_forgetting(home, transcript):
    learn(home, transcript("My daughter Mara is allergic to peanuts.", start=JANUARY))
    assert relations(home, "mara") == [("Mara", "daughter_of", "Owner")]
    for caller in (Caller(audience="group:team"), Caller(audience="none"), Caller(agent="other")):
        assert neighbourhood(home, caller, "Mara").entities == []
    manage(home, edit, memories(home)[0], "My niece Mara is allergic to peanuts.", "owner")
    assert relations(home, "Mara")[0] == ("Mara", "niece_of", "Owner")
    manage(home, forget, memories(home)[0])
    assert neighbourhood(home, OWNER, "Mara").entities == []


def test_a_model_gives_aliases_and_cannot_invent_an_entity(configure, transcript):
    found = {
        "text": "Priya Nair looks after Ledger.",
        "entities": [
            {"name": "Priya Nair", "type": "person", "aliases": ["PN"]},
            {"name": "Zorblax", "type": "tool", "aliases": []},
        ],
        "relations": [{"subject": "PN", "predicate": "Responsible for", "object": "Ledger"}],
    }
    with ModelServer(reads({"looks after": found})) as server:
        home = configure(server.settings())
        learn(home, transcript("Priya Nair (PN) looks after Ledger"))
    for name in ("pn", "Priya", "ledger"):
        assert relations(home, name) == [("Priya Nair", "responsible_for", "Ledger")]
    assert neighbourhood(home, OWNER, "Zorblax").entities == []


def test_the_ontology_holds_the_owners_graph_alone(home, transcript):
    learn(home, transcript("I work at Acme.", name="group", audience="group:team", speaker="Rui"))
    with reading(home) as db:
        assert ontology_files(db, "main") == {}
    learn(home, transcript("Priya owns billing."))
    with reading(home) as db:
        graph, schema = ontology_files(db, "main").values()
    lines = [json.loads(line) for line in graph.splitlines()]
    assert [line.get("entity") or line["relation"] for line in lines] == ["billing", "Priya", "responsible_for"]
    assert "person" in yaml.safe_load(schema)["types"]
