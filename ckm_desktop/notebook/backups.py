"""Backups: one zip file each, holding a snapshot of the database and the knowledge files."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from filelock import FileLock

from ckm_desktop.core.errors import CkmError, DamagedError
from ckm_desktop.core.job import Job
from ckm_desktop.notebook.database import Database, journal
from ckm_desktop.notebook.files import knowledge_files, pin_with_files, put_in_place
from ckm_desktop.notebook.health import DATABASE_NAME, doubt

INTERVAL = timedelta(hours=1)
# The newest automatic backup of each of so many hours, days, weeks, months and years is kept. Only
# periods that have a backup count, so neither a long absence nor a wrong clock empties the folder.
_PERIODS_KEPT = {"%Y-%m-%d %H": 3, "%Y-%m-%d": 7, "%G-%V": 4, "%Y-%m": 6, "%Y": 100}
_MIGRATIONS_KEPT = 5
_CHUNK = 1 << 20


class Occasion(StrEnum):
    AUTOMATIC = "automatic"
    MANUAL = "manual"
    MIGRATION = "before-migration"
    RESTORE = "before-restore"

    @property
    def label(self) -> str:
        return self.replace("-", " ").capitalize()


_NAME = re.compile(rf"(\d+)-(\d{{8}}T\d{{6}}Z)-({'|'.join(Occasion)})\.zip")


@dataclass(frozen=True, slots=True)
class Backup:
    number: int  # gives the order, which the clock cannot be trusted to do
    made: datetime
    occasion: Occasion
    path: Path
    size: int

    @property
    def when(self) -> str:
        return f"{self.made:%Y-%m-%d %H:%M}"

    @property
    def details(self) -> str:
        return f"{self.occasion.label} · {max(self.size / 1e6, 0.1):,.1f} MB"


class Backups:
    """Works on a folder whose notebook cannot be opened, too."""

    def __init__(self, notebook_folder: Path) -> None:
        self._home = notebook_folder
        self.folder = notebook_folder / "backups"

    def all(self) -> list[Backup]:
        """Newest first."""
        found = []
        for path in self.folder.glob("*.zip"):
            if name := _NAME.fullmatch(path.name):
                with suppress(FileNotFoundError):  # thinned by another process
                    made, size = datetime.fromisoformat(name[2]).astimezone(), path.stat().st_size
                    found.append(Backup(int(name[1]), made, Occasion(name[3]), path, size))
        return sorted(found, key=lambda backup: backup.number, reverse=True)

    def to_offer(self) -> list[Backup]:
        """Newest first, without the states that the user left behind by restoring."""
        return [backup for backup in self.all() if backup.occasion is not Occasion.RESTORE]

    def damage_found(self) -> DamagedError:
        """Put the notebook in doubt, and say what to do."""
        doubt(self._home, "damaged\n")
        cure = "it has no backup, so restore an export, or move the file away to start afresh"
        if offered := self.to_offer():
            cure = (
                f"restore the backup of {offered[0].when} in the window or with `ckm restore`, "
                "which keeps what is left of it"
            )
        path = self._home / DATABASE_NAME
        return DamagedError(
            f"The notebook {path} is {'damaged' if path.exists() else 'missing'}; {cure}."
        )

    def make(self, occasion: Occasion, job: Job) -> Backup:
        with self._alone():
            return self._make(occasion, job)

    def make_if_due(self, job: Job, interval: timedelta = INTERVAL) -> Backup | None:
        """Older backups are thinned only once the new one has been tested."""
        with self._alone():
            if not self._is_due(interval):
                return None
            backup = self._make(Occasion.AUTOMATIC, job)
            self._thin()
            return backup

    def keep_for_good(self, backup: Backup) -> None:
        """Make it a manual one, which is never thinned."""
        name = backup.path.name.replace(backup.occasion, Occasion.MANUAL)
        with self._alone():
            backup.path.rename(self.folder / name)

    def _is_due(self, interval: timedelta) -> bool:
        for last in self._made_on(Occasion.AUTOMATIC)[:1]:
            if timedelta(0) <= datetime.now(UTC) - last.made < interval:
                return False
            with suppress(BadZipFile), ZipFile(last.path) as archive:
                return archive.comment != self._fingerprint()
        return True

    def _fingerprint(self) -> bytes:
        """Differs after any write to the notebook, whichever way the clock has moved."""
        marks = []
        paths = {name: self._home / name for name in (DATABASE_NAME, *knowledge_files(self._home))}
        paths["log"] = journal(paths[DATABASE_NAME])
        for name, path in paths.items():
            with suppress(FileNotFoundError):
                if (status := path.stat()).st_size:
                    marks.append((name, status.st_size, status.st_mtime_ns))
        return hashlib.sha256(repr(marks).encode()).hexdigest().encode()

    def _made_on(self, occasion: Occasion) -> list[Backup]:
        return [backup for backup in self.all() if backup.occasion is occasion]

    @contextmanager
    def _alone(self) -> Iterator[None]:
        try:
            with FileLock(self._home / "locks" / "backups"):
                yield
        except OSError as error:
            raise CkmError(
                f"No backup could be written to {self.folder} ({error.strerror}); "
                "make that folder writable and check its free space."
            ) from error

    def _make(self, occasion: Occasion, job: Job) -> Backup:
        with scratch_folder(self.folder / ".draft") as draft:
            snapshot, archive = draft / DATABASE_NAME, draft / "backup"
            fingerprint = self._fingerprint()
            files = self._snapshot(snapshot, job)
            with (
                ThreadPoolExecutor(1) as thread,
                ZipFile(archive, "w", ZIP_DEFLATED, compresslevel=1) as zipped,
            ):
                test = thread.submit(self._test, snapshot)
                zipped.comment = fingerprint
                _compress(snapshot, zipped, job)
                for name, content in files.items():
                    with zipped.open(name, "w") as file:
                        file.write(content)
                job.report("Testing the copy")
                test.result()
            job.report("Reading the backup back")
            with ZipFile(archive) as written:
                if written.testzip():
                    raise CkmError(f"A backup in {self.folder} read back wrong; check the disk.")
            number = max((backup.number for backup in self.all()), default=0) + 1
            name = f"{number:04}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{occasion}.zip"
            put_in_place(archive, self.folder / name)
        return self.all()[0]

    def _snapshot(self, path: Path, job: Job) -> dict[str, bytes]:
        """Copy the database, and return the knowledge files of the same moment."""
        live = Database(self._home / DATABASE_NAME, self.damage_found)
        with closing(live), live.snapshot():
            files = pin_with_files(live)
            live.copy_to(path, partial(job.report, "Copying the notebook"))
        return files

    def _test(self, snapshot: Path) -> None:
        with closing(Database(snapshot, self.damage_found, private=True)) as copy:
            copy.check(thorough=True)

    def _thin(self) -> None:
        """Backups made before a restore all stay, because no later backup holds their work."""
        automatic, kept = self._made_on(Occasion.AUTOMATIC), set[Backup]()
        for period, most in _PERIODS_KEPT.items():
            newest: dict[str, Backup] = {}
            for backup in automatic:
                newest.setdefault(backup.made.strftime(period), backup)
            kept.update(list(newest.values())[:most])
        surplus = [backup for backup in automatic if backup not in kept]
        surplus += self._made_on(Occasion.MIGRATION)[_MIGRATIONS_KEPT:]
        for backup in surplus:
            with suppress(OSError):  # held by another program; the next thinning takes it
                backup.path.unlink()


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """Its name is fixed, so that what a killed process left is cleared. Use it under a lock."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def _compress(path: Path, archive: ZipFile, job: Job) -> None:
    megabytes = path.stat().st_size // _CHUNK
    with path.open("rb") as source, archive.open(path.name, "w", force_zip64=True) as target:
        for done, chunk in enumerate(iter(partial(source.read, _CHUNK), b"")):
            job.report("Compressing the copy", done, megabytes)
            target.write(chunk)
