import json
from collections import Counter
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.app.demo import sample_topic
from ckm_desktop.core.errors import CancelledError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.core.verdict import Arm
from ckm_desktop.evaluation.backtest import (
    benchmark_topics,
    design_backtest,
    estimate_backtest,
    run_backtest,
)
from ckm_desktop.evaluation.backtest_report import backtest_report, summarise
from ckm_desktop.evaluation.tally import Rate
from tests.support.judging import scoop, scripted_judges, stock_library
from tests.support.model_server import Fault, ModelServer
from tests.support.scripted_engine import scripted_engine

APRIL = date(2024, 4, 30)
JUDGES_SCHEMAS = ("Screening", "Alignment", "NoveltyScores")


@pytest.fixture(autouse=True)
def library(notebook):
    stock_library(notebook)


@pytest.fixture
def models(workspace, monkeypatch):
    """Gemini's SDK extracts and generates, and OpenAI's judges; every pair passes."""
    judges = scripted_judges()

    def answer(call):
        return judges(call) if call.schema_name in JUDGES_SCHEMAS else scripted_engine(call)

    with ModelServer(answer) as server:
        server.use(workspace, monkeypatch, "gemini", roles=[Role.EXTRACT, Role.GENERATE])
        yield server.use(workspace, monkeypatch, "openai", roles=[Role.PREFILTER, Role.JUDGE])


def design(workspace, *arms):
    return design_backtest(workspace, {"RLHF": None}, arms=arms or [Arm.LITE], until=APRIL)


def test_the_paper_has_fifty_topics():
    assert len(benchmark_topics()) == 50


def test_without_a_judge_nothing_is_a_hit(ckm, notebook, tmp_path):
    revised = replace(scoop(), title="RLHF, as revised", text_version=2)
    notebook.papers.add([revised])
    found = ckm.json("backtest", "RLHF", "--until", APRIL, "--out", tmp_path / "out")
    lite = found["arms"]["lite"]
    assert lite["mean_yield"] > 0
    assert lite["later"]["hit_rate"] is lite["later"]["coverage"] is None
    assert lite["later"]["best_match"] > 0 < found["restated"]["best_match"]
    assert json.loads((tmp_path / "out/backtest-1.json").read_bytes()) == found
    assert "nothing here is a hit" in (tmp_path / "out/backtest-1.md").read_text("utf-8")
    assert (tmp_path / "out/backtest-1-best-matches.png").read_bytes().startswith(b"\x89PNG")
    assert notebook.topics.visible() == []
    assert not any(revised in notebook.papers.of_topic(t.id) for t in notebook.topics.all())
    assert [each["finished"] for each in ckm.json("backtest", "--list")] == [True]


def test_a_backtest_can_fetch_its_papers(ckm, arxiv_server):
    days = ["2023-06-01", "2024-02-01", "2024-08-01"]
    arxiv_server.papers = [scoop(50 + n, day) for n, day in enumerate(days)]
    found = ckm.json("backtest", "reward ensembles", "--source", "arxiv", "--until", APRIL)
    [topic] = found["topics"].values()
    assert (topic["earlier_papers"], topic["later_papers"]) == (2, 1)


def test_three_variants_and_both_judges_over_the_real_sdks(workspace, models):
    planned = design(workspace, Arm.LITE, Arm.BATCH, Arm.FULL)
    estimate = estimate_backtest(workspace, planned)
    assert estimate.cost > 0
    assert models.calls == []
    summary = summarise(workspace, run_backtest(workspace, planned, Job()))

    asked = Counter((call.model.split("-")[0], call.schema_name) for call in models.calls)
    assert {schema for family, schema in asked if family == "gpt"} == set(JUDGES_SCHEMAS)
    assert asked["gemini", "DetectedChanges"] == 2
    assert any("Two lines meet." in call.material for call in models.calls)
    for arm in summary.arms.values():
        assert arm.later.hit_rate.share == arm.earlier.hit_rate.share == 1
        assert (arm.later.coverage, arm.novelty["originality"]) == (Rate(1, 1), 4)
        assert arm.tokens_per_topic > 0 < arm.later.mean_lead_days
    assert summary.restated.hit_rate.share == 1
    assert not summary.same_family
    titles = [chart.title for chart in backtest_report(summary).charts]
    assert titles == ["Best matches", "Scores of the hits", "Trajectory", "Hit rate by trigger"]
    assert estimate_backtest(workspace, planned).tokens == 0


