"""Whether, by which relation and why: the forecaster beside its baselines at rolling cutoffs."""

import time
from datetime import date

import click
import numpy as np
from dateutil.relativedelta import relativedelta

from benchmarks.forecasts import measures, papers
from benchmarks.forecasts.measures import Ranking
from benchmarks.thresholds import at_least, at_most
from ckm_desktop.core.forecast import ConceptEdits
from ckm_desktop.forecast import model as history
from ckm_desktop.forecast import signals
from ckm_desktop.forecast.explanations import Neighbourhood
from ckm_desktop.forecast.facts import stated_facts
from ckm_desktop.forecast.graph import Graph, incidence, read_papers
from ckm_desktop.forecast.model import fit_from, train
from ckm_desktop.forecast.relations import stated_between
from ckm_desktop.forecast.scan import Scan, paper_sentences
from ckm_desktop.forecast.signals import SIGNALS, TEXT_SIGNALS, Signals
from ckm_desktop.forecast.snapshot import facts_among

CASES = ["cs.CL:2023-06-30", "cs.CL:2024-06-30", "cs.CL:2025-06-30"]
CASES += ["VIS:2008-12-31", "VIS:2014-12-31", "VIS:2020-12-31"]
SAGE_CONCEPTS = 800
LEAST_GAIN, MOST_CALIBRATION_ERROR, LEAST_PATH_GAIN = 1.15, 0.05, 2


