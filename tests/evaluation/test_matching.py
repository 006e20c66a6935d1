from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.hypothesis import Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EmbedderChoice
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.core.verdict import SHORTLIST_SCORE
from ckm_desktop.hypotheses.matcher import key_words, overlaps
from ckm_desktop.hypotheses.plain_idea import plain_idea
from ckm_desktop.hypotheses.prior_work import nearest_work, prior_art
from ckm_desktop.hypotheses.shortlist import ALERT_SCORE, closest
from ckm_desktop.text.alignment import default_embedder
from ckm_desktop.text.embedders import OnnxEmbedder
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.cards import CARD
from tests.support.judging import OVERLAP, bystander, scoop


@pytest.fixture(params=["none", "onnx"])
def embedder(request):
    embedder = default_embedder(EmbedderChoice(request.param))
    if request.param == "onnx" and embedder is None:
        pytest.skip("needs the embedding model")
    return embedder


def test_the_same_idea_scores_high_and_is_quoted(embedder):
    [[first, *others]] = overlaps([CARD], [bystander(), paper(1), scoop()], embedder, 3)
    assert (first.paper_id, first.quote) == (scoop().id, OVERLAP)
    assert first.score > ALERT_SCORE
    assert max(other.score for other in others) < SHORTLIST_SCORE


def test_a_score_depends_on_no_other_paper_or_card(embedder):
    crowd = [scoop(), *(bystander(number) for number in range(60, 90))]
    [[alone]] = overlaps([CARD], [scoop()], embedder, 1)
    _, [among] = overlaps([Card(statement="Icelandic is easy."), CARD], crowd, embedder, 1)
    assert among == alone


@pytest.mark.parametrize("text", ["the", "…", "奖励模型", 'C++ AND "', "reward " * 2000])
def test_any_text_gets_a_score(embedder, text):
    papers = [paper(1, text, ""), paper(2, "Reward", text)]
    [found] = overlaps([Card(statement=text)], papers, embedder, 2)
    assert [0 <= overlap.score <= 1 for overlap in found] == [True, True]


@pytest.mark.parametrize(
    ("statement", "plain"),
    [
        (
            "Pruning will raise speed by at least 10% over Fern and Moss.",
            "Pruning will raise speed.",
        ),
        (
            "Zinc will cut colds 2-fold versus placebo in infants.",
            "Zinc will cut colds in infants.",
        ),
        ("Voting over drafts will help 4-bit GPT-4.", "Voting over drafts will help 4-bit GPT-4."),
    ],
)
def test_the_plain_idea_has_no_figures_or_baselines(statement, plain):
    found = plain_idea(Card(statement=statement, baseline="Fern."))
    assert (found.statement, found.baseline) == (plain, "")


def test_figures_and_baselines_do_not_hide_a_scoop(embedder):
    statement = "Weighting a reward ensemble by its disagreement will delay reward hacking"
    detailed = replace(
        CARD,
        statement=f"{statement} by 25% compared with FernRM and Moss-style averaging.",
        baseline="FernRM, and Moss with uniform averaging of checkpoints.",
    )
    [plain], [found] = overlaps([CARD, detailed], [scoop()], embedder, 1)
    assert found.score == plain.score


def test_search_words_are_the_rare_repeated_ones():
    assert set(key_words(CARD, 3)) == {"reward", "hacking", "disagreement"}


def test_no_version_of_a_source_is_its_match(workspace, notebook):
    source = scoop(1, "2024-01-10", doi="10.1000/one")
    topic = add_topic(notebook, papers=[source])
    hypothesis = add_hypothesis(notebook, topic, replace(CARD, sources=(source.id,)))
    later = replace(scoop(2), abstract=f"Unlike before, {OVERLAP}")
    versions = [
        replace(source, published=date(2024, 8, 1), text_version=2),
        replace(later, id="journal", arxiv_id=None, title=source.title.upper()),
        replace(later, id="same doi", arxiv_id=None, doi=source.doi),
        replace(scoop(3), title="Renamed", abstract=f"{source.abstract} Code is public."),
    ]
    found = closest(workspace, [hypothesis], [*versions, later], Job(), limit=1)
    assert [match.paper_id for match in found] == [later.id]


