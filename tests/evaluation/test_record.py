from dataclasses import replace
from datetime import date, timedelta

import pytest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.hypothesis import Card, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.verdict import Trajectory
from ckm_desktop.evaluation.compare import comparison_markdown, topic_figures
from ckm_desktop.evaluation.drift import trajectory
from ckm_desktop.evaluation.tally import Rate, wilcoxon
from ckm_desktop.evaluation.track_record import shortlisted, track_record
from ckm_desktop.evaluation.triggers import ordered, trigger_rates
from ckm_desktop.evaluation.watch import validate_topic
from ckm_desktop.hypotheses.shortlist import overrule
from tests.conftest import TODAY
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.cards import CARD, add_claim
from tests.support.judging import gather, scoop


def test_the_signed_rank_test_reproduces_the_papers():
    # Nine losses whose ranks sum to 182.5; the half comes from a tie of ranks 22 and 23.
    losses = {10, 15, 18, 20, 21, 22, 24, 25, 27}
    sizes = {rank: 22 if rank == 23 else rank for rank in range(1, 39)}
    differences = [-size if rank in losses else size for rank, size in sizes.items()] + [0] * 12
    test = wilcoxon(differences, [0] * 50)
    assert str(test) == "29 won, 9 lost, 12 tied; W = 182.5, |Z| = 2.73, p = 0.006, r = 0.44"


def test_equal_systems_have_no_test():
    assert wilcoxon([0.1 + 0.2, 0], [0.3, 0]) is None


def test_wilsons_interval():
    assert Rate(3, 9).interval == pytest.approx((0.1206, 0.6458), abs=1e-4)
    assert Rate(0, 18).interval == pytest.approx((0, 0.1759), abs=1e-4)


@pytest.fixture
def cards(notebook, topic):
    def add(trigger, **fields):
        card = replace(CARD, trigger=trigger, **fields)
        return add_hypothesis(notebook, topic, card, author="a-model")  # drafts have no scores

    return {
        "converging": add(Trigger.CONVERGENCE),
        "infeasible": add(Trigger.CONVERGENCE, feasibility=2, novelty=5),
        "exploiting": add(Trigger.GAP_EXPLOITATION, novelty=5, impact=4),
        "contrary": add(Trigger.CONTRADICTION),
    }


def order(workspace, cards, **options):
    names = {hypothesis.id: name for name, hypothesis in cards.items()}
    return [names[hypothesis.id] for hypothesis in ordered(workspace, cards.values(), **options)]


@pytest.mark.parametrize(("high", "first"), [(False, "exploiting"), (True, "converging")])
def test_the_prior_orders_cards_by_trigger_and_drift(workspace, topic, cards, high, first):
    workspace.notebook.verdicts.save_trajectory(topic.id, Trajectory(0.3, high, (), ()))
    found = order(workspace, cards)
    assert (found[0], found[-1]) == (first, "infeasible")


def test_better_scores_outrank_a_better_trigger(workspace, notebook, topic, cards):
    card = replace(CARD, trigger=Trigger.CROSS_PAPER, novelty=5)
    cards["best"] = add_hypothesis(notebook, topic, card, author="a-model")
    assert order(workspace, cards)[0] == "best"


def test_equal_cards_of_a_window_keep_their_writers_order(workspace, notebook, topic):
    cards = {name: add_hypothesis(notebook, topic, CARD, window=1) for name in ("first", "second")}
    assert order(workspace, cards) == ["first", "second"]


def test_the_high_risk_order_leads_with_contradiction_then_novelty(workspace, cards):
    expected = ["contrary", "infeasible", "exploiting", "converging"]
    assert order(workspace, cards, high_risk=True) == expected


def test_the_users_record_updates_the_prior(workspace, notebook, topic, cards):
    gather(notebook, topic, [scoop()])
    validate_topic(workspace, topic, TODAY, Job())
    assert not any(cell.record.trials for cell in trigger_rates(workspace).values())
    for item in shortlisted(workspace, [topic]):
        overrule(workspace, item.match, item.hypothesis == cards["contrary"])
    rates = trigger_rates(workspace)
    assert rates[Trigger.CONTRADICTION, None].live == Rate(1, 1)
    assert rates[Trigger.CONVERGENCE, None].live == Rate(0, 3)
    assert order(workspace, cards)[0] == "contrary"


def test_live_retrospective_and_already_published_stay_apart(workspace, notebook, topic):
    past = add_hypothesis(notebook, topic, CARD, retrospective=True)
    gather(notebook, topic, [scoop(), scoop(40, "2023-05-01")])
    validate_topic(workspace, topic, TODAY, Job())
    for item in shortlisted(workspace, [topic]):
        overrule(workspace, item.match, (item.hypothesis == past) != item.match.earlier)
    record = track_record(workspace, [topic])
    assert (record.live.later.hit_rate, record.live.earlier.hit_rate) == (Rate(0, 1), Rate(1, 1))
    assert (record.retrospective.later.hit_rate, record.retrospective.coverage) == (Rate(1, 1),) * 2
    assert topic_figures(workspace, topic).surviving == Rate(1, 2)


@pytest.mark.parametrize(("last", "drift"), [("reward ensembles", 0), ("speech corpora", 1)])
def test_drift_is_from_the_first_centre_to_the_last(workspace, notebook, last, drift):
    topic = add_topic(notebook)
    days = [date(2024, 2, 1), date(2024, 2, 29), date(2024, 4, 30), date(2024, 6, 30)]
    texts = ["reward ensembles", "reward ensembles", "protein folding", last]
    hypotheses = [
        add_hypothesis(notebook, topic, Card(statement=text), generated=day, window=number)
        for number, (day, text) in enumerate(zip(days, texts, strict=True), 1)
    ]
    assert trajectory(workspace, topic, hypotheses[:2], Job()) is None
    path = trajectory(workspace, topic, hypotheses, Job())
    assert path.drift == pytest.approx(drift, abs=1e-6)
    assert (path.dates, path.high) == (tuple(days[1:]), None)
    assert (path.points[0] == pytest.approx(path.points[-1], abs=1e-6)) is (drift == 0)


def test_topics_are_compared_as_markdown(workspace, notebook):
    days = [date(2024, 1, 5) + timedelta(days=n) for n in (0, 1, 100, 101, 102)]
    papers = [paper(number, published=day) for number, day in enumerate(days, 1)]
    papers += [paper(9, "Corals", "Brought by a vote.", published=days[-1])]
    topic = add_topic(notebook, "a | <b>", papers, query="reward")
    window = Window(1, Span(topic.since, date(2024, 6, 28)))
    notebook.windows.open(topic.id, window, (), {})
    notebook.windows.publish(topic.id, window)
    add_claim(notebook, topic, "It helps.", papers[0].id)
    add_claim(notebook, topic, "It hurts.", papers[1].id, contradicts=1)
    found = topic_figures(workspace, topic)
    assert (found.growth, found.papers_per_month, found.contradictions) == (0.5, 1, 1)
    markdown = comparison_markdown([found, topic_figures(workspace, add_topic(notebook, "empty"))])
    assert r"a \| \<b\>" in markdown
    assert "| +50%" in markdown
