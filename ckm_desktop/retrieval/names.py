"""Reads a topic's name as a query: "A and B for C" wants A or B, and C."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ckm_desktop.bundled import resource
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.query import Group, Query, Term, in_titles, parse_query
from ckm_desktop.retrieval.words import STOP_WORDS, stem, stemmed, words

_SYNTAX = re.compile(r"\b(?:all|ti|abs|au|cat):\S|\s(?:AND|OR|ANDNOT)\s")
_TOKEN = re.compile(r'"[^"]*"|[^\W_]+(?:[-.][^\W_]+)*[+#]*|[,;/&]')
_EITHER = frozenset(["or", "/"])
_CONJUNCTIONS = _EITHER | {"and", "vs", "versus", ",", ";", "&"}
_FILLER_WORDS = """advances application approach based framework analysis language learning
    machine method model new recent research strategy study system technique understanding"""
_FILLERS = frozenset(map(stem, words(_FILLER_WORDS)))  # papers on a subject often leave them out

_MOST_TOKENS = 20
_LONGEST_TOKEN = 60
_LONGEST_TERM = 6  # tokens
_MOST_REQUIREMENTS = 5


@dataclass(frozen=True, slots=True)
class _Unit:
    """A word, a compound, a quoted phrase, or a term with known synonyms."""

    spellings: tuple[str, ...]
    looser: tuple[str, ...] = ()
    field: bool = False  # as broad as "AI"

    @property
    def filler(self) -> bool:
        return stemmed(self.spellings[0]) in _FILLERS

    @property
    def single_word(self) -> bool:
        return len(words(" ".join(self.spellings))) == 1


_Phrase = list[_Unit]
_Clause = list[_Phrase]  # alternatives, between two prepositions


def written_as_query(name: str) -> Query | None:
    """The name's own query, if it is in arXiv's syntax."""
    with suppress(CkmError):
        return parse_query(name) if _SYNTAX.search(name) else None
    return None


def read_name(name: str) -> Query | None:
    """None when the name has nothing to search for."""
    if query := written_as_query(name):
        return query
    tokens = _tokens(name)
    if not (clauses := _clauses(tokens)):
        said = " ".join(token for token in tokens if words(token))
        return Term("all", said) if said else None
    if len(clauses) == 1 and not _EITHER.intersection(map(str.lower, tokens)):
        clauses = _fields_apart(clauses[0])
    telling = [c for c in clauses if not all(u.filler for phrase in c for u in phrase)] or clauses
    detail = sum(sum(not unit.filler for unit in clause[0]) for clause in telling)
    needs = [need for clause in telling for need in _needs(clause, detail)]
    return _joined("AND", needs[:_MOST_REQUIREMENTS])


def _tokens(name: str) -> list[str]:
    text = "".join(c if c.isprintable() and c != "\\" else " " for c in name)
    text = re.sub("[“”]", '"', re.sub("[‐‑–]", "-", re.sub(r"(?i)-based\b|['’]s\b", " ", text)))
    found = (" ".join(t.strip('"')[:_LONGEST_TOKEN].split()) for t in _TOKEN.findall(text))
    return [t for t in found if any(map(str.isalnum, t)) or t in _CONJUNCTIONS][:_MOST_TOKENS]


def _clauses(tokens: list[str]) -> list[_Clause]:
    clauses: list[_Clause] = [[[]]]
    while tokens:
        first, size = tokens[0], 1
        if known := _known_term(tokens):
            unit, size = known
            clauses[-1][-1].append(unit)
        elif first.lower() in _CONJUNCTIONS:
            clauses[-1].append([])
        elif first.lower() in STOP_WORDS and not (first.isupper() and len(first) > 1):
            clauses.append([[]])
        else:
            clauses[-1][-1].append(_Unit((first,)))
        tokens = tokens[size:]
    return [phrases for clause in clauses if (phrases := [p for p in clause if p])]


def _fields_apart(clause: _Clause) -> list[_Clause]:
    """A whole field is no alternative to a subject: "AI and law" wants both."""
    fields = [phrase for phrase in clause if all(unit.field for unit in phrase)]
    subjects = [phrase for phrase in clause if phrase not in fields]
    return [part for part in (fields, subjects) if part]


def _known_term(tokens: list[str]) -> tuple[_Unit, int] | None:
    for size in range(min(_LONGEST_TERM, len(tokens)), 0, -1):
        whole = _CONJUNCTIONS.isdisjoint(tokens[:size])
        if whole and (unit := _synonyms().get(stemmed(" ".join(tokens[:size])))):
            return unit, size
    return None


def _needs(clause: _Clause, detail: int) -> list[Query]:
    """`detail` counts the whole name's telling units. The more it has, the less each must do."""
    first, *others = clause
    if not others:
        return _phrase(first, detail)
    lone = [len(phrase) == 1 and phrase[0].single_word for phrase in clause]
    if len(first) > 1 and not first[-1].filler and all(lone[1:]):
        # "graph completion and reasoning": both are about graphs.
        heads = [first[-1], *(phrase[0] for phrase in others)]
        either = _joined("OR", [_any_spelling(head, detail) for head in heads])
        shared = [_any_spelling(unit, detail) for unit in first[:-1] if not unit.filler]
        # "LLM jailbreak" is a subject without "attacks and defenses"; "efficient LLM" is not.
        return shared if len(shared) > 1 and not first[-2].field else [*shared, either]
    if all(lone[:-1]) and len(clause[-1]) == 2 and clause[-1][1].filler:
        # "online and offline learning": both are kinds of learning.
        clause = [[phrase[0], clause[-1][1]] for phrase in clause]
    return [_joined("OR", [_joined("AND", _phrase(phrase, detail)) for phrase in clause])]


