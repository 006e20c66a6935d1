"""What a model has written of each topic's briefing, window by window."""

from ckm_desktop.core.briefing import BriefingRevision, Point
from ckm_desktop.notebook.database import Store, decode, encode


class BriefingStore(Store):
    def save(self, topic_id: int, revision: BriefingRevision) -> None:
        self._db.insert("briefings", encode(revision, topic_id=topic_id), conflict="replace")

    def last_rewrite(self, topic_id: int, window: int | None = None) -> BriefingRevision | None:
        """The revision whose sections stood after a window, by default the latest."""
        return self._db.first(
            BriefingRevision,
            "select * from briefings where topic_id = ? and window <= coalesce(?, window)"
            " and parts != '{}' order by window desc limit 1",
            topic_id,
            window,
        )

    def changes(self, topic_id: int, first: int, last: int) -> dict[int, tuple[Point, ...]]:
        """By window, for those of the range that a model has told."""
        sql = "select window, changes from briefings where topic_id = ? and window between ? and ?"
        return decode(dict[int, tuple[Point, ...]], self._db.mapping(sql, topic_id, first, last))
