"""Which pairs of papers make a sound question, and which of those are the best."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import permutations

import numpy as np

from ckm_desktop.cycle.builtin.profiles import Effect, Profile
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.weighting import tfidf
from ckm_desktop.text.words import stemmed, terms

# Similarities beyond the topic's.
NEAR = 0.15  # two papers on one task
RELATED = 0.2
RIVALRY = 0.28, 0.45  # closer than that, one paper probably extends the other
SAME_METHOD = 0.45
# Plain similarities of short phrases.
SAME_OUTCOME = 0.5
SAME_INTERVENTION = 0.55
SAME_POPULATION = 0.6
LIKE_POPULATION = 0.35

OFF_TOPIC = -1.2  # standard scores of a paper's mean similarity to the others
UNAWARE_DAYS = 180  # papers closer in time than this are unlikely to test each other
DATED_DAYS = 450  # a method this much older has probably been overtaken

SAVED_BONUS = 0.15  # for each paper that the user saved
RECENT_BONUS = 0.1
REPEAT_PENALTY = 0.1  # for each earlier card on one of the papers, or of this shape in the window
MOST_CARDS_PER_PAPER = 2

_COMMON = 0.3  # a term that this share of the papers use is the topic's own
# These bring TF-IDF cosines to the range of the embeddings', so that one set of limits serves.
_WORDS_SCALE, _ALONE_SCALE = 1.6, 1.3
_PRIOR_TEXTS = 20  # the mean of fewer texts than this says little about the topic


class Shape(Enum):
    REMEDY = auto()  # a method, for a weakness that another paper found
    STRESS_TEST = auto()  # a method, on a benchmark where its like fail
    RIVALS = auto()  # two methods for one problem
    HEAD_TO_HEAD = auto()  # two interventions with one outcome, in like populations
    TRANSFER = auto()  # an intervention's effect, in another experiment's population


# A question that starts from a reported failure is worth more than a comparison.
_WORTH = {Shape.REMEDY: 0.25, Shape.STRESS_TEST: 0.15, Shape.TRANSFER: 0.1}


@dataclass(frozen=True, slots=True)
class Idea:
    shape: Shape
    first: Profile  # brings the method or the intervention
    second: Profile
    fit: float

    @property
    def ids(self) -> frozenset[str]:
        return frozenset((self.first.paper.id, self.second.paper.id))


@dataclass(frozen=True, slots=True)
class Preferences:
    """Papers, by their ids."""

    recent: Collection[str]
    saved: Collection[str]
    earlier: Sequence[frozenset[str]]  # the sources of each earlier card


class Similarity:
    """Among a topic's texts, by meaning and words, or by words alone without `vectors`."""

    def __init__(self, texts: Sequence[str], vectors: Matrix | None) -> None:
        self._rows = {text: row for row, text in enumerate(texts)}
        words = tfidf(texts)
        self._plain = _WORDS_SCALE * (words @ words.T).toarray()
        trust = len(texts) / (len(texts) + _PRIOR_TEXTS)
        self._beyond = self._plain - trust * np.median(self._plain)
        if vectors is None:
            self._beyond *= _ALONE_SCALE
        else:
            self._plain = vectors @ vectors.T
            centred = vectors - trust * vectors.mean(axis=0)
            centred /= np.linalg.norm(centred, axis=1, keepdims=True)
            # Embeddings blur the terms that tell sub-fields apart, so words keep half the say.
            self._beyond = (self._beyond + centred @ centred.T) / 2

    def __call__(self, one: str, other: str) -> float:
        """Beyond what all the texts share: 0 is ordinary, and about 1 the same."""
        return float(self._beyond[self._rows[one], self._rows[other]])

    def plain(self, one: str, other: str) -> float:
        return float(self._plain[self._rows[one], self._rows[other]])

    def outliers(self) -> set[str]:
        """The texts that are much less like the others than is usual."""
        if len(self._rows) < _PRIOR_TEXTS:
            return set()
        means = self._plain.mean(axis=1)
        least = means.mean() + OFF_TOPIC * means.std()
        return {text for text, row in self._rows.items() if means[row] < least}


