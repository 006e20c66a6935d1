"""The query language of topics, and what is typed into a search box."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.strings import one_line
from ckm_desktop.text.words import STOP_WORDS, stemmed

MAX_LENGTH = 4000
MAX_NESTING = 12

_FTS_COLUMNS = {
    "all": "{title abstract authors}",
    "ti": "title",
    "abs": "abstract",
    "au": "authors",
}
_FIELDS = (*_FTS_COLUMNS, "cat")
_TOKEN = re.compile(r'[()]|"[^"]*"|(?<![^\s(])-(?=[^\W\d_]|["(])|[A-Za-z]+:|[^\s()"]+')
_SYMBOL = re.compile(r"\b[A-Za-z](?:\*|\+\+|#)")
_CATEGORY = re.compile(r"[a-z][A-Za-z.-]*\*?")
_OPERATORS = {
    **dict.fromkeys(["AND", "and"], "AND"),
    **dict.fromkeys(["OR", "or"], "OR"),
    **dict.fromkeys(["ANDNOT", "andnot", "NOT", "-"], "NOT"),
}

# Thai and Lao, kana, Chinese characters and Hangul, as the inside of a character class.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_SEARCH_TERM = re.compile(rf'["“]([^"”{UNSPACED}]*)["”]|([{UNSPACED}]+|[^\s"“”{UNSPACED}]+)')
_MOST_SEARCH_TERMS = 40
_QUESTION = re.compile(
    r"^(?:how|what|which|why|when|where|who|is|are|do|does|did|can|has|have|should)\s|[?？]$",
    re.IGNORECASE,
)
# The words in which a question is put to the literature, whatever its subject.
_FRAMING = frozenset(
    """people anyone researchers authors papers literature disagree known know say said used me
    tell please actually really main""".split()  # noqa: SIM905
)
UNTRANSLATED = "The search does not translate; write in the language of the papers."
LONGEST_SEARCH = 2_000  # characters
SHORTEST_PREFIX = 3  # letters, for a last word to be taken as the start of one
WITH_SIGNS = re.compile(r"[a-z0-9]+[+#]+")  # C++, C#: a search index keeps only the letters


@dataclass(frozen=True, slots=True)
class Term:
    field: str
    text: str

    @property
    def symbols(self) -> list[str]:
        """Such as "a*" and "c++", which every search index takes for a bare letter."""
        return _SYMBOL.findall(self.text.lower())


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
    if re.search(r"(?:^|\s)-(?:\s|$)", re.sub('"[^"]*"', "x", text)):
        raise CkmError("The query has a lone “-”; remove it, or write -word to exclude a word.")
    tokens = deque(_TOKEN.findall(text))
    if not tokens:
        raise CkmError("The query is empty; type a word or a quoted phrase.")
    query = _alternatives(tokens, "all", depth=0)
    if tokens:
        raise CkmError("The query has a closing bracket too many; remove it.")
    return query


def search_terms(text: str) -> list[str]:
    """Words and "quoted phrases". Nothing else is syntax, so no text is an error."""
    terms = [phrase or word for phrase, word in _typed_terms(text)]
    # Every term is required anyway, so an AND between two of them says nothing.
    inner = [term for term in terms[1:-1] if term != "AND"]
    return list(dict.fromkeys([*terms[:1], *inner, *terms[-1:]]))[:_MOST_SEARCH_TERMS]


def required_terms(text: str) -> list[str]:
    """What a result must have as it was typed: the quoted phrases, and names such as C++."""
    typed = _typed_terms(text)
    signs = WITH_SIGNS.findall(" ".join(word for _, word in typed).lower())
    return [*(phrase for phrase, _ in typed if phrase), *signs][:_MOST_SEARCH_TERMS]


def is_question(text: str) -> bool:
    return _QUESTION.search(text.strip()) is not None


def seems_foreign(text: str) -> bool:
    """Hardly any English sentence does without a word such as "what" or "the"."""
    is_sentence = text.endswith("?") or not text.isascii()
    return is_sentence and STOP_WORDS.isdisjoint(re.split(r"[\s?'’]", text.lower()))


def search_words(text: str) -> list[str]:
    """One spelling of each word that carries meaning, or of every word if none does."""
    typed = " ".join(phrase or word for phrase, word in _typed_terms(text))
    every = re.findall(r"[^\W_]+", typed.lower())
    telling = [word for word in every if word not in STOP_WORDS] or every
    if is_question(text):
        telling = [word for word in telling if word not in _FRAMING] or telling
    return list({stemmed(word): word for word in telling}.values())


def _typed_terms(text: str) -> list[tuple[str, str]]:
    """Each is a phrase and no word, or no phrase and a word."""
    plain = unicodedata.normalize("NFKC", text[:LONGEST_SEARCH])
    plain = "".join(character if character.isprintable() else " " for character in plain)
    return [term for term in _SEARCH_TERM.findall(plain) if any(map(str.isalnum, "".join(term)))]


def joined(operator: Literal["AND", "OR"], parts: Iterable[Query]) -> Query:
    """With no repeated part, and no brackets that change nothing."""
    flat = [
        inner
        for part in parts
        for inner in (
            part.parts if isinstance(part, Group) and part.operator == operator else [part]
        )
    ]
    return _grouped(operator, list(dict.fromkeys(flat)))


def exclusions(query: Query) -> list[Query]:
    """What no match may have, whichever of its alternatives it meets."""
    if isinstance(query, Term) or query.operator == "OR":
        return []
    if query.operator == "NOT":
        return [*exclusions(query.parts[0]), *query.parts[1:]]
    return [excluded for part in query.parts for excluded in exclusions(part)]


def terms(query: Query) -> list[Term]:
    if isinstance(query, Term):
        return [query]
    return [term for part in query.parts for term in terms(part)]


def wanted_terms(query: Query) -> Iterator[Term]:
    """The words and phrases that the query asks for in a title or an abstract."""
    if not isinstance(query, Term):
        for part in query.parts[: 1 if query.operator == "NOT" else None]:
            yield from wanted_terms(part)
    elif query.field not in ("au", "cat"):
        yield query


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


def title_needs(query: Query) -> Query | None:
    """What the title of every match must have."""
    if isinstance(query, Term):
        return query if query.field == "ti" else None
    needs = [title_needs(part) for part in query.parts]
    if query.operator == "NOT":
        return needs[0]
    known = [need for need in needs if need]
    enough = len(known) == len(needs) or (known and query.operator == "AND")
    return joined(query.operator, known) if enough else None


def for_arxiv(query: Query) -> str:
    """arXiv joins bare words by OR and groups operators to the right, with no precedence.

    So every word is quoted, every group is bracketed, and ANDNOT has one operand on each side.
    """
    if isinstance(query, Term):
        return f"cat:{query.text}" if query.field == "cat" else f'{query.field}:"{query.text}"'
    if query.operator == "NOT":
        wanted, *unwanted = query.parts
        return f"({for_arxiv(wanted)} ANDNOT {for_arxiv(_grouped('OR', unwanted))})"
    return "(" + f" {query.operator} ".join(map(for_arxiv, query.parts)) + ")"


def for_fts(query: Query) -> str:
    """For a query without categories, which the search index does not hold."""
    if isinstance(query, Term):
        return f'{_FTS_COLUMNS[query.field]} : "{query.text}"'
    return "(" + f" {query.operator} ".join(map(for_fts, query.parts)) + ")"


def for_openalex(query: Query, *, excluding: bool = False) -> str:
    """A search of titles and abstracts that finds every match, and perhaps more. May be empty.

    Authors and categories are left out, and so is an exclusion that holds for one field only.
    """
    if isinstance(query, Term):
        searchable = query.field in (("all",) if excluding else ("all", "ti", "abs"))
        text = one_line(re.sub("[,|!*?~:]", " ", query.text))  # these are syntax to OpenAlex
        return f'"{text}"' if searchable else ""
    if query.operator == "NOT":
        wanted = for_openalex(query.parts[0], excluding=excluding)
        unwanted = for_openalex(_grouped("OR", list(query.parts[1:])), excluding=True)
        if excluding and any(term.field != "all" for term in terms(query)):
            return ""
        return f"({wanted} NOT {unwanted})" if wanted and unwanted else wanted
    parts = [for_openalex(part, excluding=excluding) for part in query.parts]
    if not any(parts) or (excluding and query.operator == "AND" and not all(parts)):
        return ""
    return "(" + f" {query.operator} ".join(dict.fromkeys(filter(None, parts))) + ")"


def _alternatives(tokens: deque[str], field: str, depth: int) -> Query:
    if depth > MAX_NESTING:
        raise CkmError(f"The query nests more than {MAX_NESTING} brackets; simplify it.")
    parts = [_requirements(tokens, field, depth)]
    while _take(tokens, "OR"):
        parts.append(_requirements(tokens, field, depth))
    return _grouped("OR", parts)


def _requirements(tokens: deque[str], field: str, depth: int) -> Query:
    wanted: list[Query] = []
    unwanted: list[Query] = []
    while not wanted or (tokens and tokens[0] != ")" and _OPERATORS.get(tokens[0]) != "OR"):
        if unwanted and not wanted and not tokens:
            raise CkmError("The query lacks a word before its exclusion; add one to search for.")
        if (wanted or unwanted) and _take(tokens, "AND") and tokens and tokens[0] == "not":
            tokens[0] = "NOT"
        (unwanted if _take(tokens, "NOT") else wanted).append(_operand(tokens, field, depth))
    query = _grouped("AND", wanted)
    return Group("NOT", (query, _grouped("OR", unwanted))) if unwanted else query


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


def _grouped(operator: Literal["AND", "OR"], parts: list[Query]) -> Query:
    return parts[0] if len(parts) == 1 else Group(operator, tuple(parts))
