"""A forecast's paths and the sentences behind them."""

from collections import Counter
from itertools import pairwise

import numpy as np

from ckm_desktop.domain.concept import TYPED_RELATIONS, Concept, Quote, Relation
from ckm_desktop.domain.forecast import Edge, Explanation, Forecast, Path
from ckm_desktop.forecast import evidence
from ckm_desktop.forecast.model import Forecaster
from ckm_desktop.forecast.paths import Neighbourhood
from ckm_desktop.forecast.questions import row_of
from ckm_desktop.forecast.scan import Array, paper_sentences
from ckm_desktop.forecast.signals import LIKENESS_COLUMNS, PATH_COLUMNS
from ckm_desktop.notebook import Notebook

PATHS_SHOWN = 5
_PAPERS_QUOTED = 8


def explain(notebook: Notebook, model: Forecaster, forecast: Forecast) -> Explanation:
    ends = [row_of(model, end.key) for end in (forecast.subject, forecast.object)]
    around = Neighbourhood(model, *ends)
    strongest = sorted(around.strongest(PATHS_SHOWN), key=lambda found: len(found.route))
    paths = [
        Path(
            tuple(model.concepts[row] for row in found.route),
            tuple(_edge(model, *step) for step in pairwise(found.route)),
            found.necessity,
            found.sufficiency,
        )
        for found in strongest
    ]
    together = around.necessity(found.route for found in strongest)
    subject, target = (
        evidence.about(model.graph, concept, notebook.papers.get)
        for concept in model.snapshot.concepts[ends]
    )
    # These signals are near zero for two concepts that are as close as chance makes them.
    terms = model.signals.of(np.array(ends[:1]), np.array(ends[1:]))[0] * model.weights
    by_paths, by_text = (float(np.exp(terms[c].sum())) for c in (PATH_COLUMNS, LIKENESS_COLUMNS))
    return Explanation(tuple(paths), together, by_paths, by_text, subject, target)


def quotations(
    notebook: Notebook, model: Forecaster, *concepts: Concept, limit: int = _PAPERS_QUOTED
) -> list[Quote]:
    """From the newest papers that name them all; those that state a relation come first."""
    graph, rows = model.graph, [row_of(model, concept.key) for concept in concepts]
    facts = _facts(model, rows[0], rows[-1])[::-1]
    stating = {int(fact["paper"]): int(fact["sentence"]) for fact in facts}
    naming = evidence.naming(graph, *model.snapshot.concepts[rows]).tolist()
    chosen = list(dict.fromkeys([*stating, *naming]))[:limit]
    quotes = []
    for row in chosen:
        paper = notebook.papers.get(str(graph.paper_ids[row]))
        if row in stating:
            quotes.append(Quote(paper.id, paper.published, paper_sentences(paper)[stating[row]]))
        else:
            quotes += evidence.quotes(paper, concepts)
    return quotes


def _edge(model: Forecaster, one: int, other: int) -> Edge:
    papers = len(evidence.naming(model.graph, *model.snapshot.concepts[[one, other]]))
    relation = Relation.CO_MENTIONED
    if stated := Counter(_facts(model, one, other)[["subject", "relation", "object"]].tolist()):
        one, number, other = stated.most_common(1)[0][0]
        relation = TYPED_RELATIONS[number]
    return Edge(model.concepts[one], relation, model.concepts[other], papers)


def _facts(model: Forecaster, one: int, other: int) -> Array:
    facts = model.snapshot.facts
    subject, target = facts["subject"], facts["object"]
    joined: Array = ((subject == one) & (target == other)) | ((subject == other) & (target == one))
    return facts[joined]
