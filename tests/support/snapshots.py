"""Fills a home without Prefect, and looks at everything that it holds."""

import gzip
import subprocess

import duckdb
import lancedb
import pyarrow.parquet as pq

from tests.support.calls import learn
from tests.support.indexed import hits
from tests.support.stored import current_memories, memory_of
from trident.lifecycle.writes import acknowledged
from trident.markdown.notes import ingest_notes
from trident.snapshots.tables import catalogue
from trident.store.database import new_store, reading
from trident.store.memories import add_memories
from trident.store.migrations import FORMAT_VERSION


def take_in(home, *paths):
    """The stages of a sync, but for the snapshot."""
    ingest_notes(home, {})
    learn(home, *paths)


def remember(home, text):
    memory = memory_of(home, text)
    with acknowledged(home) as db:
        add_memories(db, [memory])
    return memory


def replace_with_empty_store(home):
    home.database.unlink()
    with new_store(home, FORMAT_VERSION):
        pass


def current_texts(home):
    return set(current_memories(home))


def contents(home):
    """Every row of every table that a snapshot holds."""
    with reading(home) as db:
        return {table: db.rows(f"SELECT * FROM {table} ORDER BY ALL") for table in catalogue(db)}


def found(home, text, **options):
    """The texts found, with the index as it is."""
    return [hit.item.text for hit in hits(home, text, **options)]


def places_holding(folder, text):
    """Where the text stands, in any letter case: in names, bytes, gzip, Parquet, DuckDB, LanceDB or git objects."""
    wanted = text.lower()
    places = [
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if wanted in path.name.lower() or (path.is_file() and wanted in _readable(path).lower())
    ]
    for path in folder.glob("index/*/*.lance"):
        table = lancedb.connect(path.parent).open_table(path.stem)
        for version in table.list_versions():
            table.checkout(version["version"])
            if wanted in str(table.to_arrow().to_pylist()).lower():
                places.append(f"index version {version['version']}")
    if (folder / "snapshots" / ".git").exists():
        command = ["git", "cat-file", "--batch-all-objects", "--batch"]
        objects = subprocess.run(command, cwd=folder / "snapshots", capture_output=True, check=True).stdout
        places += ["git objects"] if wanted.encode() in objects.lower() else []
    return places


def _readable(path):
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    decoded = content.decode(errors="replace")
    if content.startswith(b"PAR1"):
        return decoded + str(pq.ParquetFile(path).read().to_pylist())
    if path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as connection:
            names = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
            return decoded + str([connection.execute(f"FROM {name}").fetchall() for (name,) in names])
    return decoded
