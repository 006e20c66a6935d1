"""The history of jobs."""

from dataclasses import replace

from ckm_desktop.domain.activity import Activity
from ckm_desktop.notebook.database import Store, encode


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
