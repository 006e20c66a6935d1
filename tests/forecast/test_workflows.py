from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.forecast import ForecastOutcome
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.forecast import concept_edits, record
from ckm_desktop.forecast.forecaster import current_forecaster, saved_forecaster
from ckm_desktop.forecast.leads import strongest_links
from ckm_desktop.forecast.record import settle
from ckm_desktop.workspace import Workspace
from tests.support.builders import add_topic, paper
from tests.support.clinic import clinic
from tests.support.model_server import ModelServer
from tests.support.scripted_engine import scripted_engine

CUTOFF = date(2023, 6, 30)


def test_deleting_every_later_paper_leaves_the_forecasts_identical(
    ckm, notebook, tmp_path, monkeypatch
):
    later = "We give metformin (MTF) for zorbitis. MTF treats insomnia, and MTF treats zorbitis."
    future = [paper(900 + n, f"Zorbitis {n}", later, "2023-07-01") for n in range(30)]
    papers = clinic() + future
    whole = add_topic(notebook, "clinic", papers)

    def forecasts(workspace, topic):
        lists = [
            ckm.json("forecast", *more, "--as-of", CUTOFF, "--limit", 100)
            for more in ([], ["clinic"], ["--surprising"])
        ]
        return lists, strongest_links(workspace, topic, CUTOFF, Job(), 5)

    with_future = forecasts(Workspace(), whole)
    monkeypatch.setenv("CKM_NOTEBOOK", str(tmp_path / "past"))
    past = Workspace()
    cut = add_topic(past.notebook, "clinic", [p for p in papers[::-1] if p.published <= CUTOFF])
    assert forecasts(past, cut) == with_future
    assert with_future[0][0][0]["probability"] > 0


def test_leads_have_a_paper_for_each_side(workspace, topic):
    leads = strongest_links(workspace, topic, CUTOFF, Job(), 4)
    sides = [side for lead in leads for side in zip(lead.concepts, lead.papers, strict=True)]
    assert len({concept for concept, _ in sides}) == 8
    for concept, source in sides:
        assert concept in source.text
        assert source == workspace.notebook.papers.get(source.id)
        assert source.published <= CUTOFF


def test_a_fit_is_kept_until_a_paper_or_a_concept_changes(workspace, topic):
    def is_saved():
        return saved_forecaster(workspace, topic, workspace.today()) is not None

    current_forecaster(workspace, topic, workspace.today(), Job())
    assert is_saved()
    ban = concept_edits.ban(workspace, "lithium")
    assert not is_saved()
    ban.undo()
    assert is_saved()
    workspace.notebook.papers.add([paper(999, "At the clinic")])  # it matches the topic's query
    assert not is_saved()


def test_the_sample_and_real_papers_do_not_mix(workspace, notebook, topic):
    papers = [replace(paper(1, "A clinic"), id="sample:1", sample=True)]
    sample = add_topic(notebook, "trial", papers, kind=TopicKind.SAMPLE)
    sizes = [
        current_forecaster(workspace, one, date(2025, 1, 1), Job()).papers
        for one in (sample, topic, None)
    ]
    assert sizes == [1, 400, 400]


def test_later_papers_settle_forecasts(workspace, notebook):
    topic = add_topic(notebook, "clinic", [p for p in clinic() if p.published <= CUTOFF])
    current_forecaster(workspace, topic, CUTOFF, Job())
    first, second, *_ = (issued.forecast for issued in notebook.forecasts.of(topic.id))

    def publish(number, forecast, day):
        text = f"We combine {forecast.subject.name} with {forecast.object.name}."
        notebook.papers.add([paper(number, f"At the clinic {number}", text, day)])
        settle(workspace, topic, workspace.today(), Job())
        return notebook.forecasts.of(topic.id)

    text = f"We combine {first.subject.name} with {first.object.name}."
    for day, precision in (("2023-12-31", "year"), ("2024-09-01", "unknown")):
        fields = {"id": f"local:{precision}", "arxiv_id": None, "precision": precision}
        notebook.papers.add([paper(0, f"An old clinic, {precision}", text, day, **fields)])
    settle(workspace, topic, workspace.today(), Job())
    assert {issued.outcome for issued in notebook.forecasts.of(topic.id)} == {ForecastOutcome.OPEN}

    record = publish(901, first, "2024-06-30")
    assert [issued.outcome for issued in record[:2]] == [
        ForecastOutcome.LINKED,
        ForecastOutcome.OPEN,
    ]
    assert record[0].evidence[0].paper_id == "2401.00901"
    assert record[0].retrospective
    record = publish(902, second, "2024-07-01")  # a day too late
    assert [issued.outcome for issued in record[:2]] == [
        ForecastOutcome.LINKED,
        ForecastOutcome.MISSED,
    ]


def test_fetched_history_calibrates_without_joining_the_reading_list(ckm, notebook, monkeypatch):
    papers, since = clinic(), date(2024, 6, 1)
    recent = [one for one in papers if one.published >= since]
    topic = add_topic(notebook, "trial", recent, source=Source.ARXIV, since=since)

    def search(workspace, query, span, limit, job):
        workspace.notebook.papers.add(one for one in papers if one.published in span)

    monkeypatch.setattr(record, "search_source", search)
    told = ckm.run("forecast", "trial").stderr
    assert "Ranks only" in told
    assert "--fetch-history" in told
    assert ckm.json("forecast", "trial", "--fetch-history")[0]["probability"] > 0
    assert notebook.papers.of_topic(topic.id) == recent


