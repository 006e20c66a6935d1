import random
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EmbedderChoice, Settings
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.library import reading_list
from ckm_desktop.library.interest import SHORTLIST
from ckm_desktop.library.ranking import rank_papers
from ckm_desktop.library.search import similar_papers
from ckm_desktop.text.embedders import Embedder
from tests.support.builders import add_topic, paper
from tests.support.embedding import use_model
from tests.support.fields import papers_on

AS_OF = date(2024, 6, 30)
ENSEMBLES, ANNOTATORS = papers_on("ensembles", 10), papers_on("annotators", 10)
UNNAMED, CORALS = papers_on("unnamed", 4), papers_on("corals", 30)


@pytest.fixture(params=["words", "words and meaning"])
def either(request, workspace):
    if request.param != "words":
        use_model(workspace)
    return workspace


def rank(workspace, topic, papers):
    return rank_papers(workspace, topic, papers, AS_OF, Job())


def best(ranked, count):
    return {item.paper for item in ranked[:count]}


@pytest.mark.parametrize("size", [1, 2, 5, 20])
def test_a_clean_pool_loses_none(either, size):
    ranked = rank(either, add_topic(either.notebook), (ENSEMBLES + ANNOTATORS)[:size])
    assert [item.on_topic for item in ranked] == [True] * size
    assert {item.reason for item in ranked} == {"“reward models” in the title"}


@pytest.mark.parametrize("size", [0, 1, 3])
def test_a_sparse_topic_is_not_padded(either, size):
    ranked = rank(either, add_topic(either.notebook), ENSEMBLES[:size] + CORALS)
    assert {i.paper for i in ranked if i.on_topic} == best(ranked, size) == set(ENSEMBLES[:size])


def test_seeds_find_papers_that_never_name_the_topic(either):
    seeds = papers_on("unnamed", 3, start=100)
    topic = add_topic(either.notebook, papers=seeds)
    reading_list.add_seeds(either, topic, [seed.id for seed in seeds])
    ranked = rank(either, topic, UNNAMED + CORALS)
    assert {item.paper for item in ranked if item.on_topic} == best(ranked, 4) == set(UNNAMED)
    assert ranked[0].reason.startswith("Like your seed “")


@pytest.mark.parametrize(("one", "other"), [(ENSEMBLES, ANNOTATORS), (ANNOTATORS, ENSEMBLES)])
def test_votes_move_the_papers_like_it(either, one, other):
    topic = add_topic(either.notebook, papers=one + other)
    saving = reading_list.save(either, topic, one[0].id)
    assert best(rank(either, topic, one + other), 7) < set(one)
    saving.undo()
    for dismissed in one[:3]:
        reading_list.dismiss(either, topic, dismissed.id)
    ranked = rank(either, topic, one + other)
    assert best(ranked, 7) < set(other)
    assert one[0] not in best(ranked, 20)


def test_the_authors_of_a_liked_paper_lift_a_paper(either):
    liked, twin = (replace(p, authors=("A. Uno", "B. Due")) for p in ENSEMBLES[:2])
    stranger = replace(twin, id="2401.00001", authors=("C. Tre",))
    topic = add_topic(either.notebook, papers=[liked])
    reading_list.save(either, topic, liked.id)
    ranked = {item.paper: item for item in rank(either, topic, [twin, stranger, *ANNOTATORS])}
    assert ranked[twin].score > ranked[stranger].score + 0.1
    assert ranked[twin].reason == "By A. Uno and B. Due, authors of papers that you chose"


def test_later_papers_and_votes_on_them_change_nothing(either):
    topic, pool = add_topic(either.notebook), ENSEMBLES + ANNOTATORS + CORALS
    before = rank(either, topic, pool)
    later = papers_on("annotators", 9, "2024-07-01", start=100)
    either.notebook.papers.add(later)
    reading_list.save(either, topic, later[0].id)
    assert rank(either, topic, random.Random(0).sample(pool, len(pool)) + later) == before


def test_a_large_pool_is_embedded_only_in_part(workspace):
    use_model(workspace)
    pool = ENSEMBLES + papers_on("corals", 2 * SHORTLIST)
    ranked = rank(workspace, add_topic(workspace.notebook), pool)
    assert len(ranked) == len(pool)
    assert best(ranked, 10) == set(ENSEMBLES)
    assert workspace.notebook.database.value("select count(*) from vectors") == SHORTLIST + 1


@pytest.mark.parametrize(
    "query", ["all:reefs ANDNOT all:reward", "cat:q-bio.*", 'au:"Author One"', "ti:coral"]
)
def test_the_query_defines_a_topic_whose_name_is_a_label(workspace, query):
    corals = [replace(p, categories=("q-bio.PE",), authors=("Author One",)) for p in CORALS[:3]]
    topic = add_topic(workspace.notebook, "Thesis", query=query)
    ranked = rank(workspace, topic, ENSEMBLES + corals)
    assert {item.paper for item in ranked if item.on_topic} == best(ranked, 3) == set(corals)


def test_withdrawn_papers_are_left_out_and_wordless_ones_do_no_harm(workspace):
    pool = [paper(1, withdrawn=True), paper(2, "?", ""), paper(3, "Of the", "")]
    ranked = rank(workspace, add_topic(workspace.notebook), pool)
    assert [(item.paper, item.score < 0) for item in ranked] == [(pool[1], True), (pool[2], True)]


def test_the_sample_never_downloads(workspace, monkeypatch):
    settings = Settings(embedder=EmbedderChoice("onnx", "nobody/absent"))
    workspace.notebook.preferences.save_settings(settings)
    monkeypatch.setattr(Embedder, "download", lambda _: pytest.fail("It downloaded."))
    topic = add_topic(workspace.notebook, kind=TopicKind.SAMPLE)
    assert all(item.on_topic for item in rank(workspace, topic, ENSEMBLES + UNNAMED))


def test_more_like_this_keeps_the_sample_apart(either):
    copies = [replace(p, id=f"sample:{p.id}", sample=True) for p in ENSEMBLES[:3]]
    either.notebook.papers.add(ENSEMBLES + ANNOTATORS + CORALS + copies)
    assert set(similar_papers(either, ENSEMBLES[0], Job())) < set(ENSEMBLES[1:])
    assert set(similar_papers(either, copies[0], Job())) == set(copies[1:])


def test_a_lone_word_in_the_title_needs_the_topics_subject_too(either):
    topic = add_topic(either.notebook, query='all:"reward models" OR ti:reward')
    kindred = [
        paper(n, *(t.replace("reward models", "models of reward") for t in (p.title, p.abstract)))
        for n, p in enumerate(ENSEMBLES[:3])
    ]
    strays = [replace(p, title=f"{p.title}, a diver's reward") for p in CORALS]
    ranked = rank(either, topic, ENSEMBLES + kindred + strays)
    assert {item.paper for item in ranked if item.on_topic} == {*ENSEMBLES, *kindred}
