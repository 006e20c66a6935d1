from dataclasses import replace
from datetime import date
from itertools import combinations

import pytest

from ckm_desktop.app.update import run_topic
from ckm_desktop.core.dates import DAY
from ckm_desktop.core.job import Job
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import CyclePlan, Variant
from ckm_desktop.cycle.estimate import Estimate, estimate_cycle
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.text.words import terms
from tests.cycle.conftest import APRIL, DECEMBER, QUERY, library_papers, rlhf_topic
from tests.support.builders import add_topic
from tests.support.wordy_engine import REASONING, wordy_engine

JANUARY = date(2024, 1, 1)


@pytest.mark.parametrize("variant", list(Variant))
def test_the_estimate_is_within_a_quarter_of_the_run(workspace, notebook, server, variant):
    server.answer, server.reasoning, job = wordy_engine, REASONING, Job()
    # The sample's summaries are half as long as abstracts.
    papers = [replace(p, abstract=f"{p.abstract} {p.abstract}") for p in library_papers()]
    topic = rlhf_topic(notebook, papers, plan=CyclePlan(variant=variant))
    expected = estimate_cycle(workspace, topic, DECEMBER)

    run_cycle(workspace, topic, DECEMBER, job)

    assert expected.tokens == pytest.approx(job.progress.tokens, rel=0.25)
    assert expected.cost == pytest.approx(job.progress.cost, rel=0.25)


def test_a_new_topics_estimate_asks_for_its_volume_only_if_a_model_is_used(
    request, workspace, notebook, arxiv_server
):
    arxiv_server.papers = library_papers()
    topic = add_topic(notebook, query=QUERY, source=Source.ARXIV)
    assert (estimate_cycle(workspace, topic, APRIL), arxiv_server.requests) == (Estimate(), [])
    request.getfixturevalue("server")

    asked = estimate_cycle(workspace, topic, APRIL)
    arxiv_server.faults.append("400")
    unanswered = estimate_cycle(workspace, topic, APRIL)

    assert len(arxiv_server.requests) == 2
    assert unanswered == estimate_cycle(workspace, topic, APRIL, monthly=1000)
    assert 0 < asked.tokens < unanswered.tokens


def test_a_day_without_papers_makes_no_call_even_as_a_month_begins(
    workspace, notebook, server, monkeypatch
):
    server.use(workspace, monkeypatch).answer = wordy_engine
    topic = rlhf_topic(notebook, [p for p in library_papers() if p.published <= APRIL])
    run_topic(workspace, topic, Job(), date(2024, 4, 2))
    run_topic(workspace, topic, Job(), APRIL)
    server.calls.clear()

    assert estimate_cycle(workspace, topic, APRIL + DAY) == Estimate()
    assert (run_topic(workspace, topic, Job(), APRIL + DAY), server.calls) == ([], [])


@pytest.mark.parametrize("with_model", [False, True])
def test_a_year_of_daily_cycles_gives_few_hypotheses_and_no_repeats(
    request, workspace, notebook, with_model
):
    if with_model:  # one that pays no heed to the earlier hypotheses
        request.getfixturevalue("server").answer = lambda call: wordy_engine(
            replace(call, material=call.material.replace("# Earlier hypotheses", "# "))
        )
    papers = [
        replace(paper, published=JANUARY + DAY * (4 * number - 40))
        for number, paper in enumerate(library_papers())
    ]
    topics = [rlhf_topic(notebook, papers), add_topic(notebook, "reward modelling", query=QUERY)]

    for offset in range(0, 366, 4):  # a day without papers changes nothing
        for topic in topics:
            run_cycle(workspace, topic, JANUARY + DAY * offset, Job())

    cards = [[h.card for h in notebook.hypotheses.of_topic(topic.id)] for topic in topics]
    fewest = 10 if with_model else 4  # the built-in engine drafts only where two papers fit
    assert fewest <= len(cards[0]) <= 60
    assert len(cards[1]) <= 60
    said = [set(terms(card.statement)) for card in cards[0] + cards[1]]
    assert max(len(a & b) / len(a | b) for a, b in combinations(said, 2)) < 0.6
