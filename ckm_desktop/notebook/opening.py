"""Make a notebook's folder ready for use, or say why it cannot be."""

import os
from contextlib import closing
from pathlib import Path

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.job import Job
from ckm_desktop.notebook import health, migrations
from ckm_desktop.notebook.backups import Backups, Occasion, scratch_folder
from ckm_desktop.notebook.database import Database
from ckm_desktop.notebook.files import put_in_place
from ckm_desktop.notebook.restoring import finish_restore, remove_journals


def open_notebook(database: Database, backups: Backups) -> health.Presence:
    folder = database.path.parent
    with health.gate(folder):
        shared = health.open_elsewhere(folder)
        finish_restore(folder)
        if not os.path.lexists(database.path) and not backups.all():
            _create(database.path)
        try:
            missing = migrations.pending(migrations.applied(database), database.path)
            health.check_if_in_doubt(database)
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


def _create(path: Path) -> None:
    """It appears whole, so that an empty file can only mean damage."""
    with scratch_folder(path.parent / ".draft") as draft:
        with closing(Database(draft / path.name, private=True)) as database:
            migrations.migrate(database, migrations.scripts())
            database.enable_wal()
        remove_journals(path.parent)
        put_in_place(database.path, path)
