"""Papers as rows ready to store, and which of a batch are new or fill in a stored one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any

from pydantic_core import from_json, to_json

from ckm_desktop.domain.identity import DateTrust, Record, merged
from ckm_desktop.domain.paper import Paper
from ckm_desktop.notebook.database import decode
from ckm_desktop.notebook.namesakes import CROWD, Namesakes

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


def merge(batch: Sequence[PaperRow], alike: Sequence[PaperRow], known: Namesakes) -> Merge:
    """`alike` are the stored papers that share a name with any of the batch, crowds aside."""
    on_arxiv = {_id_of(row): row for row in alike if _arxiv_id_of(row)}
    fresh = [row for row in batch if row != on_arxiv.get(_id_of(row))]
    uses = Counter(chain.from_iterable(map(set, map(names_of, (*alike, *fresh)))))
    del uses[None]
    shared = {name for name, rows in uses.items() if rows > 1 or known.is_crowded(name)}
    # Only a name of the batch was looked up, so only of those are all the bearers at hand.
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
        match = known.same_as(record)
        record = merged(match, record) if match else known.with_free_id(record)
        if record != match:
            known.remember(record, instead_of=match)
            is_new = match is None or record.paper.id in result.new
            (result.new if is_new else result.changed)[record.paper.id] = _row(record)
        result.stored.append(Stored(record.paper.id, match is None))
    return result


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
