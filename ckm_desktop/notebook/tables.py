"""The database as plain JSON, one file for each table, and back again with nothing lost."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.job import Job
from ckm_desktop.notebook import migrations
from ckm_desktop.notebook.database import Database, Row
from ckm_desktop.notebook.files import KNOWLEDGE_PATH

MANIFEST = "notebook.json"

_NOT_EXPORTED = ("_sqlite_migrations", "vectors")  # the manifest has one; the other is a cache
_ROWS = TypeAdapter(list[Row])
_ROWS_PER_STEP = 2000


@dataclass(frozen=True, slots=True)
class Manifest:
    format: list[str]  # the migrations applied
    rows: dict[str, int]  # by table


def export_folder(path: Path) -> Path | None:
    """The export that this path is, or is the manifest of."""
    folder = path.parent if path.name == MANIFEST else path
    return folder if (folder / MANIFEST).is_file() and (folder / "tables").is_dir() else None


def table_names(database: Database) -> list[str]:
    """Search indexes are rebuilt by triggers. The counters of ids come last, as inserts move them."""
    names = database.column(
        "select name from pragma_table_list where schema = 'main' and type = 'table'"
        " and name not like 'sqlite%' order by name"
    )
    return [*(name for name in names if name not in _NOT_EXPORTED), "sqlite_sequence"]


def dump_tables(database_path: Path, folder: Path) -> None:
    """One moment's state, whatever is written meanwhile. The manifest comes last."""
    (folder / "tables").mkdir()
    with closing(Database(database_path)) as database, database.snapshot():
        rows = {name: _dump(database, name, folder) for name in table_names(database)}
        manifest = Manifest(migrations.applied(database), rows)
    (folder / MANIFEST).write_bytes(to_json(manifest, indent=1))


def _dump(database: Database, table: str, folder: Path) -> int:
    cursor = database.execute(f"select * from {table} order by rowid")
    names, written = [column[0] for column in cursor.description], 0
    with (folder / "tables" / f"{table}.json").open("wb") as file:
        file.write(b"[")
        for written, values in enumerate(cursor, 1):
            row = to_json(dict(zip(names, values, strict=True)))
            file.write((b",\n" if written > 1 else b"\n") + row)
        file.write(b"\n]\n")
    return written


def load_tables(folder: Path, database: Database, job: Job) -> None:
    """Fill a new database, in the export's own format. Opening it then migrates it."""
    path = folder / MANIFEST
    try:
        manifest = TypeAdapter(Manifest).validate_json(path.read_bytes())
        migrations.pending(manifest.format, folder)
        migrations.migrate(database, sorted(manifest.format))
        with database.rebuilding(_unusable(folder / "tables")):
            for table in table_names(database):
                path = folder / "tables" / f"{table}.json"
                rows = _ROWS.validate_python(from_json(path.read_bytes()))
                if len(rows) != manifest.rows[table]:
                    raise _unusable(path)
                _load(database, table, rows, job)
    except (FileNotFoundError, KeyError, OverflowError, ValueError, sqlite3.Error) as error:
        raise _unusable(path) from error
    # The app writes to these paths, and an export may have come from anyone.
    if not all(map(KNOWLEDGE_PATH.fullmatch, database.column("select path from knowledge_files"))):
        raise _unusable(folder / "tables" / "knowledge_files.json")


def _load(database: Database, table: str, rows: list[Row], job: Job) -> None:
    columns = database.rows('select name, type, "notnull" from pragma_table_info(?)', table)

    def stored(row: Row) -> Iterator[tuple[str, object]]:
        for column in columns:
            value = row[column["name"]]
            is_json = column["type"].startswith("json") and (column["notnull"] or value is not None)
            yield column["name"], to_json(value).decode() if is_json else value

    database.execute(f"delete from {table}")
    for start in range(0, len(rows), _ROWS_PER_STEP):
        job.report("Reading the export", start, len(rows))
        database.insert_all(table, (dict(stored(r)) for r in rows[start : start + _ROWS_PER_STEP]))


def _unusable(path: Path) -> CkmError:
    return CkmError(f"{path} is missing or has been altered; export the notebook again.")
