"""Applies to a source's answer the parts of a query that the source cannot."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ckm_desktop.core.paper import Paper
from ckm_desktop.core.source import ONLINE_SOURCES, Source
from ckm_desktop.text.query import Query, Term, exclusions, terms
from ckm_desktop.text.words import stemmed, words


def sieved(papers: Sequence[Paper], query: Query, source: Source) -> list[Paper]:
    """No source tells "A*" from "a", and most cannot give each word a field of its own."""
    fielded = source is Source.LIBRARY or ONLINE_SOURCES[source].fielded
    if all((fielded or term.field == "all") and not term.symbols for term in terms(query)):
        return list(papers)
    return [paper for paper in papers if _meets(query, paper) is not False]


def is_excluded(paper: Paper, query: Query) -> bool:
    return any(_meets(excluded, paper) for excluded in exclusions(query))


def _meets(query: Query, paper: Paper) -> bool | None:
    """None where the record lacks what would decide it, such as its abstract."""
    if isinstance(query, Term):
        return _has(query, paper)
    answers = [_meets(part, paper) for part in query.parts]
    if query.operator == "NOT":
        answers[1:] = [None if answer is None else not answer for answer in answers[1:]]
    deciding = query.operator == "OR"
    if deciding in answers:
        return deciding
    return None if None in answers else not deciding


def _has(term: Term, paper: Paper) -> bool | None:
    if term.field == "cat":
        return (
            any(fnmatchcase(c, term.text) for c in paper.categories) if paper.categories else None
        )
    if term.field == "au":
        named = set(words(term.text))
        return any(named <= set(words(a)) for a in paper.authors) if paper.authors else None
    fields = {"ti": paper.title, "abs": paper.abstract}
    text = fields.get(term.field, " ".join([*fields.values(), *paper.authors]))
    without_latex = re.sub(r"[$^{}\\]", "", text.replace(r"\ast", "*")).lower()
    symbols = all(symbol in without_latex for symbol in term.symbols)
    if symbols and f" {stemmed(term.text)} " in f" {stemmed(text)} ":
        return True
    return False if term.field == "ti" or paper.abstract else None
