"""The library: one row for each paper, however many versions and sources it has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from itertools import chain, count, islice
from operator import attrgetter

from pydantic_core import to_json

from ckm_desktop.domain import identifiers
from ckm_desktop.domain.errors import NotFoundError
from ckm_desktop.domain.identity import DateTrust, Record, merged, same_paper
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.span import Span
from ckm_desktop.notebook.database import Store, decode

# A sample record gives way to the real one wherever the whole library is listed or searched.
LISTED = (
    "not (papers.sample and exists (select 1 from papers real"
    " where real.arxiv_id = papers.arxiv_id and not real.sample))"
)

_CONVERTED = ("published", "authors", "categories")
_PLAIN = tuple(field.name for field in fields(Paper) if field.name not in _CONVERTED)
_COLUMNS = (*_PLAIN, *_CONVERTED, "title_key", "date_trust")
_plain_values = attrgetter(*_PLAIN)
_BATCH = 500  # rows in one statement, within SQLite's limit on parameters
# With these, a power cut may undo the last commits, but cannot damage the notebook.
_BULK_PRAGMAS = {
    "synchronous": 1,
    "temp_store": 2,
    "cache_size": -32_000,
    "wal_autocheckpoint": 4_000,
}


@dataclass(frozen=True, slots=True)
class Stored:
    id: str
    added: bool  # false when the record merged with a paper already there


class PaperStore(Store):
    def add(self, papers: Iterable[Paper], *, cited: bool = False) -> list[Stored]:
        """Add or merge the records in one transaction, and give each one's id in the notebook.

        `cited` records are from a bibliography, whose dates give way to arXiv's.
        """
        records = iter([Record.of(paper, cited=cited) for paper in papers])
        stored = []
        with self._db.transaction():
            while batch := list(islice(records, _BATCH)):
                stored += self._add(batch)
        return stored

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """Let this thread add many papers without waiting for the disk after each commit."""
        usual = {name: self._db.value(f"pragma {name}") for name in _BULK_PRAGMAS}
        self._set_pragmas(_BULK_PRAGMAS)
        try:
            yield
        finally:
            self._set_pragmas(usual)
        self._db.value("pragma wal_checkpoint")

    def get(self, paper_id: str) -> Paper:
        if found := self.many([paper_id]):
            return found[0]
        raise NotFoundError(f"The library has no paper {paper_id}; add or import it first.")

    def many(self, paper_ids: Iterable[str]) -> list[Paper]:
        """The papers in the order asked for, without unknown ids."""
        return self._db.select(
            Paper,
            "select papers.* from json_each(?) wanted join papers on papers.id = wanted.value"
            " order by wanted.key",
            list(paper_ids),
        )

    def find(self, reference: str) -> Paper | None:
        """The paper that a typed id, URL or DOI names; the real record before the sample's."""
        found = self._db.select(
            Paper,
            "select * from papers where id = ? or arxiv_id = ? or doi = ? order by sample limit 1",
            reference.strip(),
            identifiers.arxiv_id(reference),
            identifiers.doi(reference),
        )
        return found[0] if found else None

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
        return self._db.select(
            Paper,
            "select papers.* from topic_papers join papers on papers.id = paper_id"
            " where topic_id = ? and published between ? and ? order by published, papers.id",
            topic_id,
            span.start if span else "0",
            span.end if span else "9999-12-31",
        )

    def with_notes(self) -> list[Paper]:
        sql = "select papers.* from personal_notes join papers on id = paper_id order by published"
        return self._db.select(Paper, sql)

    def count(self) -> int:
        hidden = f"select count(*) from papers where id glob 'sample:*' and not ({LISTED})"
        return int(self._db.value(f"select (select count(*) from papers) - ({hidden})"))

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
        page = self.page(_BATCH)
        while page:
            yield from page
            page = self.page(_BATCH, page[-1])

    def _set_pragmas(self, values: dict[str, int]) -> None:
        for name, value in values.items():
            self._db.value(f"pragma {name} = {value}")

    def _add(self, batch: list[Record]) -> list[Stored]:
        known = _Known(self._like(batch))
        new: dict[str, Record] = {}
        stored = []
        for record in batch:
            match = known.same_as(record)
            if match is None:
                record = known.with_free_id(record)
                known.remember(record)
                new[record.paper.id] = record
            elif (record := merged(match, record)) != match:
                known.remember(record)
                if record.paper.id in new:
                    new[record.paper.id] = record
                else:
                    self._update(match, record)
            stored.append(Stored(record.paper.id, added=match is None))
        self._insert(list(new.values()))
        return stored

    def _like(self, batch: list[Record]) -> list[Record]:
        """The stored papers that share an identifier or a title with any of these."""
        rows = self._db.rows(
            "select * from papers where row in ("
            " select row from papers where id in (select value from json_each(?))"
            " union select row from papers where arxiv_id in (select value from json_each(?))"
            " union select row from papers where doi in (select value from json_each(?))"
            " union select row from papers where title_key in (select value from json_each(?)))"
            " order by row",
            [record.paper.id for record in batch],
            [record.paper.arxiv_id for record in batch if record.paper.arxiv_id],
            [record.paper.doi for record in batch if record.paper.doi],
            [record.key for record in batch],
        )
        return [
            Record(decode(Paper, row), row["title_key"], DateTrust(row["date_trust"]))
            for row in rows
        ]

    def _insert(self, records: list[Record]) -> None:
        # One statement, because FTS5 writes out its index after each one that fires a trigger.
        if records:
            values = ", ".join([f"({', '.join('?' * len(_COLUMNS))})"] * len(records))
            self._db.utils.conn.execute(
                f"insert into papers ({', '.join(_COLUMNS)}) values {values}",
                list(chain.from_iterable(map(_row, records))),
            )

    def _update(self, before: Record, after: Record) -> None:
        columns = zip(_COLUMNS, _row(before), _row(after), strict=True)
        changed = {name: value for name, old, value in columns if value != old}
        self._db.update("papers", {"id": after.paper.id}, changed)


class _Known:
    """The papers that a batch could merge with, found by each of their names."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records: dict[str, Record] = {}
        self._ids: dict[str, dict[str, None]] = defaultdict(dict)
        for record in records:
            self.remember(record)

    def remember(self, record: Record) -> None:
        self._records[record.paper.id] = record
        for name in _names(record):
            self._ids[name][record.paper.id] = None

    def same_as(self, record: Record) -> Record | None:
        for name in _names(record):
            for paper_id in self._ids.get(name, ()):
                if same_paper(self._records[paper_id], record):
                    return self._records[paper_id]
        return None

    def with_free_id(self, record: Record) -> Record:
        """Distinct papers can arrive with one id, such as two editorials of one year."""
        if record.paper.id not in self._records:
            return record
        ids = (f"{record.paper.id}-{number}" for number in count(2))
        free = next(paper_id for paper_id in ids if paper_id not in self._records)
        return replace(record, paper=replace(record.paper, id=free))


def _names(record: Record) -> list[str]:
    """The surest first."""
    paper = record.paper
    return [name for name in (paper.arxiv_id, paper.doi, paper.id, f" {record.key}") if name]


def _row(record: Record) -> tuple[object, ...]:
    """In the order of `_COLUMNS`."""
    paper = record.paper
    return (
        *_plain_values(paper),
        paper.published.isoformat(),
        to_json(paper.authors).decode(),
        to_json(paper.categories).decode(),
        record.key,
        int(record.trust),
    )
