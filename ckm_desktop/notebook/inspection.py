"""Look into a notebook without creating, migrating or repairing it."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ckm_desktop.domain.errors import CkmError, DamagedError
from ckm_desktop.domain.settings import Settings
from ckm_desktop.notebook import migrations
from ckm_desktop.notebook.database import BUSY_SECONDS, Database, journal
from ckm_desktop.notebook.health import DATABASE_NAME
from ckm_desktop.notebook.preferences import PreferenceStore


@dataclass(frozen=True, slots=True)
class Inspection:
    settings: Settings
    papers: int
    outdated: bool  # the next opening migrates it


class _ReadOnly(Database):
    def _connect(self) -> sqlite3.Connection:
        # A plain reader would leave journals behind. With none there, the file is the whole truth.
        in_use = journal(self.path).exists()
        address = f"{self.path.absolute().as_uri()}?{'mode=ro' if in_use else 'immutable=1'}"
        return sqlite3.connect(address, BUSY_SECONDS, sqlite3.PARSE_DECLTYPES, uri=True)


def inspect_notebook(folder: Path) -> Inspection:
    """Raises what opening it would, after checking every page."""
    path = folder / DATABASE_NAME
    before = _written(path)
    try:
        return _inspect(path)
    except DamagedError:
        if _written(path) == before:
            raise
        return _inspect(path)  # a writer came in while the file was being read without a lock


def _written(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _inspect(path: Path) -> Inspection:
    with closing(_ReadOnly(path, private=True)) as database:
        pending = migrations.pending(migrations.applied(database), path)
        database.check(thorough=True)
        papers = database.value("select count(*) from papers")
        return Inspection(PreferenceStore(database).settings(), papers, bool(pending))


def try_sqlite() -> str:
    """Build an empty notebook in memory, and describe the SQLite that did."""
    try:
        with closing(Database(Path(":memory:"), private=True)) as database:
            migrations.migrate(database, migrations.scripts())
    except sqlite3.OperationalError as error:
        raise CkmError(
            f"SQLite {sqlite3.sqlite_version} cannot hold a notebook ({error}); "
            "use a newer Python, built with SQLite's FTS5."
        ) from error
    return f"SQLite {sqlite3.sqlite_version} has all that a notebook needs."
