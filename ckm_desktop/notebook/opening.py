"""Make a notebook's folder ready for use, or look into one without changing it."""

import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ckm_desktop.core.errors import CkmError, DamagedError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Settings
from ckm_desktop.notebook import health, migrations
from ckm_desktop.notebook.backups import Backups, Occasion, scratch_folder
from ckm_desktop.notebook.database import BUSY_SECONDS, Database, journal
from ckm_desktop.notebook.files import put_in_place
from ckm_desktop.notebook.health import DATABASE_NAME
from ckm_desktop.notebook.preferences import PreferenceStore
from ckm_desktop.notebook.restoring import finish_restore, remove_journals


@dataclass(frozen=True, slots=True)
class Inspection:
    settings: Settings
    papers: int
    outdated: bool  # the next opening migrates it


def open_notebook(database: Database, backups: Backups) -> health.Presence:
    folder = database.path.parent
    with health.gate(folder):
        shared = health.open_elsewhere(folder)
        finish_restore(folder)
        if not os.path.lexists(database.path) and not backups.all():
            _create(database.path)
        try:
            missing = migrations.pending(migrations.applied(database), database.path)
            if (marker := folder / health.UNCHECKED).exists():
                database.check(thorough=marker.stat().st_size > 0)
                marker.unlink()
            if missing and shared:
                raise CkmError(
                    "An earlier version of CKM Desktop has the notebook open; "
                    "quit it, so that this version can update the notebook's format."
                )
            if missing:
                backups.make(Occasion.MIGRATION, Job())
                migrations.migrate(database, missing)
        except BaseException:
            database.close()
            raise
        return health.Presence(folder)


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


def _create(path: Path) -> None:
    """The file is built elsewhere and moved in, so that an empty one can only mean damage."""
    with scratch_folder(path.parent / ".draft") as draft:
        with closing(Database(draft / path.name, private=True)) as database:
            migrations.migrate(database, migrations.scripts())
            database.enable_wal()
        remove_journals(path.parent)
        put_in_place(database.path, path)


class _ReadOnly(Database):
    def _connect(self) -> sqlite3.Connection:
        # A plain reader would leave journals behind. With none there, the file is the whole truth.
        in_use = journal(self.path).exists()
        address = f"{self.path.absolute().as_uri()}?{'mode=ro' if in_use else 'immutable=1'}"
        return sqlite3.connect(address, BUSY_SECONDS, sqlite3.PARSE_DECLTYPES, uri=True)


def _written(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def _inspect(path: Path) -> Inspection:
    with closing(_ReadOnly(path, private=True)) as database:
        pending = migrations.pending(migrations.applied(database), path)
        database.check(thorough=True)
        papers = database.value("select count(*) from papers")
        return Inspection(PreferenceStore(database).settings(), papers, bool(pending))
