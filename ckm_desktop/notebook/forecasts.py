"""Forecasts on record, and light looks at the papers that they rest on."""

from collections.abc import Iterable

from ckm_desktop.domain.forecast import Issued
from ckm_desktop.domain.span import Span
from ckm_desktop.notebook.database import Store, encode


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

    def versions(self, paper_ids: list[str]) -> list[str]:
        """For each paper, a text that changes when its date or its abstract does."""
        return self._db.column(
            "select papers.id || published || length(abstract)"
            " from json_each(?) wanted join papers on papers.id = wanted.value order by wanted.key",
            paper_ids,
        )
