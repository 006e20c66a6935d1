"""Backups: one zip file each, holding a snapshot of the database and the knowledge files."""

import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from filelock import FileLock

from ckm_desktop.domain.errors import CkmError, DamagedError
from ckm_desktop.domain.job import Job
from ckm_desktop.notebook.database import Database
from ckm_desktop.notebook.files import knowledge_files, put_in_place
from ckm_desktop.notebook.health import DATABASE_NAME, doubt


class Occasion(StrEnum):
    DAILY = "daily"
    MANUAL = "manual"
    MIGRATION = "before-migration"
    RESTORE = "before-restore"

    @property
    def label(self) -> str:
        return self.replace("-", " ").capitalize()


# The newest daily backup of each of so many days, weeks, months and years is kept. These count
# only periods that have a backup, so neither a long absence nor a wrong clock empties the folder.
_PERIODS_KEPT = {"%Y-%m-%d": 7, "%G-%V": 4, "%Y-%m": 6, "%Y": 100}
_SAFEGUARDS_KEPT = 5
_NAME = re.compile(rf"(\d+)-(\d{{8}}T\d{{6}}Z)-({'|'.join(Occasion)})\.zip")
_CHUNK = 1 << 20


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
                made = datetime.fromisoformat(name[2]).astimezone()
                found.append(
                    Backup(int(name[1]), made, Occasion(name[3]), path, path.stat().st_size)
                )
        return sorted(found, key=lambda backup: backup.number, reverse=True)

    def to_offer(self) -> list[Backup]:
        """Newest first, without the states that the user left behind by restoring."""
        return [backup for backup in self.all() if backup.occasion is not Occasion.RESTORE]

    def damage_found(self) -> DamagedError:
        """Put the notebook in doubt, and say what to do."""
        doubt(self._home)
        cure = "it has no backup, so restore an export or move the file away to start afresh"
        if offered := self.to_offer():
            cure = f"`ckm restore` keeps it aside and brings back the backup of {offered[0].when}"
        path = self._home / DATABASE_NAME
        return DamagedError(
            f"The notebook {path} is {'damaged' if path.exists() else 'missing'}; {cure}."
        )

    def make(self, occasion: Occasion, job: Job) -> Backup:
        with self._alone():
            return self._make(occasion, job)

    def make_daily(self, job: Job) -> Backup | None:
        """Unless today has one. Older ones are thinned only once the new one has been tested."""
        with self._alone():
            daily = self._made_on(Occasion.DAILY)
            if daily and daily[0].made.date() == date.today():
                return None
            backup = self._make(Occasion.DAILY, job)
            self._thin()
            return backup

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
            self._snapshot(snapshot, job)
            with ZipFile(archive, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as z:
                _compress(snapshot, z, job)
                for name in knowledge_files(self._home):
                    z.write(self._home / name, name)
            with ZipFile(archive) as written:
                if written.testzip():
                    raise CkmError(f"A backup in {self.folder} read back wrong; check the disk.")
            number = max((backup.number for backup in self.all()), default=0) + 1
            name = f"{number:04}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{occasion}.zip"
            put_in_place(archive, self.folder / name)
        return self.all()[0]

    def _snapshot(self, path: Path, job: Job) -> None:
        with closing(Database(self._home / DATABASE_NAME, self.damage_found)) as live:
            live.require_file()
            live.copy_to(path, partial(job.report, "Copying the notebook"))
        job.report("Testing the copy")
        with closing(Database(path, self.damage_found)) as copy:
            copy.check()

    def _thin(self) -> None:
        daily, kept = self._made_on(Occasion.DAILY), set[Backup]()
        for period, most in _PERIODS_KEPT.items():
            newest: dict[str, Backup] = {}
            for backup in daily:
                newest.setdefault(backup.made.strftime(period), backup)
            kept.update(list(newest.values())[:most])
        surplus = [backup for backup in daily if backup not in kept]
        for occasion in (Occasion.MIGRATION, Occasion.RESTORE):
            surplus += self._made_on(occasion)[_SAFEGUARDS_KEPT:]
        for backup in surplus:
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
