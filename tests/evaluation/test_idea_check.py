import json
from dataclasses import replace
from datetime import timedelta

import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.core.source import Source
from ckm_desktop.core.verdict import Closeness, Finding
from ckm_desktop.evaluation.idea_check import check_idea, watch_idea
from ckm_desktop.evaluation.watch import check_topic
from ckm_desktop.hypotheses.cards import waiting
from ckm_desktop.hypotheses.details import hypothesis_details
from ckm_desktop.hypotheses.shortlist import dismiss_alert, open_alerts
from tests.support.builders import add_topic, paper
from tests.support.judging import OVERLAP, bystander, gather, scoop
from tests.support.model_server import Fault, ModelServer

IDEA = "Scaling the KL penalty by the disagreement of a reward ensemble delays reward hacking."
OPEN = "None of them tries it on long dialogues."


def overlaps(verdict="already done", paper=1, sentences=(2,), shared="It is the same.", left=OPEN):
    overlap = {"paper": paper, "sentences": sentences, "shared": shared, "verdict": verdict}
    return {"overlaps": [overlap], "left_open": left}


@pytest.fixture
def library(notebook):
    neighbour = paper(7, "Reward shaping for robots", "We shape the reward of a walking robot.")
    notebook.papers.add([scoop(), neighbour, bystander()])


@pytest.fixture
def judge(workspace, monkeypatch, library, arxiv_server):
    with ModelServer(lambda call: overlaps()) as server:
        yield server.use(workspace, monkeypatch, roles=[Role.JUDGE])


def test_without_a_model_the_closest_papers_are_graded_and_quoted(ckm, library):
    found = ckm.json("check", IDEA)

    assert found["verdict"] == "very close"
    assert [(one["id"], one["closeness"]) for one in found["papers"]] == [
        (scoop().id, "very close"),
        ("2401.00007", "distant"),
    ]
    assert found["papers"][0]["quotes"] == [OVERLAP]
    assert "3 papers in your library, and nothing beyond" in found["searched"]


@pytest.mark.parametrize(
    "idea", ["Volcanic ash fertilises vineyards.", "火山灰", '"ash" OR (b* NEAR']
)
def test_an_idea_that_nothing_meets_is_not_called_new(ckm, library, idea):
    printed = ckm.run("check", idea).stdout

    assert printed.startswith("Not found. ")
    assert "may have been done elsewhere" in printed


@pytest.mark.parametrize("idea", ["", " ?! ", "word " * 3000], ids=["empty", "signs", "long"])
def test_no_idea_and_a_whole_paper_are_refused(workspace, idea):
    with pytest.raises(CkmError, match=r"say i[tn]"):
        check_idea(workspace, idea, Job())


def test_a_topic_narrows_the_search(ckm, notebook, library):
    add_topic(notebook, "robots", notebook.papers.many(["2401.00007"]))

    found = ckm.json("check", IDEA, "--topic", "robots")

    assert [one["id"] for one in found["papers"]] == ["2401.00007"]
    assert "1 paper in “robots”" in found["searched"]


def test_the_papers_that_seed_a_topic_are_searched_with_it(ckm, tmp_path):
    seeds = tmp_path / "seeds.bib"
    seeds.write_text(f"@article{{a, title={{Scaled penalties}}, year=2024, abstract={{{IDEA}}}}}")
    ckm.json("import", seeds, "--topic", "penalties")

    found = ckm.json("check", IDEA, "--topic", "penalties")

    assert [one["title"] for one in found["papers"]] == ["Scaled penalties"]
    assert "1 paper in “penalties”" in found["searched"]


def test_an_idea_in_another_language_is_told_that_nothing_was_translated(ckm, library):
    assert "does not translate" in ckm.json("check", "用集成模型防止奖励欺骗")["searched"]
    assert "does not translate" not in ckm.json("check", IDEA)["searched"]


def test_the_idea_leaves_the_machine_only_once_the_user_agrees(ckm, judge, arxiv_server):
    arxiv_server.papers = [scoop(51)]

    kept = ckm.run("check", IDEA)

    assert not judge.calls
    assert not arxiv_server.requests
    assert "--send sends its key words to arXiv and its text to " in kept.stderr

    sent = ckm.json("check", IDEA, "--send")

    assert scoop(51).id in [one["id"] for one in sent["papers"]]
    assert "1 result from arXiv" in sent["searched"]
    assert (sent["verdict"], sent["left_open"]) == ("already done", OPEN)
    assert sent["papers"][0]["quotes"] == [OVERLAP]


def test_the_setting_is_agreement_too(workspace, judge, arxiv_server):
    workspace.notebook.preferences.save_settings(replace(workspace.settings, share_own_words=True))

    found = check_idea(workspace, IDEA, Job())

    assert found.verdict is Finding.DONE
    assert arxiv_server.requests
    assert not found.unsent


