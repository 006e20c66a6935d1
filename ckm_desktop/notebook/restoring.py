"""Replace a notebook with a backup or an export.

The replacement is built and tested in a draft folder, and the current state is preserved. Renaming
that folder then commits: a restore killed before it has changed nothing, and one killed after it is
finished by the next opening.
"""

import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ckm_desktop.domain.errors import CkmError, DamagedError, NotFoundError
from ckm_desktop.domain.job import Job
from ckm_desktop.notebook import migrations
from ckm_desktop.notebook.backups import Backups, Occasion, scratch_folder
from ckm_desktop.notebook.database import Database
from ckm_desktop.notebook.files import (
    KNOWLEDGE_PATH,
    copy_files,
    knowledge_files,
    put_in_place,
    unused_path,
)
from ckm_desktop.notebook.health import DATABASE_NAME, gate, open_elsewhere
from ckm_desktop.notebook.tables import export_folder, load_tables
from ckm_desktop.notebook.unpacking import copy_knowledge, unpack_backup

_COMMITTED = ".restoring"
_JOURNALS = [f"{DATABASE_NAME}-{suffix}" for suffix in ("wal", "shm", "journal")]


@dataclass(frozen=True, slots=True)
class Restored:
    source: Path
    preserved: Path | None  # a backup of the state before, or the folder of a damaged one

    @property
    def summary(self) -> str:
        kept = f" The notebook as it was is kept in {self.preserved}." if self.preserved else ""
        return f"Restored {self.source.name}.{kept}"


def restore(folder: Path, source: Path | None, job: Job) -> Restored:
    """With no source, take the newest backup that opens."""
    with gate(folder):
        if open_elsewhere(folder):
            raise CkmError(
                "The notebook is open in another CKM Desktop window or command; "
                "restore from that window's File menu, or let the command end and try again."
            )
        finish_restore(folder)
        with scratch_folder(folder / ".draft") as draft:
            staged = draft / "staged"
            source = _stage(source, staged, job) if source else _stage_newest(folder, staged, job)
            preserved = _preserve(folder, job)
            job.report("Putting it in place")
            put_in_place(staged, folder / _COMMITTED)
        finish_restore(folder)
    return Restored(source, preserved)


def is_restorable(path: Path) -> bool:
    """Whether it is an export, an export's manifest or a backup, sound or not."""
    with suppress(BadZipFile, OSError):
        if path.suffix != ".zip":
            return export_folder(path) is not None
        with ZipFile(path) as archive:
            return DATABASE_NAME in archive.namelist()
    return False


def finish_restore(folder: Path) -> None:
    """Safe to repeat from any point: the database moves last, and nothing else moves."""
    committed = folder / _COMMITTED
    if (committed / DATABASE_NAME).exists():
        for name in knowledge_files(folder):
            (folder / name).unlink()
        copy_files(knowledge_files(committed), committed, folder)
        remove_journals(folder)
        put_in_place(committed / DATABASE_NAME, folder / DATABASE_NAME)
    if committed.exists():
        shutil.rmtree(committed)


def remove_journals(folder: Path) -> None:
    """SQLite would play those of the old database into the one that takes its name."""
    for name in _JOURNALS:
        (folder / name).unlink(missing_ok=True)


def _stage_newest(folder: Path, staged: Path, job: Job) -> Path:
    backups = Backups(folder)
    for backup in backups.to_offer():
        try:
            return _stage(backup.path, staged, job)
        except DamagedError:
            job.notice(f"Passed over the backup of {backup.when}, which is damaged.")
            shutil.rmtree(staged)
    raise NotFoundError(
        f"{backups.folder} holds no good backup; name a backup file or an export to restore."
    )


def _stage(source: Path, staged: Path, job: Job) -> Path:
    job.report(f"Reading {source.name}")
    staged.mkdir()
    damaged = DamagedError(f"{source} is damaged, or is not a backup or an export; choose another.")
    with closing(Database(staged / DATABASE_NAME, lambda: damaged)) as database:
        if export := export_folder(source):
            copy_knowledge(export, staged)
            load_tables(export, database, job)
        elif source.exists():
            unpack_backup(source, staged, damaged, job)
        else:
            raise NotFoundError(f"There is no backup {source}; `ckm backup --list` shows them.")
        job.report("Testing it")
        migrations.migrate(database, migrations.pending(migrations.applied(database), source))
        database.check(thorough=True)
        # The app writes to these paths, and the source may have come from anyone.
        paths = database.column("select path from knowledge_files")
        if not all(KNOWLEDGE_PATH.fullmatch(str(path)) for path in paths):
            raise damaged
        database.enable_wal()
    return export or source


def _preserve(folder: Path, job: Job) -> Path | None:
    if not _current_files(folder):
        return None
    try:
        return Backups(folder).make(Occasion.RESTORE, job).path
    except DamagedError:
        job.report("Keeping the damaged notebook")
        kept = unused_path(folder / "damaged", str(date.today()))
        copy_files(_current_files(folder), folder, kept)
        return kept


def _current_files(folder: Path) -> list[str]:
    database = [name for name in (DATABASE_NAME, *_JOURNALS) if (folder / name).exists()]
    return [*database, *knowledge_files(folder)]
