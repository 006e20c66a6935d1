import numpy as np
from sklearn.metrics import ndcg_score, precision_recall_fscore_support, roc_auc_score


class Ranking:
    """Ties are broken at random."""

    def __init__(self, scores, labels):
        shuffled = np.random.default_rng(0).permutation(len(scores))
        self.order = shuffled[np.argsort(-scores[shuffled])]
        self.labels = labels[self.order]

    def average_precision(self, weights=None, missed=0):
        weights = np.ones(len(self.order)) if weights is None else weights[self.order]
        hits = weights[self.labels]
        precision = np.cumsum(hits) / np.maximum(np.cumsum(weights)[self.labels], 1)
        return float(hits @ precision / (hits.sum() + missed))

    def auc(self):
        negatives = np.cumsum(~self.labels)
        return float(1 - negatives[self.labels].mean() / negatives[-1])


def counted_precision(scores, labels):
    """Average precision of whole-number scores, without a sort. Ties share a precision."""
    pairs, hits = (np.bincount(scores, weights)[::-1] for weights in (None, labels))
    return float(hits @ (np.cumsum(hits) / np.cumsum(pairs)) / hits.sum())


def ratio_interval(ours, theirs, first, second, resamples=20):
    """A 90% interval for the ratio of average precisions, resampling concepts."""
    random, ratios = np.random.default_rng(0), []
    for _ in range(resamples):
        drawn = random.poisson(1, second.max() + 1).astype(np.float32)
        weights = drawn[first] * drawn[second]
        ratios.append(ours.average_precision(weights) / theirs.average_precision(weights))
    return np.quantile(ratios, [0.05, 0.95])


def matched_groups(popularity, labels):
    """Fifty bands of popularity with equal positives, each with as many as 3,000 negatives."""
    edges = np.quantile(popularity[labels], np.linspace(0, 1, 51))
    band, random = np.searchsorted(edges, popularity), np.random.default_rng(0)
    groups = []
    for rows in (np.flatnonzero(band == n) for n in range(1, 51)):
        positives, negatives = rows[labels[rows]], rows[~labels[rows]]
        if len(positives) and len(negatives):
            groups.append(np.r_[positives, random.permutation(negatives)[:3_000]])
    return groups


def matched_auc(scores, labels, groups):
    return np.mean([roc_auc_score(labels[rows], scores[rows]) for rows in groups])


def reliability(probabilities, labels):
    """(pairs, mean forecast, share linked) for each tenth of the probability scale in use."""
    bins = (probabilities * 10).astype(int)
    chosen = [bins == n for n in np.unique(bins)]
    return [(rows.sum(), probabilities[rows].mean(), labels[rows].mean()) for rows in chosen]


def calibration_error(probabilities, labels):
    rows = reliability(probabilities, labels)
    return sum(pairs * abs(said - seen) for pairs, said, seen in rows) / len(labels)


def relation_quality(scores, chosen, labels):
    """Over the relations that occur. nDCG is over the pairs with a typed relation."""
    occurring, typed = np.flatnonzero(labels.any(axis=0)), labels.any(axis=1)
    figures = [
        precision_recall_fscore_support(
            labels, chosen, labels=occurring, average=average, zero_division=0
        )
        for average in ("macro", "weighted")
    ]
    macro, weighted = ("/".join(f"{value:.3f}" for value in row[:3]) for row in figures)
    gain = ndcg_score(labels[typed], scores[typed])
    return f"macro P/R/F1 {macro}, weighted {weighted}, nDCG {gain:.3f}"
