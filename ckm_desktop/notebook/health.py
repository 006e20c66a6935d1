"""Who has a notebook open, whether the last of them crashed, and whether it is sound."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ckm_desktop.core.errors import CkmError

DATABASE_NAME = "notebook.db"

UNCHECKED = Path("locks", "unchecked")  # exists while the notebook is in doubt
_SYNCED_FOLDER = re.compile(
    r"(dropbox|onedrive|google ?drive|my drive|icloud ?drive|mobile documents|cloudstorage"
    r"|nextcloud|owncloud|pcloud ?drive|box sync|megasync|syncthing|seafile)($| - | \()",
    re.IGNORECASE,
)


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Turn failures of the file system into a sentence."""
    try:
        yield
    except OSError as error:
        raise CkmError(
            f"The notebook's folder {folder} cannot be used ({error.strerror}); "
            "make it writable and check its free space, or set CKM_NOTEBOOK to another."
        ) from error


@contextmanager
def gate(folder: Path) -> Iterator[None]:
    """Held while a notebook is opened or replaced, so that nobody enters halfway through."""
    with writing_in(folder):
        (folder / "locks").mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "locks" / "gate"):
            yield


class Presence:
    """A locked file that stands for an open notebook. A crash leaves it behind, unlocked."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "locks" / f"open-{uuid.uuid4().hex}"
        self._lock = FileLock(self._path, thread_local=False)
        self._lock.acquire()

    def leave(self) -> None:
        self._lock.release()
        with suppress(OSError):
            self._path.unlink()


def open_elsewhere(folder: Path) -> bool:
    """Call it inside the gate. Any crash that it finds puts the notebook in doubt."""
    anyone = False
    for path in (folder / "locks").glob("open-*"):
        try:
            with FileLock(path, blocking=False):
                doubt(folder)
            path.unlink(missing_ok=True)
        except Timeout:
            anyone = True
    return anyone


def doubt(folder: Path, damage: str = "") -> None:
    """Have every opening check the notebook until one finds it sound; thoroughly after damage."""
    with suppress(OSError), (folder / UNCHECKED).open("a", encoding="utf-8") as marker:
        marker.write(damage)


def cloud_warning(folder: Path) -> str:
    """A sentence if the folder's path looks like that of a sync service, else empty."""
    synced = next(filter(_SYNCED_FOLDER.match, folder.resolve().parts), None)
    if synced is None:
        return ""
    return (
        f"The notebook is inside “{synced}”, and syncing an open database can damage it; "
        "move it to a local folder, set CKM_NOTEBOOK, and sync only its backups."
    )
