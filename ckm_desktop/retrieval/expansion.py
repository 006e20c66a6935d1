"""Finds papers like the liked ones beyond a topic's query."""

from collections.abc import Sequence

from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.query import Group, Query, Term
from ckm_desktop.retrieval.interest import Interest
from ckm_desktop.retrieval.phrases import key_phrases
from ckm_desktop.retrieval.relevance import assess
from ckm_desktop.retrieval.shortlist import shortlist
from ckm_desktop.retrieval.words import STOP_WORDS, words

_PHRASES = 50
_NAME_WORDS = 6
_EXEMPLARS = 30


def wider_query(interest: Interest, matches: Sequence[Paper]) -> Query:
    """To be sorted by relevance. The best recent matches bring the field's newest words."""
    examples = [(paper, 1 / len(interest.liked)) for paper in interest.liked]
    if matches:
        best = shortlist(interest, matches).best[:_EXEMPLARS]
        examples += [(matches[place], 1.25 / len(best)) for place in best]
    phrases = key_phrases(examples, _PHRASES)
    named = [word for word in words(interest.description) if word not in STOP_WORDS]
    # A search engine adds up its terms' scores, so a repeated phrase counts for more.
    anywhere = [*named[:_NAME_WORDS], *phrases, *phrases[:20], *phrases[:5]]
    terms = [*(Term("all", text) for text in anywhere), *(Term("ti", t) for t in phrases[:8])]
    return Group("NOT", (Group("OR", tuple(terms) or (interest.query,)), interest.query))


def best_by_words(interest: Interest, pool: Sequence[Paper], limit: int) -> list[str]:
    """The ids of the best papers that are on topic."""
    if not pool:
        return []
    found = assess(interest, pool, shortlist(interest, pool), None)
    return [pool[place].id for place in found.order if found.on_topic[place]][:limit]
