"""Find papers, claims and hypotheses by their words, and run a topic's query on the library."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from enum import Enum, auto
from itertools import accumulate

from ckm_desktop.core.dates import Span
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import Hit, HitKind, Scope
from ckm_desktop.notebook.database import VISIBLE_TOPIC, Row, Store, decode
from ckm_desktop.notebook.knowledge import IN_KNOWLEDGE
from ckm_desktop.notebook.papers import OWN_IDS, UNLISTED_ROWS
from ckm_desktop.text.query import UNSPACED, WITH_SIGNS, Query, Term, for_fts, terms

_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_MOST_SCORED = 12_000  # BM25 costs about two microseconds for each match
_SHARE_OF_PIECES = 0.7
_TOPIC_IDS = """
    select paper_id from topic_papers where topic_id = {0:d}
    union select paper_id from votes where topic_id = {0:d}
    except select paper_id from votes where topic_id = {0:d} and vote = 'dismissed'
"""
_ALL = -1  # as a limit
_INDEXED = "row in (select rowid from papers_fts where papers_fts match ?)"


class PaperPart(Enum):
    """What else a paper can be found by, besides its title, abstract and authors."""

    NOTE = auto()
    BODY = auto()


@dataclass(frozen=True, slots=True)
class Wanted:
    words: Sequence[str]  # any of them; one that is given twice counts double
    required: Sequence[str] = ()
    unfinished: str = ""  # the one of `words` that may be only the start of a word
    scope: Scope = Scope()  # noqa: RUF009 (frozen)
    discarded: bool = False  # whether discarded hypotheses are found


@dataclass(frozen=True, slots=True)
class _Table:
    index: str
    weights: str  # of the index's columns
    tables: str
    row: str
    columns: str
    visible: str
    title: str
    words: str


_PAPERS = _Table(
    index="papers_fts",
    weights="2, 1, 2",
    tables="papers",
    row="papers.row",
    columns=", ".join(f"papers.{field.name}" for field in fields(Paper)),
    visible="1",  # the scope decides
    title="papers.title",
    words="papers.title || ' ' || papers.abstract || papers.authors",
)
_TABLES: dict[HitKind | PaperPart, _Table] = {
    HitKind.PAPER: _PAPERS,
    PaperPart.NOTE: replace(
        _PAPERS,
        index="notes_fts",
        weights="1",
        tables="papers cross join personal_notes on paper_id = papers.id",
        words="note",
    ),
    PaperPart.BODY: replace(
        _PAPERS,
        index="bodies_fts",
        weights="1",
        tables="papers cross join fulltexts on paper_id = papers.id",
        words="sections",
    ),
    HitKind.CLAIM: _Table(
        index="claims_fts",
        weights="1",
        tables="claims cross join topics on topics.id = topic_id",
        row="claims.id",
        columns="number, topic_id, name as topic, iif(retracted, 'retracted', '') as status",
        visible=f"{IN_KNOWLEDGE} and {VISIBLE_TOPIC}",
        title="coalesce(rewording, original)",
        words="coalesce(rewording, original)",
    ),
    HitKind.HYPOTHESIS: _Table(
        index="hypotheses_fts",
        weights="3, 1, 1",
        tables="hypotheses cross join hypotheses_fts card on card.rowid = hypotheses.id"
        " cross join topics on topics.id = topic_id",
        row="hypotheses.id",
        columns="hypotheses.id as number, topic_id, name as topic, status",
        visible=f"status != 'superseded' and {VISIBLE_TOPIC}",
        title="card.text",
        words="card.text || ' ' || card.details || ' ' || card.notes",
    ),
}


@dataclass(frozen=True, slots=True)
class _Query:
    score: str
    source: str  # all that follows "from"
    values: Sequence[object]


class SearchStore(Store):
    def best(self, place: HitKind | PaperPart, wanted: Wanted, limit: int) -> list[Hit]:
        """What has all that is required and some of the words, with its BM25, best first."""
        within = _within(place, wanted)
        if _HAS_UNSPACED.search("".join(wanted.words)) and place is not PaperPart.BODY:
            scanned = _scanned(place, [*wanted.required, *wanted.words], limit, within)
            if hits := self._hits(place, scanned):
                return hits
        required = list(map(_phrase, wanted.required))
        optional = [_phrase(word, word == wanted.unfinished) for word in wanted.words]
        match = " AND ".join([*required, f"({' OR '.join([*optional, *required])})"])
        signs = WITH_SIGNS.findall(" ".join(wanted.required).lower())
        return self._hits(place, _indexed(place, match, signs, limit, within))

    def holders(self, word: str, scope: Scope, *, unfinished: bool = False) -> int:
        """How many of the scope's papers have the word in their record."""
        sql = f"select count(*) from papers_fts(?) where {_in_scope('+rowid', scope)}"
        return int(self._db.value(sql, _phrase(word, unfinished)))

    def is_written(self, word: str) -> bool:
        """Whether any index has the word."""
        indexes = (f"exists (select 1 from {table.index}(?1))" for table in _TABLES.values())
        return bool(self._db.value(f"select {' or '.join(indexes)}", _phrase(word)))

    def rows_in(self, scope: Scope) -> list[int]:
        return self._db.column(f"select row from papers where {_in_scope('row', scope)}")

    def includes(self, scope: Scope, paper_id: str) -> bool:
        sql = f"select 1 from papers where id = ? and {_in_scope('+row', scope)}"
        return bool(self._db.value(sql, paper_id))

    def whole_texts(self, kind: HitKind, rows: Iterable[int]) -> dict[int, str]:
        """All that claims or hypotheses are found by."""
        table = _TABLES[kind]
        wanted = f"{table.row} in (select value from json_each(?))"
        sql = f"select {table.row}, {table.words} from {table.tables} where {wanted}"
        return self._db.mapping(sql, list(rows))

    def file_notes(self, wanted: Wanted) -> list[Hit]:
        """Every note in a knowledge file. They are too few to need an index."""
        rows = self._db.rows(
            "select knowledge_files.rowid as row, notes as text, topic_id, name as topic, theme"
            " from knowledge_files join topics on topics.id = topic_id"
            f" where notes != '' and {VISIBLE_TOPIC} and {_within(HitKind.NOTE, wanted)}"
        )
        return [Hit(HitKind.NOTE, **row) for row in rows]

    def paper_rows(
        self, terms: Sequence[str], limit: int | None, *, unfinished: bool = False
    ) -> list[int]:
        """Of the papers that have every term, best first. The last may be `unfinished`."""
        query = _with_all(HitKind.PAPER, terms, limit or _ALL, unfinished)
        sql = f"select papers.row, {query.score} as score from {query.source}"
        return self._db.column(sql, *query.values)

    def with_any(self, kind: HitKind, terms: Sequence[str], limit: int) -> list[Hit]:
        """What has some of the terms, best first. Common terms add to a score but find nothing."""
        if _HAS_UNSPACED.search(" ".join(terms)) or WITH_SIGNS.fullmatch(" ".join(terms).lower()):
            return self._hits(kind, _with_all(kind, terms, limit, unfinished=False))
        index = _TABLES[kind].index
        sql = f"select count(*) from (select 1 from {index}(?) limit {_MOST_SCORED})"
        counts = {phrase: self._db.value(sql, phrase) for phrase in map(_phrase, terms)}
        present = sorted(filter(counts.get, counts), key=counts.__getitem__)
        matches = list(accumulate(counts[phrase] for phrase in present))
        rare = present[: bisect_left(matches, _MOST_SCORED)]
        if rare == present:
            match = " OR ".join(counts)
        elif rare:
            match = f"({' OR '.join(rare)}) AND ({' OR '.join(present)})"
        else:
            match = " AND ".join(present)
        return self._hits(kind, _indexed(kind, match, [], limit, _within(kind, Wanted(terms))))

    def hits(self, kind: HitKind, rows: Iterable[int], wanted: Wanted | None = None) -> list[Hit]:
        table = _TABLES[kind]
        chosen = f"{table.row} in (select value from json_each(?)) and {table.visible}"
        within = _within(kind, wanted or Wanted((), discarded=True)).format(row=f"+{table.row}")
        source = f"{table.tables} where {chosen} and {within}"
        return self._hits(kind, _Query("0", source, [list(rows)]))

    def texts(self, kind: HitKind) -> dict[int, str]:
        """Every claim or hypothesis that can be found, by row."""
        table = _TABLES[kind]
        sql = f"select {table.row}, {table.title} from {table.tables} where {table.visible}"
        return self._db.mapping(sql)

    def last_paper_row(self) -> int:
        return int(self._db.value("select coalesce(max(row), 0) from papers"))

    def vectors_after(self, model: str, row: int) -> Iterator[list[tuple[int, bytes, int, bytes]]]:
        """Batches of newer vectors: row, digest, the paper's row or 0, and the vector."""
        cursor = self._db.execute(
            "select vectors.row, digest, coalesce(papers.row, 0), vector from vectors not indexed"
            " left join papers on papers.id = paper_id where vectors.row > ? and model = ?"
            " order by vectors.row",
            row,
            model,
        )
        while batch := cursor.fetchmany(2_000):
            yield batch

    def _hits(self, kind: HitKind | PaperPart, query: _Query) -> list[Hit]:
        table = _TABLES[kind]
        rows = self._db.rows(
            f"select {table.row} as row, {table.title} as text, {query.score} as score,"
            f" {table.columns} from {query.source}",
            *query.values,
        )
        return [_hit(kind, row) for row in rows]


