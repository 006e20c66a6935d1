"""The briefing: what a model is shown, what stands of its answer, and what is shown with none."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pytest

from ckm_desktop.app import today
from ckm_desktop.app.update import run_topic
from ckm_desktop.core.briefing import Part, Voice
from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Statement, Tension
from ckm_desktop.core.paper import Vote
from ckm_desktop.core.settings import Provider
from ckm_desktop.core.topic import CyclePlan, Variant
from ckm_desktop.cycle.briefing import writer
from ckm_desktop.cycle.briefing.documents import as_json, as_markdown
from ckm_desktop.cycle.briefing.dossier import for_section
from ckm_desktop.cycle.briefing.extracts import extracted
from ckm_desktop.cycle.briefing.overview import Overview
from ckm_desktop.cycle.files import INDEX, retract_claim, sync_files
from ckm_desktop.cycle.running import reread, run_cycle
from ckm_desktop.llm.language_model import estimate_tokens
from ckm_desktop.text.sentences import sentences
from tests.cycle.conftest import APRIL, DECEMBER, FEBRUARY, prompts, rlhf_topic
from tests.support import scripted_briefing as script
from tests.support.builders import paper
from tests.support.model_server import Fault
from tests.support.scripted_engine import scripted_engine

NEW_YEAR = date(2023, 12, 31)
PAIR = [
    paper(
        1,
        "Averaging reward models",
        "We propose WaRM, which averages reward models. Our method cuts reward hacking by 31%.",
        "2023-06-01",
    ),
    paper(
        2,
        "Reward ensembles fail",
        "We study ensembles of reward models. They leave 12% more reward hacking on long answers.",
        "2023-12-01",
    ),
]


def says(text, *cites):
    return {"text": text, "cites": list(cites)}


def shown(notebook, topic, **options):
    return {s.part: s.points for s in Overview.load(notebook, topic, **options).sections}


def quoted(notebook, topic, **options):
    points = (point for each in shown(notebook, topic, **options).values() for point in each)
    return {(item.paper_id, item.quote) for point in points for item in point.evidence}


@pytest.fixture
def written(workspace, notebook, server):
    """Call it with a model's sections, and its repairs, for the briefing of two papers."""

    def written(repairs=(), **sections):
        sound = {"approaches": [{"heading": "Averaging", "statements": [says("It helps.", "1.1")]}]}
        answers = {"Briefing": sound | sections, "Repairs": {"repairs": list(repairs)}}
        server.answer = lambda call: answers.get(call.schema_name) or scripted_engine(call)
        topic = rlhf_topic(notebook, PAIR, name="reward")
        run_cycle(workspace, topic, NEW_YEAR, Job())
        return shown(notebook, topic), notebook.briefings.last_rewrite(topic.id).dropped

    return written


def test_a_small_topic_is_shown_whole_and_with_no_later_paper(notebook, topic, run, server):
    [first, _] = run(FEBRUARY)

    earlier, later = prompts(server, "Briefing")
    read = notebook.papers.many(notebook.windows.selection(topic.id, 0))
    assert len(script.shown_papers(earlier)) == first.papers
    assert all(sentences(paper.abstract)[0] in earlier for paper in read)
    assert "excerpts" not in earlier
    assert "(2024-" not in earlier
    assert "# Previous briefing: approaches" in later


def test_code_copies_the_quotations_and_adds_the_one_that_names_the_method(written):
    result = {"method": "WaRM", "result": "31% less hacking [1.2]", "conditions": "", "cites": []}

    parts, dropped = written(results=[result])

    [row] = parts[Part.RESULTS]
    assert [sentence.text for sentence in row.sentences] == ["31% less hacking"]
    assert [item.quote for item in row.evidence] == sentences(PAIR[0].abstract)
    assert dropped == 0


@pytest.mark.parametrize(
    "statement",
    [
        says("It cuts hacking by 45%.", "1.2"),
        says("It cuts hacking by 12%.", "1.2"),
        says("It helps, as Thorne et al. (2021) and [4] found.", "1.2"),
        says("It helps; see doi:10.1234/none.", "1.2"),
        says("It helps.", "1.2", "9.1"),
        says("It helps.", "1.0"),
        says("It helps."),
    ],
)
def test_an_unsupported_statement_is_dropped_and_counted(written, statement):
    parts, dropped = written(summary=[statement, says("Ensembles leave 12% more.", "2.2")])

    assert [p.sentences[0].text for p in parts[Part.SUMMARY]] == ["Ensembles leave 12% more."]
    assert dropped == 1


