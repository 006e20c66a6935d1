from dataclasses import replace
from datetime import date, timedelta

import pytest

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.hypothesis import USER_AUTHOR
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.core.verdict import SHORTLIST_SCORE, MatchOutcome
from ckm_desktop.evaluation.track_record import (
    SAME_FAMILY_NOTICE,
    record_report,
    shortlisted,
    track_record,
)
from ckm_desktop.evaluation.watch import QUIET_PAIRS, check_topic, validate_topic
from ckm_desktop.hypotheses.edits import promote
from ckm_desktop.hypotheses.shortlist import dismiss_alert, open_alerts, overrule
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE
from tests.support.builders import add_hypothesis
from tests.support.cards import CARD
from tests.support.judging import OVERLAP, bystander, gather, scoop, scripted_judges
from tests.support.model_server import Fault
from tests.support.mornings import publish

JULY = date(2024, 7, 1)


@pytest.fixture
def check(workspace, topic, hypothesis):
    """Gathers the papers on a day, runs that day's check and gives the hypothesis's matches."""

    def check(*papers, day=JULY, job=None):
        gather(workspace.notebook, topic, papers, day)
        check_topic(workspace, topic, day, job or Job())
        return [m for m in workspace.notebook.verdicts.matches([hypothesis.id]) if m.worth_a_look]

    return check


@pytest.fixture
def promoted(workspace, hypothesis):
    promote(workspace, hypothesis.id)


def test_without_a_judge_the_shortlist_waits_for_the_user(workspace, topic, check):
    [match] = check(scoop(), bystander())
    assert match.outcome is MatchOutcome.WAITING
    assert track_record(workspace, [topic]).live.later.hit_rate.hits == 0
    edit = overrule(workspace, match, True)
    later = track_record(workspace, [topic]).live.later
    assert (later.user_hits, later.judge_hits, later.mean_lead_days) == (1, 0, 93)
    edit.undo()
    assert check() == [match]


def test_only_watched_hypotheses_raise_alerts(workspace, hypothesis, check):
    check(scoop(), bystander())
    assert open_alerts(workspace) == []
    promote(workspace, hypothesis.id)
    [alert] = open_alerts(workspace)
    assert (alert.paper, alert.match.quote) == (scoop(), OVERLAP)
    edit = dismiss_alert(workspace, alert)
    assert open_alerts(workspace) == []
    edit.undo()
    assert open_alerts(workspace) == [alert]


def test_the_users_own_is_checked_daily_and_others_monthly(workspace, notebook, topic, check):
    own = add_hypothesis(notebook, topic, CARD, author=USER_AUTHOR)
    check()
    assert check(scoop(published="2024-07-02"), day=JULY + timedelta(days=2)) == []
    assert [alert.hypothesis for alert in open_alerts(workspace)] == [own]
    assert len(check(day=JULY + timedelta(days=31))) == 1


@pytest.mark.usefixtures("promoted")
def test_a_paper_announced_late_is_checked_but_none_past_the_day(check):
    check(bystander(), scoop(51, "2024-09-01"))
    found = check(scoop(published="2024-03-15"), day=JULY + timedelta(days=1))
    assert [match.paper_id for match in found] == [scoop().id]


@pytest.mark.usefixtures("promoted")
@pytest.mark.parametrize(
    ("prefilter", "final", "calls", "outcome"),
    [(4.9, 9, 1, "rejected"), (5, 5.9, 2, "rejected"), (5, 6, 2, "hit")],
)
def test_the_thresholds_are_the_papers(workspace, check, judges, prefilter, final, calls, outcome):
    judges.answer = scripted_judges(prefilter, final)
    [match] = check(scoop())
    assert (len(judges.calls), match.outcome) == (calls, outcome)
    assert len(open_alerts(workspace)) == (outcome == "hit")


@pytest.mark.usefixtures("promoted")
def test_no_pair_is_judged_twice_and_a_quiet_day_makes_no_call(workspace, topic, check, judges):
    check(*map(scoop, range(50, 57)))
    assert len(judges.calls) == 1 + 5
    check(day=JULY + timedelta(days=1))
    judges.answer = None
    validate_topic(workspace, topic, JULY + timedelta(days=2), Job())
    assert len(judges.calls) == 1 + 5


def test_unrelated_papers_cost_no_call_until_the_card_is_promoted(
    workspace, hypothesis, check, judges
):
    judges.answer = scripted_judges(prefilter=2)
    assert check(bystander(), bystander(61)) == []
    assert judges.calls == []
    promote(workspace, hypothesis.id)
    assert check() == check() == []
    assert [call.material.count("Title: Icelandic") for call in judges.calls] == [2]


