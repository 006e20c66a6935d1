"""Which paths between two concepts a score rests on, after PHELInE, and their sentences."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ckm_desktop.core.forecast import (
    TYPED_RELATIONS,
    Concept,
    DatedSentence,
    Edge,
    Explanation,
    Forecast,
    Path,
    Relation,
)
from ckm_desktop.forecast.graph import about, naming, quotes
from ckm_desktop.forecast.model import Forecaster
from ckm_desktop.forecast.questions import row_of
from ckm_desktop.forecast.scan import Array, paper_sentences
from ckm_desktop.forecast.signals import PATH_COLUMNS, SIMILARITY_COLUMNS
from ckm_desktop.notebook import Notebook

Route = tuple[int, ...]  # rows of the snapshot, both ends included

_BEAM = 40
_KEPT = {2: 80, 3: 80, 4: 40}  # by hops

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
        about(model.graph, concept, notebook.papers.get)
        for concept in model.snapshot.concepts[ends]
    )
    # These signals are near zero for two concepts that are as close as chance makes them.
    terms = model.signals.of(np.array(ends[:1]), np.array(ends[1:]))[0] * model.weights
    by_paths, by_text = (float(np.exp(terms[c].sum())) for c in (PATH_COLUMNS, SIMILARITY_COLUMNS))
    return Explanation(tuple(paths), together, by_paths, by_text, subject, target)


def quotations(
    notebook: Notebook, model: Forecaster, *concepts: Concept, limit: int = _PAPERS_QUOTED
) -> list[DatedSentence]:
    """From the newest papers that name them all; those that state a relation come first."""
    graph, rows = model.graph, [row_of(model, concept.key) for concept in concepts]
    facts = _facts(model, rows[0], rows[-1])[::-1]
    stating = {int(fact["paper"]): int(fact["sentence"]) for fact in facts}
    mentioning = naming(graph, *model.snapshot.concepts[rows]).tolist()
    chosen = list(dict.fromkeys([*stating, *mentioning]))[:limit]
    found = []
    for row in chosen:
        paper = notebook.papers.get(str(graph.paper_ids[row]))
        if row in stating:
            found.append(
                DatedSentence(paper.id, paper.published, paper_sentences(paper)[stating[row]])
            )
        else:
            found += quotes(paper, concepts)
    return found


def _edge(model: Forecaster, one: int, other: int) -> Edge:
    papers = len(naming(model.graph, *model.snapshot.concepts[[one, other]]))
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


@dataclass(frozen=True, slots=True)
class Influence:
    route: Route
    necessity: float
    sufficiency: float


class Neighbourhood:
    """Recomputes a pair's path signals with edges removed. Its other signals stay as they are."""

    def __init__(self, model: Forecaster, first: int, second: int) -> None:
        self._model, self._ends = model, (first, second)
        self._links = model.snapshot.dense_links
        self._two_hops = model.snapshot.links[[first, second]] @ self._links
        self._whole = self._logit_without(())

    def routes(self) -> list[Route]:
        """Up to 200 simple paths: the shortest first, then by weight, which penalises hubs."""
        links, (first, second) = self._links, self._ends
        near_first, near_second = links[first].copy(), links[second].copy()
        near_first[second] = near_second[first] = 0
        left, right = _largest(near_first, _BEAM), _largest(near_second, _BEAM)
        routes: list[Route] = [
            (first, x, second) for x in _largest(near_first * near_second, _KEPT[2])
        ]

        three = near_first[left, None] * links[np.ix_(left, right)] * near_second[right]
        for x, y in (divmod(at, len(right)) for at in _largest(three.ravel(), _KEPT[3])):
            routes.append((first, left[x], right[y], second))

        left, right = left[: _BEAM // 4], right[: _BEAM // 4]
        middles = links[left][:, None, :] * links[right][None, :, :]
        middles[:, :, [first, second]] = 0
        four = near_first[left, None] * middles.max(axis=2) * near_second[right]
        four[np.equal.outer(left, right)] = 0
        for x, y in (divmod(at, len(right)) for at in _largest(four.ravel(), _KEPT[4])):
            routes.append((first, left[x], int(middles[x, y].argmax()), right[y], second))
        return routes

    def necessity(self, routes: Iterable[Route]) -> float:
        return self._whole - self._logit_without(routes)

    def sufficiency(self, route: Route) -> float:
        alone = np.zeros((len(route), len(route)))
        for at, edge in enumerate(pairwise(route)):
            alone[at, at + 1] = alone[at + 1, at] = self._links[edge]
        walks = [np.linalg.matrix_power(alone, hops)[0, -1] for hops in _KEPT]
        return self._logit(walks) - self._whole

    def strongest(self, count: int) -> list[Influence]:
        """By necessity, preferring intermediates not yet shown.

        No lone path comes near a dense neighbourhood's score, so sufficiency ranks them poorly.
        """
        necessity = {route: self.necessity([route]) for route in self.routes()}
        chosen, used = list[Influence](), Counter[int]()
        while necessity and len(chosen) < count:
            best = min(necessity, key=lambda r: (sum(used[row] for row in r[1:-1]), -necessity[r]))
            chosen.append(Influence(best, necessity.pop(best), self.sufficiency(best)))
            used.update(best[1:-1])
        return chosen

    def _logit_without(self, routes: Iterable[Route]) -> float:
        links = self._links
        changed = {end: links[end].copy() for end in self._ends}
        for one, other in (edge for route in routes for edge in pairwise(route)):
            for row, column in ((one, other), (other, one)):
                changed.setdefault(row, links[row].copy())[column] = 0
        # Only the walks through a changed row differ from those already counted.
        from_first, from_second = (
            two_hops
            + sum(
                changed[end][row] * new - links[end, row] * links[row]
                for row, new in changed.items()
            )
            for end, two_hops in zip(self._ends, self._two_hops, strict=True)
        )
        second = self._ends[1]
        return self._logit(
            [from_first[second], from_first @ changed[second], from_first @ from_second]
        )

    def _logit(self, walks: Sequence[float]) -> float:
        signals = self._model.signals.path_signals(np.array([walks]), *self._ends)
        return float(signals[0] @ self._model.weights[PATH_COLUMNS])


def _largest(weights: Array, count: int) -> list[int]:
    order = np.argsort(-weights, kind="stable")[:count]
    return list(order[weights[order] > 0].tolist())
