"""All that a notebook's folder holds, read without the app, and ways to harm it."""

import json
import sqlite3
from contextlib import closing, contextmanager
from datetime import datetime

from ckm_desktop.notebook import backups, migrations

_SEARCH_INDEXES = ("papers_fts", "claims_fts", "hypotheses_fts")

RETIRED = {"paper_notes"}  # tables that keep what an earlier version stored, and get no new rows


def connect(folder):
    return closing(sqlite3.connect(folder / "notebook.db", isolation_level=None))


def tables(folder, without=()):
    """Each table's rows, in order, with JSON parsed."""
    with connect(folder) as connection:
        names = connection.execute(
            "select name from pragma_table_list where schema = 'main' and type = 'table'"
            " and name not in ('sqlite_schema', '_sqlite_migrations')"
        ).fetchall()
        return {name: _rows(connection, name) for (name,) in names if name not in without}


def _rows(connection, table):
    columns = connection.execute("select name, type from pragma_table_info(?)", [table]).fetchall()
    order = "name" if table == "sqlite_sequence" else "rowid"
    return [
        {
            name: json.loads(value) if kind.startswith("json") and value is not None else value
            for (name, kind), value in zip(columns, row, strict=True)
        }
        for row in connection.execute(f"select * from {table} order by {order}")
    ]


def files(folder, pattern="knowledge/*/*.md"):
    found = (path for path in folder.glob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def contents(folder, without=()):
    return tables(folder, without), files(folder)


def assert_sound(folder):
    with connect(folder) as connection:
        assert connection.execute("pragma integrity_check").fetchall() == [("ok",)]
        assert connection.execute("pragma foreign_key_check").fetchall() == []
        for index in _SEARCH_INDEXES:
            connection.execute(f"insert into {index} ({index}, rank) values ('integrity-check', 1)")


def overwrite(path, start=0, length=4096):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xa5" * length)


def damage_table(folder, table):
    """Overwrite its first page, so that the notebook still opens."""
    with connect(folder) as connection:
        connection.execute("pragma wal_checkpoint(truncate)")
        sql = "select rootpage from sqlite_schema where name = ?"
        [(page,)] = connection.execute(sql, [table])
    overwrite(folder / "notebook.db", (page - 1) * 4096)


def later_script(folder, sql):
    script = folder / "999_later.sql"
    script.write_text(sql, encoding="utf-8")
    return script


def later_format(monkeypatch, script):
    """Make this a later version of the app, with one more migration."""
    known = migrations.scripts()
    monkeypatch.setattr(migrations, "scripts", lambda: {**known, script.name: script})


@contextmanager
def clock_at(monkeypatch, moment):
    """The time by which backups go."""

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return moment.astimezone(tz)

    with monkeypatch.context() as patch:
        patch.setattr(backups, "datetime", Clock)
        yield
