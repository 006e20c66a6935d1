"""A notebook's format is the migrations applied to it: one for each file in `schema/`."""

from collections.abc import Iterable
from functools import partial
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING

from ckm_desktop.core.errors import CkmError, NewerFormatError
from ckm_desktop.notebook.database import Database

if TYPE_CHECKING:
    import sqlite_utils

LOG = "_sqlite_migrations"  # the table in which sqlite-utils records them
_SET = "notebook"


def scripts() -> dict[str, Traversable]:
    """By name, in the order in which they apply."""
    found = (files(__package__) / "schema").iterdir()
    return {file.name: file for file in sorted(found, key=lambda file: file.name)}


def applied(database: Database) -> list[str]:
    """An emptied file is a valid database to SQLite, but to us it is a damaged notebook."""
    database.require_file()
    sql = f"select name from {LOG} where migration_set = ? order by rowid"
    if not database.has_table(LOG) or not (names := database.column(sql, _SET)):
        raise database.damaged()
    return names


def pending(done: Iterable[str], origin: Path) -> list[str]:
    """What the format of `origin` lacks. A newer one is refused."""
    done, known = set(done), scripts()
    if done - known.keys():
        raise NewerFormatError(
            f"{origin} was written by a newer CKM Desktop; update the app to open it."
        )
    return [name for name in known if name not in done]


def migrate(database: Database, names: Iterable[str]) -> None:
    """Apply all of these or none."""
    import sqlite_utils  # it loads NumPy, which an ordinary start does without

    migrations, known = sqlite_utils.Migrations(_SET), scripts()
    for name in names:
        migrations(name=name)(partial(_run, known[name]))  # type: ignore[type-var]
    broken = CkmError(
        f"Updating {database.path} to this version's format would lose data, so it is unchanged; "
        "go back to the earlier version and report this."
    )
    with database.rebuilding(broken):
        migrations.apply(sqlite_utils.Database(database.connection, execute_plugins=False))


def _run(script: Traversable, utils: "sqlite_utils.Database") -> None:
    utils.executescript(script.read_text(encoding="utf-8"))