def _in_scope(row: str, scope: Scope) -> str:
    """A condition on a paper's row."""
    ids = [OWN_IDS] if scope.own else []
    if scope.topic_id is not None:
        ids.append(_TOPIC_IDS.format(scope.topic_id))
    choices = [" and ".join(f"id in ({each})" for each in ids)] if ids else []
    if scope.paper_ids:
        # In hexadecimal, so that no id can be taken for SQL.
        listed = ", ".join(f"cast(x'{key.encode().hex()}' as text)" for key in scope.paper_ids)
        choices.append(f"id in ({listed})")
    if choices:  # a topic of the sample keeps its own records
        condition = f"{row} in (select row from papers where {' or '.join(choices)})"
    else:
        condition = f"{row} not in ({UNLISTED_ROWS})"
    public = f" and {row} not in (select row from papers where private)"
    return condition if scope.own_words else condition + public


def _within(place: HitKind | PaperPart, wanted: Wanted) -> str:
    """A condition for the scope, in which `{row}` stands for the row."""
    scope = wanted.scope
    if place in (PaperPart.NOTE, HitKind.NOTE) and not scope.own_words:
        return "0"
    if place is HitKind.PAPER or isinstance(place, PaperPart):
        return _in_scope("{row}", scope)
    if scope.own or scope.paper_ids:
        return "0"
    conditions = ["1" if scope.topic_id is None else f"topic_id = {scope.topic_id:d}"]
    if place is HitKind.HYPOTHESIS and not wanted.discarded:
        conditions.append("status != 'discarded'")
    return " and ".join(conditions)


