"""Finds papers like the liked ones beyond a topic's query."""

from collections.abc import Sequence
from urllib.parse import quote

from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.query import Group, Query, Term
from ckm_desktop.retrieval.interest import Interest
from ckm_desktop.retrieval.phrases import key_phrases
from ckm_desktop.retrieval.relevance import assess
from ckm_desktop.retrieval.shortlist import shortlist
from ckm_desktop.retrieval.words import STOP_WORDS, words

_PHRASES = 40
_TERMS = 75  # shared out among the phrases
_LONGEST = 1400  # characters as sent; OpenAlex refuses a search of over 1,500
_NAME_WORDS = 6
_NAME_REPEATS = 3
_EXEMPLARS = 60
_EXEMPLAR_WEIGHT = 3  # in all, against 1 for the liked papers


def wider_query(interest: Interest, recent: Sequence[Paper]) -> Query:
    """To be sorted by relevance. The topic's best recent papers bring the field's newest words."""
    examples = [(paper, 1 / len(interest.liked)) for paper in interest.liked]
    if recent:
        best = shortlist(interest, recent).best[:_EXEMPLARS]
        examples += [(recent[place], _EXEMPLAR_WEIGHT / len(best)) for place in best]
    weights = key_phrases(examples, _PHRASES)
    total = sum(weights.values())
    # A search engine adds up its terms' scores, so a phrase is repeated to give it its weight.
    texts = [text for text in weights for _ in range(round(_TERMS * weights[text] / total))]
    named = [word for word in words(interest.description) if word not in STOP_WORDS]
    terms: list[Query] = []
    length = 0
    for text in [*named[:_NAME_WORDS] * _NAME_REPEATS, *texts]:
        length += len(quote(text, safe=" ")) + len('"" OR ')
        if length <= _LONGEST:
            # arXiv makes one search clause of an abs: term, and about 47 of an all: term.
            terms.append(Term("abs", text))
    return Group("OR", tuple(terms)) if terms else interest.query


def best_by_words(interest: Interest, pool: Sequence[Paper], limit: int) -> list[str]:
    """The ids of the best papers that are on topic."""
    if not pool:
        return []
    found = assess(interest, pool, shortlist(interest, pool), None)
    return [pool[place].id for place in found.order if found.on_topic[place]][:limit]