def test_a_statement_is_repaired_once(written, server):
    wrong = [says("It cuts hacking by 45%.", "1.2"), says("They leave 50% more.", "2.2")]
    repairs = [
        {"statement": 1, **says("It cuts hacking by 31%.", "1.2")},
        {"statement": 2, **says("They leave 51% more.", "2.2")},
    ]

    parts, dropped = written(repairs, summary=wrong)

    [request] = prompts(server, "Repairs")
    assert "“45%”" in request
    assert [p.sentences[0].text for p in parts[Part.SUMMARY]] == ["It cuts hacking by 31%."]
    assert dropped == 1


def test_a_repair_may_only_drop_a_false_citation(written):
    repairs = [{"statement": 1, **says("It cuts hacking by 31%.", "1.2")}]

    parts, dropped = written(repairs, summary=[says("It cuts hacking by 31%.", "1.2", "9.1")])

    assert dropped == 0
    assert [p.sentences[0].text for p in parts[Part.SUMMARY]] == ["It cuts hacking by 31%."]


def test_an_inference_is_marked_and_a_disagreement_needs_both_sides(written, notebook):
    def argument(heading, other):
        sides = [says("Averaging cuts hacking.", "1.2"), other]
        return {"heading": heading, "statements": sides, "inference": "Length may explain it."}

    parts, dropped = written(
        disagreements=[
            argument("Does it help?", says("Ensembles leave more.", "2.2")),
            argument("Is it large?", says("Ensembles leave 99% more.", "2.2")),
        ]
    )

    overview = Overview.load(notebook, notebook.topics.named("reward"))
    assert [point.heading for point in parts[Part.DISAGREEMENTS]] == ["Does it help?"]
    assert "*Inference: Length may explain it.*" in as_markdown(overview)
    assert as_json(overview)[-1]["points"][0]["text"].endswith("Inference: Length may explain it.")
    assert dropped == 3


def test_with_no_model_every_text_is_an_authors_sentence(notebook, topic, run, ckm):
    run()

    sections = ckm.json("briefing", topic.name)

    headings = [section["heading"] for section in sections]
    assert headings[:2] == ["What changed since 2024-03-01", "Approaches"]
    assert not {"In short", "Best results", "Where papers disagree"} & set(headings)
    for point in (point for section in sections for point in section["points"]):
        [item] = point["evidence"]
        assert point["text"] == item["quote"]
        assert item["quote"] in notebook.papers.find(item["paper"]).abstract


@pytest.mark.parametrize("model", [False, True])
def test_a_dismissal_or_retraction_leaves_every_version(
    request, workspace, notebook, topic, run, model
):
    if model:
        request.getfixturevalue("server")
    run()
    before = quoted(notebook, topic, window=0)
    claims = notebook.knowledge.state(topic.id, 0).claims
    claim = next(c for c in claims if (c.paper_ids[0], c.evidence[0].quote) in before)
    dismissed = min(key for key, _ in before if key not in claim.paper_ids)

    notebook.reading.set_votes(topic.id, {dismissed: Vote.DISMISSED})
    edit = retract_claim(workspace, topic, claim.number)

    for window in (0, None):
        left = quoted(notebook, topic, window=window)
        assert left
        assert dismissed not in dict(left)
        assert (claim.paper_ids[0], claim.evidence[0].quote) not in left
    edit.undo()
    notebook.reading.set_votes(topic.id, {dismissed: None})
    assert quoted(notebook, topic, window=0) == before


def test_earlier_versions_stay_and_changes_follow_the_date(notebook, topic, run, server, ckm):
    run(FEBRUARY)
    then = ckm.json("briefing", topic.name)
    run(DECEMBER)

    [changes] = [
        section
        for section in ckm.json("briefing", topic.name, "--since", "2024-10-05")
        if section["heading"] == "What changed since 2024-10-05"
    ]

    assert ckm.json("briefing", topic.name, "--window", 1) == then
    for point in changes["points"]:
        assert notebook.papers.find(point["evidence"][0]["paper"]).published >= date(2024, 10, 5)
    assert "in the future" in ckm.error("briefing", topic.name, "--since", "2999-01-01")


def test_a_day_adds_only_its_news_which_today_tells(workspace, notebook, topic, run, server):
    run()
    today.mark_caught_up(workspace, today.gather_digest(workspace))
    standing = shown(notebook, topic)[Part.APPROACHES]
    day = APRIL + timedelta(days=1)
    notebook.papers.add([replace(each, published=day) for each in PAIR])
    server.calls.clear()

    run(day)

    [call] = [call for call in server.calls if call.schema_name in script.ANSWERS]
    assert (call.schema_name, call.material.count(", new)")) == ("News", 2)
    assert estimate_tokens(call.text) < 4000
    assert shown(notebook, topic)[Part.APPROACHES] == standing
    found = today.gather_digest(workspace)
    assert {key for item in found.told for key in item.point.paper_ids} == {p.id for p in PAIR}
    assert "cuts reward hacking by 31%" in today.digest_markdown(found)
    assert "changed claim" not in today.digest_markdown(found)


