"""Prefect's SQLite database.

Replaying Prefect's hundred migrations takes seconds, so a first sync builds the tables from its models. Those differ
in their indexes, and later migrations cannot start from them. So the first `trident up`, or another version of Prefect,
moves the runs into migrated tables.
"""

import asyncio
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trident.files import save_atomic
from trident.home import Home

BUSY_SECONDS = 60


def prepare_database(home: Home, *, temporary: bool) -> None:
    database, stamp = home.prefect_database, home.prefect / "prefect.db.version"
    migrated, modelled = version("prefect"), f"{version('prefect')}, from its models"
    with home.lock("prefect-database"):
        if not _tables(database):
            _create_from_models(database)
            save_atomic(stamp, modelled.encode())
        if stamp.exists() and stamp.read_text() in (migrated, modelled if temporary else migrated):
            return
        if "alembic_version" in _tables(database):
            asyncio.run(_migrate(database))
        else:
            _move_into_migrated_tables(database)
        save_atomic(stamp, migrated.encode())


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


def _connect(database: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(database, timeout=BUSY_SECONDS))


def _tables(database: Path) -> list[str]:
    """A damaged database has none. It holds only the history of runs, so it is replaced and never stops a sync."""
    with _connect(database) as connection:
        try:
            return [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        except sqlite3.OperationalError:
            raise  # busy, or a fault of the disk
        except sqlite3.DatabaseError:
            return []


def _create_from_models(database: Path) -> None:
    from prefect.server.database.orm_models import Base
    from sqlalchemy.dialects import sqlite
    from sqlalchemy.schema import CreateIndex, CreateTable

    script, dialect = "", sqlite.dialect()
    for table in Base.metadata.tables.values():
        script += f"{CreateTable(table).compile(dialect=dialect)};"
        for index in table.indexes:  # the models declare one twice
            script += f"{CreateIndex(index, if_not_exists=True).compile(dialect=dialect)};"
    for leftover in database.parent.glob(f"{database.name}*"):
        leftover.unlink()
    with _connect(database) as connection:
        connection.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {script} COMMIT;")


async def _migrate(database: Path) -> None:
    from prefect.server.database import provide_database_interface
    from prefect.server.database.configurations import AioSqliteConfiguration
    from prefect.server.database.dependencies import temporary_database_config

    with temporary_database_config(AioSqliteConfiguration(f"sqlite+aiosqlite:///{database}")):
        interface = provide_database_interface()
        await interface.create_db()
        await (await interface.engine()).dispose()


def _move_into_migrated_tables(database: Path) -> None:
    """The result is written over the same file in one transaction, since a temporary server may have it open."""
    with TemporaryDirectory(dir=database.parent) as folder:
        fresh = Path(folder, database.name)
        asyncio.run(_migrate(fresh))
        with _connect(fresh) as new, _connect(database) as old:
            new.execute("ATTACH ? AS old", [str(database)])
            with new:
                for table in set(_tables(database)) & set(_tables(fresh)):
                    shared = (
                        "SELECT name FROM pragma_table_info(?, 'main') JOIN pragma_table_info(?, 'old') USING (name)"
                    )
                    columns = ", ".join(f'"{name}"' for (name,) in new.execute(shared, [table, table]))
                    new.execute(f'INSERT OR IGNORE INTO main."{table}" ({columns}) SELECT {columns} FROM old."{table}"')
            new.backup(old)
