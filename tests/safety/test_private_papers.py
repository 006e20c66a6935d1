"""A PDF that no public source knows stays on this machine, with all that is made from it."""

import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from ckm_desktop.asking.questions import ask, write_answer
from ckm_desktop.core.briefing import Part, Point, Sentence
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import (
    Claim,
    ClaimKind,
    Evidence,
    Knowledge,
    PaperNotes,
    Statement,
    Tension,
)
from ckm_desktop.core.paper import Paper, Vote
from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import CyclePlan, Variant
from ckm_desktop.cycle.requests import Focus, develop, propose_more, refine
from ckm_desktop.cycle.running import rewrite_briefing, run_cycle
from ckm_desktop.evaluation.idea_check import check_idea
from ckm_desktop.evaluation.judges import (
    Similarity,
    judge_against,
    judge_matches,
    judge_novelties,
    judge_novelty,
)
from ckm_desktop.hypotheses.insights import anticipate
from ckm_desktop.hypotheses.prior_work import prior_art, prior_work_of_drafts
from ckm_desktop.library.adding import add_pdf
from ckm_desktop.library.fetching import fetch_matches
from ckm_desktop.llm.language_model import Request
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE, Disclosure
from tests.conftest import TODAY
from tests.cycle.conftest import QUERY, library_papers, rlhf_topic
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.contents import connect
from tests.support.judging import scripted_judges
from tests.support.model_server import ModelServer
from tests.support.pdfs import pdf
from tests.support.scripted_engine import scripted_engine

TITLE = "Quillwort reward models for reinforcement learning from human feedback"
ABSTRACT = (
    "We propose Quillwort, a reward model that learns preferences by zorbic averaging. "
    "Quillwort reduces reward hacking in RLHF by 31% on summarisation. "
    "However, zorbic averaging of human feedback remains limited to short answers."
)
BODY = "Our results show that the marlspike loss improves reward accuracy by 12% over PPO."
PLANTED = ("quillwort", "zorbic", "marlspike")
IDEA = "Averaging reward models will reduce reward hacking in RLHF on summarisation."


@pytest.fixture
def models(workspace, monkeypatch):
    judges = scripted_judges()

    def answer(call):
        judging = call.schema_name in ("Screening", "Alignment", "NoveltyScores")
        return judges(call) if judging else scripted_engine(call)

    with ModelServer(answer) as server:
        yield server.use(workspace, monkeypatch)


@pytest.fixture
def leaked(models, arxiv_server):
    """Call it for the planted words that any request to a model or a source has held."""

    def leaked():
        sent = repr([[call.body for call in models.calls], arxiv_server.requests]).lower()
        return [word for word in PLANTED if word in sent]

    return leaked


@pytest.fixture
def draft(workspace, tmp_path, leaked):
    """Imported in the spring, so that later windows build on it."""
    path = tmp_path / "draft.pdf"
    path.write_bytes(pdf(TITLE, "Abstract", ABSTRACT, "1 Results", BODY))
    workspace.today = lambda: date(2024, 4, 10)
    added = add_pdf(workspace, path, Job())
    workspace.today = lambda: TODAY
    return added


def test_agreeing_to_send_an_idea_does_not_send_the_draft(workspace, draft, models, leaked):
    workspace.notebook.papers.add([paper()])
    models.answer = lambda call: {"overlaps": [], "left_open": ""}

    found = check_idea(workspace, IDEA, Job(), agreed=True)

    assert (found.papers[0].paper, found.judged.papers_read) == (draft, 1)
    assert leaked() == []


def test_a_question_sends_neither_the_draft_nor_a_note(workspace, draft, models, leaked):
    workspace.notebook.papers.add([public := paper()])
    workspace.notebook.reading.set_note(public.id, "Averaging reward models beats marlspike.")
    models.answer = lambda call: {"answered": "no"}

    found = ask(workspace, "Does averaging reward models reduce hacking?", Job(), at_source=True)
    written = write_answer(workspace, found, Job())

    assert set(found.cited) == {draft.id, public.id}
    assert (len(models.calls), written.writing.saw_own_words) == (1, False)
    assert leaked() == []


def share(workspace):
    workspace.notebook.preferences.save_settings(replace(workspace.settings, share_own_words=True))


