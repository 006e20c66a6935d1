"""Sub-themes, each anchored on a concept that its papers are about."""

from collections.abc import Mapping, Sequence

import numpy as np

from ckm_desktop.domain.paper import Paper
from ckm_desktop.forecast.vocabulary import learn_vocabulary
from ckm_desktop.retrieval.words import terms, word_similarity

WIDEST_SHARE = 0.45  # a concept in more of the papers is the topic itself
TITLE_WEIGHT = 3
NAMED_IN_TITLE, NAMED_IN_TEXT = 0.25, 0.05  # added to a cosine


def anchors(
    papers: Sequence[Paper], count: int, taken: Sequence[str], fewest_titles: int = 0
) -> dict[str, str]:
    """Up to `count` names that cover different papers, each with its papers' text."""
    vocabulary = learn_vocabulary(papers, min_papers=2)
    found = vocabulary.find([text for paper in papers for text in (paper.title, paper.abstract)])
    weights: dict[str, dict[int, int]] = {}
    for position, concepts in reversed(list(enumerate(found))):
        for concept in concepts:
            if concept.papers <= max(2, WIDEST_SHARE * len(papers)) and " " in concept.name:
                weight = 1 if position % 2 else TITLE_WEIGHT
                weights.setdefault(concept.name, {})[position // 2] = weight

    chosen: dict[str, str] = {}
    covered: set[int] = set()
    while len(chosen) < count:
        gains = {
            name: sum(weight for paper, weight in held.items() if paper not in covered)
            for name, held in weights.items()
            if list(held.values()).count(TITLE_WEIGHT) >= fewest_titles
            and not any(_restates(name, other) for other in (*taken, *chosen))
        }
        best = max(sorted(gains), key=gains.__getitem__, default=None)
        if best is None or gains[best] <= TITLE_WEIGHT:
            break
        members = sorted(weights[best].keys() - covered)
        chosen[best[0].upper() + best[1:]] = " ".join(papers[n].text for n in members)
        covered.update(members)
    return chosen


def nearest_themes(papers: Sequence[Paper], themes: Mapping[str, str]) -> list[str]:
    """Each paper's sub-theme, given each sub-theme's text."""
    closeness = word_similarity([paper.text for paper in papers], list(themes.values()))
    names = [f" {' '.join(terms(name))} " for name in themes]
    for row, paper in zip(closeness, papers, strict=True):
        title, abstract = (f" {' '.join(terms(text))} " for text in (paper.title, paper.abstract))
        row += np.array(
            [NAMED_IN_TITLE * (n in title) + NAMED_IN_TEXT * (n in abstract) for n in names]
        )
    return [list(themes)[column] for column in closeness.argmax(axis=1)]


def _restates(name: str, other: str) -> bool:
    return set(terms(name)) <= set(terms(other))
