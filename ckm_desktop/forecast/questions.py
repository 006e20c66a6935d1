"""What a fitted forecaster can be asked: its lists, and triples with a blank."""

from difflib import get_close_matches

import numpy as np

from ckm_desktop.core.errors import CkmError, NotFoundError
from ckm_desktop.core.forecast import PER_CONCEPT, TYPED_RELATIONS, Forecast, Method, Relation
from ckm_desktop.core.strings import shorten
from ckm_desktop.forecast.model import Forecaster
from ckm_desktop.forecast.relations import suggested_by_roles
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.signals import distinct, varied, without_twins

_WORTH_NAMING = 0.15  # the least chance of a relation, given the link, for a list to name it
_PLAUSIBLE_A_CONCEPT = 3  # a surprise must still be among the better pairs
_REPORTED_SHARE = 4  # at most one answer in this many is a fact already known


def likeliest(model: Forecaster, limit: int, per_concept: int = PER_CONCEPT) -> list[Forecast]:
    return _listed(model, model.best, limit, per_concept)


def surprising(model: Forecaster, limit: int, per_concept: int = PER_CONCEPT) -> list[Forecast]:
    """Those that score highest against what their concepts' popularity alone would give."""
    if model.method is Method.POPULARITY:
        return []
    size = model.snapshot.size
    plausible = model.best[: min(_PLAUSIBLE_A_CONCEPT * size, max(size, len(model.best) // 4))]
    popularity = model.signals.popularity(plausible["first"], plausible["second"])
    surprise = plausible["score"] - popularity
    if calibrated := model.calibrated:
        likely = calibrated.link.probability(plausible["score"])
        surprise = likely / calibrated.popularity.probability(popularity)
    return _listed(model, plausible[np.argsort(-surprise, kind="stable")], limit, per_concept)


def between(model: Forecaster, subject: str, target: str) -> Forecast:
    first, second = _pair(model, subject, target)
    return _Answers(model, first, second).as_link(0)


def complete(
    model: Forecaster, subject: str, relation: Relation | None, target: str, limit: int
) -> list[Forecast]:
    """The best ways to fill the blank, after any already reported. With no blank, the triple."""
    if [bool(subject), bool(relation), bool(target)].count(False) > 1:
        raise CkmError("Give at least two of subject, relation and object.")
    if subject and target:
        answers = _Answers(model, *_pair(model, subject, target))
        if relation:
            return [answers.as_triple(0, relation)]
        typed = sorted(TYPED_RELATIONS, key=lambda one: -answers.rank(one)[0])
        triples = [answers.as_triple(0, one) for one in (Relation.CO_MENTIONED, *typed)]
        return sorted(triples, key=lambda triple: not triple.reported)[:limit]

    assert relation
    given = row_of(model, subject or target)
    concepts = model.concepts
    others = np.flatnonzero([distinct(concepts[given], other) for other in concepts])
    answers = _Answers(model, np.full(len(others), given), others, backwards=not subject)
    order = np.argsort(-answers.rank(relation), kind="stable")
    reported = answers.reported(relation)[order]
    known = order[reported][np.argsort(-answers.linked[order[reported]], kind="stable")]
    chosen = [*known[: limit // _REPORTED_SHARE], *order[~reported]][:limit]
    return [answers.as_triple(position, relation) for position in chosen]


def row_of(model: Forecaster, name: str) -> int:
    """The snapshot's row for a concept's name, acronym or key."""
    number = model.graph.vocabulary.number(name)
    if number is not None and (row := model.snapshot.row(number)) is not None:
        return row
    name = shorten(name, 80)
    if number is not None:
        raise NotFoundError(f"“{name}” is too common or too rare here to forecast; try another.")
    names = {concept.name.casefold(): concept.name for concept in model.concepts}
    close = get_close_matches(name.casefold(), names, 1)
    cure = f"did you mean “{names[close[0]]}”?" if close else "`ckm concept list` shows them all."
    raise NotFoundError(f"“{name}” is not a concept of these papers; {cure}")


def _pair(model: Forecaster, subject: str, target: str) -> tuple[Array, Array]:
    first, second = row_of(model, subject), row_of(model, target)
    if first == second:
        raise CkmError(f"Both sides are “{model.concepts[first].name}”; name two concepts.")
    return np.array([first]), np.array([second])


def _listed(model: Forecaster, scored: Array, limit: int, per_concept: int) -> list[Forecast]:
    scored = without_twins(scored, model.concepts, model.graph.vocabulary.concepts)
    chosen = varied(scored, model.concepts, model.snapshot, limit, per_concept)
    answers = _Answers(model, chosen["first"], chosen["second"], scores=chosen["score"])
    return [answers.as_link(position) for position in range(len(chosen))]


class _Answers:
    """The model's view of some pairs. `first` is the subject, or if `backwards` the object."""

    def __init__(
        self,
        model: Forecaster,
        first: Array,
        second: Array,
        *,
        scores: Array | None = None,
        backwards: bool = False,
    ) -> None:
        self._model = model
        self._subjects, self._objects = (second, first) if backwards else (first, second)
        if scores is None:
            scores = model.signals.of(first, second) @ model.weights
            self.linked = model.papers_naming(first, second)
        else:
            self.linked = np.zeros(len(first), int)
        self._scores = scores
        self._values = model.relation_signals.of(first, second)
        self._forwards = model.relation_signals.forwards(self._subjects, self._objects)
        if calibrated := model.calibrated:
            self._link = calibrated.link.probability(scores)
            popularity = model.signals.popularity(first, second)
            self._by_popularity = calibrated.popularity.probability(popularity)
            self._if_linked = calibrated.new_links.probabilities(self._values)
            self._stated = np.where(
                self.linked[:, None] > 0,
                calibrated.old_links.probabilities(self._values),
                self._link[:, None] * self._if_linked,
            )

    def rank(self, relation: Relation) -> Array:
        if relation is Relation.CO_MENTIONED:
            return self._scores
        r = TYPED_RELATIONS.index(relation)
        if self._model.calibrated and self._stated[:, r].any():
            return np.asarray(np.log(self._stated[:, r] * self._forwards[:, r] + 1e-30))
        # Below any probability: a relation too rare to learn follows those that were learnt.
        return np.asarray(self._scores + self._values[:, r, 0] + np.log(self._forwards[:, r]) - 100)

    def reported(self, relation: Relation, chosen: slice = slice(None)) -> Array:
        if relation is Relation.CO_MENTIONED:
            return self.linked[chosen] > 0
        facts, size = self._model.snapshot.facts, self._model.snapshot.size
        facts = facts[facts["relation"] == TYPED_RELATIONS.index(relation)]
        asked = self._subjects[chosen] * size + self._objects[chosen]
        return np.isin(asked, facts["subject"] * size + facts["object"])

    def as_link(self, at: int) -> Forecast:
        """With the relation that passes its threshold by most, in its likelier direction."""
        subject, target = self._subjects[at], self._objects[at]
        relation = Relation.CO_MENTIONED
        if self.linked[at]:
            return self.as_triple(at, relation)
        if not (calibrated := self._model.calibrated):
            return self._forecast(at, *suggested_by_roles(self._model.snapshot, subject, target))
        margins = self._if_linked[at] / np.maximum(calibrated.new_links.thresholds, _WORTH_NAMING)
        if margins[r := int(margins.argmax())] >= 1:
            relation = TYPED_RELATIONS[r]
        # Even with no relation to name, the means reads best before the end.
        if self._forwards[at, r if margins[r] >= 1 else self._if_linked[at].argmax()] < 0.5:
            subject, target = target, subject
        return self._forecast(at, subject, relation, target, float(self._link[at]))

    def as_triple(self, at: int, relation: Relation) -> Forecast:
        reported = bool(self.reported(relation, slice(at, at + 1))[0])
        probability = None
        if self._model.calibrated and not reported:
            if relation is Relation.CO_MENTIONED:
                probability = float(self._link[at])
            else:
                r = TYPED_RELATIONS.index(relation)
                probability = float(self._stated[at, r] * self._forwards[at, r]) or None
        subject, target = self._subjects[at], self._objects[at]
        return self._forecast(at, subject, relation, target, probability, reported)

    def _forecast(
        self,
        at: int,
        subject: int,
        relation: Relation,
        target: int,
        probability: float | None = None,
        reported: bool = False,
    ) -> Forecast:
        calibrated, linked = self._model.calibrated, int(self.linked[at])
        stated = zip(TYPED_RELATIONS, self._stated[at].tolist(), strict=True) if calibrated else ()
        return Forecast(
            subject=self._model.concepts[subject],
            relation=relation,
            object=self._model.concepts[target],
            probability=probability,
            link=float(self._link[at]) if calibrated and not linked else None,
            by_popularity=float(self._by_popularity[at]) if calibrated and not linked else None,
            relations={one: p for one, p in sorted(stated, key=lambda item: -item[1]) if p},
            linked=linked,
            reported=reported,
        )
