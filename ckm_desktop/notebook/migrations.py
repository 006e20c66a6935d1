"""Bring a notebook to the current format: one migration for each file in `schema/`."""

from functools import partial
from importlib.resources import files

import sqlite_utils
from filelock import FileLock

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.notebook.database import Database


def _run_script(script: str, utils: sqlite_utils.Database) -> None:
    utils.executescript(script)


def _migrations() -> tuple[sqlite_utils.Migrations, set[str]]:
    migrations = sqlite_utils.Migrations("notebook")
    scripts = {file.name: file for file in (files(__package__) / "schema").iterdir()}
    for name in sorted(scripts):
        step = partial(_run_script, scripts[name].read_text(encoding="utf-8"))
        migrations(name=name)(step)  # type: ignore[type-var]
    return migrations, set(scripts)


def migrate(database: Database) -> None:
    migrations, known = _migrations()
    with database.explained():
        utils = database.utils
        if {applied.name for applied in migrations.applied(utils)} - known:
            raise CkmError(
                f"The notebook {database.path} was written by a newer CKM Desktop; "
                "update the app to open it."
            )
        if not migrations.pending(utils):
            return
        with FileLock(database.path.with_suffix(".lock")):
            utils.enable_wal()
            migrations.apply(utils)