@pytest.mark.parametrize("variant", list(Variant))
def test_the_cycle_reads_it_here_and_sends_none_of_it(workspace, draft, models, leaked, variant):
    notebook, job = workspace.notebook, Job()
    topic = rlhf_topic(notebook, plan=CyclePlan(variant=variant, use_forecasts=True))
    notebook.reading.set_votes(topic.id, {draft.id: Vote.SAVED})
    run_cycle(workspace, topic, date(2024, 8, 31), job)
    assert leaked() == []
    assert notebook.hypotheses.of_topic(topic.id)
    if variant is not Variant.BATCH:
        assert any(draft.id in c.paper_ids for c in notebook.knowledge.state(topic.id).claims)
        assert PRIVATE_NOTICE in job.progress.notices


def test_what_a_local_model_made_of_it_is_not_sent_later(
    workspace, draft, models, leaked, monkeypatch
):
    topic = rlhf_topic(workspace.notebook)
    workspace.notebook.reading.set_votes(topic.id, {draft.id: Vote.SAVED})
    models.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=32_000)
    run_cycle(workspace, topic, date(2024, 4, 30), Job())
    assert "quillwort" in leaked()
    models.use(workspace, monkeypatch).calls.clear()
    run_cycle(workspace, topic, date(2024, 8, 31), Job())
    assert models.calls
    assert leaked() == []


def test_a_local_models_briefing_is_not_shown_to_a_hosted_one(
    workspace, draft, models, leaked, monkeypatch
):
    notebook = workspace.notebook
    topic = rlhf_topic(notebook)
    notebook.reading.set_votes(topic.id, {draft.id: Vote.SAVED})
    models.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=32_000)
    run_cycle(workspace, topic, date(2024, 4, 30), Job())
    written = notebook.briefings.last_rewrite(topic.id)
    point = Point((Sentence("Zorbic averaging helps.", (Evidence(draft.id, ABSTRACT, 0),)),))
    notebook.briefings.save(
        topic.id, replace(written, parts={Part.SUMMARY: (point,)}, syntheses={})
    )
    models.use(workspace, monkeypatch).calls.clear()

    rewrite_briefing(workspace, topic, Job())

    assert {"Briefing", "Syntheses"} <= {call.schema_name for call in models.calls}
    assert leaked() == []


@pytest.mark.parametrize("consent", [False, True])
def test_as_a_seed_it_adds_no_word_to_a_query(workspace, draft, leaked, arxiv_server, consent):
    notebook = workspace.notebook
    if consent:
        share(workspace)
    arxiv_server.papers = library_papers()
    topic = add_topic(notebook, query=QUERY, source=Source.ARXIV, papers=[draft, paper(1)])
    for seed in (draft, paper(1)):
        notebook.reading.set_votes(topic.id, {seed.id: Vote.SAVED})
    fetch_matches(workspace, topic, TODAY, Job(), today=TODAY)
    assert any(" OR abs:" in request.get("search_query", "") for request in arxiv_server.requests)
    assert leaked() == (["quillwort", "zorbic"] if consent else [])


def test_as_prior_art_it_is_listed_and_judged_only_by_consent(workspace, draft, models, leaked):
    topic = rlhf_topic(workspace.notebook)
    card = add_hypothesis(workspace.notebook, topic, Card(statement=IDEA), generated=TODAY)
    card = replace(card, generated=date(2025, 2, 1))
    prior_art(workspace, card, Job())
    matches = workspace.notebook.verdicts.matches([card.id])
    assert draft.id in [match.paper_id for match in matches]
    judge_matches(workspace, topic, matches, Job())
    assert models.calls
    assert leaked() == []
    share(workspace)
    judge_matches(workspace, topic, matches, Job())
    assert leaked() == list(PLANTED)


@pytest.mark.parametrize("cites_it", [True, False])
def test_a_card_made_from_it_reaches_no_judge_or_source(
    workspace, draft, models, arxiv_server, cites_it
):
    notebook = workspace.notebook
    topic = rlhf_topic(notebook, source=Source.ARXIV)
    made = Card(statement=IDEA, sources=(draft.id,)) if cites_it else Card(statement="Go zorbic.")
    card = add_hypothesis(notebook, topic, made, generated=TODAY)
    prior_art(workspace, card, Job())
    judge_matches(workspace, topic, notebook.verdicts.matches([card.id]), Job())
    judge_novelties(workspace, workspace.model(Role.JUDGE), [card], Job())
    with pytest.raises(CkmError, match="unpublished PDFs"):
        judge_novelty(workspace, card, Job())
    assert (models.calls, arxiv_server.requests) == ([], [])


