"""What the app last wrote to each knowledge file, and how it writes files safely."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from threading import Event

from filelock import FileLock

from ckm_desktop.core.errors import CkmError
from ckm_desktop.notebook.database import Database, Store, encode, journal

KNOWLEDGE_PATH = re.compile(r"knowledge/[^/\\:\0]+-\d+/[^/\\\0]+\.md")

_FLUSH_SECONDS = 0.01


@dataclass(frozen=True, slots=True)
class KnowledgeFile:
    theme: str
    path: str  # within the notebook's folder
    digest: str  # of the generated part; during a rewrite, of the old and the new
    notes: str


class FileStore(Store):
    def of_topic(self, topic_id: int) -> dict[str, KnowledgeFile]:
        """By sub-theme."""
        sql = "select * from knowledge_files where topic_id = ? order by theme"
        return self._db.keyed("theme", KnowledgeFile, sql, topic_id)

    def save(self, topic_id: int, file: KnowledgeFile) -> None:
        self._db.insert("knowledge_files", encode(file, topic_id=topic_id), conflict="replace")

    def forget(self, topic_id: int, theme: str) -> None:
        sql = "delete from knowledge_files where topic_id = ? and theme = ?"
        self._db.execute(sql, topic_id, theme)


def knowledge_files(folder: Path) -> list[str]:
    """The Markdown in folders named as a topic's are: not the likes of `.git`."""
    names = (path.relative_to(folder).as_posix() for path in folder.glob("knowledge/*/*.md"))
    return sorted(n for n in names if KNOWLEDGE_PATH.fullmatch(n) and (folder / n).is_file())


def own_files(database: Database, folder: Path) -> list[str]:
    """Those that belong to the database's topics. A vault's "Diary-2024" only looks like one."""
    homes = {Path(path).parent for path in database.column("select path from knowledge_files")}
    return [n for n in knowledge_files(folder) if Path(n).parent in homes or ".conflict-" in n]


def files_lock(folder: Path) -> FileLock:
    """Held while the knowledge files and their rows may disagree."""
    return FileLock(folder / "locks" / "files")


def pin_with_files(database: Database) -> dict[str, bytes]:
    """Call it first in a snapshot, to get the knowledge files of the snapshot's moment."""
    folder = database.path.parent
    with files_lock(folder):
        return {name: (folder / name).read_bytes() for name in own_files(database, folder)}


def write_files(contents: Mapping[str, bytes], folder: Path) -> None:
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_atomically(path: Path, text: str) -> None:
    with _rewriting(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def copy_atomically(source: Path, path: Path) -> None:
    with _rewriting(path) as draft:
        shutil.copyfile(source, draft)


@contextmanager
def _rewriting(path: Path) -> Iterator[Path]:
    """A reader, or a crash, finds the old file or the new one, never part of either.

    A link stays a link, and the file that it leads to keeps its permissions.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    real = path.resolve()
    with _replacing(real, real.with_name(f".{real.name}.draft")) as draft:
        yield draft
        if real.exists():
            draft.chmod(real.stat().st_mode | stat.S_IWUSR)


def leads_nowhere(path: Path) -> bool:
    """Whether it is a link into a folder that is gone, as on a disk that is not plugged in."""
    return path.is_symlink() and not path.resolve().parent.is_dir()


@contextmanager
def saving(path: Path) -> Iterator[Path]:
    """Where to write a file that the user named. An earlier one stays if the block fails."""
    try:
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            yield path  # a device is written to, and a read-only file refuses; neither is replaced
            return
        with _replacing(path.resolve(), draft_beside(path.resolve())) as draft:
            yield draft
            if path.exists():
                shutil.copymode(path, draft)
    except OSError as error:
        raise CkmError(
            f"{path} cannot be written ({error.strerror}); choose another place."
        ) from error


def draft_beside(path: Path) -> Path:
    """A name of its own, because two exports may be under way to one place."""
    return path.with_name(f".ckm-{uuid.uuid4().hex}.draft")


@contextmanager
def _replacing(path: Path, draft: Path) -> Iterator[Path]:
    try:
        yield draft
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def put_in_place(draft: Path, path: Path) -> None:
    """Rename a file or a folder once its contents have reached the disk."""
    for file in filter(Path.is_file, (draft, *draft.rglob("*"))):
        _flush(file)
    draft.replace(path)
    if os.name == "posix":  # where the new name, too, has to be sent to the disk
        parent = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(parent)
        finally:
            os.close(parent)


@contextmanager
def flushing_log(database: Database) -> Iterator[None]:
    """Send the write-ahead log to the disk beside the block, so that its checkpoints wait less.

    Checkpoints on a second connection could damage the database before SQLite 3.51.3. The log
    carries none of SQLite's locks, so closing it here releases none.
    """
    ended = Event()

    def flush() -> None:
        with suppress(OSError), journal(database.path).open("rb") as log:
            while not ended.wait(_FLUSH_SECONDS):
                os.fsync(log.fileno())

    with ThreadPoolExecutor(1) as thread:
        thread.submit(flush)
        try:
            yield
        finally:
            ended.set()


def copy_files(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        _flush(shutil.copyfile(source / name, target / name))


def unused_path(folder: Path, name: str) -> Path:
    paths = (folder / (f"{name}-{n}" if n > 1 else name) for n in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