def test_a_hypothesis_takes_at_most_ten_judge_calls_with_its_controls(workspace, models):
    planned = design(workspace)
    ceiling = estimate_backtest(workspace, planned).judge_calls
    summary = summarise(workspace, run_backtest(workspace, planned, Job()))
    calls = sum(call.schema_name in JUDGES_SCHEMAS for call in models.calls)
    assert calls == 10 * summary.arms[Arm.LITE].later.cards <= ceiling


def test_a_stopped_backtest_resumes_and_pays_for_nothing_twice(workspace, models):
    planned, answer = design(workspace), models.answer
    for stop_at in ("Ideas", "Screening", "NoveltyScores"):
        job = Job()

        def stopping(call, job=job, stop_at=stop_at):
            if call.schema_name == stop_at:
                job.cancel()
            return answer(call)

        models.answer = stopping
        with pytest.raises(CancelledError):
            run_backtest(workspace, planned, job)
    [stopped] = workspace.notebook.backtests.all()
    assert "resume" in backtest_report(summarise(workspace, stopped)).markdown
    models.answer = answer
    resumed = summarise(workspace, run_backtest(workspace, planned, Job()))
    assert max(Counter((call.schema_name, call.material) for call in models.calls).values()) == 1
    whole = summarise(workspace, run_backtest(workspace, planned, Job(), fresh=True))
    assert (resumed.backtest.id, whole.backtest.id) == (stopped.id, stopped.id + 1)
    assert resumed.arms[Arm.LITE].later == whole.arms[Arm.LITE].later


def test_a_variant_that_halves_coverage_is_to_be_reverted(workspace, models):
    answer = models.answer
    models.answer = lambda call: (
        {"obvious": [], "ideas": []} if "Two lines meet." in call.material else answer(call)
    )
    planned = design(workspace, Arm.LITE, Arm.FULL)
    summary = summarise(workspace, run_backtest(workspace, planned, Job()))
    assert [arm.revert for arm in summary.arms.values()] == [False, True]
    assert summary.arms[Arm.FULL].test.wins == 1
    assert "**Revert to CKM-Lite:** CKM-Full" in backtest_report(summary).markdown


def test_no_money_is_spent_before_the_estimate_is_accepted(ckm, models):
    assert ckm.json("backtest", "RLHF", "--estimate")["cost"] > 0
    assert "--yes" in ckm.error("backtest", "RLHF")
    assert models.calls == []


def test_a_judge_that_never_answers_gives_no_rate_and_no_advice(workspace, models):
    answer = models.answer
    models.answer = lambda call: (
        Fault.refusal() if call.schema_name in JUDGES_SCHEMAS else answer(call)
    )
    summary = summarise(workspace, run_backtest(workspace, design(workspace), Job()))
    later = summary.arms[Arm.LITE].later
    assert later.hit_rate == later.coverage == Rate(0, 0)
    assert "| 0.0%" not in backtest_report(summary).markdown


def test_a_topic_without_later_papers_is_not_graded(workspace, models):
    planned = design_backtest(
        workspace, {"RLHF": None, "none": "all:zebra"}, arms=[Arm.LITE], until=APRIL
    )
    summary = summarise(workspace, run_backtest(workspace, planned, Job()))
    assert summary.arms[Arm.LITE].later.coverage == Rate(1, 1)
    assert "1 topic had no later paper" in backtest_report(summary).markdown


def test_a_variant_is_charged_for_the_answers_that_it_shares(workspace, models):
    planned = design(workspace, Arm.LITE, Arm.FULL)
    first, again = (
        summarise(workspace, run_backtest(workspace, planned, Job(), fresh=True)) for _ in range(2)
    )
    lite, full = (arm.tokens_per_topic for arm in first.arms.values())
    assert full > lite == again.arms[Arm.LITE].tokens_per_topic
    billed = sum(row.calls for row in workspace.notebook.calls.spending())
    assert billed == len(models.calls)


def test_the_sample_is_not_backtested_on_other_papers(ckm, workspace):
    assert "topic of your own" in ckm.error("backtest", sample_topic(workspace).name)