def test_prior_art_comes_from_beyond_the_topic_and_before_the_card(workspace, notebook, hypothesis):
    earlier = scoop(40, "2023-05-01")
    from_sample = replace(scoop(41, "2023-05-01"), id="sample:41", sample=True)
    notebook.papers.add([earlier, scoop(), from_sample])
    [found] = prior_art(workspace, hypothesis, Job())
    assert found.paper == earlier
    assert found.match.earlier


def test_prior_work_is_found_from_a_text_and_a_date(workspace, notebook):
    earlier = scoop(40, "2023-05-01")
    notebook.papers.add([earlier, scoop(41, "2024-05-01")])
    [found] = nearest_work(workspace, CARD.statement, date(2023, 12, 31), Job())
    assert (found.paper, found.quote in earlier.abstract) == (earlier, True)
    assert nearest_work(workspace, CARD.statement, date(2023, 1, 1), Job()) == []
    assert nearest_work(workspace, "?", date(2023, 12, 31), Job()) == []


def test_prior_art_survives_a_source_that_is_down(workspace, notebook, monkeypatch):
    monkeypatch.setattr(Job, "sleep", lambda *_: None)
    topic = add_topic(notebook, papers=[scoop(40, "2023-05-01")], source=Source.ARXIV)
    hypothesis, job = add_hypothesis(notebook, topic, CARD), Job()
    assert len(prior_art(workspace, hypothesis, job)) == 1
    assert "arXiv did not answer" in job.progress.notices[-1]
    assert not notebook.verdicts.searched([hypothesis.id])


@pytest.mark.parametrize(
    ("author", "kind", "asks"),
    [("built-in", "tracked", 1), ("user", "tracked", 0), ("built-in", "sample", 0)],
)
def test_the_source_is_asked_once_and_never_with_private_words(
    workspace, notebook, arxiv_server, author, kind, asks
):
    arxiv_server.papers = [scoop(40, "2023-05-01"), scoop()]
    topic = add_topic(notebook, source=Source.ARXIV, kind=TopicKind(kind))
    hypothesis = add_hypothesis(notebook, topic, CARD, author=author)
    for _ in range(2):
        found = prior_art(workspace, hypothesis, Job())
        assert [item.paper.id for item in found] == ["2401.00040"] * asks
    assert len(arxiv_server.requests) == asks


def test_the_source_is_asked_once_the_user_allows_it(workspace, notebook, arxiv_server):
    arxiv_server.papers = [scoop(40, "2023-05-01")]
    own = add_hypothesis(notebook, add_topic(notebook, source=Source.ARXIV), CARD, author="user")
    assert prior_art(workspace, own, Job()) == []
    notebook.preferences.save_settings(replace(workspace.settings, share_own_words=True))
    assert len(prior_art(workspace, own, Job())) == 1


def test_later_papers_have_no_say_in_which_earlier_ones_are_found(notebook):
    words, earlier = {"ensemble": 3.0, "penalty": 2.0}, Span(date.min, date(2024, 1, 31))
    notebook.papers.add([paper(1, "One", "An ensemble."), paper(2, "Two", "A penalty.")])
    notebook.papers.add([paper(n, f"Later {n}", "Ensembles.", "2024-06-01") for n in range(3, 30)])
    [found] = notebook.verdicts.papers_using(words, earlier, 1, sample=False)
    assert found.title == "One"


def test_a_model_that_does_not_load_leaves_the_words_scores(tmp_path):
    broken = OnnxEmbedder(str(tmp_path))
    assert overlaps([CARD], [scoop()], broken, 1) == overlaps([CARD], [scoop()], None, 1)
