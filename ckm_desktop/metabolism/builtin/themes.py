"""Sub-themes, each anchored on a concept that its papers are about."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np

from ckm_desktop.abstracts.mechanism import Site, site
from ckm_desktop.abstracts.names import base_models, datasets, metrics
from ckm_desktop.abstracts.sketch import Genre, Sketch
from ckm_desktop.domain.paper import Paper
from ckm_desktop.forecast import lexicon
from ckm_desktop.forecast.vocabulary import learn_vocabulary
from ckm_desktop.metabolism.builtin.wording import telling_terms
from ckm_desktop.retrieval.words import terms, tfidf, word_similarity, words

WIDEST_SHARE = 0.3  # a concept in more of the papers is the topic itself
TITLE_WEIGHT = 3
NAMED_IN_TITLE, NAMED_IN_TEXT = 0.3, 0.06  # added to a cosine
BELONGS = 0.08
ENOUGH_TO_COMPARE = 8  # papers
_ACTIVITY = re.compile(r"\w{3,}(?:ation|ssion|ction|ility|ness|ing)|safety|privacy")
_VAGUE = (
    "tuning selection ranking classification instruction generation optimization extraction "
    "construction detection adaptation application integration interaction scaling prediction "
    "engineering generalization understanding sampling preserving mining"
)
# Filing a paper under a name that does not fit it would mislead.
_BY_GENRE = {
    Genre.METHOD: "Other methods",
    Genre.RESOURCE: "Benchmarks and datasets",
    Genre.STUDY: "Analyses and surveys",
    Genre.SURVEY: "Analyses and surveys",
}
_BY_SITE = {
    Site.DATA: "Training data",
    Site.OBJECTIVE: "Training objectives",
    Site.REWARD: "Rewards",
    Site.ARCHITECTURE: "Architectures",
    Site.INPUT: "Prompting and inference",
    Site.DECODING: "Prompting and inference",
    Site.MEMORY: "Prompting and inference",
}
CATCH_ALLS = frozenset([*_BY_GENRE.values(), *_BY_SITE.values()])


def catch_all(item: Sketch) -> str:
    """For a paper that fits no subject: what kind of work it is, or which part it changes."""
    changed = site(f"{item.paper.title} {item.paper.title} {item.own_work}")
    return _BY_SITE[changed] if changed and item.genre is Genre.METHOD else _BY_GENRE[item.genre]


def anchors(
    papers: Sequence[Paper], count: int, taken: Sequence[str], filed: Collection[int] = ()
) -> dict[str, list[str]]:
    """Up to `count` names that cover the papers not yet filed, each with its papers' texts."""
    weights = _mentions(papers) if count > 0 else {}
    if not weights:
        return {}
    texts = [paper.text for paper in papers]
    closeness = word_similarity(texts, texts)
    np.fill_diagonal(closeness, np.nan)
    usual = max(float(np.nanmean(closeness)), 1e-6)
    # "Language model" is in many papers that have nothing else in common.
    cohesion = {
        name: float(np.nanmean(closeness[np.ix_(list(held), list(held))])) / usual
        for name, held in sorted(weights.items())
    }
    chosen: dict[str, list[str]] = {}
    covered = set(filed)

    def gain(name: str) -> float:
        uncovered = [weight for paper, weight in weights[name].items() if paper not in covered]
        is_enough = len(uncovered) >= (3 if filed else 2) and sum(uncovered) > TITLE_WEIGHT
        if not is_enough or any(_restates(name, other) for other in (*taken, *chosen)):
            return 0.0
        return sum(uncovered) * min(cohesion[name] - 1.15, 0.6) * (1 if " " in name else 0.6)

    while len(chosen) < count and gain(best := max(cohesion, key=gain)) > 0:
        members = sorted(weights[best].keys() - covered)
        chosen[best[0].upper() + best[1:]] = [texts[n] for n in members]
        covered.update(members)
    return chosen


