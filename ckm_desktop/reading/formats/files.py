"""Tell which format a file is in, and read it within the limits."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.paper import Paper
from ckm_desktop.reading.formats.corpus import LARGEST_CORPUS, read_corpus
from ckm_desktop.reading.formats.entry import Skipped, WrongFileError

CORPUS_SUFFIXES = (".jsonl", ".ndjson", ".xz")
CHUNK = 250  # papers in one commit
_MOST_SKIPPED = 10_000


@dataclass(slots=True)
class Reading:
    """A file that was read to its end. Its papers wait on disk, so that memory stays flat."""

    spool: Path
    cited: bool  # from a bibliography
    papers: int = 0
    skipped: list[str] = field(default_factory=list)

    def chunks(self) -> Iterator[list[Paper]]:
        with self.spool.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def read_file(path: Path, spool: Path, today: date) -> Reading:
    try:
        return _spooled(path, spool, today)
    except WrongFileError as error:
        raise CkmError(f"{path.name} {error}.") from error
    except OSError as error:
        raise CkmError(
            f"{path} could not be read ({error.strerror}); check its name and the disk's space."
        ) from error


def _spooled(path: Path, spool: Path, today: date) -> Reading:
    reading = Reading(spool, cited=path.suffix.lower() not in CORPUS_SUFFIXES)
    chunk = []
    with spool.open("wb") as file:
        for item in read_corpus(path, today):
            if isinstance(item, Skipped):
                reading.skipped.append(f"{path.name}, {item.place}: {item.reason}")
                continue
            reading.papers += 1
            chunk.append(item)
            if len(chunk) == CHUNK:
                pickle.dump(chunk, file)
                chunk = []
        pickle.dump(chunk, file)
    return reading
