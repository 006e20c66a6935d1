"""Replace a notebook with a backup or an export.

The replacement is built and tested in a draft folder, and the current state is preserved. Renaming
that folder then commits: a restore killed before it has changed nothing, and one killed after it is
finished by the next opening.
"""

import json
import shutil
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ckm_desktop.core.errors import CkmError, DamagedError, NotFoundError
from ckm_desktop.core.job import Job
from ckm_desktop.notebook import migrations
from ckm_desktop.notebook.backups import Backups, Occasion, scratch_folder
from ckm_desktop.notebook.calls import CallStore
from ckm_desktop.notebook.database import Database, journal
from ckm_desktop.notebook.files import (
    KNOWLEDGE_PATH,
    copy_atomically,
    copy_files,
    knowledge_files,
    leads_nowhere,
    own_files,
    put_in_place,
    unused_path,
)
from ckm_desktop.notebook.health import DATABASE_NAME, gate, open_elsewhere
from ckm_desktop.notebook.preferences import PreferenceStore
from ckm_desktop.notebook.tables import export_folder, load_tables

LARGEST_NOTEBOOK = 50 * 10**9
MOST_FILES = 100_000
MOST_EXPANSION = 100  # a notebook shrinks to about half
ALWAYS_ALLOWED = 10**9  # empty pages shrink much further

_COMMITTED = ".restoring"
_OUTGOING = "outgoing.json"  # in the committed folder: the knowledge files that give way
_JOURNALS = ("wal", "shm", "journal")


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
            preserved = _preserve(folder, source, job)
            _adapt(staged, folder, job, sound=bool(preserved and preserved.is_file()))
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
        restored = knowledge_files(committed)
        listed = committed / _OUTGOING  # a restore that 0.1.0 began has no list
        outgoing = json.loads(listed.read_bytes()) if listed.exists() else []
        for name in set(outgoing).difference(restored):
            (folder / name).unlink(missing_ok=True)
        for name in restored:
            _put_back(committed / name, folder / name)
        remove_journals(folder)
        if (database := folder / DATABASE_NAME).is_symlink():
            _put_back(committed / DATABASE_NAME, database)  # perhaps onto another disk
            (committed / DATABASE_NAME).unlink()
        else:
            put_in_place(committed / DATABASE_NAME, database)
    if committed.exists():
        shutil.rmtree(committed)


def _put_back(source: Path, path: Path) -> None:
    """Through a link, unless it leads nowhere: the notebook cannot open until this is done."""
    for link in filter(leads_nowhere, (path.parent, path)):
        link.unlink()
    copy_atomically(source, path)


def remove_journals(folder: Path) -> None:
    """SQLite would play those of the old database into the one that takes its name."""
    for suffix in _JOURNALS:
        journal(folder / DATABASE_NAME, suffix).unlink(missing_ok=True)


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
    with closing(Database(staged / DATABASE_NAME, lambda: damaged, private=True)) as database:
        if export := export_folder(source):
            _copy_knowledge(export, staged)
            load_tables(export, database, job)
        elif source.exists():
            _unpack_backup(source, staged, damaged, job)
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


def _unpack_backup(source: Path, target: Path, damaged: DamagedError, job: Job) -> None:
    """Only the database and the knowledge files; nothing else in the archive is written."""
    try:
        with ZipFile(source) as archive:
            members = [
                member
                for member in archive.infolist()
                if member.filename == DATABASE_NAME or KNOWLEDGE_PATH.fullmatch(member.filename)
            ]
            sizes = [member.file_size for member in members]
            _require_within_limits(source, sizes)
            if sum(sizes) > max(ALWAYS_ALLOWED, MOST_EXPANSION * source.stat().st_size):
                raise _too_large(source, f"unpacks to over {MOST_EXPANSION} times its size")
            if any(m.compress_type not in (ZIP_DEFLATED, ZIP_STORED) for m in members):
                raise damaged
            for done, member in enumerate(members):
                job.report(f"Reading {source.name}", done, len(members))
                archive.extract(member, target)
    except PermissionError as error:
        raise CkmError(f"{source} cannot be read; check its permissions.") from error
    # RuntimeError is zipfile's word for a password or a feature that it lacks.
    except (BadZipFile, EOFError, IsADirectoryError, RuntimeError, ValueError, zlib.error) as error:
        raise damaged from error


