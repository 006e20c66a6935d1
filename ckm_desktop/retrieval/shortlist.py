"""The ranker's first stage: order any number of papers by their words, and keep the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.domain.paper import Paper
from ckm_desktop.retrieval.interest import Interest, Scores, Wording, read_wording, standard

Places = NDArray[np.intp]

SHORTLIST = 250
_ASSUMED_RELEVANT = 30
_MAYBE_RELEVANT = 300
_NEGATIVES = 400


@dataclass(frozen=True, slots=True)
class Shortlist:
    wording: Wording  # without its rows
    scores: Scores  # of the whole pool
    best: Places
    likeness: Scores  # word cosines among the best, then the liked and the disliked papers


def shortlist(interest: Interest, pool: Sequence[Paper], size: int = SHORTLIST) -> Shortlist:
    wording = read_wording(interest, pool)
    rows, count = wording.rows, len(pool)
    voted = np.arange(count, rows.shape[0])
    liked = voted[: len(interest.liked)]
    scores = wording.fit
    if len(liked):
        scores = scores + standard((rows @ rows[liked].sum(axis=0))[:count])
    if count > size:
        order = best_first(scores)
        rest = order[min(_MAYBE_RELEVANT, count // 2) :]
        assumed = order[: min(_ASSUMED_RELEVANT, count // 2)]
        examples = Examples(liked, assumed, rest[:: 1 + len(rest) // _NEGATIVES])
        known = rows[examples.places]
        direction = known.T @ examples.coefficients((known @ known.T).toarray(), contrast=5)
        scores = standard((rows @ direction)[:count]) + 0.2 * wording.fit
    best = best_first(scores)[:size]
    kept = rows[np.concatenate([best, voted])]
    return Shortlist(replace(wording, rows=None), scores, best, (kept @ kept.T).toarray())


def best_first(scores: Scores) -> Places:
    return np.argsort(-scores, kind="stable")


@dataclass(frozen=True, slots=True)
class Examples:
    """What a classifier learns from: the liked papers, and both ends of an earlier ranking."""

    liked: Places
    assumed: Places  # relevant, best first
    unlikely: Places

    @property
    def places(self) -> Places:
        return np.concatenate([self.liked, self.assumed, self.unlikely])

    @property
    def positive_weights(self) -> Scores:
        """A few votes count for as much as the guesses, and many for twice as much."""
        guesses = 1 / (5 + np.arange(len(self.assumed)))
        votes = np.full(len(self.liked), 2 / (len(self.liked) + 5))
        return np.concatenate([votes, guesses / guesses.sum()])

    def coefficients(self, kernel: Scores, contrast: float) -> Scores:
        """Weighted ridge regression in its dual form, given the examples' inner products."""
        positive = 30 * self.positive_weights
        negative = np.full(len(self.unlikely), contrast / max(len(self.unlikely), 1))
        targets = np.concatenate([np.ones(len(positive)), -np.ones(len(negative))])
        penalty = np.diag(1 / np.concatenate([positive, negative]))
        return np.linalg.solve(kernel + 1 + penalty, targets).astype(np.float32)
