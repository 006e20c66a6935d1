"""Votes, read marks, personal notes, and each topic's ranked list."""

from collections.abc import Container, Iterable, Mapping
from datetime import date

from ckm_desktop.core.dates import Span
from ckm_desktop.core.paper import Expansion, Listed, Paper, Ranked, Shelf, Vote
from ckm_desktop.notebook.database import VISIBLE_TOPIC, Store, decode, encode

_UNREAD = f"""
    select reading_list.* from reading_list
    join topics on topics.id = reading_list.topic_id and {VISIBLE_TOPIC}
    left join votes using (topic_id, paper_id)
    where recommended and vote is null and paper_id not in read_papers
"""
_GATHERED = """
    select topic_id, paper_id from topic_papers left join votes using (topic_id, paper_id)
    where vote is not 'dismissed'
"""
_SHELVES = {
    Shelf.UNREAD: _UNREAD,
    Shelf.SAVED: "select * from votes where vote != 'dismissed'",
    Shelf.ALL: _GATHERED,
    Shelf.DISMISSED: "select * from votes where vote = 'dismissed'",
}


class ReadingStore(Store):
    def votes(self, topic_id: int) -> dict[str, Vote]:
        """Oldest first."""
        sql = "select paper_id, vote from votes where topic_id = ? order by rowid"
        return {row["paper_id"]: Vote(row["vote"]) for row in self._db.rows(sql, topic_id)}

    def set_votes(self, topic_id: int, votes: Mapping[str, Vote | None]) -> None:
        with self._db.transaction():
            self._db.execute(
                "delete from votes"
                " where topic_id = ? and paper_id in (select value from json_each(?))",
                topic_id,
                list(votes),
            )
            rows = ({"topic_id": topic_id, "paper_id": p, "vote": v} for p, v in votes.items() if v)
            self._db.insert_all("votes", rows)

    def expansion(self, topic_id: int) -> Expansion | None:
        sql = "select * from widenings where topic_id = ?"
        return self._db.first(Expansion, sql, topic_id)

    def record_expansion(self, topic_id: int, expansion: Expansion) -> None:
        self._db.insert("widenings", encode(expansion, topic_id=topic_id), conflict="replace")

    def gathered_ids(self, topic_id: int, span: Span) -> set[str]:
        sql = (
            "select paper_id from topic_papers join papers on papers.id = paper_id"
            " where topic_id = ? and published between ? and ?"
        )
        return set(self._db.column(sql, topic_id, span.start, span.end))

    def dismissed(self, topic_id: int) -> set[str]:
        return {key for key, vote in self.votes(topic_id).items() if vote is Vote.DISMISSED}

    def has_papers(self, topic_id: int) -> bool:
        sql = "select 1 from topic_papers where topic_id = ? limit 1"
        return bool(self._db.value(sql, topic_id))

    def arrivals(self, topic_id: int, limit: int, as_of: date = date.max) -> dict[str, date]:
        """The day on which the topic gathered each of its latest papers published by `as_of`."""
        rows = self._db.rows(
            "select paper_id, gathered from topic_papers join papers on papers.id = paper_id"
            " join topics on topics.id = topic_id where topic_id = ? and published <= ?"
            " order by published >= since desc, gathered desc, published desc, paper_id limit ?",
            topic_id,
            as_of,
            limit,
        )
        return {row["paper_id"]: date.fromisoformat(row["gathered"]) for row in rows}

    def read_among(self, paper_ids: Iterable[str]) -> set[str]:
        sql = "select value from json_each(?) where value in read_papers"
        return set(self._db.column(sql, list(paper_ids)))

    def set_read(self, paper_ids: Iterable[str], read: bool) -> None:
        self._db.execute(
            "insert or ignore into read_papers select value from json_each(?)"
            if read
            else "delete from read_papers where paper_id in (select value from json_each(?))",
            list(paper_ids),
        )

    def note(self, paper_id: str) -> str:
        return self._db.value("select note from personal_notes where paper_id = ?", paper_id) or ""

    def set_note(self, paper_id: str, note: str) -> None:
        if note:
            row = {"paper_id": paper_id, "note": note}
            self._db.insert("personal_notes", row, conflict="replace")
        else:
            self._db.execute("delete from personal_notes where paper_id = ?", paper_id)

    def recommended(self, topic_id: int) -> set[str]:
        """The papers that the stored list recommends, finished with or not."""
        sql = "select paper_id from reading_list where topic_id = ? and recommended"
        return set(self._db.column(sql, topic_id))

    def store_list(self, topic_id: int, ranked: list[Ranked], recommended: Container[str]) -> None:
        """A dismissed paper keeps its row, so that undo puts it back where it was."""
        rows = [
            {
                "topic_id": topic_id,
                "paper_id": item.paper.id,
                "score": item.score,
                "reason": item.reason,
                "on_topic": item.on_topic,
                "recommended": item.paper.id in recommended,
            }
            for item in ranked
        ]
        with self._db.transaction():
            self._db.execute(
                "delete from reading_list where topic_id = ?1 and paper_id not in"
                " (select paper_id from votes where topic_id = ?1 and vote = 'dismissed')",
                topic_id,
            )
            self._db.insert_all("reading_list", rows, conflict="replace")

    def shelf(self, topic_id: int, shelf: Shelf, limit: int = -1, text: str = "") -> list[Listed]:
        """With every word of `text`. Best first; those not in the ranked list follow by date."""
        return self._listed(
            f"select shelf.topic_id, shelf.paper_id from ({_SHELVES[shelf]}) shelf"
            " join papers on papers.id = shelf.paper_id"
            " left join reading_list ranked using (topic_id, paper_id) where shelf.topic_id = ?"
            " and not exists (select 1 from json_each(?) word where not instr("
            "  lower(papers.id || ' ' || title || ' ' || abstract || authors), lower(word.value)))"
            " order by ranked.score desc, published desc, papers.id limit ?",
            topic_id,
            text.split(),
            limit,
        )

    def listed(self, topic_id: int | None, paper_id: str) -> Listed | None:
        """None if there is no such paper."""
        return next(iter(self._listed("select ?, ? as paper_id", topic_id or 0, paper_id)), None)

    def unread_in_turns(self) -> dict[str, int]:
        """The topic of each paper: every topic's best, then every second best, and so on."""
        return self._db.mapping(
            "select paper_id, topic_id from (select topic_id, paper_id, score, min(place) as place"
            " from (select *, row_number() over (partition by topic_id order by score desc) place"
            f" from ({_UNREAD})) group by paper_id) order by place, score desc, paper_id"
        )

    def unread_counts(self) -> dict[int, int]:
        return self._db.mapping(f"select topic_id, count(*) from ({_UNREAD}) group by topic_id")

    def passed_over(self, topic_id: int) -> int:
        """How many on-topic papers the user has not read, beyond those recommended."""
        sql = (
            "select count(*) from reading_list left join votes using (topic_id, paper_id)"
            " where topic_id = ? and on_topic and not recommended"
            " and vote is null and paper_id not in read_papers"
        )
        return int(self._db.value(sql, topic_id))

    def _listed(self, sql: str, *parameters: object) -> list[Listed]:
        rows = self._db.rows(
            "select papers.*, topic_id, reason, vote, paper_id in read_papers as read"
            " from (select key, json_extract(value, '$[0]') as topic_id,"
            "  json_extract(value, '$[1]') as paper_id from json_each(?))"
            " join papers on papers.id = paper_id left join reading_list using (topic_id, paper_id)"
            " left join votes using (topic_id, paper_id) order by key",
            [list(row.values()) for row in self._db.rows(sql, *parameters)],
        )
        return [
            decode(Listed, {**row, "paper": decode(Paper, row), "reason": row["reason"] or ""})
            for row in rows
        ]
