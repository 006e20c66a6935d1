"""Other tools' ranking methods, reimplemented with the app's embedding model.

Each takes a topic's name and its seeds, and scores every paper.
"""

from functools import cache

import numpy as np
from scipy.sparse import vstack
from scipy.stats import zscore
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from ckm_desktop.core.job import Job
from ckm_desktop.text.words import terms

NEGATIVES = 5000  # drawn at random
FEEDBACK_PAPERS = 20
FEEDBACK_WEIGHT = 0.2  # beside 1 for the name and for each seed
DOUBTFUL_PAPERS = 300  # ranked too high by the first pass to serve as negatives


def reciprocal_ranks(*scorings):
    return sum(1 / (61 + np.argsort(np.argsort(-scores))) for scores in scorings)


class Peers:
    def __init__(self, workspace, papers):
        self.workspace = workspace
        self.ids = np.array([paper.id for paper in papers])
        texts = [paper.text for paper in papers]
        self.counter = CountVectorizer(analyzer=terms)
        self.counts = self.counter.fit_transform(texts).tocsc()
        self.lengths = np.asarray(self.counts.sum(axis=1))
        self.weigher = TfidfVectorizer(
            ngram_range=(1, 2), stop_words="english", sublinear_tf=True, min_df=5, max_df=0.1,
            max_features=20_000,
        )  # fmt: skip
        self.tfidf = self.weigher.fit_transform(texts)
        self.vectors = workspace.vectors.of_papers(papers, Job())
        # Each is asked again for its fused variants.
        self.svm, self.logistic = cache(self.svm), cache(self.logistic)

    def ranking(self, method, item, count):
        seeds = tuple(self.workspace.notebook.papers.many(item["seeds"][:count]))
        return self.ids[np.argsort(-method(item["topic"], seeds), kind="stable")]

    def fused(self, *methods):
        return lambda name, seeds: reciprocal_ranks(*(method(name, seeds) for method in methods))

    def bm25(self, name, _):
        counts = self.counts[:, self.counter.transform([name]).indices].toarray()
        holders = (counts > 0).sum(axis=0)
        rarity = np.log(1 + (len(counts) - holders + 0.5) / (holders + 0.5))
        saturation = 1.5 * (0.25 + 0.75 * self.lengths / self.lengths.mean())
        return (counts / (counts + saturation)) @ rarity

    def cosine(self, name, _):
        return self.vectors @ self.workspace.vectors.of_texts([name], Job())[0]

    def by_name(self, name, seeds):
        return reciprocal_ranks(self.bm25(name, seeds), self.cosine(name, seeds))

    def svm(self, _, seeds):
        labels = np.r_[np.ones(len(seeds)), np.zeros(len(self.ids))]
        rows = vstack([self.weigher.transform([seed.text for seed in seeds]), self.tfidf])
        svm = LinearSVC(C=0.01, class_weight="balanced").fit(rows, labels)
        return svm.decision_function(self.tfidf)

    def similarity(self, _, seeds):
        recency = 1 / (1 + np.log10(np.arange(len(seeds)) + 1))
        return self.vectors @ self.workspace.vectors.of_papers(seeds, Job()).T @ recency

    def logistic(self, _, seeds):
        others = np.random.default_rng(0).choice(len(self.ids), NEGATIVES, replace=False)
        rows = np.vstack([self.workspace.vectors.of_papers(seeds, Job()), self.vectors[others]])
        labels = np.r_[np.ones(len(seeds)), np.zeros(len(others))]
        logistic = LogisticRegression(C=0.1, class_weight="balanced").fit(rows, labels)
        return logistic.decision_function(self.vectors)

    def feedback(self, name, seeds):
        """One logistic regression on words and one on embeddings, with their z-scores added.

        They learn from the name, the seeds and, at a low weight, the best papers of a first pass.
        """
        first_pass = self.fused(self.by_name, self.similarity) if seeds else self.by_name
        order = np.argsort(-first_pass(name, seeds), kind="stable")
        others = np.random.default_rng(0).choice(order[DOUBTFUL_PAPERS:], NEGATIVES, replace=False)
        drawn = np.r_[order[:FEEDBACK_PAPERS], others]
        liked = np.r_[np.ones(1 + len(seeds)), np.full(FEEDBACK_PAPERS, FEEDBACK_WEIGHT)]
        labels = np.r_[np.ones(len(liked)), np.zeros(NEGATIVES)]
        weights = np.r_[liked * NEGATIVES / liked.sum(), np.ones(NEGATIVES)]

        given_words = self.weigher.transform([name, *(seed.text for seed in seeds)])
        embed = self.workspace.vectors
        given_vectors = [embed.of_texts([name], Job()), embed.of_papers(seeds, Job())]
        views = (
            (vstack([given_words, self.tfidf[drawn]]), self.tfidf),
            (np.vstack([*given_vectors, self.vectors[drawn]]), self.vectors),
        )
        return sum(
            zscore(LogisticRegression(C=0.1).fit(rows, labels, weights).decision_function(every))
            for rows, every in views
        )
