"""The history of jobs, and what they have brought since the user last caught up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from ckm_desktop.core.topic import Activity, Mark
from ckm_desktop.notebook.database import VISIBLE_TOPIC, Store, encode
from ckm_desktop.notebook.knowledge import IN_KNOWLEDGE


@dataclass(frozen=True, slots=True)
class ChangedClaim:
    topic_id: int
    number: int
    earlier: int | None  # the claim that it contradicts or answers
    first_window: int  # of those not caught up with
    last_window: int
    total: int  # of all changed claims


class ActivityStore(Store):
    def add(self, activity: Activity) -> Activity:
        return replace(activity, id=self._db.insert("activity", encode(activity, id=None)))

    def update(self, activity: Activity) -> None:
        self._db.update("activity", {"id": activity.id}, encode(activity))

    def recent(self, limit: int) -> list[Activity]:
        return self._db.select(Activity, "select * from activity order by id desc limit ?", limit)

    def cycles(self, topic_id: int) -> list[Activity]:
        """The topic's last complete cycle and every attempt since, newest first."""
        return self._db.select(
            Activity,
            "select * from activity where topic_id = ?1 and is_cycle and id >= coalesce("
            " (select id from activity where topic_id = ?1 and is_cycle and outcome = 'done'"
            "  order by id desc limit 1), 0) order by id desc",
            topic_id,
        )

    def outside_version(self) -> int:
        """A number that changes when any connection but this thread's commits."""
        return int(self._db.value("pragma data_version"))

    def marks(self) -> list[Mark]:
        return self._db.select(Mark, "select * from caught_up")

    def set_marks(self, topic_ids: Iterable[int], marks: Iterable[Mark]) -> None:
        """Replace the marks of these topics."""
        with self._db.transaction():
            existing = set(self._db.column("select id from topics")) & set(topic_ids)
            sql = "delete from caught_up where topic_id in (select value from json_each(?))"
            self._db.execute(sql, existing)
            self._db.insert_all("caught_up", (encode(m) for m in marks if m.topic_id in existing))

    def latest_marks(self) -> list[Mark]:
        """Where each topic stands now. A paper counts once it has been ranked."""
        return self._db.select(
            Mark,
            f"""select id as topic_id,
                (select coalesce(max(number), 0) from windows
                 where topic_id = topics.id and done) as window,
                (select paper_id from topic_papers cross join reading_list
                 using (topic_id, paper_id) where topic_id = topics.id
                 order by topic_papers.rowid desc limit 1) as paper_id,
                (select coalesce(max(id), 0) from hypotheses
                 where topic_id = topics.id) as hypothesis_id
            from topics where {VISIBLE_TOPIC}""",
        )

    def seen_papers(self, paper_ids: Iterable[str]) -> set[str]:
        """Those that the user has voted on or caught up with, in any topic."""
        sql = f"""
            select paper_id from topic_papers
            join topics on topics.id = topic_papers.topic_id and {VISIBLE_TOPIC}
            left join votes using (topic_id, paper_id)
            left join reading_list using (topic_id, paper_id)
            where paper_id in (select value from json_each(?)) and (vote is not null or recommended
                and topic_papers.rowid <= (
                    select last.rowid from caught_up join topic_papers last
                    using (topic_id, paper_id) where topic_id = topics.id))"""
        return set(self._db.column(sql, list(paper_ids)))

    def changed_claims(self, limit: int) -> list[ChangedClaim]:
        """Topics take turns. Each offers its latest week first, and of that the most notable."""
        sql = f"""
            with spans as materialized (
                select topic_id, number, coalesce(caught_up.window, 0) + 1 as first_window,
                    max(number) over topic as last_window,
                    json_extract(span, '$.end')
                        > date(max(json_extract(span, '$.end')) over topic, '-7 days') as recent
                from windows join topics on topics.id = topic_id and {VISIBLE_TOPIC}
                left join caught_up using (topic_id)
                where done and number > coalesce(caught_up.window, 0)
                window topic as (partition by topic_id)
            ), changed as (
                select claims.topic_id, claims.number, coalesce(contradicts, answers) as earlier,
                    first_window, last_window, max(recent) as recent,
                    case when claims.window < first_window then 2 when contradicts then 0
                        when answers then 1 else 3 end as notability,
                    count(*) as support, max(evidence.window) as latest
                from claims cross join evidence on claim_id = claims.id
                cross join spans on spans.topic_id = claims.topic_id
                    and spans.number = evidence.window
                where claims.topic_id in (select topic_id from spans)
                    and not retracted and {IN_KNOWLEDGE}
                group by claims.id
            )
            select *, count(*) over () as total, row_number() over (
                partition by topic_id
                order by recent desc, notability, support desc, latest desc, number) as turn
            from changed order by turn, notability, support desc, topic_id limit ?"""
        return self._db.select(ChangedClaim, sql, limit)

    def harvest(self, topic_id: int, since: date) -> tuple[int, int]:
        """How many papers the topic has gathered from a day on, and how many are on topic."""
        [row] = self._db.rows(
            "select count(*) as gathered, total(on_topic) as on_topic from topic_papers"
            " left join reading_list using (topic_id, paper_id)"
            " where topic_id = ? and gathered >= ?",
            topic_id,
            since,
        )
        return row["gathered"], int(row["on_topic"])
