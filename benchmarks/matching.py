"""The matcher against the model-labelled pairs, cross-validated by topic.

python -m benchmarks.matching [--fit] [--alerts]

`matching_cards.json` holds twenty of the hypotheses as a model rewrote them by the app's prompt for
cards. They keep their model-labelled papers.

`--fit` rewrites the two files in resources/. `--alerts` replays the corpus after the hypotheses.
"""

import json
import lzma
import math
import sys
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.thresholds import at_least, require
from ckm_desktop.core.hypothesis import CARD_FIELDS, Card
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.settings import EmbedderChoice
from ckm_desktop.core.verdict import HIT_SCORE, SHORTLIST_SCORE
from ckm_desktop.evaluation.judge_check import read_labelled_pairs
from ckm_desktop.hypotheses import matcher
from ckm_desktop.hypotheses.shortlist import ALERT_SCORE
from ckm_desktop.text import weighting
from ckm_desktop.text.alignment import read
from ckm_desktop.text.embedders import embedder_for
from ckm_desktop.text.words import terms
from tests.support.shared import SHARED

RESOURCES = Path(__file__).parents[1] / "resources"
LABELLED = SHARED / "benchmarks/matching/hypotheses.jsonl"
REWRITTEN = Path(__file__).with_name("matching_cards.json")
RARITY_BEFORE = date(2024, 1, 1)  # so that no backtest window lies within the table's papers
RAREST = 1 / 3000  # a term in a smaller share of abstracts counts as this rare
RIDGE = 200
LEAST_PRECISION = {"words": 0.55, "meaning": 0.6}
REPLAYED = 60  # papers kept for each hypothesis; far more than raise an alert