def best_ideas(
    profiles: Sequence[Profile],
    papers: Similarity,
    parts: Similarity,
    preferences: Preferences,
    count: int,
) -> list[Idea]:
    """Best first, with no paper twice. `papers` compares whole papers and `parts` their `texts`."""
    uses = Counter(paper for sources in preferences.earlier for paper in sources)
    strays = papers.outliers()
    usable = [
        each
        for each in profiles
        if uses[each.paper.id] < MOST_CARDS_PER_PAPER
        and (each.paper.text not in strays or each.paper.id in preferences.saved)
    ]
    frequency = Counter(term for each in profiles for term in set(terms(each.paper.text)))
    common = {term for term, n in frequency.items() if n > max(1, _COMMON * len(profiles))}
    ideas = [
        idea
        for first, second in permutations(usable, 2)
        if (related := papers(first.paper.text, second.paper.text)) >= NEAR
        and (idea := _idea(first, second, related, parts, common))
        and idea.ids not in preferences.earlier
        and not _already_joined(first, second)
    ]
    chosen: list[Idea] = []
    while ideas and len(chosen) < count:
        best = max(ideas, key=lambda idea: _score(idea, preferences, uses, chosen))
        chosen.append(best)
        # Comparisons are the easiest ideas to find, and the least telling.
        spent = {Shape.RIVALS} & {best.shape}
        ideas = [i for i in ideas if i.ids.isdisjoint(best.ids) and i.shape not in spent]
    return chosen


def _score(idea: Idea, preferences: Preferences, uses: Counter[str], chosen: list[Idea]) -> float:
    repeats = sum(uses[paper] for paper in idea.ids)
    repeats += sum(other.shape is idea.shape for other in chosen)
    return (
        idea.fit
        + _WORTH.get(idea.shape, 0)
        + SAVED_BONUS * sum(paper in preferences.saved for paper in idea.ids)
        + RECENT_BONUS * any(paper in preferences.recent for paper in idea.ids)
        - REPEAT_PENALTY * repeats
    )


def _idea(
    first: Profile, second: Profile, related: float, parts: Similarity, common: set[str]
) -> Idea | None:
    if first.effect and second.effect:
        concern = parts.plain(first.effect.outcome, second.effect.outcome) / 2
        shape = _effects_shape(first.effect, second.effect, parts)
        if shape is Shape.TRANSFER and _covers(first, second.effect.population):
            shape = Shape.HEAD_TO_HEAD
    elif not first.method or second.effect or not _suits(first, second, common):
        return None
    elif second.method:
        concern = parts(first.aim, second.aim)
        fit = min(concern, related) if _suits(second, first, common) else 0
        shape = _methods_shape(first, second, fit, parts(first.method, second.method))
    else:
        concern = parts(first.aim, second.exposes)
        shape = _test_shape(first, second, min(concern, related))
    return shape and Idea(shape, first, second, (concern + related) / 2)


def _suits(method: Profile, other: Profile, common: set[str]) -> bool:
    """Whether the other paper has the purpose, medium and setting that the method was made for."""
    purposes = method.purpose or "cure", other.purpose or "cure"
    defends = method.purpose == "cure" and other.purpose == "attack" and not other.method
    return (
        (purposes[0] == purposes[1] or defends)
        and method.media == other.media
        and set(terms(method.setting)) - common <= set(terms(other.paper.text))
    )


def _test_shape(method: Profile, study: Profile, fit: float) -> Shape | None:
    days_later = (method.paper.published - study.paper.published).days
    if days_later < -DATED_DAYS:
        return None
    if study.test_bed:
        # Authors take up a new benchmark sooner than they answer a new finding.
        return Shape.STRESS_TEST if fit >= NEAR and days_later <= UNAWARE_DAYS / 2 else None
    cures = method.purpose != "attack" and fit >= RELATED
    return Shape.REMEDY if cures and days_later <= UNAWARE_DAYS else None


def _methods_shape(first: Profile, second: Profile, fit: float, mechanisms: float) -> Shape | None:
    days_later = (first.paper.published - second.paper.published).days
    compete = RIVALRY[0] <= fit < RIVALRY[1] and mechanisms < SAME_METHOD
    return Shape.RIVALS if compete and 0 <= days_later <= UNAWARE_DAYS else None


def _effects_shape(first: Effect, second: Effect, parts: Similarity) -> Shape | None:
    if parts.plain(first.outcome, second.outcome) < SAME_OUTCOME:
        return None
    if parts.plain(first.intervention, second.intervention) >= SAME_INTERVENTION:
        return None
    if not (first.population and second.population):
        return Shape.HEAD_TO_HEAD
    populations = parts.plain(first.population, second.population)
    if populations >= SAME_POPULATION:
        return Shape.HEAD_TO_HEAD
    return Shape.TRANSFER if populations >= LIKE_POPULATION else None


def _already_joined(first: Profile, second: Profile) -> bool:
    """A team knows its own work, and a paper that names another's method has met it."""
    teams = [set(map(stemmed, each.paper.authors)) for each in (first, second)]
    return bool(teams[0] & teams[1]) or _mentions(first, second) or _mentions(second, first)


def _covers(profile: Profile, phrase: str) -> bool:
    return set(terms(phrase)) <= set(terms(profile.paper.text))


def _mentions(one: Profile, other: Profile) -> bool:
    if other.effect:
        return _covers(one, other.effect.intervention)
    name = other.name
    return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", one.paper.text))
