"""The stored papers that a record could be, found by identifier or by title."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count, islice

from ckm_desktop.domain.identity import Record, same_paper, traits
from ckm_desktop.domain.paper import paper_key

CROWD = 64  # papers with one title or DOI; a record is compared with each of fewer
COMPARED_IN_CROWD = 12


class Namesakes:
    """Crowds, such as the thousands of papers called "Editorial", last from batch to batch.

    Reading each crowd again, or comparing a record with all of it, would take quadratic time.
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
        # A number after a DOI could make another paper's DOI.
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
