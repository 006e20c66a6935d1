"""Finds papers like the liked ones beyond a topic's query."""

from collections.abc import Sequence

from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.query import Group, Query, Term
from ckm_desktop.retrieval.interest import Interest, wanted_terms
from ckm_desktop.retrieval.phrases import key_phrases
from ckm_desktop.retrieval.relevance import assess
from ckm_desktop.retrieval.shortlist import shortlist

_PHRASES = 50
_STRESSED = 10
_EXEMPLARS = 15


def wider_query(interest: Interest, matches: Sequence[Paper]) -> Query:
    """To be sorted by relevance. The best recent matches bring the field's newest words."""
    examples = [(paper, 1 / len(interest.liked)) for paper in interest.liked]
    if matches:
        scores = shortlist(interest, matches, size=len(matches))
        best = scores.best[:_EXEMPLARS]
        examples += [(matches[place], 1 / len(best)) for place in best]
    phrases = key_phrases(examples, _PHRASES)
    # A search engine adds up its terms' scores, so a repeated phrase counts for more.
    terms = [
        *(Term("all", phrase) for phrase in [*phrases, *phrases[:_STRESSED]]),
        *(Term("ti", phrase) for phrase in phrases[:_STRESSED]),
    ]
    either = Group("OR", tuple(terms or wanted_terms(interest.query)))
    return Group("NOT", (either, interest.query))


def best_by_words(interest: Interest, pool: Sequence[Paper], limit: int) -> list[str]:
    """The ids of the best papers that are on topic."""
    if not pool:
        return []
    found = assess(interest, pool, shortlist(interest, pool), None)
    return [pool[place].id for place in found.order if found.on_topic[place]][:limit]