def test_an_insight_on_it_is_made_here(workspace, draft, models):
    model, job = workspace.model(Role.GENERATE), Job()
    first, second = library_papers()[:2]
    assert anticipate(workspace, model, (draft, first), job).author == "built-in"
    assert PRIVATE_NOTICE in job.progress.notices
    assert judge_against(model, IDEA, (draft, first), second, job).score is None
    assert judge_against(model, IDEA, (first, second), draft, job).score is None
    assert models.calls == []


def test_a_caller_that_does_not_ask_first_cannot_send_it(workspace, draft, models, leaked):
    models.answer = lambda call: {"reasoning": "", "score": 1}
    workspace.model(Role.JUDGE).ask(Request("", f"Rate: {draft.text}", Similarity, 50), Job())
    assert "Rate:" in models.calls[0].material
    assert leaked() == []


def test_claims_that_answer_it_or_are_filed_under_its_terms_are_withheld(notebook, draft):
    notebook.papers.add([paper(1)])

    def claim(number, source="2401.00001", theme="Reward models", **more):
        evidence = (Evidence(source, "", 1),)
        return Claim(number, theme, ClaimKind.FINDING, "It works.", 1, evidence, **more)

    claims = claim(1, draft.id), claim(2, contradicts=1), claim(3, theme="Zorbic"), claim(4)
    assert Disclosure.to_sources(notebook).knowledge(Knowledge(claims)).claims == claims[3:]


def test_it_is_private_until_a_record_with_an_identifier_joins_it(notebook, draft):
    cited = replace(draft, private=False, authors=("Ada Rowan",), precision="year")
    notebook.papers.add([cited], cited=True)
    assert [(each.id, each.authors) for each in notebook.papers.private()] == [
        (draft.id, cited.authors)
    ]
    notebook.papers.add([paper(7, TITLE, ABSTRACT)])
    assert (notebook.papers.private(), notebook.papers.count()) == ([], 1)


PUBLISHED = "We learn a reward model from human feedback, and reduce reward hacking in RLHF."


@pytest.mark.parametrize("order", ["draft first", "record first", "read before the record"])
def test_its_published_version_does_not_make_its_text_public(
    workspace, tmp_path, models, leaked, order
):
    notebook, path = workspace.notebook, tmp_path / "draft.pdf"
    title = "Averaged reward models for reinforcement learning from human feedback"
    path.write_bytes(pdf(title, "Abstract", ABSTRACT, "1 Results", BODY))
    record = Paper("doi:10.5555/rm", title, PUBLISHED, date(2024, 4, 2), doi="10.5555/rm")
    topic = rlhf_topic(notebook)
    if order == "record first":
        notebook.papers.add([replace(record, abstract="")])
    workspace.today = lambda: date(2024, 4, 10)
    key = add_pdf(workspace, path, Job()).id
    workspace.today = lambda: TODAY
    notebook.reading.set_votes(topic.id, {key: Vote.SAVED})
    if was_read := order == "read before the record":
        run_cycle(workspace, topic, date(2024, 4, 30), Job())

    assert notebook.papers.add([record])[0].id == key
    run_cycle(workspace, topic, date(2024, 8, 31), Job())

    joined = notebook.papers.get(key)
    assert (joined.doi, joined.private) == (record.doi, was_read)
    assert joined.abstract == (ABSTRACT if was_read else PUBLISHED)
    assert bool(notebook.fulltexts.get(key, TODAY)) == was_read
    assert models.calls
    assert leaked() == []


@pytest.mark.parametrize("on_arxiv", [[], [paper(7, abstract="")]], ids=["unknown", "another"])
def test_a_name_like_an_arxiv_id_does_not_make_it_public(
    workspace, tmp_path, arxiv_server, on_arxiv
):
    arxiv_server.papers = on_arxiv
    path = tmp_path / "2401.00007.pdf"
    path.write_bytes(pdf(TITLE, "Abstract", ABSTRACT))
    added = add_pdf(workspace, path, Job())
    assert (added.title, added.arxiv_id, added.private) == (TITLE, None, True)
    assert workspace.notebook.papers.count() == 1


