"""Forecasts on record, the user's corrections to concepts, and the papers that both rest on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ckm_desktop.core.dates import Span
from ckm_desktop.core.forecast import ConceptEdit, ConceptEdits, Issued, StatedFact
from ckm_desktop.core.paper import Paper
from ckm_desktop.notebook.database import Database, Store, encode
from ckm_desktop.notebook.papers import PaperStore

_WANTED = "json_each(?) wanted join papers on papers.id = wanted.value"
_AT_ONCE = 1_000


class ForecastStore(Store):
    """A topic id of None stands for the whole library."""

    def add(self, topic_id: int | None, issued: Iterable[Issued]) -> None:
        rows = (encode(one, id=None, topic_id=topic_id, pair=one.forecast.pair) for one in issued)
        self._db.insert_all("forecasts", rows, conflict="ignore")

    def of(self, topic_id: int | None) -> list[Issued]:
        sql = "select * from forecasts where coalesce(topic_id, 0) = ? order by id"
        return self._db.select(Issued, sql, topic_id or 0)

    def settle(self, settled: Iterable[Issued]) -> None:
        with self._db.transaction():
            for one in settled:
                values = {"outcome": one.outcome, "evidence": one.evidence}
                self._db.update("forecasts", {"id": one.id}, values)

    def paper_ids(self, topic_id: int | None, span: Span) -> list[str]:
        dated = "select id from papers where published between ? and ? and "
        if topic_id is None:
            return self._db.column(dated + "not sample", span.start, span.end)
        gathered = "id in (select paper_id from topic_papers where topic_id = ?)"
        return self._db.column(dated + gathered, span.start, span.end, topic_id)

    def oldest_first(self, paper_ids: Iterable[str]) -> list[str]:
        return self._db.column(
            f"select papers.id from {_WANTED} order by published, papers.id", list(paper_ids)
        )

    def revised(self, paper_ids: list[str]) -> int:
        """How many of the papers have the text of a later version."""
        sql = f"select count(*) from {_WANTED} where text_version > 1"
        return int(self._db.value(sql, paper_ids))

    def versions(self, paper_ids: list[str]) -> list[str]:
        """For each paper, a text that changes when its date or its abstract does."""
        return self._db.column(
            f"select papers.id || published || length(abstract) from {_WANTED} order by wanted.key",
            paper_ids,
        )


class ConceptStore(Store):
    def edited(self) -> list[ConceptEdit]:
        return self._db.select(ConceptEdit, "select * from concept_edits order by name, key")

    def edits(self) -> ConceptEdits:
        return ConceptEdits.of(self.edited())

    def save_edit(self, edit: ConceptEdit) -> None:
        self._db.insert("concept_edits", encode(edit), conflict="replace")

    def remove_edit(self, key: str) -> None:
        self._db.execute("delete from concept_edits where key = ?", key)

    def is_mentioned(self, phrase: str) -> bool:
        words = " ".join(re.findall(r"[^\W_]+", phrase))
        sql = "select 1 from papers_fts where papers_fts match ? limit 1"
        return bool(self._db.value(sql, f'{{title abstract}}: "{words}"'))

    def add_stated(self, facts: Iterable[StatedFact]) -> None:
        self._db.insert_all("stated_facts", map(encode, facts), conflict="ignore")

    def stated(self, paper_ids: Iterable[str]) -> list[StatedFact]:
        wanted = set(paper_ids)
        every = self._db.select(StatedFact, "select * from stated_facts order by 1, 2, 3, 4")
        return [fact for fact in every if fact.paper_id in wanted]


@dataclass(frozen=True, slots=True)
class StoredPapers:
    """Papers that a worker process reads for itself: oldest first, from one snapshot."""

    database: Path
    ids: Sequence[str]
    as_of: date  # an import may have put a paper's date later since it was chosen

    def __iter__(self) -> Iterator[Paper]:
        with closing(Database(self.database)) as database, database.snapshot():
            ids = ForecastStore(database).oldest_first(self.ids)
            for at in range(0, len(ids), _AT_ONCE):
                papers = PaperStore(database).many(ids[at : at + _AT_ONCE])
                yield from (paper for paper in papers if paper.published <= self.as_of)
