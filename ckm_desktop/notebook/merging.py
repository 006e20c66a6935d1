"""Papers as rows ready to store, and which of a batch are new or fill in a stored one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain, count
from operator import attrgetter, itemgetter
from typing import Any

from pydantic_core import from_json, to_json

from ckm_desktop.domain.identity import DateTrust, Record, merged, same_paper
from ckm_desktop.domain.paper import Paper
from ckm_desktop.notebook.database import decode

PaperRow = tuple[Any, ...]  # in the order of `COLUMNS`; plain, so that it unpickles at no cost

_LISTS = ("authors", "categories")
_PLAIN = tuple(each.name for each in fields(Paper) if each.name not in ("published", *_LISTS))
COLUMNS = (*_PLAIN, "published", *_LISTS, "title_key", "date_trust")
# Two records are one paper only if they agree in one of these. The surest is first.
NAMES = ("arxiv_id", "doi", "id", "title_key")

names_of = itemgetter(*map(COLUMNS.index, NAMES))
abstract_of = itemgetter(COLUMNS.index("abstract"))
_id_of = itemgetter(COLUMNS.index("id"))
_arxiv_id_of = itemgetter(COLUMNS.index("arxiv_id"))
_plain_values = attrgetter(*_PLAIN)


@dataclass(frozen=True, slots=True)
class Stored:
    id: str
    added: bool  # false when the record merged with a paper already there


@dataclass(slots=True)
class Merge:
    stored: list[Stored] = field(default_factory=list)  # for each row of the batch
    new: dict[str, PaperRow] = field(default_factory=dict)  # by id
    changed: dict[str, PaperRow] = field(default_factory=dict)


def paper_row(paper: Paper, *, cited: bool = False) -> PaperRow:
    """A `cited` paper is from a bibliography, whose dates give way to arXiv's."""
    return _row(Record.of(paper, cited=cited))


def merge(batch: Sequence[PaperRow], alike: Sequence[PaperRow]) -> Merge:
    """`alike` are the stored papers that share a name with any of the batch."""
    on_arxiv = {_id_of(row): row for row in alike if _arxiv_id_of(row)}
    fresh = [row for row in batch if row != on_arxiv.get(_id_of(row))]
    uses = Counter(chain.from_iterable(map(set, map(names_of, (*alike, *fresh)))))
    shared = {name for name, rows in uses.items() if rows > 1 and name is not None}
    known = _Known(_record(row) for row in alike if not shared.isdisjoint(names_of(row)))
    result = Merge()
    for row in batch:
        # Most rows need no decoding: they are stored just so, or have no namesake.
        if row == on_arxiv.get(_id_of(row)):
            result.stored.append(Stored(_id_of(row), added=False))
            continue
        if shared.isdisjoint(names_of(row)):
            result.new[_id_of(row)] = row
            result.stored.append(Stored(_id_of(row), added=True))
            continue
        record = _record(row)
        match = known.same_as(record)
        record = merged(match, record) if match else known.with_free_id(record)
        if record != match:
            known.remember(record)
            is_new = match is None or record.paper.id in result.new
            (result.new if is_new else result.changed)[record.paper.id] = _row(record)
        result.stored.append(Stored(record.paper.id, match is None))
    return result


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
    paper = record.paper
    return [name for name in (paper.arxiv_id, paper.doi, paper.id, f" {record.key}") if name]


def _row(record: Record) -> PaperRow:
    paper = record.paper
    return (
        *_plain_values(paper),
        paper.published.isoformat(),
        to_json(paper.authors).decode(),
        to_json(paper.categories).decode(),
        record.key,
        int(record.trust),
    )


def _record(row: PaperRow) -> Record:
    values = dict(zip(COLUMNS, row, strict=True))
    paper = decode(Paper, values | {name: from_json(values[name]) for name in _LISTS})
    return Record(paper, values["title_key"], DateTrust(values["date_trust"]))
