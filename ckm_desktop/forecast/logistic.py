"""Logistic regression that falls back on prior weights, and calibration and AUC of scores."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ckm_desktop.forecast.scan import Array

_ISOTONIC_POSITIVES = 1_000
_BIN_POSITIVES = 60


@dataclass(frozen=True)
class Logistic:
    weights: Array
    bias: float

    def logit(self, values: Array) -> Array:
        return np.asarray(values @ self.weights + self.bias)

    def probability(self, values: Array) -> Array:
        return np.asarray(special.expit(self.logit(values)))


def fit_logistic(
    values: Array,
    labels: Array,
    counts: Array,
    prior: Array,
    *,
    trust: float,
    rising: Array | None = None,
) -> Logistic:
    """Each row stands for `counts` pairs. Few examples leave the weights near `prior`.

    `trust` is the prior's precision. The weights of the `rising` columns cannot fall below zero.
    """
    from scipy import optimize

    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-2
    scaled = np.column_stack([(values - mean) / spread, np.ones(len(values))])
    pull = np.r_[trust / spread**2, 1e-6]
    rate = (counts @ labels + 0.5) / (counts.sum() + 1)
    start = np.r_[prior * spread, special.logit(rate)]
    positives = max(1.0, counts @ labels)

    def loss(weights: Array) -> tuple[float, Array]:
        logits, drift = scaled @ weights, weights - start
        error = counts @ (np.logaddexp(0, logits) - labels * logits) + pull @ drift**2 / 2
        slope = (counts * (special.expit(logits) - labels)) @ scaled + pull * drift
        return error / positives, slope / positives

    lowest = np.full(len(start), -np.inf)
    if rising is not None:
        lowest[rising] = 0
    found = optimize.minimize(
        loss, start, jac=True, bounds=optimize.Bounds(lowest), options={"ftol": 1e-7}
    ).x
    weights = found[:-1] / spread
    return Logistic(weights.astype(np.float32), float(found[-1] - weights @ mean))


@dataclass(frozen=True)
class Calibration:
    """A rising curve from scores to the logit of the share of pairs that became linked."""

    scores: Array
    logits: Array

    def probability(self, scores: Array) -> Array:
        return np.asarray(special.expit(np.interp(scores, self.scores, self.logits)))


def calibrate(scores: Array, labels: Array, counts: Array) -> Calibration:
    """Isotonic where there are positives enough, else Platt's straight line."""
    from scipy import optimize

    line = fit_logistic(scores[:, None], labels, counts, np.ones(1), trust=10, rising=np.r_[0])
    if labels.sum() < _ISOTONIC_POSITIVES:
        ends = np.array([scores.min() - 3, scores.max() + 1])
        return Calibration(ends, line.logit(ends[:, None]))
    # Bins of equal positives, finest at the top, where a lone pair would otherwise claim 100%.
    order = np.argsort(-scores)
    seen = np.cumsum(labels[order]) - labels[order]
    bins = np.sqrt(seen / _BIN_POSITIVES).astype(int)
    size = np.bincount(bins, counts[order])[::-1]
    centres = np.bincount(bins, (counts * scores)[order])[::-1] / size
    rates = (np.bincount(bins, labels[order])[::-1] + 0.5) / (size + 1)
    logits = special.logit(optimize.isotonic_regression(rates, weights=size).x)
    # Beyond the data the curve keeps rising, but timidly.
    slope = float(line.weights[0])
    return Calibration(
        np.r_[centres[0] - 5, centres, centres[-1] + 2],
        np.r_[logits[0] - 5 * slope, logits, logits[-1] + slope],
    )


def roc_auc(scores: Array, labels: Array, counts: Array) -> float:
    """The chance that a positive outscores a negative, with a tie counting half."""
    level = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (np.bincount(level, counts * side) for side in (labels, ~labels))
    beaten = np.cumsum(negatives) - negatives / 2
    return float(positives @ beaten / (positives.sum() * negatives.sum()))
