"""The library: one row for each paper, however many versions and sources it has."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import chain

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import NotFoundError
from ckm_desktop.core.paper import FullText, Paper, Section
from ckm_desktop.notebook.database import Store, decode
from ckm_desktop.notebook.files import flushing_log
from ckm_desktop.notebook.merging import (
    COLUMNS,
    NAMES,
    Namesakes,
    PaperRow,
    Stored,
    merge,
    names_of,
    paper_row,
)
from ckm_desktop.text import identity

# A sample record gives way to the real one wherever the whole library is listed or searched.
LISTED = (
    "not (papers.sample and exists (select 1 from papers real"
    " where real.arxiv_id = papers.arxiv_id and not real.sample))"
)
# The same few papers, found without reading the others.
UNLISTED_ROWS = f"select row from papers where id glob 'sample:*' and not ({LISTED})"
# The user's own papers, as against those that a topic or a search brought in.
OWN_IDS = (
    "select paper_id from added_papers union select paper_id from personal_notes"
    " union select paper_id from votes where vote != 'dismissed'"
)

ABSENCE_LASTS = timedelta(days=30)  # how long to believe that a paper has no full text

_QUOTING_TABLES = ("selections", "evidence", "stated_facts", "matches")
_BATCH = 500  # rows in one statement, within SQLite's limit on parameters
# With these, a power cut may undo the last commits, but cannot damage the notebook.
_BULK_PRAGMAS = {
    "synchronous": 1,
    "temp_store": 2,
    "cache_size": -32_000,
    "wal_autocheckpoint": 3_000,
}


@dataclass(slots=True)
class Bulk:
    """A cache for one thread's run of additions, dropped when another connection writes."""

    namesakes: Namesakes = field(default_factory=Namesakes)
    data_version: int | None = None