def _phrase(phrase: _Phrase, detail: int) -> list[Query]:
    telling = [unit for unit in phrase if not unit.filler]
    as_typed = Term("all", " ".join(unit.spellings[0] for unit in phrase))
    if not telling:
        return [as_typed]
    anywhere = [_any_spelling(unit, detail) for unit in telling]
    if len(telling) > 2 and telling[-1].single_word:
        # A title with the leading words needs no last one: "KV cache" for "KV cache eviction".
        titled = in_titles(_joined("AND", anywhere[:-1]))
        return [*anywhere[:-1], _joined("OR", [anywhere[-1], titled])]
    if len(phrase) > 1 and detail <= len(telling) + 1 and all(u.single_word for u in telling):
        # Scattered words say little ("active", "code is available"), unless the title has one.
        titled = in_titles(_joined("OR", anywhere))
        if len(telling) > 1:
            return [*anywhere, _joined("OR", [as_typed, titled])]
        return [_joined("OR", [as_typed, titled])]
    return anywhere


def _any_spelling(unit: _Unit, detail: int) -> Query:
    texts = (*unit.spellings, *unit.looser) if detail > 1 else unit.spellings
    keys = {text: f" {stemmed(text)} " for text in texts}
    # "language model" already finds every "large language model".
    needed = [t for t in texts if not any(k in keys[t] and k != keys[t] for k in keys.values())]
    return _joined("OR", [Term("all", text) for text in needed])


def _joined(operator: Literal["AND", "OR"], parts: list[Query]) -> Query:
    flat = [
        inner
        for part in parts
        for inner in (
            part.parts if isinstance(part, Group) and part.operator == operator else [part]
        )
    ]
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else Group(operator, distinct)


@cache
def _synonyms() -> dict[str, _Unit]:
    units: dict[str, _Unit] = {}
    for line in resource("synonyms.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            exact, mark, looser = line.partition(" >")
            unit = _Unit(_listed(exact), _listed(looser), field=bool(mark))
            units |= dict.fromkeys(map(stemmed, unit.spellings), unit)
    return units


def _listed(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split("|") if part)
