"""What must never count as a hit, as a miss or as checked."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.running import AlreadyRunningError, topic_lock
from ckm_desktop.evaluation.compare import comparison_markdown, topic_figures
from ckm_desktop.evaluation.tally import Rate
from ckm_desktop.evaluation.track_record import record_report, shortlisted, track_record
from ckm_desktop.evaluation.watch import check_topic, validate_topic
from ckm_desktop.hypotheses.shortlist import overrule
from tests.conftest import TODAY
from tests.support.builders import add_hypothesis
from tests.support.cards import CARD
from tests.support.judging import gather, scoop
from tests.support.model_server import Fault


def journal_copy(published, precision="day"):
    fields = {"id": "doi:10.1000/x", "doi": "10.1000/x", "arxiv_id": None, "text_version": None}
    return scoop(published=published, precision=precision, **fields)


@pytest.mark.parametrize(
    ("published", "precision", "lead"),
    [
        ("2025-01-10", "unknown", None),
        ("2024-12-31", "year", None),
        ("2024-04-30", "month", 32),
    ],
)
def test_a_hit_is_known_to_be_later(workspace, notebook, topic, judges, published, precision, lead):
    gather(notebook, topic, [journal_copy(published, precision)])
    validate_topic(workspace, topic, TODAY, Job())
    later = track_record(workspace, [topic]).live.later
    assert (later.judge_hits, later.mean_lead_days) == (lead is not None, lead)


def test_a_hit_whose_preprint_turns_up_becomes_prior_art(workspace, notebook, topic, judges):
    gather(notebook, topic, [journal_copy("2024-06-01")])
    check_topic(workspace, topic, TODAY, Job())
    assert track_record(workspace, [topic]).live.later.judge_hits == 1

    notebook.papers.add([scoop(published="2024-01-20")])
    check_topic(workspace, topic, TODAY, Job())
    live = track_record(workspace, [topic]).live
    assert (live.later.judge_hits, live.earlier.judge_hits) == (0, 1)


def test_without_a_verdict_there_is_no_rate(workspace, notebook, topic):
    gather(notebook, topic, [scoop(), scoop(40, "2023-05-01")])
    validate_topic(workspace, topic, TODAY, Job())

    def reports():
        record = record_report(track_record(workspace, [topic])).markdown
        return record + comparison_markdown([topic_figures(workspace, topic)])

    assert "0/1" not in reports()
    assert "0 of 1" not in reports()
    for item in shortlisted(workspace, [topic]):
        overrule(workspace, item.match, False)
    assert "0/1 = 0.0%" in reports()
    assert reports().count("0 of 1") == 4


def test_a_failed_judgement_is_no_miss_until_the_user_says_so(workspace, notebook, topic, judges):
    add_hypothesis(notebook, topic, replace(CARD, baseline="Unanswerable."))
    answer = judges.answer
    judges.answer = lambda c: Fault.refusal() if "Unanswerable" in c.material else answer(c)
    gather(notebook, topic, [scoop()])
    validate_topic(workspace, topic, TODAY, Job())
    assert track_record(workspace, [topic]).live.later.hit_rate == Rate(1, 1)

    [failed] = [item.match for item in shortlisted(workspace, [topic]) if item.match.failed]
    overrule(workspace, failed, False)
    assert track_record(workspace, [topic]).live.later.hit_rate == Rate(1, 2)


def test_a_live_prediction_stays_on_the_record_once_superseded(
    workspace, notebook, topic, hypothesis, judges
):
    past = add_hypothesis(notebook, topic, CARD, retrospective=True)
    for each in (hypothesis, past):
        notebook.hypotheses.set_triage(each.id, Status.SUPERSEDED, Triage())
    gather(notebook, topic, [scoop()])
    check_topic(workspace, topic, TODAY, Job())
    record = track_record(workspace, [topic])
    assert (record.live.later.hit_rate, record.retrospective.later.hypotheses) == (Rate(1, 1), 0)
    assert topic_figures(workspace, topic).live_hits == Rate(1, 1)


def test_the_future_cannot_be_marked_as_checked(workspace, notebook, topic, hypothesis):
    with pytest.raises(CkmError, match="in the future"):
        validate_topic(workspace, topic, date(2030, 1, 1), Job())
    assert notebook.verdicts.checks([hypothesis.id]) == {}


def test_a_check_does_not_judge_beside_a_running_cycle(workspace, notebook, topic):
    with topic_lock(notebook, topic), ThreadPoolExecutor(1) as thread:
        checking = thread.submit(validate_topic, workspace, topic, TODAY, Job())
        assert isinstance(checking.exception(), AlreadyRunningError)
