"""Connections, transactions, and the mapping between rows and domain values."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import pydantic.fields  # noqa: F401  # PySide6's import hook breaks this lazy import if it comes later
from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json, to_jsonable_python

from ckm_desktop.core.errors import CkmError, DamagedError
from ckm_desktop.notebook.health import doubt

T = TypeVar("T")
Row = dict[str, Any]

# A condition on `topics`: those that the user sees in lists.
VISIBLE_TOPIC = "not topics.trashed and topics.kind != 'backtest'"

BUSY_SECONDS = 30
_CURES = {
    sqlite3.SQLITE_BUSY: "is locked by another program; close that program and try again",
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full; free some space and try again",
    sqlite3.SQLITE_READONLY: "is read-only; make its folder writable",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; make its folder writable",
    sqlite3.SQLITE_IOERR: "cannot be written; check the disk and its free space",
}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PAGES_PER_STEP = 2000
_POLL_MILLISECONDS = 3
_WRITES = ("insert", "update", "delete", "pragma wal_checkpoint")

sqlite3.register_converter("json", partial(from_json, cache_strings="keys"))


class Database:
    """One SQLite file, with a connection for each thread that uses it.

    A `private` one is a draft or a copy, or is only looked at: it takes no lock and leaves no mark.
    """

    def __init__(
        self,
        path: Path,
        damaged: Callable[[], DamagedError] | None = None,
        *,
        private: bool = False,
    ) -> None:
        self.path = path
        self.damaged = damaged or self._damage_found
        self._private = private
        self._local = threading.local()
        self._writers = _WriterQueue(path, shared=not private)

    def _damage_found(self) -> DamagedError:
        if not self._private:
            doubt(self.path.parent, "damaged\n")
        return DamagedError(f"{self.path} is damaged; restore a backup.")

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect()
        connection: sqlite3.Connection = self._local.connection
        return connection

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, BUSY_SECONDS, sqlite3.PARSE_DECLTYPES, isolation_level=None
        )
        connection.execute("pragma foreign_keys = on")
        connection.execute("pragma fullfsync = on")  # macOS needs it to flush the disk's cache
        connection.execute("pragma recursive_triggers = on")  # a replaced row counts as deleted
        return connection

    def close(self) -> None:
        """Close this thread's connection. The next use opens another."""
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn failures of the disk into a sentence; leave bugs as they are."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGE:
                raise self.damaged() from error
            if cure := _CURES.get(code):
                raise CkmError(f"The notebook {self.path} {cure}.") from error
            raise

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes or none. Nested blocks join the outer one."""
        with self.explained():
            connection = self.connection
            if connection.in_transaction:
                yield
                return
            # A deferred transaction fails at once if another writer commits after its first read.
            with self._writers.turn():
                self._when_unlocked("begin immediate", [])
                with connection:
                    yield

    @contextmanager
    def rebuilding(self, broken: CkmError) -> Iterator[None]:
        """A transaction whose references are checked only at its end, and cascade nowhere."""
        self.execute("pragma foreign_keys = off")
        try:
            with self.transaction():
                yield
                if self.rows("pragma foreign_key_check"):
                    raise broken
        finally:
            self.execute("pragma foreign_keys = on")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """The block sees the state at its first read, and keeps no writer waiting."""
        self.require_file()
        with self.explained(), self.connection as connection:
            connection.execute("begin")
            yield

    def copy_to(self, path: Path, report: Callable[[int, int], None]) -> None:
        """Call it in a snapshot. Outside one, each commit by another connection restarts it."""
        with closing(sqlite3.connect(path)) as copy:
            copy.execute("pragma synchronous = off")
            self.connection.backup(
                copy, pages=_PAGES_PER_STEP, progress=lambda _, left, of: report(of - left, of)
            )

    def require_file(self) -> None:
        """Connecting would create a missing file, and delete the journal of an emptied one."""
        if not self.path.is_file() or not self.path.stat().st_size:
            raise self.damaged()

    def check(self, *, thorough: bool = False) -> None:
        """A thorough check also compares every index with its table."""
        if self.column(f"pragma {'integrity' if thorough else 'quick'}_check(1)") != ["ok"]:
            raise self.damaged()

    def has_table(self, name: str) -> bool:
        return bool(self.value("select 1 from sqlite_schema where name = ?", name))

    def enable_wal(self) -> None:
        self.value("pragma journal_mode = wal")

    def execute(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        values = [_parameter(value) for value in parameters]
        with self.explained():
            if sql.startswith(_WRITES) and not self.connection.in_transaction:
                with self._writers.turn():
                    return self._when_unlocked(sql, values)
            return self.connection.execute(sql, values)

    def _when_unlocked(self, sql: str, values: list[object]) -> sqlite3.Cursor:
        """SQLite itself would poll ever more rarely for the lock that another program holds."""
        connection, deadline = self.connection, time.monotonic() + BUSY_SECONDS
        connection.execute(f"pragma busy_timeout = {_POLL_MILLISECONDS}")
        try:
            while True:
                try:
                    return connection.execute(sql, values)
                except sqlite3.OperationalError as error:
                    busy = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY
                    if not busy or time.monotonic() > deadline:
                        raise
        finally:
            connection.execute(f"pragma busy_timeout = {BUSY_SECONDS * 1000:.0f}")

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        with self.explained():
            cursor = self.execute(sql, *parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def select(self, kind: type[T], sql: str, *parameters: object) -> list[T]:
        """Rows as dataclasses. Columns that the class lacks are ignored."""
        return [decode(kind, row) for row in self.rows(sql, *parameters)]

    def first(self, kind: type[T], sql: str, *parameters: object) -> T | None:
        return next(iter(self.select(kind, sql, *parameters)), None)

    def keyed(self, key: str, kind: type[T], sql: str, *parameters: object) -> dict[Any, T]:
        """Rows as dataclasses, by the value of one column."""
        return {row[key]: decode(kind, row) for row in self.rows(sql, *parameters)}

    def mapping(self, sql: str, *parameters: object) -> dict[Any, Any]:
        """The second of two columns, by the first."""
        with self.explained():
            return dict(self.execute(sql, *parameters))

    def column(self, sql: str, *parameters: object) -> list[Any]:
        with self.explained():
            return [row[0] for row in self.execute(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def insert(self, table: str, row: Mapping[str, object], *, conflict: str = "abort") -> int:
        """Insert a row and return its rowid. `conflict` may also be "ignore" or "replace"."""
        statement = _insert_statement(table, list(row), conflict)
        return self.execute(statement, *row.values()).lastrowid or 0

    def insert_all(
        self, table: str, rows: Iterable[Mapping[str, object]], *, conflict: str = "abort"
    ) -> None:
        """Insert rows that share their columns."""
        if rows := list(rows):
            names = list(rows[0])
            with self.transaction():
                self.connection.executemany(
                    _insert_statement(table, names, conflict),
                    ([_parameter(row[name]) for name in names] for row in rows),
                )

    def update(self, table: str, key: Mapping[str, object], values: Mapping[str, object]) -> None:
        assignments = ", ".join(f'"{name}" = ?' for name in values)
        condition = " and ".join(f'"{name}" = ?' for name in key)
        self.execute(
            f"update {table} set {assignments} where {condition}", *values.values(), *key.values()
        )


class Store:
    """The SQL for one part of the notebook."""

    def __init__(self, database: Database) -> None:
        self._db = database


class _WriterQueue:
    """Makes threads and processes take turns to write.

    A turn includes the checkpoint after a commit, which SQLite's own lock does not. Before SQLite
    3.51.3, another connection's commit at the start of a checkpoint could damage the file. The next
    writer holds a second lock while it waits, so that the last one cannot jump the queue.
    """

    def __init__(self, database: Path, *, shared: bool) -> None:
        self._database, self._shared = database, shared
        self._next_writer, self._writer = threading.Lock(), threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with ExitStack() as held:
            with self._next_writer:
                if not self._writer.acquire(timeout=BUSY_SECONDS):
                    raise self._busy()
            held.callback(self._writer.release)
            if self._shared:
                self._wait_for_processes(held)
            yield

    def _wait_for_processes(self, held: ExitStack) -> None:
        def lock(name: str) -> FileLock:
            path = self._database.parent / "locks" / name
            return FileLock(path, timeout=BUSY_SECONDS, poll_interval=_POLL_MILLISECONDS / 1000)

        try:
            with lock("next-writer"):
                held.enter_context(lock("writer"))
        except Timeout:
            raise self._busy() from None
        except OSError as error:
            raise CkmError(
                f"The notebook {self._database} cannot be written ({error.strerror}); "
                "make its folder writable and check its free space."
            ) from error

    def _busy(self) -> CkmError:
        return CkmError(f"The notebook {self._database} is busy with other work; try again.")


def journal(database: Path, suffix: str = "wal") -> Path:
    """SQLite keeps its journals beside the real file, not beside a link to it."""
    return Path(f"{database.resolve()}-{suffix}")


@cache
def _adapter(kind: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def decode(kind: type[T], stored: object) -> T:
    value: T = _adapter(kind).validate_python(stored)  # type: ignore[arg-type]
    return value


def encode(value: object, **columns: object) -> Row:
    """A dataclass as a row, with any further columns."""
    return {**to_jsonable_python(value), **to_jsonable_python(columns)}


def _parameter(value: object) -> object:
    """Dates become ISO text. Collections become JSON, for a column or for `json_each(?)`."""
    if value is None or type(value) in (str, int, float, bool, bytes):
        return value
    plain = to_jsonable_python(value)
    return to_json(plain).decode() if isinstance(plain, list | dict) else plain


def _insert_statement(table: str, names: Sequence[str], conflict: str) -> str:
    columns = ", ".join(f'"{name}"' for name in names)
    return f"insert or {conflict} into {table} ({columns}) values ({', '.join('?' * len(names))})"
