"""How far each topic's fetching has got."""

from collections.abc import Iterable
from datetime import date

from ckm_desktop.domain.coverage import Coverage, Fetch, FetchOutcome
from ckm_desktop.domain.paper import Paper
from ckm_desktop.notebook.database import Store, encode


class CoverageStore(Store):
    def get(self, topic_id: int, scope: str) -> Coverage | None:
        sql = "select * from coverage where topic_id = ? and scope = ?"
        return next(iter(self._db.select(Coverage, sql, topic_id, scope)), None)

    def save(self, topic_id: int, coverage: Coverage) -> None:
        self._db.insert("coverage", encode(coverage, topic_id=topic_id), conflict="replace")

    def history_row(self, topic_id: int, scope: str) -> int | None:
        """The library's last row when the history was gathered; None until it has been."""
        sql = "select library_row from histories where topic_id = ? and scope = ?"
        row: int | None = self._db.value(sql, topic_id, scope)
        return row

    def record_history(self, topic_id: int, scope: str) -> None:
        self._db.execute(
            "insert or replace into histories select ?, ?, coalesce(max(row), 0) from papers",
            topic_id,
            scope,
        )

    def last_fetch(self, topic_id: int) -> Fetch | None:
        sql = "select * from fetches where topic_id = ?"
        return next(iter(self._db.select(Fetch, sql, topic_id)), None)

    def record_fetch(
        self, topic_id: int, day: date, outcome: FetchOutcome, problem: str = ""
    ) -> None:
        row = {"topic_id": topic_id, "day": day, "outcome": outcome, "problem": problem}
        self._db.insert("fetches", row, conflict="replace")

    def cited_unchecked(self, topic_id: int, since: date, limit: int) -> list[Paper]:
        """arXiv papers under the topic's claims and hypotheses, longest unchecked first."""
        return self._db.select(
            Paper,
            "with cited (id) as ("
            "  select paper_id from evidence join claims on claims.id = claim_id"
            "  where topic_id = ?1"
            "  union select value from hypotheses, json_each(card, '$.sources')"
            "  where topic_id = ?1)"
            " select papers.*, coalesce(checked, gathered, '') as seen"
            " from cited join papers using (id)"
            " left join withdrawal_checks checks on checks.paper_id = papers.id"
            " left join topic_papers own on own.paper_id = papers.id and own.topic_id = ?1"
            " where arxiv_id is not null and not withdrawn and not sample and seen < ?2"
            " order by seen, papers.id limit ?3",
            topic_id,
            since,
            limit,
        )

    def record_checked(self, paper_ids: Iterable[str], day: date) -> None:
        rows = ({"paper_id": paper_id, "checked": day} for paper_id in paper_ids)
        self._db.insert_all("withdrawal_checks", rows, conflict="replace")
