"""The matcher against the model-labelled pairs, cross-validated by topic.

python -m benchmarks.matching [--fit] [--alerts]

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

import numpy as np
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


def fit(whole, bare, grades, briefness):
    """Ridge on the grades, which say more than hit or miss. Then one logistic scale, which also
    sees each card cut to its statement and so learns how much briefness inflates a score."""
    evidence = whole * ~briefness
    ridge = make_pipeline(StandardScaler(), Ridge(RIDGE)).fit(evidence, np.clip(grades, 3, 7))
    parts = np.column_stack([ridge[1].coef_ / ridge[0].scale_, briefness])
    hits = np.tile(grades >= HIT_SCORE, 2)
    scale = LogisticRegression(C=100).fit(np.vstack([whole, bare]) @ parts, hits)
    return parts @ scale.coef_[0], scale.intercept_[0]


def cross_validated(whole, bare, grades, briefness, topics):
    """The scores of whole cards and of bare statements, each topic's by a fit to the others."""
    logits = np.zeros((2, len(grades)))
    for topic in set(topics):
        held = topics == topic
        weights, bias = fit(whole[~held], bare[~held], grades[~held], briefness)
        logits[:, held] = np.array([whole[held], bare[held]]) @ weights + bias
    return 1 / (1 + np.exp(-logits))


def quality(scores, hits, owners):
    groups = [owners == owner for owner in sorted(set(owners[hits]))]
    found = [hits[group][np.argsort(-scores[group])[:5]].any() for group in groups]
    return (
        f"average precision {average_precision_score(hits, scores):.3f}, "
        f"a hit in the top five for {sum(found)}/{len(found)} = {np.mean(found):.0%}"
    )


def pair_features(labelled, papers, embedder, readings):
    rows = []
    for item in labelled:
        question = matcher.PreparedCard(item.card)
        for paper_id in item.scores:
            by_words = question.by_words(matcher.TermVector.of_paper(papers[paper_id]))
            rows.append((by_words, by_words | question.by_meaning(embedder, readings[paper_id])))
    return dict(zip(("words", "meaning"), zip(*rows, strict=True), strict=True))


def matrix(rows):
    return np.array([list(row.values()) for row in rows])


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
    owners = np.array([n for n, _, _ in pairs])
    topics = np.array([item.topic for _, item, _ in pairs])
    grades = np.array([item.scores[id] for _, item, id in pairs])
    hits = grades >= HIT_SCORE
    readings = {id: read(embedder, papers[id].text) for _, _, id in pairs}
    cards = [read(embedder, item.card.text) for item in labelled]
    cosines = np.array([cards[n].whole @ readings[id].whole for n, _, id in pairs])
    print(f"embedding cosine: {quality(cosines, hits, owners)}")
    texts = [papers[id].text for _, _, id in pairs]
    for name, scores in word_cosines([whole_text(item.card) for item in labelled], texts, owners):
        print(f"{name}: {quality(scores, hits, owners)}")

    bare = [replace(item, card=Card(statement=item.card.statement)) for item in labelled]
    bare_features = pair_features(bare, papers, embedder, readings)
    models, precisions = {}, {}
    for name, rows in pair_features(labelled, papers, embedder, readings).items():
        briefness = np.array([feature == matcher.BRIEFNESS for feature in rows[0]])
        data = matrix(rows), matrix(bare_features[name]), grades, briefness
        scores, from_bare = cross_validated(*data, topics)
        precisions[name] = average_precision_score(hits, scores)
        print(f"{name}: {quality(scores, hits, owners)}")
        untuned = StandardScaler().fit_transform(matrix(rows)[:, ~briefness]).sum(axis=1)
        print(f"  with equal weights: {quality(untuned, hits, owners)}")
        print(f"  from the statement alone: {quality(from_bare, hits, owners)}")
        for threshold in (SHORTLIST_SCORE, ALERT_SCORE):
            for label, passed in (("", scores >= threshold), (" (alone)", from_bare >= threshold)):
                print(
                    f"  at {threshold}{label}: {hits[passed].sum()} hits among {passed.sum()}, "
                    f"{passed[hits].mean():.0%} of all hits"
                )
        weights, bias = fit(*data)
        models[name] = {**dict(zip(rows[0], weights.round(4), strict=True)), "bias": round(bias, 4)}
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
    labelled = read_labelled_pairs(SHARED / "benchmarks/matching/hypotheses.jsonl")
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
