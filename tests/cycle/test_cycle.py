import threading
from datetime import date, timedelta
from itertools import count

import pytest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CancelledError
from ckm_desktop.core.hypothesis import CARD_FIELDS, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import CyclePlan, Variant
from ckm_desktop.cycle.builtin.generator import BuiltInGenerator
from ckm_desktop.cycle.engine import Proposals
from ckm_desktop.cycle.running import AlreadyRunningError, run_cycle, topic_lock
from ckm_desktop.hypotheses.cards import fitting_triggers
from tests.cycle.conftest import APRIL, DECEMBER, library_papers, rlhf_topic, snapshot
from tests.support.builders import add_hypothesis, add_topic


def test_a_year_runs_in_six_windows_and_all_of_it_is_traceable(notebook, topic, run):
    windows = run(DECEMBER)

    assert [window.number for window in windows] == list(range(7))
    assert windows[1].span == Span(date(2024, 1, 1), date(2024, 2, 29))
    for claim in notebook.knowledge.state(topic.id).claims:
        assert claim.evidence
        for item in claim.evidence:
            paper = notebook.papers.get(item.paper_id)
            assert item.quote in paper.abstract
            assert paper.published <= windows[item.window].span.end
    hypotheses = notebook.hypotheses.of_topic(topic.id)
    assert 4 <= len({h.card.statement for h in hypotheses}) == len(hypotheses) <= 18
    for hypothesis in hypotheses:
        card, then = hypothesis.card, notebook.knowledge.state(topic.id, hypothesis.window)
        assert card.trigger in fitting_triggers(card, then)
        assert all(p.published <= hypothesis.generated for p in notebook.papers.many(card.sources))
        assert all(getattr(card, name) for name in CARD_FIELDS if name != "problem")
        assert hypothesis.retrospective


def test_every_selected_paper_reaches_the_state(notebook, topic, run):
    windows = run()

    read = {paper for w in windows for paper in notebook.windows.selection(topic.id, w.number)}
    assert read == {p for c in notebook.knowledge.state(topic.id).claims for p in c.paper_ids}


def test_running_again_changes_nothing(notebook, topic, run):
    run()
    before = snapshot(notebook, topic)

    assert run() == run(date(2024, 2, 1)) == []
    assert snapshot(notebook, topic) == before


def test_caps_and_widths_come_from_the_plan(workspace, notebook):
    plan = CyclePlan(window_months=3, initial_papers=5, window_papers=7, window_hypotheses=1)
    topic = rlhf_topic(notebook, plan=plan)

    windows = run_cycle(workspace, topic, date(2024, 6, 30), Job())

    assert [window.papers for window in windows] == [5, 7, 7]
    proposed = [hypothesis.window for hypothesis in notebook.hypotheses.of_topic(topic.id)]
    assert 0 < len(proposed) == len(set(proposed))
    assert notebook.windows.unconsidered(topic.id, Span(topic.since, date(2024, 6, 30))) == []


def test_thin_windows_merge(workspace, notebook):
    topic = rlhf_topic(notebook, library_papers()[::4])

    windows = run_cycle(workspace, topic, DECEMBER, Job())[1:]

    assert 2 <= len(windows) < 6
    assert all(window.papers >= 5 for window in windows[:-1])
    assert sum(window.span.days for window in windows) == 366


def test_a_topic_without_earlier_papers_starts_from_its_first_window(workspace, notebook):
    topic = rlhf_topic(notebook, since=date(2023, 1, 1))

    windows = run_cycle(workspace, topic, date(2023, 12, 31), Job())

    assert windows[0].number == 1
    assert notebook.knowledge.state(topic.id, 1).claims


@pytest.mark.parametrize("papers", [0, 1, 2])
def test_a_nearly_empty_topic_runs(workspace, notebook, papers):
    topic = rlhf_topic(notebook, library_papers()[30 : 30 + papers])

    windows = run_cycle(workspace, topic, DECEMBER, Job())

    assert sum(window.papers for window in windows) == papers