def nearest_themes(papers: Sequence[Paper], themes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each paper's sub-theme, given texts that belong to each; empty if none fits."""
    if not themes or not papers:
        return [""] * len(papers)
    members = [text for texts in themes.values() for text in texts]
    matrix = tfidf([*members, *(paper.text for paper in papers)])
    ends = np.cumsum([len(texts) for texts in themes.values()])
    centres = np.array([matrix[a:b].mean(axis=0) for a, b in zip([0, *ends], ends, strict=False)])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-6)
    cosines = matrix[len(members) :] @ centres.T
    names = list(themes)
    named = np.array([[_prominence(name, paper) for name in names] for paper in papers])
    # What a paper shares with every sub-theme, or a sub-theme with every paper, tells nothing.
    scores = named + cosines - np.median(cosines, axis=1, keepdims=True)
    if len(papers) >= ENOUGH_TO_COMPARE:
        scores -= np.median(scores, axis=0).clip(0)
    return [names[row.argmax()] if row.max() >= BELONGS else "" for row in scores]


def _prominence(name: str, paper: Paper) -> float:
    """How plainly the paper names the sub-theme: in full or by its initials."""
    whole, title = _spaced(name), _spaced(paper.title)
    initials = "".join(word[0] for word in words(name)).upper()
    acronym = initials if len(initials) > 2 else name
    if whole in title or acronym in paper.title:
        return NAMED_IN_TITLE
    times = _spaced(paper.abstract).count(whole) + paper.abstract.count(acronym)
    return NAMED_IN_TEXT * min(times, 3)


def _mentions(papers: Sequence[Paper]) -> dict[str, dict[int, int]]:
    """For each subject, the papers that name it and how prominently."""
    vocabulary = learn_vocabulary(papers, min_papers=2)
    weights: dict[str, dict[int, int]] = {}
    for weight, texts in (
        (1, [paper.abstract for paper in papers]),
        (TITLE_WEIGHT, [paper.title for paper in papers]),
    ):
        for position, concepts in enumerate(vocabulary.find(texts)):
            for concept in concepts:
                weights.setdefault(concept.name, {})[position] = weight
    # A small topic has few concepts, but its titles still share words such as "pruning".
    for word in {w for paper in papers for w in words(paper.title) if _is_activity(w)}:
        weights[word] = {
            position: TITLE_WEIGHT if word in paper.title.lower() else 1
            for position, paper in enumerate(papers)
            if paper.text.lower().count(word) >= (2 if paper.title else 1)
        }
    widest = max(3, WIDEST_SHARE * len(papers))
    for name, by in weights.items():
        if len(by) > widest:
            # Most papers mention the field's main parts; only some are about one of them.
            weights[name] = {paper: w for paper, w in by.items() if w == TITLE_WEIGHT}
    return {name: by for name, by in weights.items() if 1 < len(by) <= widest and _is_subject(name)}


def _is_activity(word: str) -> bool:
    return bool(_ACTIVITY.fullmatch(word) and telling_terms(word)) and word not in _VAGUE.split()


def _is_subject(name: str) -> bool:
    """Papers that merely use the same model, dataset or metric are no sub-theme."""
    return not (
        name.endswith(("ate", "ize"))
        or base_models(name)
        or datasets(name.title(), "")
        or metrics(name)
    )


@lru_cache(maxsize=2048)
def _spaced(text: str) -> str:
    return f" {' '.join(lexicon.stem(word) for word in words(text))} "


def _restates(name: str, other: str) -> bool:
    """Whether it adds no word of substance to the other, or one is the other's acronym."""
    adds_nothing = set(telling_terms(name)) <= set(terms(other))
    return adds_nothing or _abbreviates(name, other) or _abbreviates(other, name)


def _abbreviates(short: str, long: str) -> bool:
    letters = ".*".join(map(re.escape, short.lower()))
    return lexicon.is_name(short) and " " in long and bool(re.match(letters, long.lower()))
