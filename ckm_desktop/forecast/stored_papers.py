"""Papers for a worker process, which reads them itself instead of having them pickled."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ckm_desktop.domain.paper import Paper
from ckm_desktop.notebook.database import Database
from ckm_desktop.notebook.forecasts import ForecastStore
from ckm_desktop.notebook.papers import PaperStore

_AT_ONCE = 1_000


@dataclass(frozen=True, slots=True)
class StoredPapers:
    """They come oldest first, a few at a time, from one state of the notebook."""

    database: Path
    ids: Sequence[str]
    as_of: date  # an import may have put a paper's date later since it was chosen

    def __iter__(self) -> Iterator[Paper]:
        with closing(Database(self.database)) as database, database.snapshot():
            ids = ForecastStore(database).oldest_first(self.ids)
            for at in range(0, len(ids), _AT_ONCE):
                papers = PaperStore(database).many(ids[at : at + _AT_ONCE])
                yield from (paper for paper in papers if paper.published <= self.as_of)
