"""Which pairs of papers make a sound question, and which of those are the best."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import lru_cache
from itertools import permutations

import numpy as np

from ckm_desktop.cycle.builtin.headings import noun_phrases
from ckm_desktop.cycle.builtin.profiles import TEST_BED, Effect, Profile, as_in_prose
from ckm_desktop.text import lexicon
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.weighting import tfidf
from ckm_desktop.text.words import stemmed, terms

# Similarities beyond the topic's.
NEAR = 0.12  # two papers on one task
RELATED = 0.18
SAME_AIM = 0.35
# Plain similarities of short phrases.
SAME_OUTCOME = 0.47
SAME_INTERVENTION = 0.55
SAME_POPULATION = 0.6
LIKE_POPULATION = 0.3

OFF_TOPIC = -1.2  # standard scores of a paper's mean similarity to the others
UNAWARE_DAYS = 150  # a method that is this much newer than a test has probably faced it
DATED_DAYS = 450  # a method this much older has probably been overtaken

SAVED_BONUS = 0.15  # for each paper that the user saved
RECENT_BONUS = 0.1
CLARITY_BONUS = 0.05  # each for a method's name, its means and a failure that was measured
REPEAT_PENALTY = 0.1  # for each earlier card on one of the papers, or of this shape in the window
MOST_CARDS_PER_PAPER = 2

_COMMON = 0.3  # a term that this share of the papers use is the topic's own
_TASK = 0.06  # a term in this share of the titles names one of the topic's tasks
# These bring TF-IDF cosines to the range of the embeddings', so that one set of limits serves.
_WORDS_SCALE, _ALONE_SCALE = 1.6, 1.3
_LONGEST_PHRASE = 7  # words
_HARM = re.compile(r"attacker|adversar|vulnerab|threat|attack success")
_PRIOR_TEXTS = 20  # the mean of fewer texts than this says little about the topic


class Shape(StrEnum):
    REMEDY = auto()  # a method, for a weakness that another paper found
    STRESS_TEST = auto()  # a method, on a benchmark where its like fail
    ATTACK = auto()  # a method, against an attack on its like
    NEW_SETTING = auto()  # a method, in a setting where its like fall short
    GRAFT = auto()  # a method's device, in a method that lacks it
    COMBINATION = auto()  # two interventions with one outcome, in like populations
    TRANSFER = auto()  # an intervention's effect, in another experiment's population


_Question = tuple[Shape | None, str]  # with its subject
# A question that starts from a reported failure is worth most.
_WORTH = {Shape.REMEDY: 0.15, Shape.STRESS_TEST: 0.1, Shape.ATTACK: 0.1, Shape.GRAFT: -0.4}


@dataclass(frozen=True, slots=True)
class Idea:
    shape: Shape
    first: Profile  # brings the method or the intervention
    second: Profile
    fit: float
    subject: str = ""  # the second paper's phrase for what is at stake
    means: str = ""  # the first paper's phrase for what its method relies on

    @property
    def ids(self) -> frozenset[str]:
        return frozenset((self.first.paper.id, self.second.paper.id))


@dataclass(frozen=True, slots=True)
class Preferences:
    """Papers, by their ids."""

    recent: Collection[str]
    saved: Collection[str]
    earlier: Sequence[frozenset[str]]  # the sources of each earlier card


class TextSimilarity:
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
    papers: TextSimilarity,
    parts: TextSimilarity,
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
    field = _Field(profiles)
    ideas = [
        idea
        for first, second in permutations(usable, 2)
        if ((related := papers(first.paper.text, second.paper.text)) >= NEAR or first.effect)
        and (idea := _idea(first, second, related, parts, field))
        and idea.ids not in preferences.earlier
        and not _already_joined(first, second)
    ]
    chosen: list[Idea] = []
    while ideas and len(chosen) < count:
        best = max(ideas, key=lambda idea: _score(idea, preferences, uses, chosen))
        chosen.append(best)
        # A graft is the least telling question, for a window that would have no other.
        ideas = [i for i in ideas if i.ids.isdisjoint(best.ids) and i.shape is not Shape.GRAFT]
    return chosen


def _score(idea: Idea, preferences: Preferences, uses: Counter[str], chosen: list[Idea]) -> float:
    repeats = sum(uses[paper] for paper in idea.ids)
    repeats += sum(other.shape is idea.shape for other in chosen)
    return (
        idea.fit
        + _WORTH.get(idea.shape, 0)
        + CLARITY_BONUS * sum(map(bool, (idea.first.name, idea.means, idea.second.weakness)))
        + SAVED_BONUS * sum(paper in preferences.saved for paper in idea.ids)
        + RECENT_BONUS * any(paper in preferences.recent for paper in idea.ids)
        - REPEAT_PENALTY * repeats
    )


class _Field:
    """The terms that the whole topic uses, and those that tell its tasks apart."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        texts = Counter(term for each in profiles for term in each.terms)
        titles = Counter(term for each in profiles for term in _telling(each.paper.title))
        self.common = {term for term, n in texts.items() if n > max(3, _COMMON * len(profiles))}
        self.tasks = {term for term, n in titles.items() if n > max(2, _TASK * len(profiles))}
        self.core = {term for term in self.tasks if titles[term] > _COMMON * len(profiles)}

    def suits(self, method: Profile, other: Profile) -> bool:
        """Whether the other paper has the task, medium and setting that the method is made for."""
        needs = (_telling(method.paper.title) & self.tasks) | _telling(method.setting)
        tested = _telling(other.paper.title) & self.core
        is_alike = method.media == other.media and 2 * len(tested & method.terms) >= len(tested)
        return is_alike and needs - self.common <= other.terms

    def subject(self, paper: Profile, phrases: Iterable[str], said: str) -> str:
        """Of its phrases, the one that is most specific and that the sentences `said` bear out."""
        told = set(terms(said))
        shared = {
            as_in_prose(phrase, paper.paper): len(own & told)
            for phrase in phrases
            if 0 < phrase.count(" ") < _LONGEST_PHRASE
            and not lexicon.modifies(phrase)
            and 2 * len((own := _telling(phrase) - self.common) & told) >= len(own) > 0
        }
        return max(shared, key=shared.__getitem__, default="")


