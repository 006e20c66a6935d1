"""Forecasts on record, and light looks at the papers that they rest on."""

from collections.abc import Iterable

from ckm_desktop.domain.forecast import Issued
from ckm_desktop.domain.span import Span
from ckm_desktop.notebook.database import Store, encode

_WANTED = "json_each(?) wanted join papers on papers.id = wanted.value"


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