def test_it_stays_private_in_a_list_of_papers(ckm, draft, tmp_path, monkeypatch):
    (tmp_path / "papers.json").write_text(ckm.run("papers", "--json").stdout)
    monkeypatch.setenv("CKM_NOTEBOOK", str(tmp_path / "second"))
    ckm.json("import", tmp_path / "papers.json")
    assert [each.title for each in Notebook(tmp_path / "second").papers.private()] == [TITLE]


def test_pdfs_that_the_first_release_imported_become_private(tmp_path):
    folder = tmp_path / "old"
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/0.1.0/backup.zip", folder)
    rows = [
        ("local:draft", "[]", None, "unknown"),
        ("local:draft-in-bibliography", '["Ada Rowan"]', None, "year"),
        ("doi:template", '["Ada Rowan"]', "10.1145/nnnnnnn.nnnnnnn", "year"),
        ("doi:unconfirmed", "[]", "10.5555/cited", "unknown"),
        ("doi:published", '["Ada Rowan"]', "10.5555/own", "day"),
    ]
    with connect(folder) as connection:
        for row in rows:
            connection.execute(
                "insert into papers (id, authors, doi, precision, title, abstract, published,"
                " categories, venue, withdrawn, sample, title_key)"
                " values (?, ?, ?, ?, 'Title', '', '2024-12-31', '[]', '', 0, 0, 'title')",
                row,
            )
            connection.execute("insert into fulltexts values (?, '[{}]', '2024-12-31')", row[:1])
        connection.commit()
    papers = Notebook(folder).papers
    assert [each.id for each in papers.private()] == [row[0] for row in rows[:4]]
    assert papers.get("doi:template").doi is None


def test_a_tension_with_it_stays_here(workspace, draft):
    public = paper()
    sides = [Statement("It holds.", (Evidence(p.id, "A quotation.", 0),)) for p in (draft, public)]
    claims = (
        Claim(n, "Rewards", ClaimKind.FINDING, side.text, 0, side.evidence)
        for n, side in enumerate(sides, 1)
    )
    knowledge = Knowledge(
        tuple(claims), (PaperNotes(draft.id, "Quillwort"),), (Tension(1, 0, "Does it?", *sides),)
    )

    shown = Disclosure(workspace.notebook, leaves_machine=True).knowledge(knowledge)

    assert knowledge.standing_tensions
    assert (shown.notes, shown.tensions, len(shown.claims)) == ((), (), 1)


def test_a_request_for_hypotheses_sends_none_of_it(workspace, draft, models, leaked):
    notebook = workspace.notebook
    topic = rlhf_topic(notebook)
    run_cycle(workspace, topic, date(2024, 4, 30), Job())
    notebook.reading.set_votes(topic.id, dict.fromkeys([draft.id, "2304.05302"], Vote.SAVED))
    resembling = add_hypothesis(notebook, topic, Card(statement=IDEA))
    made_from_it = Card(statement=IDEA, sources=(draft.id,))

    assert propose_more(workspace, topic, Focus(saved=True), Job())
    refine(workspace, resembling, "Shorter.", Job())
    assert develop(workspace, topic, made_from_it, Job()) == (made_from_it, "")
    assert leaked() == []


def test_only_a_public_draft_is_looked_up_at_the_source(workspace, draft, arxiv_server, leaked):
    topic = rlhf_topic(workspace.notebook, source=Source.ARXIV)
    earlier = paper(7, title="Lantern averaging of reward models", abstract=IDEA)
    arxiv_server.papers = [earlier]
    drafts = [
        (Card(statement=IDEA), ["zorbic averaging"]),
        (Card(statement=IDEA, sources=(draft.id,)), ["marlspike"]),
        (Card(statement=IDEA), ['"lantern" averaging)', "reward models"]),
    ]

    found = prior_work_of_drafts(workspace, topic, drafts, TODAY, Job())

    assert found[2][0] == workspace.notebook.papers.get(earlier.id)
    assert leaked() == []
