"""Sentence roles: accuracy and speed. With `fit`, it first rewrites the shipped weights.

python -m benchmarks.roles [fit]

The data is CSAbstruct (github.com/allenai/sequential_sentence_classification) and the structured
abstracts of github.com/jayded/evidence-inference, whose headings serve as labels and are hidden
from the classifier. Settings were chosen on CSAbstruct's train and dev parts alone.
"""

import json
import lzma
import sys
import time
from collections import Counter
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize

from benchmarks.thresholds import at_least, require
from ckm_desktop.core.bundled import resource
from ckm_desktop.text.roles import (
    ROLES,
    WEIGHTS,
    SentenceRole,
    features,
    in_context,
    roles,
    split_heading,
)
from ckm_desktop.text.sentences import sentences
from tests.support.shared import SHARED

LEAST_ACCURACY = 0.78
FITTED_TRIALS, SCORED_TRIALS = 700, 500
FEWEST_USES = 3
RIDGE = 1.5
NETWORKS, UNITS, EPOCHS, DECAY = 5, 32, 25, 0.1


class Labelled(NamedTuple):
    sentences: list
    roles: list
    agreement: list  # among the annotators of each sentence


def records(name):
    with lzma.open(SHARED / "benchmarks" / name, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def csabstruct(part):
    return [
        Labelled(row["sentences"], [SentenceRole(label) for label in row["labels"]], row["confs"])
        for row in records(f"sentences/roles-{part}.jsonl.xz")
    ]


def trials():
    """Those with an aim under its own heading, so that "Background" means background."""
    found = []
    for row in records("medicine/trials.jsonl.xz"):
        parts = [split_heading(sentence) for sentence in sentences(row["abstract"])]
        labels = []
        for heading, _ in parts:
            labels.append(heading or (labels[-1] if labels else None))
        if None not in labels and {
            SentenceRole.OBJECTIVE,
            SentenceRole.METHOD,
            SentenceRole.RESULT,
        } <= set(labels):
            found.append(Labelled([body for _, body in parts], labels, [0.6] * len(labels)))
    np.random.default_rng(0).shuffle(order := np.arange(len(found)))
    return [found[n] for n in order]


def fit(abstracts):
    said = [features(sentence) for each in abstracts for sentence in each.sentences]
    uses = Counter(feature for each in said for feature in each)
    names = sorted(name for name, count in uses.items() if count >= FEWEST_USES)
    matrix = normalize(CountVectorizer(analyzer=list, vocabulary=names).transform(said))
    labels = np.array([ROLES.index(role) for each in abstracts for role in each.roles])
    weights = np.concatenate([each.agreement for each in abstracts]) ** 2
    weights /= weights.mean()
    lengths = [len(each.sentences) for each in abstracts]
    targets = 3 * np.eye(len(ROLES))[labels]

    # The network must learn from scores as unsure as those of unseen abstracts.
    unseen = cross_val_predict(
        Ridge(RIDGE),
        matrix,
        targets,
        groups=np.repeat(np.arange(len(lengths)), lengths),
        cv=GroupKFold(8),
        params={"sample_weight": weights},
    )
    linear = Ridge(RIDGE).fit(matrix, targets, weights)
    inputs = np.vstack([in_context(part) for part in np.split(unseen, np.cumsum(lengths)[:-1])])
    networks = [
        MLPClassifier((UNITS,), alpha=DECAY, max_iter=EPOCHS, random_state=seed).fit(
            inputs, labels, weights
        )
        for seed in range(NETWORKS)
    ]
    # Side by side, the networks are one wider network that averages their outputs.
    output_bias = sum(each.intercepts_[1] for each in networks)
    return {
        "features": np.frombuffer("\n".join(["", *names]).encode(), np.uint8),
        "words": np.vstack([linear.intercept_, linear.coef_.T]).astype(np.float16),
        "hidden": np.hstack([np.vstack([n.coefs_[0], n.intercepts_[0]]) for n in networks]),
        "output": np.vstack([*(each.coefs_[1] for each in networks), output_bias]) / NETWORKS,
    }


def accuracy(abstracts):
    pairs = (zip(roles(each.sentences), each.roles, strict=True) for each in abstracts)
    return np.mean([found == label for each in pairs for found, label in each])


def main(arguments):
    medical = trials()
    if arguments == ["fit"]:
        fitted = fit([*csabstruct("train"), *csabstruct("dev"), *medical[:FITTED_TRIALS]])
        np.savez_compressed(str(resource(WEIGHTS)), **fitted)
    test = csabstruct("test")
    reached = accuracy(test)
    print(f"CSAbstruct's test part: {reached:.1%}")
    print(
        f"Unseen trials, headings hidden: {accuracy(medical[FITTED_TRIALS:][-SCORED_TRIALS:]):.1%}"
    )
    start = time.process_time()
    accuracy(test)
    print(f"{len(test) / (time.process_time() - start):,.0f} abstracts a second")
    require([at_least("Accuracy on CSAbstruct", reached, LEAST_ACCURACY)])


if __name__ == "__main__":
    main(sys.argv[1:])
