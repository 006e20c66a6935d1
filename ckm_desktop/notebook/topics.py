"""Topics, which papers each has gathered, and how far its fetching has got."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta

from ckm_desktop.core.errors import CkmError, NotFoundError
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line
from ckm_desktop.core.topic import Coverage, Fetch, FetchOutcome, Topic, TopicKind
from ckm_desktop.notebook.database import Store, encode

_TIME_ZONES = timedelta(days=2)  # the most that travelling can set the date back
_ENDS_AHEAD = "topic_id = ?1 and json_extract(span, '$.end') > ?2"
_EARLIEST = (
    "case precision when 'day' then published when 'month' then date(published, 'start of month')"
    " when 'year' then date(published, 'start of year') end"
)

_CORRECTIONS = (
    # What was fetched and compared is forgotten, since the day when it really stopped is unknown.
    f"delete from coverage where {_ENDS_AHEAD}",
    "delete from widenings where topic_id = ?1 and through > ?2",
    "delete from checks where max(through, gathered) > ?2"
    " and hypothesis_id in (select id from hypotheses where topic_id = ?1)",
    "update topic_papers set gathered = ?2 where topic_id = ?1 and gathered > ?2",
    "update windows"
    " set span = json_object('start', min(json_extract(span, '$.start'), ?2), 'end', ?2)"
    f" where {_ENDS_AHEAD} and not done",
)


class TopicStore(Store):
    def add(self, topic: Topic) -> Topic:
        return replace(topic, id=self._db.insert("topics", encode(topic, id=None)))

    def update(self, topic_id: int, **fields: object) -> None:
        self._db.update("topics", {"id": topic_id}, fields)

    def delete(self, topic_id: int) -> None:
        self._db.execute("delete from topics where id = ?", topic_id)

    def get(self, topic_id: int) -> Topic:
        if found := self._db.first(Topic, "select * from topics where id = ?", topic_id):
            return found
        raise NotFoundError("That topic has been deleted; choose another.")

    def all(self) -> list[Topic]:
        """Hidden and trashed topics too."""
        return self._db.select(Topic, "select * from topics order by id")

    def visible(self) -> list[Topic]:
        return [t for t in self.all() if not t.trashed and t.kind is not TopicKind.BACKTEST]

    def trashed(self) -> list[Topic]:
        return [topic for topic in self.all() if topic.trashed]

    def find(self, name: str) -> Topic | None:
        wanted = one_line(name).casefold()
        return next((topic for topic in self.visible() if topic.name.casefold() == wanted), None)

    def named(self, name: str) -> Topic:
        """The topic of that name or, failing that, with that id."""
        numbered = (topic for topic in self.visible() if str(topic.id) == name.strip())
        if topic := self.find(name) or next(numbered, None):
            return topic
        raise NotFoundError(f"There is no topic named “{name}”; `ckm topic list` shows them all.")

    def attach(self, topic_id: int, paper_ids: Iterable[str], gathered: date) -> int:
        """Record that the topic gathered these papers. Returns how many were new to it."""
        return self._db.execute(
            "insert or ignore into topic_papers (topic_id, paper_id, gathered)"
            " select ?, value, ? from json_each(?)",
            topic_id,
            gathered,
            list(paper_ids),
        ).rowcount


class CoverageStore(Store):
    def get(self, topic_id: int, scope: str) -> Coverage | None:
        sql = "select * from coverage where topic_id = ? and scope = ?"
        return self._db.first(Coverage, sql, topic_id, scope)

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
        return self._db.first(Fetch, sql, topic_id)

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


class ClockStore(Store):
    """Copes with a computer's clock that is, or was, wrong.

    A clock that was ahead and one that is now behind can look alike, so no published window or
    hypothesis is ever redated.
    """

    def refuse_if_behind(self, topic_id: int, today: date) -> None:
        """For work whose date is frozen. Having gathered a paper from after today is the proof.

        A journal may date a paper ahead, so from other topics only arXiv's dates are believed.
        """
        later = self._db.value(
            f"select max({_EARLIEST}) from papers cross join topic_papers"
            " on topic_id in (select id from topics) and paper_id = papers.id"
            f" where published > ?2 and {_EARLIEST} > ?2 and {_EARLIEST} <= gathered"
            " and (topic_id = ?1 or arxiv_id is not null)",
            topic_id,
            today + _TIME_ZONES,
        )
        if later:
            raise CkmError(
                f"This computer's date is {today}, but the notebook has a paper of {later}; "
                "correct the date and try again."
            )

    def forget_future(self, topic_id: int, today: date) -> bool:
        """Let the topic fetch and check again from today. True if any of its dates lay ahead."""
        ahead = self._db.value(
            f"select exists (select 1 from windows where {_ENDS_AHEAD}"
            "  and number = (select max(number) from windows where topic_id = ?1))"
            f" or exists (select 1 from coverage where {_ENDS_AHEAD})"
            " or exists (select 1 from widenings where topic_id = ?1 and through > ?2)",
            topic_id,
            today + _TIME_ZONES,
        )
        if ahead and not self._is_set_back(topic_id, today):
            with self._db.transaction():
                for statement in _CORRECTIONS:
                    self._db.execute(statement, topic_id, today)
        return bool(ahead)

    def really_reached(self, topic_id: int, today: date) -> date | None:
        """The day after which to go on reading, if the last window seems to end in the future."""
        end = self._db.value(
            "select json_extract(span, '$.end') from windows where topic_id = ? and done"
            " order by number desc limit 1",
            topic_id,
        )
        if not end or date.fromisoformat(end) <= today + _TIME_ZONES:
            return None
        return None if self._is_set_back(topic_id, today) else self._latest_considered(topic_id)

    def _is_set_back(self, topic_id: int, today: date) -> bool:
        """A paper from after today shows a clock set back. Journals may postdate, arXiv never."""
        return self._latest_considered(topic_id) > today or bool(
            self._db.value(
                "select 1 from papers"
                " where published > ? and precision = 'day' and arxiv_id is not null limit 1",
                today,
            )
        )

    def _latest_considered(self, topic_id: int) -> date:
        latest = self._db.value(
            f"select max({_EARLIEST}) from topic_papers join papers on papers.id = paper_id"
            " where topic_id = ? and considered is not null",
            topic_id,
        )
        return date.fromisoformat(latest) if latest else date.min
