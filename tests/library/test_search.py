import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ckm_desktop.app.export import export_notebook
from ckm_desktop.core.hypothesis import Card, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, ClaimKind, Evidence, Knowledge
from ckm_desktop.core.paper import Section, Vote
from ckm_desktop.core.search import NOTE, HitKind, Quote, Scope
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.library import semantic_search
from ckm_desktop.library.importing import import_files
from ckm_desktop.library.search import search
from ckm_desktop.notebook import embeddings
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.embedding import use_model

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
    return [hit.label for hit in search(workspace, text, Job(), **options).hits]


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
        ("loops AND gpt-4", {3, 9}),
        ('loops "gpt-4"', {9}),
        ("How are sailors rescued?", {4}),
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
    assert len(labels(workspace, text, limit=3, context=text, embed=True)) <= 3


def test_a_title_outranks_an_abstract_whose_sentence_is_shown(workspace, notebook, library):
    notebook.papers.add([paper(20, "Other", "First this. Hacking is common."), paper(21, "Hacks")])
    hits = search(workspace, "hacks", Job()).hits
    assert [hit.label for hit in hits] == ["2401.00021", "2401.00020"]
    assert hits[1].quotes[0] == Quote("Hacking is common.")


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


def test_discarded_cards_are_found_only_on_request(ckm, notebook):
    card = add_hypothesis(notebook, add_topic(notebook), Card(statement="Ensembles will help."))
    notebook.hypotheses.set_triage(card.id, Status.DISCARDED, Triage(notes="Ask Amara first"))
    assert ckm.json("search", "ensembles") == []
    for word in ("ensembles", "amara"):
        assert [hit["id"] for hit in ckm.json("search", word, "--discarded")] == ["H1"]


def test_a_note_finds_its_paper_until_it_is_changed(workspace, notebook, library):
    notebook.reading.set_note("2401.00003", "Read twice.\nGood for the zebrafish grant.")
    [hit] = search(workspace, "zebrafish", Job()).hits
    assert (hit.label, hit.quotes[0]) == (
        "2401.00003",
        Quote("Good for the zebrafish grant.", NOTE),
    )
    assert labels(workspace, "zebrafish", scope=Scope(own_words=False)) == []
    notebook.reading.set_note("2401.00003", "Good for the axolotl grant, 蝾螈.")
    assert labels(workspace, "zebrafish") == []
    assert labels(workspace, "axolotl") == labels(workspace, "蝾螈") == ["2401.00003"]
    notebook.reading.set_note("2401.00003", "")
    assert labels(workspace, "axolotl") == []


def test_a_note_in_a_knowledge_file_is_found(ckm, notebook):
    topic = add_topic(notebook)
    row = {"topic_id": topic.id, "theme": "Ensembles", "path": "e.md", "digest": ""}
    notebook.database.insert("knowledge_files", {**row, "notes": "Ask about the grant."})
    [hit] = ckm.json("search", "grants")
    assert (hit["kind"], hit["id"], hit["text"]) == ("note", "Ensembles", "Ask about the grant.")
    assert ckm.json("search", '"grant about"') == []


def test_full_text_is_found_after_it_is_replaced_or_restored(ckm, workspace, library, tmp_path):
    for animal in ("zebrafish", "axolotl"):
        body = (Section("Methods", f"We began. Each {animal} was weighed.\nWe ended."),)
        workspace.notebook.fulltexts.save("2401.00003", body, workspace.today())
    assert not workspace.notebook.search.is_written("zebrafish")
    assert "Methods: Each axolotl was weighed." in ckm.run("search", "axolotl").stdout
    exported = export_notebook(workspace, tmp_path / "export", Job())
    workspace.notebook.close()
    ckm.json("restore", exported)
    assert [hit["id"] for hit in ckm.json("search", "axolotl")] == ["2401.00003"]


def test_a_scope_narrows_the_search(workspace, notebook, tmp_path):
    topic = add_topic(notebook, papers=[paper(n, f"Loops {n}") for n in (1, 2, 3)])
    notebook.reading.set_votes(topic.id, {"2401.00002": Vote.SAVED, "2401.00003": Vote.DISMISSED})
    notebook.papers.add([paper(4, "Loops in secret", private=True)])
    (file := tmp_path / "mine.bib").write_text("@misc{a, title={Loops}, eprint={2401.00005}}")
    import_files(workspace, [file], Job())

    def found(**scope):
        return sorted(int(label[-1]) for label in labels(workspace, "loops", scope=Scope(**scope)))

    assert found() == [1, 2, 3, 4, 5]
    assert found(topic_id=topic.id) == [1, 2]
    assert found(own=True) == [2, 5]
    assert found(paper_ids=("2401.00003", "it's {odd}")) == [3]
    assert found(own_words=False) == [1, 2, 3, 5]
    assert labels(workspace, "2401.00004", scope=Scope(own_words=False)) == []


def test_meaning_orders_and_quotes_and_an_author_still_counts(workspace, notebook):
    use_model(workspace)
    flatter = "Training is costly. Chatbots flatter users and echo their opinions."
    notebook.papers.add(
        [
            paper(1, "Sycophancy in assistants", flatter, authors=("M. Okafor",)),
            paper(2, "Billing software", "Chatbots agree fees with users, after Okafor."),
            *(paper(n, f"Steel {n}", "Beams bend under load.") for n in range(3, 9)),
        ]
    )
    results = search(workspace, "Do chatbots praise users and agree with their views?", Job())
    assert (results.hits[0].label, results.found) == ("2401.00001", True)
    assert results.hits[0].quotes[0].text.startswith("Chatbots flatter")
    assert labels(workspace, "Okafor")[0] == "2401.00001"
    assert search(workspace, "Which load of laundry shrinks wool?", Job()).found is False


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
    assert labels(workspace, "car", embed=True) == ["2401.00031", "C1", "H1", "2401.00030"]


def test_a_large_library_is_embedded_only_on_demand(workspace, synonyms, monkeypatch):
    monkeypatch.setattr(semantic_search, "FEW_ENOUGH", 3)
    monkeypatch.setattr(semantic_search, "_BY_SIGNS", 3)
    assert labels(workspace, "car", embed=True) == ["2401.00031"]
    assert len(semantic_search.unembedded(workspace, HitKind.PAPER)) == 11
    semantic_search.embed_everything(workspace, Job())
    assert labels(workspace, "car") == ["2401.00031", "2401.00030"]


def test_without_a_model_meaning_says_so_and_uses_any_word(workspace, library):
    job = Job()
    hits = search(workspace, "how to rescue sailors", job, embed=True).hits
    assert [hit.label for hit in hits] == ["2401.00004"]
    assert "match by words" in job.progress.notices[-1]