def _copy_knowledge(export: Path, target: Path) -> None:
    """A link that leads out of the export is not followed."""
    home = export.resolve()
    names = [n for n in knowledge_files(export) if (export / n).resolve().is_relative_to(home)]
    files = [*(export / name for name in names), *export.glob("tables/*.json")]
    _require_within_limits(export, [file.stat().st_size for file in files if file.is_file()])
    copy_files(names, export, target)


def _require_within_limits(source: Path, sizes: Sequence[int]) -> None:
    if len(sizes) > MOST_FILES:
        raise _too_large(source, f"holds over {MOST_FILES:,} files")
    if sum(sizes) > LARGEST_NOTEBOOK:
        raise _too_large(source, f"holds over {LARGEST_NOTEBOOK // 10**9} GB")


def _too_large(source: Path, excess: str) -> CkmError:
    return CkmError(f"{source} {excess}, which no notebook does; choose another.")


def _preserve(folder: Path, source: Path, job: Job) -> Path | None:
    backups, files = Backups(folder), _current_files(folder)
    if files:
        with suppress(DamagedError):
            return backups.make(Occasion.RESTORE, job).path
    # With no sound notebook to back up, the newest backup has the latest work that can be read.
    for newest in backups.to_offer()[:1]:
        if not newest.path.samefile(source):
            backups.keep_for_good(newest)
    if not files:
        return None
    job.report("Keeping the damaged notebook")
    kept = unused_path(folder / "damaged", str(date.today()))
    for name, path in _current_files(folder).items():
        copy_atomically(path, kept / name)
    return kept


def _current_files(folder: Path) -> dict[str, Path]:
    database = folder / DATABASE_NAME
    files = {name: folder / name for name in (DATABASE_NAME, *knowledge_files(folder))}
    files |= {f"{DATABASE_NAME}-{suffix}": journal(database, suffix) for suffix in _JOURNALS}
    return {name: path for name, path in files.items() if path.exists()}


def _adapt(staged: Path, folder: Path, job: Job, *, sound: bool) -> None:
    """Fit the replacement to the present notebook, which can be read only if it is `sound`."""
    with (
        closing(Database(folder / DATABASE_NAME)) as present,
        closing(Database(staged / DATABASE_NAME, private=True)) as replacement,
    ):
        outgoing = own_files(present if sound else replacement, folder)
        (staged / _OUTGOING).write_text(json.dumps(outgoing), encoding="utf-8")
        # Any other file that is there belongs to the user's vault, and is in no backup.
        for name in set(knowledge_files(staged)).difference(outgoing):
            if (folder / name).exists():
                (staged / name).unlink()
        if sound:
            _keep_words_private(PreferenceStore(present), PreferenceStore(replacement), job)
            CallStore(replacement).take_over(present)
        elif present.path.exists():
            _salvage_calls(present, replacement, job)


def _salvage_calls(damaged: Database, replacement: Database, job: Job) -> None:
    """Damage is often confined to a few pages, which may leave the spending record readable."""
    try:
        damaged.require_file()
        CallStore(replacement).take_over(damaged)
    except (DamagedError, sqlite3.DatabaseError):
        job.notice("The budget no longer counts what was spent on models after that backup.")


def _keep_words_private(present: PreferenceStore, replacement: PreferenceStore, job: Job) -> None:
    """Consent that was withdrawn since, or was someone else's, does not come back by restoring."""
    settings = replacement.settings()
    if settings.share_own_words and not present.settings().share_own_words:
        replacement.save_settings(replace(settings, share_own_words=False))
        job.notice("Sharing your own words stays off, as it was before the restore.")
