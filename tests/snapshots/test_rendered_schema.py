from tests.support.snapshots import take_in
from trident import Memory
from trident.markdown.ontology import SCHEMA
from trident.snapshots.create import create_snapshot
from trident.snapshots.restore import restore


def copies(home):
    return [path.name for path in home.workspace("main").rglob("*.snapshot-*")]


def test_the_schema_that_trident_wrote_is_not_taken_for_the_users(home, transcript):
    take_in(home, transcript("Ana is responsible for Atlas.", "I work at Birch.", "My dentist is Dr Okafor."))
    schema = home.workspace("main") / SCHEMA
    assert "dentist" in schema.read_text()
    create_snapshot(home, "before")
    [dentist] = Memory(home).search("dentist", scope="memories", limit=1)
    Memory(home).forget(dentist.id, hard=True, confirm=True)
    take_in(home, transcript("My lawyer is Mira Holt.", name="later"))
    report = restore(home, "before")
    assert not copies(home) and not any("differs" in notice for notice in report.notices)
    assert "dentist" not in schema.read_text() and "lawyer" not in schema.read_text()


def test_the_users_own_schema_is_kept_beside_the_snapshots(home, transcript):
    take_in(home, transcript("Ana is responsible for Atlas."))
    schema = home.workspace("main") / SCHEMA
    schema.write_text("types: [kiln]\n")
    create_snapshot(home)
    schema.write_text("types: [glaze]\n")
    restore(home)
    assert schema.read_text() == "types: [glaze]\n" and len(copies(home)) == 1