@lru_cache(maxsize=4096)
def _telling(phrase: str) -> frozenset[str]:
    """Its terms, without those that any paper might use."""
    words = lexicon.without_broad_phrases(lexicon.form(phrase)).split()
    return frozenset(terms(" ".join(w for w in words if lexicon.kind(w) > lexicon.Kind.BROAD)))


def _idea(
    first: Profile, second: Profile, related: float, parts: TextSimilarity, field: _Field
) -> Idea | None:
    if first.effect and second.effect:
        concern = parts.plain(first.effect.outcome, second.effect.outcome) / 2
        shape = _effects_shape(first.effect, second.effect, related, parts)
        population = second.effect.population
        if shape is Shape.TRANSFER and _telling(population) - field.common <= first.terms:
            shape = Shape.COMBINATION
        return Idea(shape, first, second, (concern + related) / 2, population) if shape else None
    days_later = (first.paper.published - second.paper.published).days
    is_usable = first.method and (first.name or first.paper.authors) and first.side != "attack"
    is_timely = -DATED_DAYS <= days_later <= UNAWARE_DAYS
    if second.effect or not (is_usable and is_timely and field.suits(first, second)):
        return None
    concern = parts(first.aim, second.aim)
    means = field.subject(first, [first.means], " ".join(first.abstract.method))
    ask = _methods_question if second.method else _test_question
    shape, subject = ask(first, second, concern, field)
    own = _telling(means) - field.common
    is_new = 2 * len(own - second.terms) > len(own)
    if shape is Shape.GRAFT and not is_new:
        return None
    return Idea(shape, first, second, (concern + related) / 2, subject, means) if shape else None


def _test_question(method: Profile, study: Profile, concern: float, field: _Field) -> _Question:
    phrases = list(noun_phrases(study.paper.title.removeprefix(study.name)))
    if study.test_bed:
        exposed = f"{study.weakness} {study.target} {study.test_bed}"
        phrases = [text for text in (study.means, *phrases) if not TEST_BED.search(text)]
        subject = field.subject(study, phrases, exposed) if study.weakness or study.target else ""
        is_sound = subject or concern >= (NEAR if study.weakness else SAME_AIM)
        return Shape.STRESS_TEST if is_sound else None, subject
    # The method must be made for the very thing in which the study found a failure.
    aims = set(terms(f"{method.paper.title} {method.target}"))
    treated = [p for p in phrases if set(terms(p)) <= aims and p not in study.setting.lower()]
    subject = field.subject(study, treated, f"{study.weakness} {study.abstract.contribution}")
    return Shape.REMEDY if subject and concern >= RELATED else None, subject


def _methods_question(method: Profile, other: Profile, concern: float, field: _Field) -> _Question:
    if other.side == "attack":
        is_threat = method.side == "defence" and "attack" in other.method.lower()
        is_threat &= _HARM.search(other.paper.abstract) is not None
        return Shape.ATTACK if is_threat else None, field.subject(other, [other.means], other.aim)
    setting = field.subject(other, [other.setting], other.target)
    is_general = _telling(method.setting) <= field.common
    if setting and is_general and method.terms.isdisjoint(_telling(setting) - field.common):
        return Shape.NEW_SETTING, setting
    # Two methods with the very same aim would exclude each other.
    is_open = other.name and _telling(other.setting) - field.common <= method.terms
    return Shape.GRAFT if is_open and concern < SAME_AIM else None, ""


def _effects_shape(
    first: Effect, second: Effect, related: float, parts: TextSimilarity
) -> Shape | None:
    if parts.plain(first.outcome, second.outcome) < SAME_OUTCOME:
        return None
    if parts.plain(first.intervention, second.intervention) >= SAME_INTERVENTION:
        return None
    if not (first.population and second.population):
        return Shape.COMBINATION if related >= RELATED else None
    populations = parts.plain(first.population, second.population)
    if populations >= SAME_POPULATION:
        return Shape.COMBINATION
    return Shape.TRANSFER if populations >= LIKE_POPULATION else None


def _already_joined(first: Profile, second: Profile) -> bool:
    """A team knows its own work, and a paper that names another's method has met it."""
    teams = [set(map(stemmed, each.paper.authors)) for each in (first, second)]
    return bool(teams[0] & teams[1]) or _mentions(first, second) or _mentions(second, first)


def _mentions(one: Profile, other: Profile) -> bool:
    if other.effect:
        return set(terms(other.effect.intervention)) <= one.terms
    name = other.name
    return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", one.paper.text))
