from datetime import date

import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Section
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.library.passages import body_opening, choose_passages, chosen_passages
from ckm_desktop.llm.request import estimate_tokens
from ckm_desktop.sources import web
from ckm_desktop.sources.arxiv_api import html_body, pdf_body
from tests.support.builders import add_topic, paper
from tests.support.pdfs import pdf
from tests.support.shared import SHARED, needs_shared

RESULT = "We find that ensembles of five reward models reduce hacking by 40% on held-out prompts."
LIMIT = "A limitation is that our study covers English summarisation and no other task."
HTML = f"""<html><nav><p>Skip to content</p></nav><article class="ltx_document">
<div class="ltx_abstract"><p>We study reward models.</p></div>
<h2><span class="ltx_tag ltx_tag_section">1 </span>Introduction</h2>
<p>A naïve loss <math alttext="\\beta"><mi>β</mi></math>
fails<span class="ltx_note">A note.</span>.</p>
<h2>Related Work</h2>
<p>Earlier methods outperform the baseline on most of the public benchmarks.</p>
<h2>Results</h2><p>{RESULT}
We show in Table 2 that the ensemble outperforms every other baseline.</p>
<figure><p>A caption.</p></figure><h2>Limitations</h2><p>{LIMIT}</p>
<h2>References</h2><p>A cited paper.</p></article></html>""".encode()


@pytest.fixture
def papers():
    return [paper(number) for number in range(1, 6)]


@pytest.fixture
def topic(notebook, papers):
    return add_topic(notebook, papers=papers, source=Source.ARXIV)


def test_html_gives_the_running_text_with_each_formula_once():
    body = html_body(HTML)
    assert body[0] == Section("Introduction", "A naïve loss $\\beta$ fails.")
    assert body[-1] == Section("Limitations", LIMIT)
    assert "caption" not in str(body)


def test_html_comes_first_then_the_pdf_and_each_is_fetched_once(
    workspace, topic, papers, arxiv_server
):
    arxiv_server.files = {
        "/html/2401.00001v1": HTML,
        "/pdf/2401.00002v1": 500,
        "/html/2401.00003v1": b"<html><p>No HTML for this paper</p></html>",
        "/pdf/2401.00003v1": pdf("A title of some length", "1 Introduction", RESULT, "References"),
    }
    for _ in range(2):
        chosen = chosen_passages(workspace, topic, papers[:3], Job())
        assert chosen == {"2401.00001": [RESULT, LIMIT], "2401.00003": [RESULT]}
        assert len(arxiv_server.requests) == 5
    assert body_opening(workspace, papers[0], Job(), fetch=False).startswith("A naïve loss")


@pytest.mark.parametrize(("faults", "requests"), [([], 4), (["429"], 1), (["403"], 1)])
def test_a_run_stops_asking_an_origin_that_gives_nothing(
    workspace, topic, papers, arxiv_server, faults, requests
):
    arxiv_server.faults.extend(faults)
    job = Job()
    assert chosen_passages(workspace, topic, papers[:3], job) == {}
    assert chosen_passages(workspace, topic, papers[3:], job) == {}
    assert (len(arxiv_server.requests), len(job.progress.notices)) == (requests, 1)


@pytest.mark.parametrize("stopped_after", range(4))
def test_a_resumed_run_stops_asking_where_a_whole_one_does(
    workspace, topic, papers, arxiv_server, stopped_after
):
    arxiv_server.files = {"/html/2401.00001v1": HTML, "/html/2401.00004v1": HTML}
    chosen_passages(workspace, topic, papers[:stopped_after], Job())
    assert list(chosen_passages(workspace, topic, papers, Job())) == ["2401.00001"]
    workspace.today = lambda: date(2025, 1, 16)
    assert "2401.00004" in chosen_passages(workspace, topic, papers, Job())


def test_a_sign_in_page_is_not_remembered_as_no_full_text(workspace, topic, papers, arxiv_server):
    arxiv_server.files = {"/html/2401.00001v1": HTML}
    arxiv_server.faults.extend(["html", "html"])
    assert body_opening(workspace, papers[0], Job(), fetch=True) == ""
    assert body_opening(workspace, papers[0], Job(), fetch=True) != ""


def test_an_oversized_or_damaged_file_leaves_the_abstract_to_serve(
    workspace, topic, papers, arxiv_server, monkeypatch
):
    monkeypatch.setattr(web, "MAX_FILE_BYTES", 100)
    arxiv_server.files = {"/html/2401.00001v1": HTML, "/pdf/2401.00001v1": b"%PDF-1.4 and no more"}
    assert chosen_passages(workspace, topic, papers[:1], Job()) == {}


@pytest.mark.parametrize("fields", [{}, {"kind": TopicKind.BACKTEST, "source": Source.ARXIV}])
def test_library_topics_and_backtests_download_nothing(workspace, papers, arxiv_server, fields):
    topic = add_topic(workspace.notebook, papers=papers, **fields)
    assert (chosen_passages(workspace, topic, papers, Job()), arxiv_server.requests) == ({}, [])


def test_what_the_abstract_says_is_not_chosen_again():
    assert choose_passages(html_body(HTML), paper(abstract=RESULT), "reward models") == [LIMIT]


@needs_shared
@pytest.mark.parametrize(
    ("name", "read"),
    [("fulltext_latexml_2023.html", html_body), ("paper_two_column.pdf", pdf_body)],
)
def test_real_papers_give_whole_sentences_within_the_budget(name, read):
    body = read((SHARED / "services" / "arxiv" / name).read_bytes())
    chosen = choose_passages(body, paper(), "")
    assert body[0].heading == "Introduction"
    assert 400 < sum(map(estimate_tokens, chosen)) <= 800
    assert all(any(sentence in section.text for section in body) for sentence in chosen)
    assert any("future" in sentence for sentence in chosen)
