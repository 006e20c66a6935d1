"""Undo what a clock that ran ahead has left in a topic."""

from datetime import date, timedelta

from ckm_desktop.notebook.database import Store

_TIME_ZONES = timedelta(days=2)  # the most that travelling can set the date back
_ENDS_AHEAD = "topic_id = ?1 and json_extract(span, '$.end') > ?2"

_CORRECTIONS = (
    # What was fetched and compared is forgotten, since the day when it really stopped is unknown.
    f"delete from coverage where {_ENDS_AHEAD}",
    "delete from widenings where topic_id = ?1 and through > ?2",
    "delete from checks where through > ?2"
    " and hypothesis_id in (select id from hypotheses where topic_id = ?1)",
    "update topic_papers set gathered = ?2 where topic_id = ?1 and gathered > ?2",
    "update windows"
    " set span = json_object('start', min(json_extract(span, '$.start'), ?2), 'end', ?2)"
    f" where {_ENDS_AHEAD}",
    "update hypotheses set generated = min(generated, ?2), arrived = min(arrived, ?2)"
    " where topic_id = ?1",
)


class ClockStore(Store):
    def take_back_future(self, topic_id: int, today: date) -> bool:
        """Or the topic would read nothing until that future came. True if there was any.

        A paper from after today shows that it is the present clock that is wrong.
        """
        ahead = self._db.value(
            f"select (exists (select 1 from windows where {_ENDS_AHEAD})"
            f" or exists (select 1 from coverage where {_ENDS_AHEAD}))"
            " and not exists (select 1 from papers"
            "  where published > ?3 and precision = 'day' and arxiv_id is not null)",
            topic_id,
            today + _TIME_ZONES,
            today,
        )
        if ahead:
            with self._db.transaction():
                for statement in _CORRECTIONS:
                    self._db.execute(statement, topic_id, today)
        return bool(ahead)
