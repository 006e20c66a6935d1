import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ckm_desktop.core.hypothesis import Card, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, ClaimKind, Evidence, Knowledge
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.library import semantic_search
from ckm_desktop.library.search import excerpt, search
from ckm_desktop.notebook import embeddings
from ckm_desktop.text.query import HitKind
from tests.support.builders import add_hypothesis, add_topic, paper

TITLES = [
    "Compiling C++ templates",
    "Memory safety in C",
    "Testing C# with SAC++",
    "Unclosed loops",
    "Search and rescue",
    "Naive Bayes",
    r"A na\"{i}ve baseline",
    "基于Transformer的大语言模型的对齐",
    "语音识别模型",
    "Loops left unclosed by GPT-4",
]


def labels(workspace, text, **options):
    return [hit.label for hit in search(workspace, text, Job(), **options)]


def add_claim(notebook, topic, text):
    [stored] = notebook.papers.add([paper(99, "Source", "Quoted.")])
    claim = Claim(1, "theme", ClaimKind.FINDING, text, 0, (Evidence(stored.id, "Quoted.", 0),))
    notebook.knowledge.advance(topic.id, 0, Knowledge(), Knowledge((claim,)))


@pytest.fixture
def library(notebook):
    notebook.papers.add(
        paper(n, title, "", authors=(f"A. N{n}",)) for n, title in enumerate(TITLES)
    )


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("C++", {0}),
        ("c#", {2}),
        ('"unclosed', {3, 9}),
        ('"unclosed loop"', {3}),
        ("AND", {4}),
        ("loops AND gpt-4", {9}),
        ("naïve", {5, 6}),
        ("模型", {7, 8}),
        ("大语言模型对齐", {7}),
        ("transformer 模型", {7}),
        ("音", {8}),
        ("memory saf", {1}),
        ("n4", {4}),
        ("https://arxiv.org/abs/2401.00005v2", {5}),
        ("title:NEAR(* OR", set()),
        ("*", set()),
    ],
)
def test_typed_text_finds_the_right_papers(workspace, library, text, found):
    assert set(labels(workspace, text)) == {f"2401.{number:05}" for number in found}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.text(st.sampled_from("\"'*+#()[]^-:\\\0\ud800 ac语ï\u0301") | st.characters()))
def test_no_text_is_an_error(workspace, library, text):
    assert len(labels(workspace, text, limit=3)) <= 3
    assert len(labels(workspace, text, limit=3, by_meaning=True)) <= 3


def test_a_title_outranks_an_abstract_whose_sentence_is_shown(workspace, notebook, library):
    notebook.papers.add([paper(20, "Other", "First this. Hacking is common."), paper(21, "Hacks")])
    hits = search(workspace, "hacks", Job())
    assert [hit.label for hit in hits] == ["2401.00021", "2401.00020"]
    assert excerpt(hits[1], "hacks") == "Hacking is common."


def test_claims_are_found_by_the_users_wording_until_superseded(workspace, notebook):
    topic = add_topic(notebook)
    add_claim(notebook, topic, "Ensembles help.")
    notebook.knowledge.update_claim(topic.id, 1, rewording="Committees help 奖励模型.")
    assert labels(workspace, "committee") == labels(workspace, "奖励") == ["C1"]
    assert labels(workspace, "ensembles") == []
    notebook.knowledge.update_claim(topic.id, 1, rewording=None)
    assert labels(workspace, "ensembles") == ["C1"]
    notebook.knowledge.supersede_untouched(topic.id)
    assert labels(workspace, "ensembles") == []


@pytest.mark.parametrize("hidden", [{"trashed": True}, {"kind": TopicKind.BACKTEST}])
def test_hidden_topics_are_not_searched(workspace, notebook, hidden):
    topic = add_topic(notebook, **hidden)
    add_claim(notebook, topic, "Ensembles help.")
    add_hypothesis(notebook, topic)
    assert labels(workspace, "ensembles") == []


def test_hypotheses_are_found_by_their_fields(ckm, notebook):
    topic = add_topic(notebook)
    card = Card(statement="Ensembles will help.", baseline="PPO in C++")
    old, _ = (add_hypothesis(notebook, topic, card) for _ in range(2))
    notebook.hypotheses.set_triage(old.id, Status.SUPERSEDED, Triage())
    [hit] = ckm.json("search", "ppo", "C++")
    assert (hit["kind"], hit["id"], hit["topic"]) == ("hypothesis", "H2", "reward models")
    notebook.topics.delete(topic.id)
    assert notebook.database.value("select count(*) from hypotheses_fts") == 0


class Synonyms:
    """An embedder for which only two ideas exist."""

    name, ready = "synonyms", True

    def paper_text(self, paper):
        return paper.text

    def embed(self, texts):
        ideas = [any(word in text.lower() for word in ("car", "automobile")) for text in texts]
        return np.array([[1.0, -1.0] * 8 if idea else [-1.0, 1.0] * 8 for idea in ideas])


@pytest.fixture
def synonyms(monkeypatch, notebook, library):
    monkeypatch.setattr(embeddings, "embedder_for", lambda _: Synonyms())
    notebook.papers.add([paper(30, "Automobile design"), paper(31, "Cars in cities")])


def test_meaning_finds_other_words_in_every_kind(workspace, notebook, synonyms):
    topic = add_topic(notebook)
    add_claim(notebook, topic, "Automobiles rust.")
    add_hypothesis(notebook, topic, Card(statement="Automobiles will fly."))
    assert labels(workspace, "car", by_meaning=True) == ["2401.00031", "C1", "H1", "2401.00030"]


def test_a_large_library_is_embedded_only_on_demand(workspace, synonyms, monkeypatch):
    monkeypatch.setattr(semantic_search, "FEW_ENOUGH", 3)
    monkeypatch.setattr(semantic_search, "_BY_SIGNS", 3)
    assert labels(workspace, "car", by_meaning=True, embed=False) == ["2401.00031"]
    assert len(semantic_search.unembedded(workspace, HitKind.PAPER)) == 12
    assert labels(workspace, "car", by_meaning=True) == ["2401.00031"]
    assert len(semantic_search.unembedded(workspace, HitKind.PAPER)) == 11
    semantic_search.embed_everything(workspace, Job())
    assert labels(workspace, "car", by_meaning=True, embed=False) == ["2401.00031", "2401.00030"]


def test_without_a_model_meaning_says_so_and_uses_any_word(workspace, library):
    job = Job()
    hits = search(workspace, "how to rescue sailors", job, by_meaning=True)
    assert [hit.label for hit in hits] == ["2401.00004"]
    assert "match by words" in job.progress.notices[-1]
