"""A topic whose dates lie ahead of today: either the clock was ahead, or it has been set back.

Nothing can tell the two apart for certain, so no published window or hypothesis is ever redated.
"""

from datetime import date, timedelta

from ckm_desktop.notebook.database import Store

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


class ClockStore(Store):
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
        """A paper from after today shows it. Only arXiv never dates one ahead of its appearance."""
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
