from collections import Counter
from dataclasses import replace
from datetime import date
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse, special

from ckm_desktop.core.forecast import ConceptEdits, Method, Relation
from ckm_desktop.forecast import forecaster, questions
from ckm_desktop.forecast.explanations import Neighbourhood
from ckm_desktop.forecast.graph import Graph, read_papers
from ckm_desktop.forecast.logistic import calibrate, roc_auc
from ckm_desktop.forecast.model import (
    choose_horizon,
    expected_volume,
    fit,
    fit_from,
    months_before,
    past_origins,
)
from ckm_desktop.forecast.signals import SIGNALS, Signals
from tests.support.builders import paper
from tests.support.clinic import FIELDS, clinic, field_of


def test_the_likeliest_links_are_new_varied_and_within_a_field(model):
    found = questions.likeliest(model, 40)
    probabilities = [one.probability for one in found]
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0 < probabilities[-1] < probabilities[0] < 1
    assert all(field_of(one.subject.name) == field_of(one.object.name) for one in found)
    assert max(Counter(key for one in found for key in one.pair).values()) <= 3
    assert not any(questions.between(model, *one.pair).linked for one in found)


def test_surprises_are_ranked_by_their_gain_over_popularity(model):
    lifts = [one.lift for one in questions.surprising(model, 30)]
    assert lifts == sorted(lifts, reverse=True)
    assert lifts[0] > 2


def test_a_triple_is_completed_by_concepts_that_fit_the_role(model):
    drugs, conditions, _ = (terms.split() for terms in FIELDS[0])
    treated = questions.complete(model, "metformin", Relation.TREATS, "", 4)
    treating = questions.complete(model, "", Relation.TREATS, treated[1].object.name, 4)
    assert [one.reported for one in treated] == [True, False, False, False]
    assert treated[1].object.name in conditions
    assert treating[1].subject.name in drugs


def test_a_blank_relation_is_completed_with_its_direction(model):
    new = questions.complete(model, "metformin", Relation.TREATS, "", 4)[1].object.name
    link, best, *_ = questions.complete(model, "metformin", None, new, 5)
    (backwards,) = questions.complete(model, new, Relation.TREATS, "metformin", 1)
    assert (link.relation, best.relation) == (Relation.CO_MENTIONED, Relation.TREATS)
    assert link.probability >= best.probability > 10 * backwards.probability


def test_necessity_equals_rescoring_a_graph_without_the_paths(model):
    first, second, _ = model.best[0].tolist()
    around = Neighbourhood(model, first, second)
    routes = [path.route for path in around.strongest(5)]
    links = model.snapshot.dense_links.copy()
    for one, other in (edge for route in routes for edge in pairwise(route)):
        links[one, other] = links[other, one] = 0
    pair = np.array([first]), np.array([second])
    without = Signals(replace(model.snapshot, links=sparse.csr_array(links)), model.volume)
    fall = (model.signals.of(*pair) - without.of(*pair)) @ model.weights
    assert around.necessity(routes) == pytest.approx(fall[0], abs=1e-4)
    assert fall[0] > 0


def test_paths_are_simple_and_two_to_four_hops_long(model):
    routes = Neighbourhood(model, *model.best[0].tolist()[:2]).routes()
    assert {len(route) - 1 for route in routes} == {2, 3, 4}
    assert all(len(set(route)) == len(route) for route in routes)
    assert all(model.snapshot.dense_links[edge] for route in routes for edge in pairwise(route))


def test_a_short_history_gives_ranks_with_relations_from_roles():
    model = fit(*read_papers(clinic(150, days=200), ConceptEdits()))
    found = questions.likeliest(model, 50)
    assert {one.probability for one in found} == {None}
    typed = [one for one in found if one.relation is not Relation.CO_MENTIONED]
    assert typed
    assert all(one.subject.name in FIELDS[field_of(one.subject.name)][0] for one in typed)


def test_popularity_is_used_when_it_wins():
    graph, prose = read_papers(clinic(), ConceptEdits())
    latest = next(past_origins(graph, prose, 12))
    popularity = latest.values[:, SIGNALS.index("popularity")]
    rigged = replace(latest, labels=popularity > np.quantile(popularity, 0.95))
    assert fit_from(graph, prose, 12, [rigged]).method is Method.POPULARITY


@pytest.mark.parametrize("size", [3_000, 60_000])
def test_calibration_recovers_the_true_chances(size):
    random = np.random.default_rng(0)
    scores = random.normal(size=size)
    labels = random.random(size) < special.expit(2 * scores - 3)
    points = np.array([-1, 1, 2])
    found = calibrate(scores, labels, np.ones(size)).probability(points)
    assert found == pytest.approx(special.expit(2 * points - 3), abs=0.06)


@pytest.mark.parametrize(("years", "months"), [(3, 12), (20, 36)])
def test_a_slow_field_gets_a_longer_horizon(years, months):
    graph, _ = read_papers(clinic(100, date(2000, 1, 1), years * 365), ConceptEdits())
    assert choose_horizon(graph) == months


def test_the_expected_volume_follows_growth_but_not_the_seasons():
    def volume(*half_years):
        days = [date(2021 + n // 2, 12 if n % 2 else 6, 30) for n in range(len(half_years))]
        days = np.repeat([day.toordinal() for day in days], half_years)
        return expected_volume(Graph(None, None, days, None, None), 12)

    assert volume(900, 100, 900, 100, 900) == pytest.approx(1_000)
    assert 1_700 < volume(500, 500, 500, 500, 1_000) < 3_000


def test_what_papers_only_report_is_a_concept_but_is_not_listed():
    papers = [
        replace(one, abstract=f"{one.abstract} We use QALY.") if n % 30 == 0 else one
        for n, one in enumerate(clinic())
    ]
    model = fit(*read_papers(papers, ConceptEdits()))
    assert questions.between(model, "QALY", "lithium").subject
    assert not any("qaly" in one.pair for one in questions.likeliest(model, 1_000, 1_000))


def test_year_ends_stay_year_ends_across_leap_years():
    earlier = months_before(date(2020, 12, 31).toordinal(), 36)
    assert date.fromordinal(earlier) == date(2017, 12, 31)


@pytest.mark.parametrize(
    "papers",
    [
        [],
        [paper(1, "…", "")],
        [paper(n, "LoRA and DPO", "We use LoRA and DPO.") for n in range(9)],
        [paper(n, "A", f"We use {'LoRA' if n % 2 else 'DPO'}.", "0001-01-01") for n in range(9)],
        clinic(12),
        clinic(60, days=40 * 365),
    ],
)
def test_odd_libraries_give_no_probability_and_no_failure(papers):
    model = fit(*read_papers(papers, ConceptEdits()))
    found = questions.likeliest(model, 5) + questions.surprising(model, 5) if model else []
    assert not any(one.probability for one in found)


def test_the_cache_returns_the_same_model_or_none(model, tmp_path):
    path = tmp_path / "model.npz"
    forecaster.save(path, "a", model)
    assert questions.likeliest(forecaster.load(path, "a"), 20) == questions.likeliest(model, 20)
    assert forecaster.load(path, "b") is None
    path.write_bytes(path.read_bytes()[:5_000])
    assert forecaster.load(path, "a") is None


def test_auc_counts_each_row_by_its_weight_and_a_tie_as_half():
    scores, labels = np.array([3.0, 2.0, 2.0, 1.0]), np.array([True, True, False, False])
    assert roc_auc(scores, labels, np.ones(4)) == 3.5 / 4
    assert roc_auc(scores, labels, np.array([1, 1, 3, 1])) == 6.5 / 8