def corpus():
    for path in sorted((SHARED / "corpus").glob("*.jsonl.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                published = date.fromisoformat(row["published"])
                yield Paper(row["id"], row["title"], row["abstract"], published)


def write_rarity(papers):
    early = [paper for paper in papers if paper.published < RARITY_BEFORE]
    holders = Counter(term for paper in early for term in set(terms(paper.text)))
    table = np.full(weighting.BUCKETS, round(-math.log(RAREST) * weighting.STEPS), np.uint8)
    for term, count in holders.items():
        steps = round(math.log(len(early) / count) * weighting.STEPS)
        table[weighting.bucket(term)] = min(int(table[weighting.bucket(term)]), steps)
    np.savez_compressed(RESOURCES / weighting.TABLE_FILE, rarity=table)


def rewritten(labelled):
    cards = json.loads(REWRITTEN.read_text(encoding="utf-8"))
    ids = (json.loads(line)["id"] for line in LABELLED.read_text(encoding="utf-8").splitlines())
    return [
        replace(item, card=replace(item.card, **cards[key]))
        for key, item in zip(ids, labelled, strict=True)
        if key in cards
    ]


class Pairs(NamedTuple):
    """A row for each pair: the features of its whole card and of the statement alone."""

    whole: np.ndarray
    bare: np.ndarray
    grades: np.ndarray
    topics: np.ndarray

    def without(self, topic):
        return Pairs(*(column[self.topics != topic] for column in self))


def fit(names, pairs, rewrites):
    """Ridge on the grades, which say more than hit or miss. Then one logistic scale, which also
    sees each card cut to its statement and so learns how much briefness inflates a score. Last,
    the weight of a particular card makes the rewritten cards' scores add up to their hits."""
    briefness, particular = (
        np.array(names) == name for name in (matcher.BRIEFNESS, matcher.PARTICULAR)
    )
    evidence = pairs.whole * ~(briefness | particular)
    ridge = make_pipeline(StandardScaler(), Ridge(RIDGE)).fit(evidence, np.clip(pairs.grades, 3, 7))
    parts = np.column_stack([ridge[1].coef_ / ridge[0].scale_, briefness])
    hits = np.tile(pairs.grades >= HIT_SCORE, 2)
    scale = LogisticRegression(C=100).fit(np.vstack([pairs.whole, pairs.bare]) @ parts, hits)
    weights, bias = parts @ scale.coef_[0], scale.intercept_[0]

    def surplus(weight):
        scores = expit(rewrites.whole @ (weights + weight * particular) + bias)
        return scores.sum() - (rewrites.grades >= HIT_SCORE).sum()

    return weights + brentq(surplus, -10, 10) * particular, bias


def cross_validated(names, pairs, rewrites):
    """The scores of whole cards, statements and rewritten cards, by a fit to the other topics."""
    tested = (
        (pairs.whole, pairs.topics),
        (pairs.bare, pairs.topics),
        (rewrites.whole, rewrites.topics),
    )
    scores = [np.zeros(len(rows)) for rows, _ in tested]
    for topic in set(pairs.topics):
        weights, bias = fit(names, pairs.without(topic), rewrites.without(topic))
        for (rows, topics), found in zip(tested, scores, strict=True):
            found[topics == topic] = expit(rows[topics == topic] @ weights + bias)
    return scores


def quality(scores, hits, owners):
    groups = [owners == owner for owner in sorted(set(owners[hits]))]
    found = [hits[group][np.argsort(-scores[group])[:5]].any() for group in groups]
    return (
        f"average precision {average_precision_score(hits, scores):.3f}, "
        f"a hit in the top five for {sum(found)}/{len(found)} = {np.mean(found):.0%}"
    )


def show(label, scores, hits, owners):
    print(f"{label}: {quality(scores, hits, owners)}")
    for threshold in (SHORTLIST_SCORE, ALERT_SCORE):
        passed = scores >= threshold
        print(
            f"    at {threshold}: {hits[passed].sum()} hits among {passed.sum()}, "
            f"{passed[hits].mean():.0%} of all hits"
        )


def pair_features(labelled, papers, embedder, readings):
    rows = []
    for item in labelled:
        question = matcher.PreparedCard(item.card)
        for paper_id in item.scores:
            by_words = question.by_words(matcher.TermVector.of_paper(papers[paper_id]))
            rows.append((by_words, by_words | question.by_meaning(embedder, readings[paper_id])))
    return dict(zip(("words", "meaning"), zip(*rows, strict=True), strict=True))


def pairs_by_model(labelled, *tools):
    """Each model's feature names and pairs."""
    bare = [replace(item, card=Card(statement=item.card.statement)) for item in labelled]
    whole, bare = pair_features(labelled, *tools), pair_features(bare, *tools)
    grades = np.array([grade for item in labelled for grade in item.scores.values()])
    topics = np.array([item.topic for item in labelled for _ in item.scores])
    return {
        name: (list(rows[0]), Pairs(matrix(rows), matrix(bare[name]), grades, topics))
        for name, rows in whole.items()
    }


def matrix(rows):
    return np.array([list(row.values()) for row in rows])


def owners_of(labelled):
    return np.array([number for number, item in enumerate(labelled) for _ in item.scores])


def whole_text(card):
    return " ".join([card.statement, *(getattr(card, name) for name in CARD_FIELDS)])


def word_cosines(cards, texts, owners):
    """Unfitted baselines on the whole card and the whole paper, by name. `texts` has one a pair."""
    documents = [*cards, *dict.fromkeys(texts)]
    for name, weigher in {
        "TF-IDF cosine": TfidfVectorizer(stop_words="english", sublinear_tf=True),
        "stemmed TF-IDF cosine": TfidfVectorizer(analyzer=terms, sublinear_tf=True),
        "cosine of stemmed log counts": TfidfVectorizer(
            analyzer=terms, sublinear_tf=True, use_idf=False
        ),
    }.items():
        weigher.fit(documents)
        products = weigher.transform(cards)[owners].multiply(weigher.transform(texts))
        yield name, np.asarray(products.sum(axis=1)).ravel()


def measure(labelled, papers, embedder):
    """Print the figures, and return the weights fitted to all topics with their precisions."""
    pairs = [(n, item, id) for n, item in enumerate(labelled) for id in item.scores]
    owners = owners_of(labelled)
    hits = np.array([item.scores[id] >= HIT_SCORE for _, item, id in pairs])
    readings = {id: read(embedder, papers[id].text) for _, _, id in pairs}
    cards = [read(embedder, item.card.text) for item in labelled]
    cosines = np.array([cards[n].whole @ readings[id].whole for n, _, id in pairs])
    print(f"embedding cosine: {quality(cosines, hits, owners)}")
    texts = [papers[id].text for _, _, id in pairs]
    for name, scores in word_cosines([whole_text(item.card) for item in labelled], texts, owners):
        print(f"{name}: {quality(scores, hits, owners)}")

    again, tools = rewritten(labelled), (papers, embedder, readings)
    rewritten_pairs = pairs_by_model(again, *tools)
    models, precisions = {}, {}
    for name, (features, data) in pairs_by_model(labelled, *tools).items():
        _, rewrites = rewritten_pairs[name]
        scores, from_bare, from_rewrites = cross_validated(features, data, rewrites)
        precisions[name] = average_precision_score(hits, scores)
        show(name, scores, hits, owners)
        show("  from the statement alone", from_bare, hits, owners)
        show("  rewritten cards", from_rewrites, rewrites.grades >= HIT_SCORE, owners_of(again))
        weights, bias = fit(features, data, rewrites)
        models[name] = dict(zip(features, weights.round(4), strict=True), bias=round(bias, 4))
    return models, precisions


def replay_alerts(labelled, papers, embedder):
    """Every later paper of the corpus is checked, not only the topic's, so this is a ceiling."""
    start = max(item.generated for item in labelled)
    later = [paper for paper in papers.values() if paper.published > start]
    weeks = (max(paper.published for paper in later) - start).days / 7 * len(labelled)
    found = matcher.overlaps([item.card for item in labelled], later, embedder, REPLAYED)
    grades = [
        [item.scores.get(overlap.paper_id) for overlap in best if overlap.score >= ALERT_SCORE]
        for item, best in zip(labelled, found, strict=True)
    ]
    alerts = [grade for each in grades for grade in each]
    true = sum(grade is not None and grade >= HIT_SCORE for grade in alerts)
    unlabelled = alerts.count(None)
    print(
        f"{len(later):,} later papers, {weeks:.0f} hypothesis-weeks: {len(alerts)} alerts "
        f"(at most {max(map(len, grades))} for one hypothesis), {true} labelled hits, "
        f"{len(alerts) - true - unlabelled} labelled misses, {unlabelled} unlabelled; "
        f"at most {(len(alerts) - true) / weeks:.4f} false alerts per hypothesis and week"
    )


def main():
    embedder = embedder_for(EmbedderChoice())
    if not embedder.ready:
        embedder.download()
    labelled = read_labelled_pairs(LABELLED)
    papers = {paper.id: paper for paper in corpus()}
    if "--fit" in sys.argv:
        write_rarity(papers.values())
    models, precisions = measure(labelled, papers, embedder)
    if "--fit" in sys.argv:
        (RESOURCES / matcher.WEIGHTS_FILE).write_text(json.dumps(models, indent=2) + "\n")
    if "--alerts" in sys.argv:
        replay_alerts(labelled, papers, embedder)
    require(
        at_least(f"Average precision by {name}", precisions[name], least)
        for name, least in LEAST_PRECISION.items()
    )


if __name__ == "__main__":
    main()