def _with_all(kind: HitKind, terms: Sequence[str], limit: int, unfinished: bool) -> _Query:
    within = _within(kind, Wanted(terms))
    if _HAS_UNSPACED.search("".join(terms)):
        return _scanned(kind, terms, limit, within)
    phrases = [*map(_phrase, terms[:-1]), _phrase(terms[-1], unfinished)]
    signs = WITH_SIGNS.findall(" ".join(terms).lower())
    return _indexed(kind, " AND ".join(phrases), signs, limit, within)


def _indexed(
    place: HitKind | PaperPart, match: str, signs: list[str], limit: int, within: str
) -> _Query:
    table = _TABLES[place]
    if place is HitKind.PAPER and not signs:
        # The index alone can tell the best, so the other matches need not be sorted.
        best = (
            f"select rowid, bm25({table.index}, {table.weights}) as cost from {table.index}(?)"
            f" where {within.format(row='+rowid')} order by cost, rowid limit {limit:d}"
        )
        source = f"({best}) found cross join papers on row = found.rowid order by cost, row"
        return _Query("-cost", source, [match])
    spelt = f" and ' ' || lower({table.words}) glob ?" * len(signs)
    return _Query(
        "-found.rank",
        f"{table.index}(?) found cross join {table.tables} where {table.row} = found.rowid"
        f" and found.rank match 'bm25({table.weights})'{spelt} and {table.visible}"
        f" and {within.format(row=f'+{table.row}')} order by found.rank limit {limit:d}",
        [match, *(f"*[^a-z0-9]{sign}*" for sign in signs)],
    )


