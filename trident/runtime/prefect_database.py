"""Prefect's SQLite database, made ready without replaying a hundred migrations."""

import asyncio
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from trident.files import save_atomic
from trident.home import Home

# An empty database of the oldest Prefect that Trident supports. scripts/dump_prefect_schema.py writes it.
SCHEMA = Path(__file__).with_name("prefect_schema.sql")
SCHEMA_VERSION = "3.10.0"


def prepare_database(home: Home) -> None:
    """Create it from the schema, and let Prefect migrate it only when Prefect's version has changed."""
    database, stamp = home.prefect / "prefect.db", home.prefect / "prefect.db.version"
    with home.lock("prefect-database"):
        if not _readable(database):
            _create(database)
            save_atomic(stamp, SCHEMA_VERSION.encode())
        if not stamp.exists() or stamp.read_text() != version("prefect"):
            asyncio.run(migrate())
            save_atomic(stamp, version("prefect").encode())


def queue_writers() -> None:
    """Have each transaction take the write lock as it begins.

    SQLite fails one that reads and then writes if another wrote in between. Prefect answers 503 to that, which
    costs a flow two seconds and loses a click on Run in the UI.
    """
    from prefect.server.database.configurations import AioSqliteConfiguration
    from prefect.server.database.dependencies import set_database_config
    from prefect.settings import PREFECT_SERVER_DATABASE_CONNECTION_URL

    class QueuedWriters(AioSqliteConfiguration):
        def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
            return super().begin_transaction(session, with_for_update=True)

    set_database_config(QueuedWriters(PREFECT_SERVER_DATABASE_CONNECTION_URL.value()))


async def migrate() -> None:
    from prefect.server.database import provide_database_interface

    database = provide_database_interface()
    await database.create_db()
    await (await database.engine()).dispose()


def _readable(database: Path) -> bool:
    """It holds only the history of runs, so a damaged one is replaced and never stops a sync."""
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        try:
            return bool(connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0])
        except sqlite3.OperationalError:
            raise  # busy, or a fault of the disk
        except sqlite3.DatabaseError:
            return False


def _create(database: Path) -> None:
    for leftover in database.parent.glob(f"{database.name}*"):
        leftover.unlink()
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {SCHEMA.read_text()} COMMIT;")