class PaperStore(Store):
    def add(self, papers: Iterable[Paper], *, cited: bool = False) -> list[Stored]:
        """Add or merge the records in one transaction, and give each one's id in the notebook."""
        return self.add_rows([paper_row(paper, cited=cited) for paper in papers])

    def add_rows(self, rows: Sequence[PaperRow], bulk: Bulk | None = None) -> list[Stored]:
        """Like `add`, for rows that another process may have prepared."""
        stored, bulk = [], bulk or Bulk()
        with self._db.transaction():
            if (version := self._db.value("pragma data_version")) != bulk.data_version:
                bulk.namesakes, bulk.data_version = Namesakes(), version
            for start in range(0, len(rows), _BATCH):
                stored += self._add(rows[start : start + _BATCH], bulk.namesakes)
        return stored

    @contextmanager
    def in_bulk(self) -> Iterator[Bulk]:
        """Let this thread add many papers without waiting for the disk after each commit."""
        usual = {name: self._db.value(f"pragma {name}") for name in _BULK_PRAGMAS}
        self._set_pragmas(_BULK_PRAGMAS)
        try:
            with flushing_log(self._db):
                yield Bulk()
        finally:
            self._set_pragmas(usual)
        self._db.value("pragma wal_checkpoint")

    def get(self, paper_id: str) -> Paper:
        if found := self.many([paper_id]):
            return found[0]
        raise NotFoundError(f"The library has no paper {paper_id}; add or import it first.")

    def many(self, paper_ids: Iterable[str]) -> list[Paper]:
        """The papers in the order asked for, without unknown ids."""
        return self._by("id", paper_ids)

    def find(self, reference: str) -> Paper | None:
        """The paper that a typed id, URL or DOI names; the real record before the sample's."""
        return self._db.first(
            Paper,
            "select * from papers where id = ?1 or arxiv_id = ?2 or doi = ?3"
            " order by sample, id != ?1, private, row limit 1",
            reference.strip(),
            identity.arxiv_id(reference),
            identity.doi(reference),
        )

    def resolve(self, reference: str) -> Paper:
        return self.find(reference) or self.get(reference)

    def published_in(self, span: Span, *, sample: bool = False) -> list[Paper]:
        return self._db.select(
            Paper,
            "select * from papers where published between ? and ? and sample = ?"
            " order by published, id",
            span.start,
            span.end,
            sample,
        )

    def of_topic(self, topic_id: int, span: Span | None = None) -> list[Paper]:
        """All that a topic has gathered, oldest first."""
        return list(self.in_rows(self.topic_rows(topic_id, span)))

    def topic_rows(self, topic_id: int, span: Span | None = None) -> list[int]:
        return self._db.column(
            "select papers.row from topic_papers join papers on papers.id = paper_id"
            " where topic_id = ? and published between ? and ? order by published, papers.id",
            topic_id,
            span.start if span else "0",
            span.end if span else "9999-12-31",
        )

    def mark_added(self, paper_ids: Iterable[str]) -> None:
        """Record that the user brought these papers in themselves."""
        sql = "insert or ignore into added_papers select value from json_each(?)"
        self._db.execute(sql, list(paper_ids))

    def with_notes(self) -> list[Paper]:
        sql = "select papers.* from personal_notes join papers on id = paper_id order by published"
        return self._db.select(Paper, sql)

    def private(self) -> list[Paper]:
        return self._db.select(Paper, "select * from papers where private")

    def used_in_public(self, word: str) -> bool:
        """Whether a paper that is not private has this word of letters and digits, in any form."""
        sql = (
            "select 1 from papers_fts cross join papers on papers.row = papers_fts.rowid"
            " where papers_fts match ? and not private limit 1"
        )
        return bool(self._db.value(sql, f'"{word}"'))

    def count(self) -> int:
        sql = f"select (select count(*) from papers) - (select count(*) from ({UNLISTED_ROWS}))"
        return int(self._db.value(sql))

    def page(self, limit: int, after: Paper | None = None) -> list[Paper]:
        """The library, newest first, from the paper that follows `after`."""
        return self._db.select(
            Paper,
            f"select * from papers where {LISTED} and published <= ?1 and (published < ?1"
            " or row < (select row from papers where id = ?2))"
            " order by published desc, row desc limit ?3",
            after.published if after else "~",
            after.id if after else None,
            limit,
        )

    def all(self) -> Iterator[Paper]:
        """The library, newest first, without holding it in memory."""
        return self.in_rows(
            self._db.column(
                f"select row from papers where row not in ({UNLISTED_ROWS})"
                " order by published desc, row desc"
            )
        )

    def in_rows(self, rows: Sequence[int]) -> Iterator[Paper]:
        """A few at a time, and with no read left open while the caller waits or writes."""
        for start in range(0, len(rows), _BATCH):
            yield from self._by("row", rows[start : start + _BATCH])

    def _by(self, column: str, values: Iterable[object]) -> list[Paper]:
        return self._db.select(
            Paper,
            "select papers.* from json_each(?) wanted"
            f" cross join papers on papers.{column} = wanted.value order by wanted.key",
            list(values),
        )

    def _set_pragmas(self, values: dict[str, int]) -> None:
        for name, value in values.items():
            self._db.value(f"pragma {name} = {value}")

    def _add(self, batch: Sequence[PaperRow], known: Namesakes) -> list[Stored]:
        alike = self._alike(batch, known)
        result = merge(batch, list(alike.values()), known, self._is_quoted)
        for paper_id, row in result.changed.items():
            before = alike.get(paper_id) or self._rows("id = ?", paper_id)[paper_id]
            columns = zip(COLUMNS, before, row, strict=True)
            # A batch may change a paper and then change it back.
            if changed := {name: value for name, old, value in columns if value != old}:
                self._db.update("papers", {"id": paper_id}, changed)
            if changed.get("private") is False:  # its body was the draft's
                self._db.execute("delete from fulltexts where paper_id = ?", paper_id)
        self._insert(list(result.new.values()))
        return result.stored

    def _is_quoted(self, paper_id: str) -> bool:
        """Whether anything in the notebook may have been made from the paper's text."""
        uses = (
            *(f"{table} where paper_id = ?1" for table in _QUOTING_TABLES),
            "hypotheses where instr(card, json_quote(?1))",
            "answers where instr(answer, json_quote(?1))",
        )
        sql = " or ".join(f"exists (select 1 from {use})" for use in uses)
        return bool(self._db.value(f"select {sql}", paper_id))

    def _alike(self, batch: Sequence[PaperRow], known: Namesakes) -> dict[str, PaperRow]:
        """The stored papers that share an identifier or a title with any of these, crowds aside."""
        matches = " union ".join(
            f"select row from json_each(?) cross join papers on papers.{name} = value"
            for name in NAMES
        )
        names = (
            [name for name in set(column) if not known.is_crowded(name)]
            for column in zip(*map(names_of, batch), strict=True)
        )
        return self._rows(f"row in ({matches})", *names)

    def _rows(self, condition: str, *parameters: object) -> dict[str, PaperRow]:
        # The plus keeps JSON as the text that it is stored as.
        values = ", ".join(f"+{name}" for name in COLUMNS)
        sql = f"select id, {values} from papers where {condition} order by row"
        return {row[0]: row[1:] for row in self._db.execute(sql, *parameters)}

    def _insert(self, rows: list[PaperRow]) -> None:
        # One statement, because FTS5 writes out its index after each one that fires a trigger.
        if rows:
            values = ", ".join([f"({', '.join('?' * len(COLUMNS))})"] * len(rows))
            self._db.connection.execute(
                f"insert into papers ({', '.join(COLUMNS)}) values {values}",
                list(chain.from_iterable(rows)),
            )


class FullTextStore(Store):
    def get(self, paper_id: str, today: date) -> FullText | None:
        """Empty if the source lately had none; None if it is worth asking."""
        stored = self._db.value(
            "select sections from fulltexts"
            " where paper_id = ? and (sections != '[]' or fetched > ?)",
            paper_id,
            today - ABSENCE_LASTS,
        )
        return None if stored is None else tuple(decode(Section, item) for item in stored)

    def ran_dry(self, today: date, papers: int) -> bool:
        """Whether the source had no text for any of the last so many papers fetched today."""
        absent = self._db.column(
            "select sections = '[]' and fetched = ? from fulltexts order by rowid desc limit ?",
            today,
            papers,
        )
        return sum(absent) == papers

    def save(self, paper_id: str, text: FullText, today: date) -> None:
        row = {"paper_id": paper_id, "sections": text, "fetched": today}
        self._db.insert("fulltexts", row, conflict="replace")
