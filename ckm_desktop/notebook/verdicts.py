"""Shortlisted papers, the verdicts on them, and the figures that are kept between checks."""

from collections.abc import Iterable, Mapping
from datetime import date

from ckm_desktop.domain.errors import NotFoundError
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.span import Span
from ckm_desktop.domain.verdict import (
    ANNOUNCED_WITHIN,
    SHORTLIST_SCORE,
    Check,
    Match,
    Novelty,
    Trajectory,
    Trial,
)
from ckm_desktop.notebook.database import Store, decode, encode

_OF_HYPOTHESES = "hypothesis_id in (select value from json_each(?))"
_OF_TOPIC = (
    "from topic_papers join papers on papers.id = paper_id"
    " where topic_id = ? and published between ? and ?"
)


class VerdictStore(Store):
    def shortlist(self, matches: Iterable[Match]) -> None:
        """A pair that is already there keeps its verdicts."""
        rows = (encode(match, outcome=match.outcome) for match in matches)
        self._db.insert_all("matches", rows, conflict="ignore")

    def update(self, match: Match, **fields: object) -> None:
        key = {"hypothesis_id": match.hypothesis_id, "paper_id": match.paper_id}
        with self._db.transaction():
            self._db.update("matches", key, fields)
            outcome = self.match(match.hypothesis_id, match.paper_id).outcome
            self._db.update("matches", key, {"outcome": outcome})

    def matches(self, hypothesis_ids: Iterable[int]) -> list[Match]:
        """Closest first."""
        sql = f"select * from matches where {_OF_HYPOTHESES} order by score desc, paper_id"
        return self._db.select(Match, sql, list(hypothesis_ids))

    def match(self, hypothesis_id: int, paper_id: str) -> Match:
        sql = "select * from matches where hypothesis_id = ? and paper_id = ?"
        if found := self._db.select(Match, sql, hypothesis_id, paper_id):
            return found[0]
        raise NotFoundError(f"Paper {paper_id} is not on H{hypothesis_id}'s shortlist.")

    def alerting(self, least_score: float) -> list[Match]:
        """Later and just-announced papers that the user has not answered, for their promoted and
        own hypotheses: those that a judge confirmed, and unjudged ones that score high enough."""
        return self._db.select(
            Match,
            "select matches.* from hypotheses join topics on topics.id = topic_id"
            " cross join matches on hypothesis_id = hypotheses.id"
            " where (status = 'promoted' or author = 'user' and status = 'new')"
            " and not trashed and kind != 'backtest'"
            " and lead_days > ? and confirmed is null and not dismissed"
            " and (outcome = 'hit' or outcome = 'waiting' and score >= ?) order by score desc",
            -ANNOUNCED_WITHIN,
            least_score,
        )

    def checks(self, hypothesis_ids: Iterable[int]) -> dict[int, Check]:
        rows = self._db.rows(f"select * from checks where {_OF_HYPOTHESES}", list(hypothesis_ids))
        return {row["hypothesis_id"]: decode(Check, row) for row in rows}

    def save_check(self, hypothesis_ids: Iterable[int], check: Check) -> None:
        rows = (encode(check, hypothesis_id=number) for number in hypothesis_ids)
        self._db.insert_all("checks", rows, conflict="replace")

    def extent(self, topic_id: int, span: Span) -> Check:
        """The check that looking at all the topic's papers of the span would amount to."""
        sql = f"select count(*) as papers, max(gathered) as gathered {_OF_TOPIC}"
        [row] = self._db.rows(sql, topic_id, span.start, span.end)
        gathered = decode(date, row["gathered"] or date.min)
        return Check(span.end, gathered, row["papers"])

    def papers_since(self, topic_id: int, span: Span, last: Check | None) -> list[Paper]:
        """The topic's papers of the span that were published or gathered after a check."""
        return self._db.select(
            Paper,
            f"select papers.* {_OF_TOPIC} and (published > ? or gathered >= ?)"
            " order by published, papers.id",
            topic_id,
            span.start,
            span.end,
            last.through if last else date.min,
            last.gathered if last else date.min,
        )

    def papers_using(
        self, words: Mapping[str, float], span: Span, limit: int, *, sample: bool
    ) -> list[Paper]:
        """The span's papers that use the weightiest words; one in the title counts half again.

        FTS5's own ranking would let papers outside the span decide which words are rare.
        """
        quoted = {'"{}"'.format(word.replace('"', '""')): weight for word, weight in words.items()}
        terms = [*quoted.items(), *((f"title: {term}", w / 2) for term, w in quoted.items())]
        return self._db.select(
            Paper,
            # Sorted before the join, so that only the rows up to the limit are read.
            "select papers.* from ("
            "select papers_fts.rowid as used, sum(json_extract(value, '$[1]')) as weight"
            " from json_each(?) cross join papers_fts"
            " where papers_fts match json_extract(value, '$[0]') group by used"
            " order by weight desc, used desc limit -1) cross join papers on row = used"
            " where published between ? and ? and sample = ? limit ?",
            terms,
            span.start,
            span.end,
            sample,
            limit,
        )

    def searched(self, hypothesis_ids: Iterable[int]) -> set[int]:
        """Those of the hypotheses whose prior art has been looked for."""
        sql = f"select hypothesis_id from prior_art_searches where {_OF_HYPOTHESES}"
        return set(self._db.column(sql, list(hypothesis_ids)))

    def save_search(self, hypothesis_id: int, day: date) -> None:
        row = {"hypothesis_id": hypothesis_id, "searched": day}
        self._db.insert("prior_art_searches", row, conflict="replace")

    def novelty(self, hypothesis_ids: Iterable[int]) -> dict[int, Novelty]:
        rows = self._db.rows(f"select * from novelty where {_OF_HYPOTHESES}", list(hypothesis_ids))
        return {row["hypothesis_id"]: decode(Novelty, row) for row in rows}

    def save_novelty(self, hypothesis_id: int, novelty: Novelty) -> None:
        self._db.insert("novelty", encode(novelty, hypothesis_id=hypothesis_id), conflict="replace")

    def trajectories(self) -> dict[int, Trajectory]:
        """By topic."""
        rows = self._db.rows("select * from trajectories")
        return {row["topic_id"]: decode(Trajectory, row) for row in rows}

    def save_trajectory(self, topic_id: int, trajectory: Trajectory) -> None:
        self._db.insert("trajectories", encode(trajectory, topic_id=topic_id), conflict="replace")

    def trials(self, days: int) -> list[Trial]:
        """The generated hypotheses that have had their chance of a hit.

        One has, once it is hit, or once no paper is waiting and either one was rejected or it was
        checked for so many days. Where nobody gives verdicts, a lack of hits says nothing.
        """
        return self._db.select(
            Trial,
            "with later as (select hypothesis_id, max(outcome = 'hit') as hit,"
            " max(outcome = 'rejected') as rejected,"
            " max(outcome = 'waiting' and score >= ?) as waiting"
            " from matches where lead_days > 0 group by hypothesis_id),"
            " graded as (select distinct topic_id from later"
            " join hypotheses on id = hypothesis_id where hit or rejected)"
            " select json_extract(card, '$.trigger') as trigger, high as high_drift,"
            " retrospective, coalesce(hit, 0) as hit"
            " from graded join hypotheses using (topic_id) join topics on topics.id = topic_id"
            " left join trajectories using (topic_id)"
            " left join later on later.hypothesis_id = hypotheses.id"
            " left join checks on checks.hypothesis_id = hypotheses.id"
            " where not trashed and kind != 'backtest' and author != 'user' and (hit"
            " or not coalesce(waiting, 0)"
            " and (rejected or julianday(through) - julianday(generated) >= ?))",
            SHORTLIST_SCORE,
            days,
        )