def test_a_forecast_is_explained_and_becomes_one_card(ckm, notebook, topic):
    (top,) = ckm.json("forecast", "clinic", "--limit", 1)
    pair = top["subject"], top["object"], "--topic", "clinic"
    explained = ckm.json("concept", "explain", *pair)
    assert explained["probability"] == pytest.approx(top["probability"], abs=1e-4)
    assert len(explained["paths"]) == 5
    assert explained["by_paths"] * explained["by_text"] > 1  # the two are of one field
    for edge in (edge for path in explained["paths"] for edge in path["edges"]):
        quoted = " ".join(quote["quote"] for quote in edge["evidence"])
        assert edge["subject"] in quoted
        assert edge["object"] in quoted
    card = ckm.json("concept", "card", *pair)
    assert top["subject"] in card["statement"]
    assert len(card["sources"]) >= 2
    assert card["baseline"].startswith("Clinic 2024 as published")
    assert top["subject"] in card["expected_observable"]
    assert ckm.json("concept", "card", *pair)["id"] == card["id"]
    assert ckm.json("concept", "record", "--topic", "clinic")[0]["outcome"] == "open"


def test_a_forecasts_card_rests_on_no_dismissed_paper(ckm, notebook, topic):
    (top,) = ckm.json("forecast", "clinic", "--limit", 1)
    pair = top["subject"], top["object"], "--topic", "clinic"
    twin = add_topic(notebook, "twin", notebook.papers.of_topic(topic.id), query=topic.query)
    usual = ckm.json("concept", "card", *pair[:3], twin.name)["sources"]
    ckm.json("paper", "dismiss", "clinic", *usual)
    sources = ckm.json("concept", "card", *pair)["sources"]
    assert len(sources) >= 2
    assert set(sources).isdisjoint(usual)


def test_a_model_scores_a_forecasts_card_and_gives_it_steps(ckm, workspace, topic, monkeypatch):
    (top,) = ckm.json("forecast", "clinic", "--limit", 1)
    pair = top["subject"], top["object"], "--topic", "clinic"
    with ModelServer(scripted_engine) as server:
        server.use(workspace, monkeypatch, roles=["generate"], model="a-model")
        card, again = ckm.json("concept", "card", *pair), ckm.json("concept", "card", *pair)
    assert (card["author"], again["id"], len(server.calls)) == ("a-model", card["id"], 2)
    assert all(card[name] for name in ("novelty", "feasibility", "impact", "pilot_steps"))


def test_merging_banning_and_restoring(ckm, topic):
    def counts():
        return {one["name"]: one["papers"] for one in ckm.json("concept", "list")}

    before = counts()
    ckm.json("concept", "merge", "lithium", "ketamine")
    ckm.json("concept", "ban", "Obesity")
    after = counts()
    assert after["ketamine"] == before["ketamine"] + before["lithium"]
    assert before.keys() - after.keys() == {"lithium", "obesity"}
    assert "already one concept" in ckm.error("concept", "merge", "ketamine", "lithium")
    for edit in ckm.json("concept", "edits"):
        ckm.json("concept", "restore", edit["name"])
    assert counts() == before


def test_merges_cannot_go_round_in_a_circle(ckm, topic):
    ckm.json("concept", "merge", "lithium", "ketamine")
    ckm.json("concept", "merge", "ketamine", "metformin")
    assert "already one concept" in ckm.error("concept", "merge", "ketamine", "lithium")


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["concept", "explain", "metforman", "lupus"], "did you mean “metformin”"),
        (["concept", "explain", "lupus", "Lupus"], "name two concepts"),
        (["concept", "complete", "_", "treats", "?"], "at least two"),
        (["concept", "evidence", ""], "not a concept"),
        (["concept", "ban", '"* OR'], "No paper names"),
        (["concept", "ban", " "], "No paper names"),
        (["concept", "restore", "lupus"], "neither banned nor merged"),
        (["forecast", "clinic", "--fetch-history"], "import older papers"),
        (["forecast", "nothing"], "no topic named"),
    ],
)
def test_bad_input_gets_a_sentence(ckm, notebook, arguments, told):
    add_topic(notebook, "clinic", clinic(200, days=100))
    assert told in ckm.error(*arguments)


def test_an_empty_library_gives_an_empty_list_and_says_why(ckm):
    assert ckm.json("forecast") == []
    assert "no paper" in ckm.run("forecast").stderr


def test_a_match_by_a_title_word_counts_only_once_it_is_read(workspace, notebook):
    papers = [
        paper(1, "Tool learning"),
        paper(2, "Agents that call a tool"),
        paper(3, "A lab tool"),
    ]
    topic = add_topic(notebook, "tools", papers, query='all:"tool learning" OR ti:tool')
    window = Window(1, Span(date(2024, 1, 1), date(2024, 2, 29)))
    notebook.windows.open(topic.id, window, [p.id for p in papers], {papers[1].id: []})

    def read_through(day):
        return record.paper_ids(workspace, topic, Span(date.min, day))

    assert read_through(window.span.end) == [papers[0].id, papers[1].id]
    assert read_through(date(2024, 2, 1)) == [papers[0].id]  # that choice saw later papers
