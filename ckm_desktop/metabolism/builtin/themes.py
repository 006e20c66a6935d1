"""Sub-themes, each anchored on a concept that its papers are about."""

from collections.abc import Mapping, Sequence

import numpy as np

from ckm_desktop.domain.paper import Paper
from ckm_desktop.forecast.vocabulary import learn_vocabulary
from ckm_desktop.retrieval.words import terms, tfidf, word_similarity

WIDEST_SHARE = 0.35  # a concept in more of the papers is the topic itself
TITLE_WEIGHT = 3
NAMED_IN_TITLE, NAMED_IN_TEXT = 0.3, 0.1  # added to a cosine
BELONGS = 0.11
REST = "Other work"  # filing a paper under a name that does not fit it would mislead


def anchors(
    papers: Sequence[Paper], count: int, taken: Sequence[str], fewest_titles: int = 0
) -> dict[str, list[str]]:
    """Up to `count` names that cover different papers, each with its papers' texts."""
    weights = _mentions(papers)
    texts = [paper.text for paper in papers]
    closeness = word_similarity(texts, texts)
    np.fill_diagonal(closeness, np.nan)
    usual = max(float(np.nanmean(closeness)), 1e-6) if weights else 1.0

    def gain(name: str) -> float:
        # "Language model" is in many papers that have nothing else in common.
        held = list(weights[name])
        cohesion = np.nanmean(closeness[np.ix_(held, held)]) / usual
        uncovered = sum(weight for paper, weight in weights[name].items() if paper not in covered)
        return float(uncovered * min(cohesion - 1.1, 0.5)) if uncovered > TITLE_WEIGHT else 0.0

    chosen: dict[str, list[str]] = {}
    covered: set[int] = set()
    while len(chosen) < count:
        gains = {
            name: gain(name)
            for name, held in sorted(weights.items())
            if list(held.values()).count(TITLE_WEIGHT) >= fewest_titles
            and not any(_restates(name, other) for other in (*taken, *chosen))
        }
        best = max(gains, key=gains.__getitem__, default=None)
        if best is None or gains[best] <= 0:
            break
        members = sorted(weights[best].keys() - covered)
        chosen[best[0].upper() + best[1:]] = [texts[n] for n in members]
        covered.update(members)
    return chosen


def nearest_themes(papers: Sequence[Paper], themes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each paper's sub-theme, given texts that belong to each."""
    members = [text for texts in themes.values() for text in texts]
    matrix = tfidf([*members, *(paper.text for paper in papers)])
    ends = np.cumsum([len(texts) for texts in themes.values()])
    centres = np.array([matrix[a:b].mean(axis=0) for a, b in zip([0, *ends], ends, strict=False)])
    # What all sub-themes share would draw every paper to the largest.
    centres -= centres.mean(axis=0)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-6)
    scores = matrix[len(members) :] @ centres.T
    names = [_spaced(name) for name in themes]
    for row, paper in zip(scores, papers, strict=True):
        title, abstract = _spaced(paper.title), _spaced(paper.abstract)
        row += [NAMED_IN_TITLE * (n in title) + NAMED_IN_TEXT * (n in abstract) for n in names]
    return [list(themes)[row.argmax()] if row.max() >= BELONGS else REST for row in scores]


def _mentions(papers: Sequence[Paper]) -> dict[str, dict[int, int]]:
    """For each concept of several words, the papers that name it and how prominently."""
    vocabulary = learn_vocabulary(papers, min_papers=2)
    weights: dict[str, dict[int, int]] = {}
    for weight, texts in (
        (1, [paper.abstract for paper in papers]),
        (TITLE_WEIGHT, [paper.title for paper in papers]),
    ):
        for position, concepts in enumerate(vocabulary.find(texts)):
            for concept in concepts:
                if concept.papers <= max(3, WIDEST_SHARE * len(papers)) and " " in concept.name:
                    weights.setdefault(concept.name, {})[position] = weight
    return {name: held for name, held in weights.items() if len(held) > 1}


def _spaced(text: str) -> str:
    return f" {' '.join(terms(text))} "


def _restates(name: str, other: str) -> bool:
    return set(terms(name)) <= set(terms(other))
