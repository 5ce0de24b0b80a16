"""Numbered migrations: each folder under schema/ takes the store to that format version."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from trident.errors import TridentError

MIGRATIONS = sorted(folder for folder in (Path(__file__).parent / "schema").iterdir() if folder.name.isdigit())
FORMAT_VERSION = len(MIGRATIONS)


def refuse_newer(version: int, what: object) -> None:
    if version > FORMAT_VERSION:
        raise TridentError(
            f"{what} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "It was left untouched. Upgrade Trident to open it."
        )


def migrate(connection: DuckDBPyConnection, version: int, until: int = FORMAT_VERSION) -> None:
    """Bring the attached store from one format version to a later one, one transaction a step."""
    for number, folder in enumerate(MIGRATIONS[version:until], start=version + 1):
        connection.begin()
        connection.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)")
        for script in sorted(folder.glob("*.sql")):
            connection.execute(script.read_text(encoding="utf-8"))
        connection.execute("INSERT INTO migrations VALUES (?)", [number])
        connection.commit()
