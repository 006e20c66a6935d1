"""The query language: arXiv's syntax, read once and written out for each source."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass, replace
from typing import Literal

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.text import one_line

MAX_LENGTH = 4000
MAX_NESTING = 12

_FTS_COLUMNS = {
    "all": "{title abstract authors}",
    "ti": "title",
    "abs": "abstract",
    "au": "authors",
}
_FIELDS = (*_FTS_COLUMNS, "cat")
_TOKEN = re.compile(r'[()]|"[^"]*"|[A-Za-z]+:|[^\s()"]+')
_CATEGORY = re.compile(r"[a-z][A-Za-z.-]*\*?")
_OPERATORS = {"AND": "AND", "and": "AND", "OR": "OR", "or": "OR", "ANDNOT": "NOT", "NOT": "NOT"}


@dataclass(frozen=True, slots=True)
class Term:
    field: str
    text: str


@dataclass(frozen=True, slots=True)
class Group:
    operator: Literal["AND", "OR", "NOT"]  # NOT: the first part without any of the others
    parts: tuple[Query, ...]


Query = Term | Group


def parse_query(text: str) -> Query:
    """AND and ANDNOT bind tighter than OR. Words side by side must all match."""
    if len(text) > MAX_LENGTH:
        raise CkmError(f"The query is longer than {MAX_LENGTH:,} characters; shorten it.")
    text = "".join(c if c.isprintable() and c != "\\" else " " for c in re.sub("[“”]", '"', text))
    if text.count('"') % 2:
        raise CkmError("The query has an unclosed quotation mark; close or remove it.")
    tokens = deque(_TOKEN.findall(text))
    if not tokens:
        raise CkmError("The query is empty; type a word or a quoted phrase.")
    query = _alternatives(tokens, "all", depth=0)
    if tokens:
        raise CkmError("The query has a closing bracket too many; remove it.")
    return query


def _alternatives(tokens: deque[str], field: str, depth: int) -> Query:
    if depth > MAX_NESTING:
        raise CkmError(f"The query nests more than {MAX_NESTING} brackets; simplify it.")
    parts = [_requirements(tokens, field, depth)]
    while _take(tokens, "OR"):
        parts.append(_requirements(tokens, field, depth))
    return _joined("OR", parts)


def _requirements(tokens: deque[str], field: str, depth: int) -> Query:
    wanted, unwanted = [_operand(tokens, field, depth)], list[Query]()
    while tokens and tokens[0] != ")" and _OPERATORS.get(tokens[0]) != "OR":
        _take(tokens, "AND")
        (unwanted if _take(tokens, "NOT") else wanted).append(_operand(tokens, field, depth))
    return _joined("NOT", [_joined("AND", wanted), *unwanted])


def _operand(tokens: deque[str], field: str, depth: int) -> Query:
    if tokens and re.fullmatch("[A-Za-z]+:", tokens[0]):
        field = tokens.popleft()[:-1].lower()
        if field not in _FIELDS:
            raise CkmError(
                f"The query has no field “{field}:”; use all:, ti:, abs:, au: or cat:, "
                "or put the words in quotation marks."
            )
    if not tokens or tokens[0] == ")" or tokens[0] in _OPERATORS:
        place = f"before “{tokens[0]}”" if tokens else "at its end"
        raise CkmError(f"The query lacks a word {place}; add one or remove the operator.")
    token = tokens.popleft()
    if token != "(":
        return _term(field, one_line(token.strip('"')))
    inner = _alternatives(tokens, field, depth + 1)
    if not tokens:
        raise CkmError("The query has an unclosed bracket; close or remove it.")
    tokens.popleft()
    return inner


def _term(field: str, text: str) -> Term:
    if field == "cat" and not _CATEGORY.fullmatch(text):
        raise CkmError(f"“{text}” is not an arXiv category; write one such as cat:cs.CL.")
    if not any(character.isalnum() for character in text):
        raise CkmError(f"The query's “{text}” has no letter or digit to search for; remove it.")
    return Term(field, text)


def _take(tokens: deque[str], operator: str) -> bool:
    return bool(tokens and _OPERATORS.get(tokens[0]) == operator and tokens.popleft())


def _joined(operator: Literal["AND", "OR", "NOT"], parts: list[Query]) -> Query:
    return parts[0] if len(parts) == 1 else Group(operator, tuple(parts))


def terms(query: Query) -> list[Term]:
    if isinstance(query, Term):
        return [query]
    return [term for part in query.parts for term in terms(part)]


def in_titles(query: Query) -> Query:
    """The same query, with the words it asks for sought in titles alone."""
    if isinstance(query, Term):
        return replace(query, field="ti") if query.field in ("all", "abs") else query
    wanted = 1 if query.operator == "NOT" else len(query.parts)
    return replace(query, parts=(*map(in_titles, query.parts[:wanted]), *query.parts[wanted:]))


def outright(query: Query) -> Query:
    """Without its title-only alternatives: `"tool learning" OR ti:tool` loses `ti:tool`."""
    if isinstance(query, Term):
        return query
    if query.operator == "NOT":
        return Group("NOT", (outright(query.parts[0]), *query.parts[1:]))
    parts = list(query.parts)
    if query.operator == "OR":
        parts = [p for p in parts if any(term.field != "ti" for term in terms(p))] or parts
    return Group(query.operator, tuple(map(outright, parts)))


def for_arxiv(query: Query) -> str:
    """Every group is bracketed and every word quoted, as arXiv joins bare words by OR."""
    if isinstance(query, Term):
        return f"cat:{query.text}" if query.field == "cat" else f'{query.field}:"{query.text}"'
    operator = "ANDNOT" if query.operator == "NOT" else query.operator
    return "(" + f" {operator} ".join(map(for_arxiv, query.parts)) + ")"


def for_fts(query: Query) -> str:
    """For a query without categories, which the search index does not hold."""
    if isinstance(query, Term):
        return f'{_FTS_COLUMNS[query.field]} : "{query.text}"'
    return "(" + f" {query.operator} ".join(map(for_fts, query.parts)) + ")"


def for_openalex(query: Query) -> str:
    """OpenAlex searches text only, so authors and categories are left out. May be empty."""
    if isinstance(query, Term):
        return "" if query.field in ("au", "cat") else f'"{query.text}"'
    parts = [for_openalex(part) for part in query.parts]
    if not any(parts) or (query.operator == "NOT" and not parts[0]):
        return ""
    return "(" + f" {query.operator} ".join(filter(None, parts)) + ")"
