"""Short, exclusive visits to the DuckDB file.

DuckDB lets one process at a time open a file, so each visit attaches it under a lock and detaches it again.
Never embed or call a model during one, and never open the file by other means: that drops DuckDB's own lock.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from trident.errors import DamagedStoreError, TridentError, is_disk_full
from trident.home import Home
from trident.items import ItemType
from trident.store.migrations import FORMAT_VERSION, migrate, refuse_newer

Parameters = Sequence[object] | Mapping[str, object]
Row = dict[str, Any]

LOCK = "store"
JOURNAL_FILE = "journal.jsonl"
LOCK_TIMEOUT_SECONDS = 300
MEMORY_LIMIT = "512MB"
FEW_ROWS = 2
# Small row groups make an update cheap, since DuckDB rewrites the whole group.
WRITABLE = "ROW_GROUP_SIZE 8192, STORAGE_VERSION 'v2.0.0'"
READ_ONLY = "READ_ONLY"

# Each file as this process last left it.
_left_as: dict[Path, object] = {}


class Database:
    """The attached store. Values go in as bound parameters; a list is matched with `IN (SELECT unnest(?))`."""

    def __init__(self, home: Home, connection: duckdb.DuckDBPyConnection) -> None:
        self.home = home
        self.connection = connection
        self.changed: defaultdict[ItemType, set[str]] = defaultdict(set)  # ids by type, in this visit

    def execute(self, sql: str, parameters: Parameters = ()) -> None:
        self.connection.execute(sql, parameters)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        cursor = self.connection.execute(sql, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, values, strict=True)) for values in cursor.fetchall()]

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [values[0] for values in self.connection.execute(sql, parameters).fetchall()]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        return next(iter(self.column(sql, parameters)), None)

    def arrow(self, sql: str, parameters: Parameters = ()) -> pa.Table:
        return self.connection.sql(sql, params=parameters or None).to_arrow_table()

    def insert(self, table: str, rows: pa.Table | Sequence[Row]) -> None:
        """Append by column name. Arrow is forty times faster than one statement a row, but slow to set up."""
        if 0 < len(rows) <= FEW_ROWS and not isinstance(rows, pa.Table):
            names = list(rows[0])
            columns, places = ", ".join(f'"{name}"' for name in names), f"({', '.join('?' * len(names))})"
            values = [row.get(name) for row in rows for name in names]
            self.execute(f"INSERT INTO {table} ({columns}) VALUES {', '.join([places] * len(rows))}", values)
        elif len(rows):
            with self.registered("incoming", rows):
                self.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")

    @contextmanager
    def registered(self, name: str, rows: pa.Table | Sequence[Row]) -> Iterator[None]:
        """Let SQL read these rows as a table."""
        self.connection.register(name, rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(list(rows)))
        yield
        self.connection.unregister(name)


def quoted(text: object) -> str:
    """An SQL string literal, for the few places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


@contextmanager
def transaction(home: Home) -> Iterator[Database]:
    """All of the block's writes are committed, or none. Visits do not nest: pass the database down."""
    with _visit(home, WRITABLE) as connection:
        connection.begin()
        yield Database(home, connection)
        connection.commit()


@contextmanager
def reading(home: Home) -> Iterator[Database]:
    with _visit(home, READ_ONLY) as connection:
        yield Database(home, connection)


@contextmanager
def new_store(home: Home, version: int) -> Iterator[Database]:
    """An empty store of that format, to load a snapshot into. The next visit migrates it."""
    connection = _connection(home.path)
    with _explaining(home.database), _attached(connection, home.database, WRITABLE):
        migrate(connection, 0, until=version)
        yield Database(home, connection)


@contextmanager
def _visit(home: Home, options: str) -> Iterator[duckdb.DuckDBPyConnection]:
    with home.lock(LOCK, LOCK_TIMEOUT_SECONDS), _explaining(home.database):
        connection = _connection(home.path)
        with _up_to_date(connection, home.database, options):
            yield connection
        _left_as[home.database] = _signature(home.database)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.FatalException as error:
        _connection.cache_clear()  # DuckDB refuses all further use of it
        raise _explained(error, path) from error
    except (duckdb.IOException, duckdb.SerializationException, duckdb.TransactionException) as error:
        raise _explained(error, path) from error
    except duckdb.Error as error:
        if not str(error).startswith("Corrupt database file"):  # a failed checksum has no class of its own
            raise
        raise _explained(error, path) from error


def _signature(path: Path) -> object:
    """It changes with every write, including one that has reached only the write-ahead log."""
    found = [file.stat() for file in (path, path.with_suffix(".duckdb.wal")) if file.exists()]
    return [(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in found]


def _explained(error: duckdb.Error, path: Path) -> TridentError:
    reason = str(error).partition("\n")[0]
    if is_disk_full(error):  # a failed checkpoint names its cause on a later line
        return TridentError(f"The disk under {path} is full. Free some space, and run the command again.")
    if "Could not set lock" in reason:
        return TridentError(f"Another program has {path} open. Close it, and run the command again.")
    return DamagedStoreError(f"Cannot use {path} ({reason}). `trident snapshot restore` brings it back.")


@cache
def _connection(home: Path) -> duckdb.DuckDBPyConnection:
    """A kept connection makes a visit cost 2 ms in place of 18."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(home / "spill"),
        }
    )
    return connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


@contextmanager
def _attached(connection: duckdb.DuckDBPyConnection, path: Path, options: str) -> Iterator[None]:
    connection.execute(f"ATTACH {quoted(path)} AS store ({options}); USE store")
    try:
        yield
    except BaseException:
        with suppress(duckdb.TransactionException):  # there may be none to roll back
            connection.rollback()
        raise
    finally:
        connection.execute("USE memory; DETACH store")


@contextmanager
def _up_to_date(connection: duckdb.DuckDBPyConnection, path: Path, options: str) -> Iterator[None]:
    """A file that another process has written is first attached read-only, so that a newer one stays untouched."""
    if not path.exists():
        _create(connection, path)
    first = options if _left_as.get(path) == _signature(path) else READ_ONLY
    with _attached(connection, path, first):
        version = _format_version(connection, path)
        refuse_newer(version, path)
        if version == FORMAT_VERSION and first == options:
            yield
            return
    if version < FORMAT_VERSION:
        with _attached(connection, path, WRITABLE):
            migrate(connection, version)
    with _attached(connection, path, options):
        yield


def _format_version(connection: duckdb.DuckDBPyConnection, path: Path) -> int:
    try:
        [(version,)] = connection.execute("SELECT max(version) FROM migrations").fetchall()
    except duckdb.CatalogException as error:
        raise _explained(error, path) from error
    return int(version)


def _create(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Build it aside, so that a crash leaves no half-made store."""
    if (journal := path.with_name(JOURNAL_FILE)).exists():  # a sync would fill a new one, and hide the loss
        raise DamagedStoreError(
            f"{path} is gone. `trident snapshot restore` brings it back. To start empty, delete {journal} too."
        )
    draft = path.with_suffix(".new")
    for leftover in (draft, draft.with_suffix(".new.wal"), path.with_suffix(".duckdb.wal")):
        leftover.unlink(missing_ok=True)
    with _attached(connection, draft, WRITABLE):
        migrate(connection, 0)
    draft.replace(path)
