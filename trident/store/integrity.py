"""Whether the store is whole."""

import duckdb

from trident.store.database import Database
from trident.store.migrations import migrate

_COLUMNS = (
    "SELECT table_name, column_name FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal"
)


def read_every_value(db: Database) -> None:
    """DuckDB checks a block only when it loads it."""
    for table in db.column("SELECT table_name FROM duckdb_tables() WHERE database_name = current_database()"):
        db.execute(f'SELECT max(hash(COLUMNS(*))) FROM "{table}"')


def incomplete_tables(db: Database) -> list[str]:
    """The tables and views of this format that are gone, or lack a column."""
    with duckdb.connect() as model:
        migrate(model, 0)
        expected = set(model.execute(_COLUMNS).fetchall())
    return sorted({table for table, _ in expected - set(db.connection.execute(_COLUMNS).fetchall())})