def test_a_topic_is_searched_at_its_own_source(workspace, openalex_server, arxiv_server):
    topic = add_topic(workspace.notebook, source=Source.OPENALEX)

    found = check_idea(workspace, IDEA, Job(), topic, agreed=True)

    assert "from OpenAlex" in found.searched
    assert not arxiv_server.requests


def test_a_source_that_fails_is_not_counted_as_searched(workspace, library, arxiv_server):
    arxiv_server.faults.append("400")
    job = Job()

    found = check_idea(workspace, IDEA, job, agreed=True)

    assert "arXiv" not in found.searched
    assert "arXiv did not answer" in job.progress.notices[0]


def test_a_small_local_model_needs_no_agreement(workspace, monkeypatch, notebook):
    long = f"{OVERLAP} " + "The ensemble is trained once more on other data. " * 20
    notebook.papers.add([paper(n, abstract=long) for n in range(1, 25)])
    with ModelServer(lambda call: overlaps("partly done", sentences=[1])) as server:
        server.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=4096)

        found = check_idea(workspace, f"{IDEA} " * 100, Job())

    assert found.verdict is Finding.PARTLY_DONE
    assert len(found.papers) == 10
    assert 1 < found.judged.papers_read < 10


@pytest.mark.parametrize(
    "prose",
    [
        "It gains 37% over PPO.",
        "Vexley et al. (2021) did the rest.",
        "The idea is entirely new.",
        "The weighting is novel.",
    ],
)
def test_prose_that_fails_the_checks_twice_is_dropped(workspace, judge, prose):
    judge.answer = lambda call: overlaps(shared=prose, left=prose)

    found = check_idea(workspace, IDEA, Job(), agreed=True)

    assert len(judge.calls) == 2
    assert (found.verdict, found.judged.left_open, found.papers[0].shared) == (Finding.DONE, "", "")


def test_a_fault_is_repaired_once(workspace, judge):
    judge.answer = lambda call: overlaps(sentences=[2] if "faults" in call.material else [])

    assert check_idea(workspace, IDEA, Job(), agreed=True).verdict is Finding.DONE


@pytest.mark.parametrize(
    "answer", [overlaps(paper=9), overlaps(sentences=[0, 40]), Fault.wrong_key(), Fault.refusal()]
)
def test_the_grades_stand_when_the_judge_shows_nothing(workspace, judge, answer):
    judge.answer, job = (lambda call: answer), Job()

    found = check_idea(workspace, IDEA, job, agreed=True)

    assert found.verdict is Closeness.VERY_CLOSE
    assert "graded without a model" in job.progress.notices[-1]


def test_the_paper_behind_the_verdict_comes_first(workspace, judge):
    judge.answer = lambda call: overlaps("partly done", paper=2, sentences=[1])

    found = check_idea(workspace, IDEA, Job(), agreed=True)

    assert [one.grade for one in found.papers] == ["Partly done", "Very close"]


def test_a_judge_that_lists_no_overlap_did_not_find_the_idea(workspace, judge):
    judge.answer = lambda call: {"overlaps": [], "left_open": OPEN}

    assert check_idea(workspace, IDEA, Job(), agreed=True).verdict is Finding.NOT_FOUND


def test_adding_a_hypothesis_checks_it_at_once(ckm, workspace, judge, tmp_path):
    workspace.notebook.preferences.save_settings(replace(workspace.settings, share_own_words=True))
    add_topic(workspace.notebook, "rewards")
    (file := tmp_path / "idea.json").write_text(json.dumps({"statement": IDEA}))

    added = ckm.json("hypothesis", "add", "rewards", "--file", file)

    assert added["check"]["verdict"] == "already done"
    details = hypothesis_details(workspace, 1)
    assert (details.prior_art[0].paper.id, details.verdict.left_open) == (scoop().id, OPEN)
    assert details.concerns == ["Already published"]

    ckm.json("judge", "reject", "H1", scoop().id)

    assert hypothesis_details(workspace, 1).verdict is None


def test_a_watched_idea_shows_its_alert_and_does_not_recede(workspace, notebook):
    topic, job = add_topic(notebook), Job()
    watched = watch_idea(workspace, check_idea(workspace, IDEA, job), topic, job)
    later = workspace.today() + timedelta(days=60)
    workspace.today = lambda: later
    assert waiting(workspace) == []

    gather(notebook, topic, [scoop(published=later)], later)
    check_topic(workspace, topic, later, job)

    [flag] = hypothesis_details(workspace, watched.id).flags
    assert flag.label == "Scoop alert"
    assert OVERLAP in flag.text
    assert waiting(workspace) == [watched]

    dismiss_alert(workspace, *open_alerts(workspace))

    assert hypothesis_details(workspace, watched.id).flags == []
    assert waiting(workspace) == []
