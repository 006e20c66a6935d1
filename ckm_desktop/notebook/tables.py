"""The database as plain JSON, one file for each table, and back again with nothing lost.

Each file is an array with one row to a line, so that it is written and read as a stream.
"""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.notebook import migrations
from ckm_desktop.notebook.database import Database, Row
from ckm_desktop.notebook.files import pin_with_files, write_files

MANIFEST = "notebook.json"
LONGEST_ROW = 100 * 10**6

_NOT_EXPORTED = (migrations.LOG, "vectors")  # the manifest has one; the other is a cache
_ROWS_PER_STEP = 1000  # within SQLite's limit on a statement's parameters


@dataclass(frozen=True, slots=True)
class Table:
    rows: int
    sha256: str  # of the rows, without the commas and line endings between them


@dataclass(frozen=True, slots=True)
class Manifest:
    format: list[str]  # the migrations applied
    tables: dict[str, Table]


def export_folder(path: Path) -> Path | None:
    """The export that this path is, or is the manifest of."""
    folder = path.parent if path.name == MANIFEST else path
    return folder if (folder / MANIFEST).is_file() and (folder / "tables").is_dir() else None


def table_names(database: Database) -> list[str]:
    """Papers come first, as the triggers that rebuild the search indexes look up their rows.

    The counters of ids come last, as inserts move them.
    """
    names = database.column(
        "select name from pragma_table_list where schema = 'main' and type = 'table'"
        " and name not like 'sqlite%' order by name != 'papers', name"
    )
    return [*(name for name in names if name not in _NOT_EXPORTED), "sqlite_sequence"]


def dump_notebook(database_path: Path, folder: Path) -> None:
    """The tables and the knowledge files of one moment, whatever is written meanwhile."""
    (folder / "tables").mkdir()
    with closing(Database(database_path)) as database, database.snapshot():
        write_files(pin_with_files(database), folder)
        tables = {name: _dump(database, name, folder) for name in table_names(database)}
        manifest = Manifest(migrations.applied(database), tables)
    (folder / MANIFEST).write_bytes(to_json(manifest, indent=1))


def _dump(database: Database, table: str, folder: Path) -> Table:
    cursor = database.execute(f"select * from {table} order by rowid")
    names, written, digest = [column[0] for column in cursor.description], 0, hashlib.sha256()
    with (folder / "tables" / f"{table}.json").open("wb") as file:
        file.write(b"[")
        for written, values in enumerate(cursor, 1):
            row = to_json(dict(zip(names, values, strict=True)))
            digest.update(row)
            file.write((b",\n" if written > 1 else b"\n") + row)
        file.write(b"\n]\n")
    return Table(written, digest.hexdigest())


def load_tables(folder: Path, database: Database, job: Job) -> None:
    """Fill a new database, in the export's own format."""
    path = folder / MANIFEST
    try:
        with path.open("rb") as file:
            manifest = TypeAdapter(Manifest).validate_json(file.read(LONGEST_ROW))
        migrations.pending(manifest.format, folder)
        migrations.migrate(database, sorted(manifest.format))
        with database.rebuilding(_unusable(folder / "tables")):
            for table in table_names(database):
                path = folder / "tables" / f"{table}.json"
                _load(database, table, _rows(path, manifest.tables[table], job))
    except (KeyError, OverflowError, TypeError, ValueError, sqlite3.Error) as error:
        raise _unusable(path) from error


def _rows(path: Path, expected: Table, job: Job) -> Iterator[Row]:
    if not path.is_file():
        raise _unusable(path)
    read, digest = 0, hashlib.sha256()
    with path.open("rb") as file:
        for line in iter(partial(file.readline, LONGEST_ROW), b""):
            if len(line) == LONGEST_ROW:
                raise CkmError(
                    f"{path} has a row of over {LONGEST_ROW // 10**6} MB; choose another export."
                )
            if (row := line.rstrip(b",\r\n")) not in (b"[", b"]"):
                if not read % _ROWS_PER_STEP:
                    job.report("Reading the export", read, expected.rows)
                read += 1
                digest.update(row)
                yield from_json(row)
    if Table(read, digest.hexdigest()) != expected:
        raise _unusable(path)


def _load(database: Database, table: str, rows: Iterator[Row]) -> None:
    columns = database.rows('select name, type, "notnull" from pragma_table_info(?)', table)
    placeholders = f"({', '.join('?' * len(columns))})"

    def stored(value: object, column: Row) -> object:
        is_json = column["type"].startswith("json") and (column["notnull"] or value is not None)
        return to_json(value).decode() if is_json else value

    database.execute(f"delete from {table}")
    # Many rows to a statement, as a search index writes a segment after each one.
    while batch := list(islice(rows, _ROWS_PER_STEP)):
        values = (stored(row[column["name"]], column) for row in batch for column in columns)
        database.execute(
            f"insert into {table} values {', '.join([placeholders] * len(batch))}", *values
        )


def _unusable(path: Path) -> CkmError:
    return CkmError(f"{path} is missing or has been altered; export the notebook again.")
