"""Papers as rows ready to store, and which of a batch are new or fill in a stored one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain, count, islice
from operator import attrgetter, itemgetter
from typing import Any

from pydantic_core import from_json, to_json

from ckm_desktop.core.paper import Paper, paper_key
from ckm_desktop.notebook.database import decode
from ckm_desktop.text.identity import DateTrust, Record, merged, same_paper, traits

CROWD = 64  # papers with one title or DOI; a record is compared with each of fewer
COMPARED_IN_CROWD = 12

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
_doi_of = itemgetter(COLUMNS.index("doi"))
_title_key_of = itemgetter(COLUMNS.index("title_key"))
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


def merge(
    batch: Sequence[PaperRow],
    alike: Sequence[PaperRow],
    known: "Namesakes",
    is_quoted: Callable[[str], bool],
) -> Merge:
    """`alike` are the stored papers that share a name with any of the batch, crowds aside."""
    on_arxiv = {_id_of(row): row for row in alike if _arxiv_id_of(row)}
    fresh = [row for row in batch if row != on_arxiv.get(_id_of(row))]
    uses = Counter(chain.from_iterable(map(set, map(names_of, (*alike, *fresh)))))
    del uses[None]
    shared = {name for name, rows in uses.items() if rows > 1 or known.is_crowded(name)}
    # Only the batch's own names were looked up, so only their counts are complete.
    looked_up = (name for row in batch for name in (_doi_of(row), _title_key_of(row)))
    known.start_batch(
        (_record(row) for row in alike if not shared.isdisjoint(names_of(row))),
        crowded=(name for name in looked_up if uses[name] >= CROWD),
    )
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
        if match := known.same_as(record):
            record = merged(match, record, quoted=match.paper.private and is_quoted(match.paper.id))
        else:
            record = known.with_free_id(record)
        if record != match:
            known.remember(record, instead_of=match)
            is_new = match is None or record.paper.id in result.new
            (result.new if is_new else result.changed)[record.paper.id] = _row(record)
        result.stored.append(Stored(record.paper.id, match is None))
    return result


class Namesakes:
    """An index of papers by name: their arXiv id, DOI, id or title.

    A crowd is the many papers of one name, such as "Editorial". Crowds are kept from batch to
    batch, since reading one again, or comparing a record with all of it, takes quadratic time.
    """

    def __init__(self) -> None:
        self._crowds: dict[str, _Crowd] = {}
        self._records: dict[str, Record] = {}
        self._ids: dict[str, dict[str, None]] = defaultdict(dict)

    def is_crowded(self, name: str | None) -> bool:
        """If so, every stored paper with that name is here already."""
        return name in self._crowds

    def start_batch(self, stored: Iterable[Record], crowded: Iterable[str]) -> None:
        """`stored` must hold all the papers with the names that have become `crowded`."""
        self._records.clear()
        self._ids.clear()
        self._crowds |= {name: _Crowd() for name in crowded if name not in self._crowds}
        for record in stored:
            self.remember(record)

    def remember(self, record: Record, instead_of: Record | None = None) -> None:
        self._records[record.paper.id] = record
        for name in {*_names(record), *(_names(instead_of) if instead_of else ())}:
            if crowd := self._crowds.get(name):
                crowd.add(record)
            else:
                self._ids[name][record.paper.id] = None

    def same_as(self, record: Record) -> Record | None:
        candidates = chain.from_iterable(self._named(name, record) for name in _names(record))
        return next((known for known in candidates if same_paper(known, record)), None)

    def with_free_id(self, record: Record) -> Record:
        """Distinct papers can arrive with one id: a book's chapters, or a year's editorials."""
        paper = record.paper
        crowds = [self._crowds[name] for name in _names(record) if name in self._crowds]

        def is_free(paper_id: str) -> bool:
            return paper_id not in self._records and all(paper_id not in c.records for c in crowds)

        if is_free(paper.id):
            return record
        # The new id is local, because a number after a DOI could spell another paper's DOI.
        local = paper_key(paper.title, paper.published, None, None)
        first = max((len(crowd.records) + 1 for crowd in crowds), default=2)
        numbered = (f"{local}-{number}" for number in count(max(first, 2)))
        free = next(filter(is_free, chain([local], numbered)))
        return replace(record, paper=replace(paper, id=free))

    def _named(self, name: str, record: Record) -> Iterable[Record]:
        if crowd := self._crowds.get(name):
            return crowd.likeliest(record)
        return [self._records[paper_id] for paper_id in self._ids.get(name, ())]


class _Crowd:
    def __init__(self) -> None:
        self.records: dict[str, Record] = {}
        self._ids: dict[object, dict[str, None]] = defaultdict(dict)

    def add(self, record: Record) -> None:
        self.records[record.paper.id] = record
        for trait in traits(record):
            self._ids[trait][record.paper.id] = None

    def likeliest(self, record: Record) -> Iterator[Record]:
        """Those that share its rarest traits."""
        sharing = sorted(filter(None, map(self._ids.get, traits(record))), key=len)
        for paper_id in islice(chain.from_iterable(sharing), COMPARED_IN_CROWD):
            yield self.records[paper_id]


def _names(record: Record) -> list[str]:
    paper = record.paper
    return [name for name in (paper.arxiv_id, paper.doi, paper.id, record.key) if name is not None]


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
