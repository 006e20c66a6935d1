"""Which concluded pilot a card resembles. Words alone decide, so that it needs no model."""

import math
from collections import Counter
from collections.abc import Sequence

from ckm_desktop.domain.hypothesis import Hypothesis
from ckm_desktop.retrieval.words import terms

_ALIKE = 0.45


def likest_pilots(
    cards: Sequence[Hypothesis], pilots: Sequence[Hypothesis], peers: Sequence[Hypothesis]
) -> dict[int, Hypothesis]:
    """For each card that is like one of the pilots, the most similar, by the card's id.

    Words that are common among the peers, the other cards of the topic, count for little.
    """
    vocabulary = {item.id: set(terms(item.card.text)) for item in (*peers, *cards, *pilots)}
    holders = Counter(term for used in vocabulary.values() for term in used)
    weight = {term: (1 + math.log(len(vocabulary) / n)) ** 2 for term, n in holders.items()}
    size = {key: sum(map(weight.__getitem__, used)) for key, used in vocabulary.items()}

    def cosine(one: int, other: int) -> float:
        shared = sum(map(weight.__getitem__, vocabulary[one] & vocabulary[other]))
        return shared and shared / math.sqrt(size[one] * size[other])

    found = {}
    for card in cards:
        scored = {pilot.id: cosine(card.id, pilot.id) for pilot in pilots if pilot.id != card.id}
        if alike := [pilot for pilot in pilots if scored.get(pilot.id, 0) >= _ALIKE]:
            found[card.id] = max(alike, key=lambda pilot: scored[pilot.id])
    return found