class Trial:
    """A fit through the cutoff, every unlinked pair of its concepts, and what became of each."""

    def __init__(self, library, cutoff):
        past = [paper for paper in library if paper.published <= cutoff]
        graph, prose = read_papers(past, ConceptEdits())
        months = history.choose_horizon(graph)
        self.origins = list(history.past_origins(graph, prose, months))
        self.model = model = fit_from(graph, prose, months, self.origins)

        end = cutoff + relativedelta(months=months)
        scan = Scan(paper_sentences(paper) for paper in library if cutoff < paper.published <= end)
        found = graph.vocabulary.mentions(scan)
        shape = scan.documents, len(graph.vocabulary.concepts)
        mentions = incidence(scan.document_at(found.start), found.phrase, shape)
        self.future = Graph(graph.vocabulary, None, None, mentions, stated_facts(scan, found))
        self.linked = together(mentions[:, model.snapshot.concepts])

        text = np.isin(SIGNALS, TEXT_SIGNALS)
        self.branches = {"graph branch alone": ~text, "text branch alone": text}
        weights = np.column_stack(
            [model.weights, *(train(self.origins, c) for c in self.branches.values())]
        )
        every = model.signals.of_unlinked(np.ones(model.snapshot.size, bool))
        blocks = [(a, b, values @ weights) for a, b, values in every]
        self.first, self.second, self.scores = map(np.concatenate, zip(*blocks, strict=True))
        self.labels = self.linked[self.first, self.second]

    def recent(self, months):
        graph = self.model.graph
        return graph.mentions[graph.papers_through(history.months_before(graph.last_day, months)) :]

    def baselines(self):
        model, first, second = self.model, self.first, self.second
        concepts, vectors = model.snapshot.concepts, model.snapshot.vectors
        half, whole = (
            self.recent(months)[:, concepts] for months in (model.months // 2, model.months)
        )
        ever, lately = (
            together(m).astype(np.float32) for m in (model.graph.mentions[:, concepts], half)
        )

        def product(values):
            return values[first] * values[second]

        def allocation(edges):
            return ((edges / np.maximum(edges.sum(axis=0), 1)) @ edges)[first, second]

        return {
            "random": np.zeros(len(first)),
            "degree product": product(ever.sum(axis=0)),
            "recent degree product": product(together(whole).sum(axis=0)),
            "recent paper counts": product(half.sum(axis=0)),
            "decayed paper counts": model.signals.popularity(first, second),
            "common neighbours": (ever @ ever.T)[first, second],
            "resource allocation": allocation(ever),
            "recent resource allocation": allocation(lately),
            "text cosine": (vectors @ vectors.T)[first, second],
        }


def together(mentions):
    linked = (mentions.T @ mentions).astype(bool).toarray()
    np.fill_diagonal(linked, False)
    return linked


def report_whether(trial, baselines):
    labels, scores = trial.labels, trial.scores[:, 0]
    methods = {**baselines, **dict(zip(trial.branches, trial.scores.T[1:], strict=True))}
    methods["forecaster"] = scores
    groups = measures.matched_groups(baselines["decayed paper counts"], labels)
    rankings = {name: Ranking(values, labels) for name, values in methods.items()}
    precision = {name: ranking.average_precision() for name, ranking in rankings.items()}
    print(f"  {'':28}    AP  P@50    AUC  matched AUC")
    for name, ranking in rankings.items():
        print(
            f"  {name:28} {precision[name]:.3f}  {ranking.labels[:50].mean():.2f}"
            f"  {ranking.auc():.3f}  {measures.matched_auc(methods[name], labels, groups):.3f}"
        )
    best = max(baselines, key=precision.get)
    ours = rankings["forecaster"]
    low, high = measures.ratio_interval(ours, rankings[best], trial.first, trial.second)
    print(
        f"  AP over {best}: {precision['forecaster'] / precision[best]:.2f} ({low:.2f}-{high:.2f})"
    )

    defined = np.array([bool(c.acronym) and c.papers >= 8 for c in trial.model.concepts])
    subset = (defined[trial.first] & defined[trial.second]).astype(np.float32)
    if subset @ labels >= 30:
        theirs = max(rankings[name].average_precision(subset) for name in baselines)
        ratio = ours.average_precision(subset) / theirs
        print(f"  among the {defined.sum()} concepts with an acronym and eight papers: {ratio:.2f}")
    report_whole_vocabulary(trial, ours)
    gain = precision["forecaster"] / precision[best]
    return at_least("average precision, times the best baseline", gain, LEAST_GAIN)


def report_whole_vocabulary(trial, ours):
    """The baseline also ranks the concepts past the forecaster's cap, whose links it misses."""
    graph = trial.model.graph
    free = np.triu(~together(graph.mentions), 1)
    labels = together(trial.future.mentions)[free]
    counts = trial.recent(trial.model.months // 2).sum(axis=0)
    theirs = measures.counted_precision(np.outer(counts, counts)[free].astype(int), labels)
    missed = labels.sum() - trial.labels.sum()
    print(
        f"  over all {len(counts):,} concepts: recall {trial.labels.sum() / labels.sum():.2f},"
        f" AP {ours.average_precision(missed=missed) / theirs:.2f} times recent paper counts'"
    )


def report_sage(trial):
    from benchmarks.forecasts.sage import sage_scores

    snapshot = trial.model.snapshot
    rows = np.sort(np.argsort(-snapshot.share, kind="stable")[:SAGE_CONCEPTS])
    inside = np.isin(trial.first, rows) & np.isin(trial.second, rows)
    pair = (np.searchsorted(rows, side[inside]) for side in (trial.first, trial.second))
    theirs = sage_scores(trial.model.graph, snapshot.concepts[rows], trial.model.months, *pair)
    ours, labels = trial.scores[inside, 0], trial.labels[inside]
    methods = {"GraphSAGE-Transformer": theirs, "forecaster": ours, "3:1 blend": 3 * ours + theirs}
    found = [f"{name} {Ranking(s, labels).average_precision():.3f}" for name, s in methods.items()]
    print(f"  AP among the {len(rows)} liveliest concepts:", ", ".join(found))


def report_calibration(trial):
    model, papers = trial.model, trial.future.mentions.shape[0]
    probability = model.calibrated.link.probability
    brier = np.mean((probability(trial.scores[:, 0]) - trial.labels) ** 2)
    print(f"  Brier {brier:.5f}; prevalence alone {trial.labels.var():.5f}")
    listed = signals.varied(model.best, model.concepts, model.snapshot, 1_000, 3)
    top = model.best[:1_000]
    informed = Signals(model.snapshot, papers)
    print(f"  {model.volume:,.0f} papers expected, {papers:,} came")
    for name, pairs in (("top 1,000", top), (f"first {len(listed):,} listed", listed)):
        pair = pairs["first"], pairs["second"]
        said, seen = probability(pairs["score"]), trial.linked[pair]
        knowing = probability(informed.of(*pair) @ model.weights)
        print(
            f"  ECE {measures.calibration_error(said, seen):.3f}, {name}"
            f" ({measures.calibration_error(knowing, seen):.3f} given the true volume):",
            *(f"{p:.2f}>{y:.2f} ({n})" for n, p, y in measures.reliability(said, seen)),
        )
    seen = trial.linked[top["first"], top["second"]]
    error = measures.calibration_error(probability(top["score"]), seen)
    return at_most("calibration error of the top 1,000", error, MOST_CALIBRATION_ERROR)


def report_relations(trial):
    model, pair = trial.model, (trial.first[trial.labels], trial.second[trial.labels])
    facts = facts_among(trial.future, model.snapshot.concepts, 0, np.inf)
    labels = stated_between(facts, *pair)
    print(f"  {labels.any(axis=1).sum():,} of {len(labels):,} new links have a typed relation")
    if labels.sum() >= 10:
        relations = model.calibrated.new_links
        scores = relations.probabilities(model.relation_signals.of(*pair))
        usual = np.broadcast_to(model.snapshot.roles.sum(axis=(0, 2)), labels.shape)
        # A relation too rare to learn is ranked by how often it has been stated.
        ranked = scores + usual * 1e-12
        chosen = scores >= relations.thresholds
        r = usual[0].argmax()
        print(f"    AUC for the commonest relation {Ranking(scores[:, r], labels[:, r]).auc():.3f}")
        typed = labels.any(axis=1)
        for name, ranks, named in (("forecaster", ranked, chosen), ("commonest", usual, None)):
            first = ranks == ranks.max(axis=1, keepdims=True)
            every = measures.relation_quality(ranks, first if named is None else named, labels)
            stated = measures.relation_quality(ranks[typed], first[typed], labels[typed])
            print(f"    {name}, all new links: {every}\n    {name}, the typed ones: {stated}")


def random_route(model, like, random):
    links = model.snapshot.dense_links
    while True:
        route = [like[0]]
        for _ in like[1:-1]:
            route.append(int(random.choice(np.flatnonzero(links[route[-1]]))))
        if links[route[-1], like[-1]] and len({*route, like[-1]}) == len(like):
            return (*route, like[-1])


def report_explanations(trial):
    model, random, falls, seconds = trial.model, np.random.default_rng(0), [], []
    listed = signals.varied(model.best, model.concepts, model.snapshot, 50, 3)
    for first, second, _ in listed.tolist():
        start = time.process_time()
        around = Neighbourhood(model, first, second)
        top = [path.route for path in around.strongest(5)]
        seconds.append(time.process_time() - start)
        drawn = [random_route(model, route, random) for route in top]
        falls.append((around.necessity(top), around.necessity(drawn)))
    top, drawn = np.mean(falls, axis=0)
    print(
        f"  logit's fall without the top five paths {top:.3f}, without random ones of their lengths"
        f" {drawn:.3f}: {top / drawn:.1f} times; {np.median(seconds) * 1000:.0f} ms to find them"
    )
    return at_least("necessity of the paths, times random ones", top / drawn, LEAST_PATH_GAIN)


@click.command()
@click.argument("cases", nargs=-1)
@click.option("--sage/--no-sage", default=True, help="Needs PyTorch.")
def links(cases, sage):
    """Each case is FIELD:CUTOFF, the field an arXiv category or VIS."""
    figures = []
    for case in cases or CASES:
        name, cutoff = case.split(":")
        trial = Trial(papers.field(name), date.fromisoformat(cutoff))
        model = trial.model
        print(
            f"{case}: {model.snapshot.papers:,} papers, {model.snapshot.size:,} concepts,"
            f" {model.months} months, {model.method}; {trial.labels.sum():,} of"
            f" {len(trial.labels):,} pairs become linked ({trial.labels.mean():.2%})"
        )
        found = [report_whether(trial, trial.baselines())]
        if sage:
            report_sage(trial)
        if model.calibrated:
            found.append(report_calibration(trial))
            report_relations(trial)
        found.append(report_explanations(trial))
        figures += [figure._replace(name=f"{case}, {figure.name}") for figure in found]
    return figures