def _scanned(place: HitKind | PaperPart, terms: Sequence[str], limit: int, within: str) -> _Query:
    """Text without spaces is matched by its pairs of characters, most of which must occur."""
    table = _TABLES[place]
    pieces = list(dict.fromkeys(piece for term in terms for piece in _pieces(term)))[:100]

    def found_in(text: str) -> str:
        return " + ".join(f"(instr(lower({text}), ?{n + 1}) > 0)" for n in range(len(pieces)))

    unspaced = "title || abstract || authors" if place is HitKind.PAPER else table.words
    return _Query(
        f"2 * ({found_in(table.words)}) + {found_in(table.title)}",
        f"{table.tables} where length(cast({unspaced} as blob)) > length({unspaced})"
        f" and {unspaced} glob '*[{UNSPACED}]*'"
        f" and {found_in(table.words)} >= {math.ceil(_SHARE_OF_PIECES * len(pieces))}"
        f" and {table.visible} and {within.format(row=f'+{table.row}')}"
        f" order by score desc, {table.row} desc limit {limit:d}",
        pieces,
    )


def _hit(place: HitKind | PaperPart, row: Row) -> Hit:
    if place is HitKind.PAPER or isinstance(place, PaperPart):
        return Hit(HitKind.PAPER, row["row"], row["text"], row["score"], decode(Paper, row))
    return Hit(place, **row)


def _phrase(term: str, unfinished: bool = False) -> str:
    """A term for FTS5. On arXiv, "naïve" is often na\\"ive or na\\"{i}ve, which it splits."""
    letters = unicodedata.normalize("NFD", term.replace('"', " "))
    spellings = dict.fromkeys(
        unicodedata.normalize("NFC", re.sub("([a-zA-Z])[\u0300-\u036f]+", split, letters))
        for split in (r"\1", r" \1", r" \1 ")
    )
    return "(" + " OR ".join(f'"{spelling}"{"*" * unfinished}' for spelling in spellings) + ")"


def _pieces(term: str) -> list[str]:
    if not _HAS_UNSPACED.match(term):
        return [term.lower()]
    return [term[start : start + 2] for start in range(max(len(term) - 1, 1))]


class QueryStore(Store):
    """Runs a topic's query on the library, as an online source would."""

    def ids(
        self,
        query: Query,
        span: Span,
        *,
        limit: int = -1,
        after_row: int = 0,
        first_versions: bool = False,
    ) -> list[str]:
        """Newest first. `first_versions` leaves out text that may be from a later revision."""
        papers, values = _matches(query, span)
        papers += " and text_version = 1" if first_versions else ""
        sql = f"select id from {papers} and row > ? order by published desc, id limit ?"
        return self._db.column(sql, *values, after_row, limit)

    def daily_counts(self, query: Query, span: Span) -> Counter[date]:
        papers, values = _matches(query, span)
        days = self._db.column(f"select published from {papers}", *values)
        return Counter(map(date.fromisoformat, days))


def _matches(query: Query, span: Span) -> tuple[str, list[object]]:
    values: list[object] = [span.start, span.end]
    condition = _condition(query, values)
    return f"papers where not sample and published between ? and ? and {condition}", values


def _condition(query: Query, values: list[object]) -> str:
    if all(term.field != "cat" and not term.symbols for term in terms(query)):
        values.append(for_fts(query))
        return _INDEXED
    if isinstance(query, Term) and query.symbols:
        values += [for_fts(query), query.symbols[0]]
        text = "replace(replace(replace(title || ' ' || abstract, '$', ''), '^', ''), '{', '')"
        return f"({_INDEXED} and instr(lower({text}), ?))"
    if isinstance(query, Term):
        values.append(query.text)
        return "exists (select 1 from json_each(categories) where value glob ?)"
    operator = " and not " if query.operator == "NOT" else f" {query.operator} "
    return f"({operator.join(_condition(part, values) for part in query.parts)})"
