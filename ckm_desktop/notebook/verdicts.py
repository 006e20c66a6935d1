"""Shortlisted papers, the verdicts on them, and backtests."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import TypeVar

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import NotFoundError
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.settings import Role
from ckm_desktop.core.verdict import (
    ANNOUNCED_WITHIN,
    SHORTLIST_SCORE,
    Backtest,
    Check,
    Design,
    IdeaVerdict,
    Match,
    Novelty,
    Trajectory,
    Trial,
)
from ckm_desktop.notebook.database import VISIBLE_TOPIC, Store, decode, encode
from ckm_desktop.notebook.papers import LISTED

# A seed has only a vote. A dismissed paper stays, since it may still have done an idea.
_SEARCHED_IDS = """
    select paper_id from topic_papers where topic_id = {0}
    union select paper_id from votes where topic_id = {0}
"""

T = TypeVar("T")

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
        if found := self._db.first(Match, sql, hypothesis_id, paper_id):
            return found
        raise NotFoundError(f"Paper {paper_id} is not on H{hypothesis_id}'s shortlist.")

    def alerting(self, least_score: float) -> list[Match]:
        """Later and just-announced papers that the user has not answered, for their promoted and
        own hypotheses: those that a judge confirmed, and unjudged ones that score high enough."""
        return self._db.select(
            Match,
            "select matches.* from hypotheses join topics on topics.id = topic_id"
            " cross join matches on hypothesis_id = hypotheses.id"
            " where (status = 'promoted' or author = 'user' and status = 'new')"
            f" and {VISIBLE_TOPIC} and lead_days > ? and confirmed is null and not dismissed"
            " and (outcome = 'hit' or outcome = 'waiting' and score >= ?) order by score desc",
            -ANNOUNCED_WITHIN,
            least_score,
        )

    def checks(self, hypothesis_ids: Iterable[int]) -> dict[int, Check]:
        sql = f"select * from checks where {_OF_HYPOTHESES}"
        return self._db.keyed("hypothesis_id", Check, sql, list(hypothesis_ids))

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

    def count_searched(self, topic_id: int) -> int:
        """How many papers `papers_using` looks through for a topic."""
        return int(self._db.value(f"select count(*) from ({_SEARCHED_IDS.format('?1')})", topic_id))

    def papers_using(
        self,
        words: Mapping[str, float],
        span: Span,
        limit: int,
        *,
        sample: bool | None,
        topic_id: int | None = None,
    ) -> list[Paper]:
        """The span's papers that use the weightiest words; one in the title counts half again.

        FTS5's own ranking would let papers outside the span decide which words are rare.
        With `sample` None, the sample's papers count beside the others.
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
            f" where published between ? and ? and coalesce(sample = ?, {LISTED})"
            f" and (?5 is null or papers.id in ({_SEARCHED_IDS.format('?5')})) limit ?6",
            terms,
            span.start,
            span.end,
            sample,
            topic_id,
            limit,
        )

    def searched(self, hypothesis_ids: Iterable[int]) -> set[int]:
        """Those of the hypotheses whose prior art has been looked for."""
        sql = f"select hypothesis_id from prior_art_searches where {_OF_HYPOTHESES}"
        return set(self._db.column(sql, list(hypothesis_ids)))

    def save_search(self, hypothesis_id: int, day: date) -> None:
        row = {"hypothesis_id": hypothesis_id, "searched": day}
        self._db.insert("prior_art_searches", row, conflict="replace")

    def idea_verdict(self, hypothesis_id: int) -> IdeaVerdict | None:
        sql = "select * from idea_verdicts where hypothesis_id = ?"
        return self._db.keyed("hypothesis_id", IdeaVerdict, sql, hypothesis_id).get(hypothesis_id)

    def save_idea_verdict(self, hypothesis_id: int, verdict: IdeaVerdict) -> None:
        row = encode(verdict, hypothesis_id=hypothesis_id)
        self._db.insert("idea_verdicts", row, conflict="replace")

    def novelty(self, hypothesis_ids: Iterable[int]) -> dict[int, Novelty]:
        sql = f"select * from novelty where {_OF_HYPOTHESES}"
        return self._db.keyed("hypothesis_id", Novelty, sql, list(hypothesis_ids))

    def save_novelty(self, hypothesis_id: int, novelty: Novelty) -> None:
        self._db.insert("novelty", encode(novelty, hypothesis_id=hypothesis_id), conflict="replace")

    def trajectories(self) -> dict[int, Trajectory]:
        """By topic."""
        return self._db.keyed("topic_id", Trajectory, "select * from trajectories")

    def save_trajectory(self, topic_id: int, trajectory: Trajectory) -> None:
        self._db.insert("trajectories", encode(trajectory, topic_id=topic_id), conflict="replace")

    def trials(self, days: int) -> list[Trial]:
        """The generated hypotheses that have had their chance of a hit.

        A hypothesis counts once it is hit. It also counts when no paper awaits a verdict, provided
        that one was rejected or that it was checked for `days`. Topics without any verdict are left
        out, because there a lack of hits says nothing.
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
            f" where {VISIBLE_TOPIC} and author != 'user' and (hit"
            " or not coalesce(waiting, 0)"
            " and (rejected or julianday(through) - julianday(generated) >= ?))",
            SHORTLIST_SCORE,
            days,
        )


class BacktestStore(Store):
    def add(self, design: Design, started: date) -> Backtest:
        number = self._db.insert("backtests", {"design": design, "started": started})
        return Backtest(number, design, started)

    def all(self) -> list[Backtest]:
        """Newest first."""
        sql = "select id, design, started, finished from backtests order by id desc"
        return self._db.select(Backtest, sql)

    def finish(self, backtest_id: int) -> None:
        self._db.update("backtests", {"id": backtest_id}, {"finished": True})

    def hidden_topics(self, backtest_id: int) -> dict[tuple[str, str], int]:
        """The id of each, by the name of its topic and its arm."""
        rows = self._db.rows("select * from backtest_topics where backtest_id = ?", backtest_id)
        return {(row["name"], row["arm"]): row["topic_id"] for row in rows}

    def add_hidden_topic(self, backtest_id: int, name: str, arm: str, topic_id: int) -> None:
        row = {"backtest_id": backtest_id, "name": name, "arm": arm, "topic_id": topic_id}
        self._db.insert("backtest_topics", row)

    def results(self, backtest_id: int, kind: type[T]) -> dict[str, T]:
        """Of each finished topic, by its name."""
        sql = "select * from backtest_results where backtest_id = ? order by rowid"
        return {row["name"]: decode(kind, row["result"]) for row in self._db.rows(sql, backtest_id)}

    def save_result(self, backtest_id: int, name: str, result: object) -> None:
        row = {"backtest_id": backtest_id, "name": name, "result": result}
        self._db.insert("backtest_results", row, conflict="replace")

    def tokens(self, topic_id: int, *roles: Role) -> int:
        """Of the answers that the topic used, whoever paid for them."""
        sql = (
            "select total(input_tokens + output_tokens) from calls where digest in (select digest"
            " from calls where topic_id = ? and role in (select value from json_each(?)))"
        )
        return int(self._db.value(sql, topic_id, roles))

    def delete(self, backtest_id: int) -> None:
        """Topic by topic, so that no write is long."""
        for topic_id in self.hidden_topics(backtest_id).values():
            self._db.execute("delete from topics where id = ?", topic_id)
        self._db.execute("delete from backtests where id = ?", backtest_id)
