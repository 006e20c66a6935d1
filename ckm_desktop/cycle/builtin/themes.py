"""Sub-themes: the few headings that best cover a topic's papers, and each paper's place."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.knowledge import GENERAL_THEME
from ckm_desktop.core.paper import Paper
from ckm_desktop.cycle.builtin.headings import KINDS_OF_WORK, QUALITY, Headings
from ckm_desktop.cycle.themes import SMALLEST_THEME
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.weighting import word_similarity
from ckm_desktop.text.words import terms

Scores = NDArray[np.float64]
_Candidate = tuple[float, str, Scores]  # a heading's worth, its name, and each paper's fit

MOST_THEMES, MOST_SUBJECTS = 12, 24  # two subjects can share a sub-theme
BELONGS, STRAYS = 0.8, 0.05  # the fits of a paper that belongs, and of one that fits nowhere
CLOSENESS_WEIGHT, BREADTH_WEIGHT = 0.35, 0.15
PLAINLY = 0.7  # the prominence of the papers that found a group
RARE, WIDEST_SHARE = 0.13, 0.55  # shares of the papers; a wider heading is the topic itself
LEAST_COHESION = 0.1  # in standard deviations above that of any two papers
LEAST_COHESION_OF_AN_ECHO = 0.7  # a rare name that repeats the topic's may only reword it
LEAST_USAGE = 0.2  # of the heading's very words, by the papers that found its group
KIND_WORTH = 0.6  # beside 1 for the best name of a subject
HABIT = 1.5  # the advantage of a heading that is already in use
LEAST_KINSHIP = 0.2
LONGEST_HEADING = 60


def arrange(
    papers: Sequence[Paper],
    vectors: Matrix | None,
    topic: str,
    filed: Mapping[str, str],
    kept: Collection[str],
    afresh: bool,
) -> dict[str, str]:
    """By paper id, its sub-theme: one of those `kept` or, if `afresh`, a new one."""
    if len(papers) < SMALLEST_THEME:
        return {paper.id: filed.get(paper.id, GENERAL_THEME) for paper in papers}
    headings, closeness = Headings(papers, topic), _closeness(papers, vectors)
    homes = np.array([filed.get(paper.id, "") for paper in papers])
    fits = {n: _fit(n, homes == n, headings, closeness) for n in sorted(kept) if n in homes}
    if afresh:
        in_use = " and ".join(set(filed.values())).casefold()
        subjects = _cover(_candidates(headings, closeness, in_use), list(fits.values()))
        room = min(MOST_THEMES, 2 + round(len(papers) ** 0.5)) - len(fits)
        fits = _joined(subjects, closeness, room) | fits
    names, table = [GENERAL_THEME, *fits], np.array([np.full(len(papers), STRAYS), *fits.values()])
    return {paper.id: names[best] for paper, best in zip(papers, table.argmax(axis=0), strict=True)}


def _fit(name: str, members: NDArray[np.bool_], headings: Headings, closeness: Scores) -> Scores:
    """How plainly each paper names the heading, plus its closeness to the members."""
    prominence = headings.prominence(name)
    near = closeness[:, members].sum(axis=1) / np.maximum(members.sum() - members, 1)
    fit = np.maximum(prominence, headings.literalness(name) / 2)
    fit += CLOSENESS_WEIGHT * near.clip(max=2)
    if name in KINDS_OF_WORK:
        return np.where(prominence, fit, 0)
    # A wide heading is truer of a paper that does not name it, and says less of one that does.
    return np.asarray(fit + BREADTH_WEIGHT * np.log(12 * members.mean()) * (1 - 1.4 * prominence))


def _candidates(headings: Headings, closeness: Scores, in_use: str) -> list[_Candidate]:
    """The headings that close papers name. Of two with one core, the one that they use more."""
    best: dict[frozenset[str], _Candidate] = {}
    for name in headings.candidates():
        founders = headings.prominence(name) >= PLAINLY
        count = int(founders.sum())
        if not SMALLEST_THEME <= count <= max(2 * SMALLEST_THEME, WIDEST_SHARE * len(founders)):
            continue
        cohesion = closeness[np.ix_(founders, founders)].sum() / (count * (count - 1))
        usage = headings.literalness(name)[founders].mean()
        echoes = len(headings.topic.intersection(terms(name))) > 1 and founders.mean() < RARE
        least = (LEAST_COHESION_OF_AN_ECHO if echoes else LEAST_COHESION) + 1.4 / count
        is_sound = cohesion >= least and usage >= LEAST_USAGE
        worth = (min(cohesion, 1) * usage) ** 0.5 * (1.2 if " " in name else 0.8) if is_sound else 0
        worth = KIND_WORTH if name in KINDS_OF_WORK else worth
        worth *= HABIT if name.casefold() in in_use else 1
        if worth > best.get(core := headings.core(name), (0,))[0]:
            best[core] = worth, headings.written(name), _fit(name, founders, headings, closeness)
    return list(best.values())


def _cover(candidates: list[_Candidate], kept: list[Scores]) -> dict[str, Scores]:
    """Take, again and again, the heading that does most for the papers that are worst served."""
    chosen: dict[str, Scores] = {}
    while len(chosen) < MOST_SUBJECTS:
        served = np.max([*kept, *chosen.values()] or 0, axis=0)
        gains = {
            name: worth * (_chance(fit) - _chance(served)).clip(0).sum()
            for worth, name, fit in candidates
            if ((fit >= BELONGS) & (fit > served)).sum() >= SMALLEST_THEME
        }
        best = max(gains, key=gains.__getitem__, default="")
        if gains.get(best, 0) < 1:
            break
        chosen[best] = next(fit for _, name, fit in candidates if name == best)
    return chosen


def _joined(subjects: dict[str, Scores], closeness: Scores, room: int) -> dict[str, Scores]:
    """Akin subjects share a sub-theme, and the least needed give way, until all have room."""
    fits = dict(subjects)
    simple = [name for name in fits if " and " not in name and name not in KINDS_OF_WORK]

    def kinship(pair: tuple[str, str]) -> float:
        rows, columns = (subjects[name] >= BELONGS for name in pair)
        lone_words = sum(" " not in name for name in pair)
        near = closeness[np.ix_(rows, columns)].mean()
        return float((near, near / 3, near + LEAST_KINSHIP)[lone_words])

    for pair in sorted(combinations(simple, 2), key=kinship, reverse=True):
        is_needed = len(fits) > room or not all(" " in name for name in pair)
        name = _both(*sorted(pair, key=str.casefold))
        is_sound = kinship(pair) > LEAST_KINSHIP and len(name) <= LONGEST_HEADING
        if is_needed and is_sound and fits.keys() >= set(pair):
            fits[name] = np.maximum(fits.pop(pair[0]), fits.pop(pair[1]))
    while len(fits) > 1:
        table = np.array(list(fits.values()))
        second, first = _chance(np.sort(table, axis=0)[-2:])
        sizes = Counter(table.argmax(axis=0).tolist())
        losses = np.bincount(table.argmax(axis=0), first - second, len(fits))
        spare = [n for n in range(len(fits)) if sizes[n] < SMALLEST_THEME or len(fits) > room]
        if not spare:
            break
        del fits[list(fits)[min(spare, key=losses.__getitem__)]]
    whole = {name: f"{name} issues" if QUALITY.fullmatch(name) else name for name in fits}
    return {text[0].upper() + text[1:]: fits[name] for name, text in whole.items()}


def _both(one: str, other: str) -> str:
    """Such as "federated and graph unlearning", or the wider name if it holds the other."""
    first, second = one.split(), other.split()
    if set(terms(one)) <= set(terms(other)) or set(terms(other)) <= set(terms(one)):
        return min(one, other, key=lambda name: (" " not in name, len(name)))
    if len(first) == len(second) == 2 and first[-1] == second[-1]:
        first.pop()
    return " ".join([*first, "and", *second])


def _chance(fit: Scores) -> Scores:
    """Roughly, that a reader would agree with the filing."""
    return np.asarray(1 / (1 + np.exp(5 * (BELONGS - 0.15 - fit))))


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
