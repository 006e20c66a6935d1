"""Sub-themes: groups of papers that are close in meaning, under a heading that they all bear out.

A paper that is filed under a subject stays there. One that fits no subject waits under its kind of
work, such as "Benchmarks and datasets", until enough papers like it have arrived.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.knowledge import GENERAL_THEME
from ckm_desktop.core.paper import Paper
from ckm_desktop.cycle.builtin.headings import IN_TITLE, KINDS_OF_WORK, Headings, kind_of_work
from ckm_desktop.cycle.themes import SMALLEST_THEME
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.weighting import word_similarity

Scores = NDArray[np.float64]

WAITING = frozenset([GENERAL_THEME, *KINDS_OF_WORK])
# A paper's fit is how plainly it names the heading, plus its closeness to the group.
BELONGS = 0.85
CLOSENESS_WEIGHT = 0.35
PLAINLY = 0.75  # the prominence of the papers that found a group
LEAST_COHESION = 0.4  # in standard deviations above that of any two papers
LEAST_COHESION_OF_A_WORD = 0.7
LEAST_USAGE = 0.22  # of the heading's very words, by the papers that found its group
WIDEST_SHARE = 0.25  # a heading in more of the titles is the topic itself


def file_papers(
    papers: Sequence[Paper],
    vectors: Matrix | None,
    filed: Mapping[str, str],
    topic: str,
    most_new: int,
) -> dict[str, str]:
    """By paper id, a subject for each paper not yet `filed` that fits an old or a new one."""
    if len(papers) < SMALLEST_THEME:
        return {}
    headings, closeness = Headings(papers, topic), _closeness(papers, vectors)
    homes = np.array([filed.get(paper.id, "") for paper in papers])
    fits = {
        name: _fit(headings.prominence(name), homes == name, closeness)
        for name in dict.fromkeys(filed.values())
    }
    unfiled = homes == ""
    candidates = _candidates(headings, closeness)
    for _ in range(most_new):
        free = unfiled & ~np.any([fit >= BELONGS for fit in fits.values()], axis=0)
        taken = [headings.core(name) for name in fits]
        gains = {
            name: worth * fit[members].sum()
            for name, (fit, worth) in candidates.items()
            if (members := free & (fit >= BELONGS)).sum() >= SMALLEST_THEME
            and headings.core(name) not in taken
        }
        if not gains:
            break
        best = max(gains, key=gains.__getitem__)
        fits[headings.written(best)] = candidates.pop(best)[0]
    return _best_homes(papers, unfiled, fits, set(filed.values()))


def waiting_places(papers: Sequence[Paper]) -> dict[str, str]:
    """By paper id, its kind of work if enough of the papers share that."""
    kinds = {paper.id: kind_of_work(paper) for paper in papers}
    sizes = Counter(kinds.values())
    return {
        key: kind if sizes[kind] >= SMALLEST_THEME else GENERAL_THEME for key, kind in kinds.items()
    }


def _best_homes(
    papers: Sequence[Paper], unfiled: NDArray[np.bool_], fits: dict[str, Scores], old: set[str]
) -> dict[str, str]:
    """A new subject that loses its papers to better ones is given up."""
    homes = {}
    for row in np.flatnonzero(unfiled).tolist():
        fitting = {name: fit[row] for name, fit in fits.items() if fit[row] >= BELONGS}
        if fitting:
            homes[papers[row].id] = max(fitting, key=fitting.__getitem__)
    sizes = Counter(homes.values())
    if small := [name for name in fits if name not in old and sizes[name] < SMALLEST_THEME]:
        kept = {name: fit for name, fit in fits.items() if name != small[-1]}
        return _best_homes(papers, unfiled, kept, old)
    return homes


def _candidates(headings: Headings, closeness: Scores) -> dict[str, tuple[Scores, float]]:
    """Each heading that close papers name: how well every paper fits it, and its own worth."""
    found = {}
    for name in headings.candidates():
        prominence = headings.prominence(name)
        founders = prominence >= PLAINLY
        count = int(founders.sum())
        titled = (prominence >= IN_TITLE).sum()
        if count < 2 or titled > max(2 * SMALLEST_THEME, WIDEST_SHARE * len(founders)):
            continue
        cohesion = closeness[np.ix_(founders, founders)].sum() / (count * (count - 1))
        is_phrase = " " in name
        least = LEAST_COHESION if is_phrase else LEAST_COHESION_OF_A_WORD
        # Of two names for one group, the better is the one that its papers use.
        usage = headings.literalness(name)[founders].mean()
        if cohesion >= least and usage >= LEAST_USAGE:
            worth = min(cohesion, 2) * usage * (1 if is_phrase else 0.6)
            found[name] = _fit(prominence, founders, closeness), worth
    return found


def _fit(prominence: Scores, members: NDArray[np.bool_], closeness: Scores) -> Scores:
    others = np.maximum(members.sum() - members, 1)
    fit: Scores = prominence + CLOSENESS_WEIGHT * closeness[:, members].sum(axis=1) / others
    return fit


def _closeness(papers: Sequence[Paper], vectors: Matrix | None) -> Scores:
    """Of each two papers, in standard deviations, since each embedder has a scale of its own."""
    texts = [paper.text for paper in papers]
    kernels = [word_similarity(texts, texts)]
    if vectors is not None:
        kernels += [vectors @ vectors.T] * 2  # meaning counts double
    apart = ~np.eye(len(papers), dtype=bool)
    total = np.zeros(apart.shape)
    for kernel in kernels:
        # What a paper shares with all the others is the topic, and tells nothing.
        usual = kernel.mean(axis=1, where=apart)
        centred = (kernel - usual - usual[:, None] + usual.mean()) * apart
        total += centred / max(centred[apart].std(), 1e-6)
    return total / len(kernels)
