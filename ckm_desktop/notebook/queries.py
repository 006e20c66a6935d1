"""The query language, run on the library. Nothing here ranks, so no later paper has a say."""

from collections import Counter
from datetime import date

from ckm_desktop.domain.query import Query, Term, for_fts, terms
from ckm_desktop.domain.span import Span
from ckm_desktop.notebook.database import Store

_INDEXED = "row in (select rowid from papers_fts where papers_fts match ?)"


class QueryStore(Store):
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