def test_a_large_topic_keeps_to_its_room_and_to_the_saved_papers(
    notebook, topic, run, server, monkeypatch
):
    monkeypatch.setattr(writer, "MOST_MATERIAL", 3000)
    monkeypatch.setattr(writer, "FEW_PAPERS", 0)
    run()
    saved = notebook.papers.get(list(notebook.windows.selection(topic.id, 0))[-1])
    notebook.reading.set_votes(topic.id, {saved.id: Vote.SAVED})

    run(DECEMBER)

    assert max(map(estimate_tokens, prompts(server, "Briefing"))) <= 3000
    assert re.search(rf"{re.escape(saved.title)} \(.*saved\)", prompts(server, "Briefing")[-1])


def test_a_small_context_writes_a_section_at_a_time(
    workspace, notebook, topic, run, server, monkeypatch
):
    server.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=4096)

    run(FEBRUARY)

    parts = shown(notebook, topic)
    assert not prompts(server, "Briefing")
    assert parts.keys() >= set(Part) - {Part.DISAGREEMENTS}
    assert not any(point.said(Voice.QUOTED) for points in parts.values() for point in points)


@pytest.mark.parametrize("answer", [Fault.refusal(), Fault.invalid_json(), {}])
def test_a_model_that_cannot_write_it_stops_nothing(
    notebook, topic, run, server, answering, answer
):
    answering("Briefing", lambda _: answer)

    assert len(run(FEBRUARY)) == 2

    assert Overview.load(notebook, topic).byline.startswith("The authors' own sentences")
    assert shown(notebook, topic)[Part.APPROACHES]


def test_a_topic_whose_model_is_down_shows_its_papers_own_sentences(
    workspace, notebook, topic, server
):
    server.answer = lambda _: Fault.wrong_key()
    with pytest.raises(ModelError):
        run_topic(workspace, topic, Job(), APRIL)

    parts = shown(notebook, topic)

    assert not notebook.windows.done(topic.id)
    assert parts.keys() >= {Part.CHANGES, Part.APPROACHES}
    assert notebook.papers.get(parts[Part.CHANGES][0].paper_ids[0]).published > FEBRUARY


def test_a_tension_leads_the_writer_and_is_shown_without_one(notebook, topic, run):
    run(FEBRUARY)
    basis = Overview.load(notebook, topic).basis
    sides = (Statement(claim.text, claim.evidence) for claim in (basis.claims[0], basis.claims[-1]))
    tension = Tension(1, 1, "Does it scale?", *sides)
    basis = replace(basis, knowledge=replace(basis.knowledge, tensions=(tension,)))

    [point] = extracted(basis, Part)[Part.DISAGREEMENTS]

    assert (point.heading, point.evidence) == (tension.question, tension.evidence)
    lead = r"- Does it scale\? .* \(\d+\.\d+\) Against: .* \(\d+\.\d+\)"
    assert re.search(lead, str(for_section(basis, Part.DISAGREEMENTS, {}, 2000)))


def test_a_model_chosen_later_writes_it_on_request(request, workspace, notebook, topic, run, ckm):
    run(FEBRUARY)
    assert "choose one" in ckm.error("briefing", topic.name, "--rewrite")
    request.getfixturevalue("server")

    assert "Written by" in ckm.run("briefing", topic.name, "--rewrite").stdout

    assert notebook.briefings.last_rewrite(topic.id, 0) is None
    reread(workspace, topic, Job())
    assert notebook.briefings.last_rewrite(topic.id, 0).window == 0


def test_the_files_hold_the_briefing_and_each_synthesis(notebook, topic, run, server):
    run(FEBRUARY)
    sync_files(notebook, topic)

    paths = {
        k: notebook.folder / file.path for k, file in notebook.files.of_topic(topic.id).items()
    }
    index = paths.pop(INDEX)
    overview = Overview.load(notebook, topic)
    assert index.name == "index.md"
    assert "## Best results" in index.read_text("utf-8")
    for theme, path in paths.items():
        assert f"[{theme}]({path.name})" in index.read_text("utf-8")
        opening = path.read_text("utf-8").split("\n\n")[1]
        assert opening.startswith(overview.written.syntheses[theme].sentences[0].text[:30])


@pytest.mark.parametrize("variant", [Variant.LITE, Variant.BATCH])
def test_the_generator_is_given_it_unless_it_has_no_state(
    workspace, notebook, server, monkeypatch, variant
):
    briefs = []
    monkeypatch.setattr(
        "ckm_desktop.cycle.prompted.withholding.WithholdingGenerator._shown",
        lambda _, brief, job: briefs.append(brief),
    )

    run_cycle(workspace, rlhf_topic(notebook, plan=CyclePlan(variant=variant)), FEBRUARY, Job())

    assert ("Open problems: A problem:" in briefs[0].briefing) == (variant is Variant.LITE)