def test_daily_runs_propose_seldom_and_live(workspace, notebook, topic):
    for offset in range(120):
        today = date(2024, 1, 1) + timedelta(offset)
        workspace.today = lambda today=today: today
        run_cycle(workspace, topic, today, Job())

    hypotheses = notebook.hypotheses.of_topic(topic.id)
    assert 3 <= len(hypotheses) <= 60 * 120 / 365
    assert not any(hypothesis.retrospective for hypothesis in hypotheses)


def test_two_topics_on_the_same_papers_share_no_hypothesis(workspace, notebook, topic, run):
    run()
    twin = add_topic(notebook, "learning from human feedback", query=topic.query)
    run_cycle(workspace, twin, APRIL, Job())

    first, second = (
        {h.card.statement for h in notebook.hypotheses.of_topic(t.id)} for t in (topic, twin)
    )
    assert second
    assert not first & second


def test_each_window_sees_what_has_happened_in_other_topics_since_the_last(
    notebook, run, monkeypatch
):
    other, seen = add_topic(notebook, "corals"), []

    def propose(_, brief, count, job):
        seen.append([hypothesis.status for hypothesis in brief.elsewhere])
        if brief.elsewhere:
            notebook.hypotheses.set_triage(brief.elsewhere[0].id, Status.DISCARDED, Triage())
        else:
            add_hypothesis(notebook, other)
        return Proposals()

    monkeypatch.setattr(BuiltInGenerator, "propose", propose)
    run(DECEMBER)
    assert seen[:3] == [[], [Status.NEW], [Status.DISCARDED]]


@pytest.mark.parametrize("variant", list(Variant))
@pytest.mark.parametrize("with_model", [False, True])
def test_later_papers_change_no_prompt_and_no_output(
    request, second_workspace, variant, with_model
):
    calls = request.getfixturevalue("server").calls if with_model else []
    results = []
    for last_day in (date.max, APRIL):
        workspace = second_workspace(str(last_day))
        papers = [paper for paper in library_papers() if paper.published <= last_day]
        plan = CyclePlan(variant=variant, use_forecasts=True)
        topic = rlhf_topic(workspace.notebook, papers, plan=plan)
        run_cycle(workspace, topic, APRIL, Job())
        results.append((snapshot(workspace.notebook, topic), sorted(c.material for c in calls)))
        calls.clear()

    assert results[0] == results[1]
    (_, knowledge, cards), prompts = results[0]
    assert cards
    assert bool(prompts) == with_model
    assert bool(knowledge.claims) == (variant is not Variant.BATCH)


def test_cancelling_at_any_step_leaves_whole_windows_and_pays_for_nothing_twice(
    notebook, topic, run, server, second_workspace
):
    uninterrupted = second_workspace()
    reference = rlhf_topic(uninterrupted.notebook)
    run_cycle(uninterrupted, reference, APRIL, Job())
    expected, calls = snapshot(uninterrupted.notebook, reference), len(server.calls)
    server.calls.clear()

    stages = set()
    for _ in count():

        def cancel_at_new_stage(progress):
            if progress.stage not in stages:
                stages.add(progress.stage)
                job.cancel()  # noqa: B023

        job = Job(cancel_at_new_stage)
        try:
            run(job=job)
            break
        except CancelledError:
            windows, knowledge, cards = snapshot(notebook, topic)
            last = windows[-1].number if windows else -1
            assert knowledge == uninterrupted.notebook.knowledge.state(reference.id, last)
            assert cards == expected[2][: len(cards)]

    assert len(stages) > 6
    assert snapshot(notebook, topic) == expected
    assert len(server.calls) == calls


def test_a_failure_while_publishing_leaves_no_half_window(notebook, topic, run, monkeypatch):
    run(date(2024, 2, 29))
    before = snapshot(notebook, topic)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(notebook.windows, "publish", lambda *_: 1 / 0)
        run()

    assert snapshot(notebook, topic) == before
    assert [window.number for window in run()] == [2]


def test_a_topic_cannot_run_twice_at_once(notebook, topic, run):
    errors = []

    def second_run():
        with pytest.raises(AlreadyRunningError) as caught:
            run()
        errors.append(str(caught.value))

    with topic_lock(notebook, topic):
        thread = threading.Thread(target=second_run)
        thread.start()
        thread.join()

    assert "already being updated" in errors[0]
