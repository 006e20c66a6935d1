"""Windows and the papers selected for them."""

from collections.abc import Iterable, Mapping, Sequence

from ckm_desktop.domain.knowledge import Window
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.span import Span
from ckm_desktop.notebook.database import Store, encode


class WindowStore(Store):
    def done(self, topic_id: int) -> list[Window]:
        sql = "select * from windows where topic_id = ? and done order by number"
        return self._db.select(Window, sql, topic_id)

    def pending(self, topic_id: int) -> Window | None:
        """The window that a stopped cycle had selected but not published."""
        sql = "select * from windows where topic_id = ? and not done"
        return next(iter(self._db.select(Window, sql, topic_id)), None)

    def unconsidered(self, topic_id: int, span: Span) -> list[Paper]:
        """A paper that is dismissed or has no abstract is left out until it can be read."""
        return self._db.select(
            Paper,
            "select papers.* from topic_papers join papers on papers.id = paper_id"
            " left join votes using (topic_id, paper_id) where topic_id = ? and considered is null"
            " and vote is not 'dismissed' and abstract != '' and published between ? and ?"
            " order by published, papers.id",
            topic_id,
            span.start,
            span.end,
        )

    def considered_ids(self, topic_id: int) -> set[str]:
        """Those with no abstract count too, as there is nothing to consider."""
        sql = (
            "select paper_id from topic_papers join papers on papers.id = paper_id"
            " where topic_id = ? and (considered is not null or abstract = '')"
        )
        return set(self._db.column(sql, topic_id))

    def open(
        self,
        topic_id: int,
        window: Window,
        considered: Iterable[str],
        passages: Mapping[str, Sequence[str]],
    ) -> None:
        """Store a selection: each chosen paper's id, best first, with its full-text passages."""
        key = {"topic_id": topic_id, "window": window.number}
        with self._db.transaction():
            self._db.insert("windows", encode(window, topic_id=topic_id))
            self._db.insert_all(
                "selections",
                (
                    {**key, "position": position, "paper_id": paper_id, "passages": list(chosen)}
                    for position, (paper_id, chosen) in enumerate(passages.items())
                ),
            )
            self._db.execute(
                "update topic_papers set considered = ?"
                " where topic_id = ? and paper_id in (select value from json_each(?))",
                window.number,
                topic_id,
                list(considered),
            )

    def reconsider(self, topic_id: int) -> None:
        """Drop an unread selection, and make every paper that no window has read a candidate."""
        with self._db.transaction():
            self._db.execute("delete from windows where topic_id = ? and not done", topic_id)
            self._db.execute(
                "update topic_papers set considered = null where topic_id = ?1"
                " and paper_id not in (select paper_id from selections where topic_id = ?1)",
                topic_id,
            )

    def reconsider_unlisted(self, topic_id: int) -> None:
        """Make candidates again of the unread papers that the reading list leaves out."""
        self._db.execute(
            "update topic_papers set considered = null where topic_id = ?1"
            " and paper_id not in (select paper_id from selections where topic_id = ?1)"
            " and paper_id not in (select paper_id from reading_list where topic_id = ?1)",
            topic_id,
        )

    def selection(self, topic_id: int, number: int) -> dict[str, list[str]]:
        rows = self._db.rows(
            "select paper_id, passages from selections"
            " where topic_id = ? and window = ? order by position",
            topic_id,
            number,
        )
        return {row["paper_id"]: row["passages"] for row in rows}

    def read_ids(self, topic_id: int, span: Span) -> list[str]:
        """The span's papers that were read in windows that had ended by its end."""
        return self._db.column(
            "select paper_id from selections join papers on papers.id = paper_id"
            " where topic_id = ?1 and published between ?2 and ?3 and window in (select number"
            " from windows where topic_id = ?1 and json_extract(span, '$.end') <= ?3)",
            topic_id,
            span.start,
            span.end,
        )

    def publish(self, topic_id: int, window: Window) -> None:
        key = {"topic_id": topic_id, "number": window.number}
        self._db.update("windows", key, encode(window, done=True))