@pytest.mark.usefixtures("promoted")
def test_a_scoop_in_other_words_reaches_the_judge_and_the_user(workspace, topic, check, judges):
    judges.answer = scripted_judges(lambda text: 8 if "committee" in text else 2)
    check(*map(scoop, range(50, 55)))
    abstract = "When a committee of critics is divided, we keep the learner on a shorter leash."
    reworded = replace(scoop(70, "2024-07-02"), title="A shorter leash", abstract=abstract)
    check(reworded, bystander(61, "2024-07-02"), day=JULY + timedelta(days=2))
    [alert] = open_alerts(workspace)
    assert (alert.paper, alert.match.score < SHORTLIST_SCORE) == (reworded, True)
    assert alert.match in [item.match for item in shortlisted(workspace, [topic])]


def test_a_failed_judgement_is_missing_and_not_asked_again(workspace, topic, check, judges):
    judges.answer = lambda call: Fault.refusal()
    [match] = check(scoop())
    assert (match.outcome, match.failed) == (MatchOutcome.WAITING, True)
    later = track_record(workspace, [topic]).live.later
    assert (later.best_score, later.failed, later.waiting) == (None, 1, 1)
    asked = len(judges.calls)
    validate_topic(workspace, topic, JULY, Job())
    assert len(judges.calls) == asked


def test_a_wrong_key_keeps_the_shortlist_for_later(workspace, topic, check, judges):
    judges.answer = lambda call: Fault.wrong_key()
    with pytest.raises(ModelError):
        check(scoop())
    judges.answer = scripted_judges()
    validate_topic(workspace, topic, JULY, Job())
    assert [match.outcome for match in check()] == [MatchOutcome.HIT]


def test_the_user_overrules_a_judge_whose_verdict_is_kept(workspace, topic, check, judges):
    [match] = check(scoop())
    overrule(workspace, match, False)
    later = track_record(workspace, [topic]).live.later
    assert (later.hit_rate.hits, later.overruled, later.best_score) == (0, 1, 8)


def test_own_words_reach_a_hosted_judge_only_by_consent(workspace, notebook, topic, judges):
    add_hypothesis(notebook, topic, replace(CARD, baseline="My secret."), author=USER_AUTHOR)
    gather(notebook, topic, [scoop()])
    job = Job()
    validate_topic(workspace, topic, JULY, job)
    assert PRIVATE_NOTICE in job.progress.notices
    assert not any("My secret" in call.material for call in judges.calls)
    notebook.preferences.save_settings(replace(workspace.settings, share_own_words=True))
    validate_topic(workspace, topic, JULY, Job())
    assert any("My secret" in call.material for call in judges.calls)


def test_judges_see_the_opening_of_the_body(check, judges, monkeypatch):
    opening = "ckm_desktop.library.passages.body_opening"
    monkeypatch.setattr(opening, lambda *_, fetch: "The introduction.")
    check(scoop())
    assert ["The introduction." in call.material for call in judges.calls] == [True, True]


@pytest.mark.parametrize(
    ("author", "generator_now", "warned"),
    [("gpt-4o", "gemini", True), ("gemini-2.5-flash", "openai", False)],
)
def test_the_record_says_when_the_judge_is_kin_to_the_author(
    workspace, topic, check, judges, monkeypatch, author, generator_now, warned
):
    add_hypothesis(workspace.notebook, topic, CARD, author=author)
    judges.use(workspace, monkeypatch, generator_now, roles=[Role.GENERATE])
    check(scoop())
    report = record_report(track_record(workspace, [topic]))
    assert (SAME_FAMILY_NOTICE in report.markdown) is warned


def test_the_monthly_check_waits_for_a_day_with_papers(workspace, notebook, topic, check):
    publish(notebook, topic, 1, [], day=date(2024, 6, 20))
    check(day=date(2024, 6, 20))
    assert check(scoop(), day=JULY) == []
    publish(notebook, topic, 2, [], day=JULY + timedelta(days=1))
    assert len(check(day=JULY + timedelta(days=1))) == 1


@pytest.mark.usefixtures("promoted")
def test_a_paper_submitted_just_before_and_announced_after_is_an_alert(
    workspace, hypothesis, check
):
    submitted = hypothesis.generated - timedelta(days=1)
    check(scoop(published=submitted), day=submitted + timedelta(days=2))
    [alert] = open_alerts(workspace)
    assert alert.match.earlier


def test_pairs_that_no_judge_will_see_again_do_not_fill_the_monthly_check(
    workspace, notebook, topic, check, judges
):
    add_hypothesis(notebook, topic, replace(CARD, baseline="PPO."))
    judges.answer = lambda call: Fault.refusal()
    check(*map(scoop, range(50, 50 + QUIET_PAIRS // 2)))
    judges.answer = scripted_judges()
    fainter = replace(scoop(70, "2024-07-20"), title="Ensembles", abstract=OVERLAP)
    found = check(fainter, day=JULY + timedelta(days=31))
    assert (found[-1].paper_id, found[-1].outcome) == (fainter.id, MatchOutcome.HIT)
