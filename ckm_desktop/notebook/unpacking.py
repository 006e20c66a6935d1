"""Take a notebook's files out of a backup or an export, which may have come from anyone."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ckm_desktop.domain.errors import CkmError, DamagedError
from ckm_desktop.domain.job import Job
from ckm_desktop.notebook.files import KNOWLEDGE_PATH, copy_files, knowledge_files
from ckm_desktop.notebook.health import DATABASE_NAME

LARGEST_NOTEBOOK = 50 * 10**9
MOST_FILES = 100_000
MOST_EXPANSION = 100  # a notebook shrinks to about half
ALWAYS_ALLOWED = 10**9  # empty pages shrink much further


def unpack_backup(source: Path, target: Path, damaged: DamagedError, job: Job) -> None:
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


def copy_knowledge(export: Path, target: Path) -> None:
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
