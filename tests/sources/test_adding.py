from datetime import date

import pytest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.library.adding import complete_abstracts, fetch_paper, search_source
from ckm_desktop.library.passages import body_opening
from ckm_desktop.sources import pdf as pdf_reading
from tests.support.builders import paper
from tests.support.openalex_server import work
from tests.support.pdfs import pdf

TITLE = "Ensembles of Reward Models Delay Reward Hacking in Summarisation"
PARTS = ("Author One", "Abstract", "We ensemble five models.", "1 Introduction", "Policies cheat.")


@pytest.fixture
def add_file(ckm, tmp_path):
    def add_file(content, name="paper.pdf"):
        (tmp_path / name).write_bytes(content)
        return ckm.json("add", tmp_path / name)[0]

    return add_file


def test_ids_links_and_dois_take_one_request_each_and_then_none(ckm, arxiv_server, openalex_server):
    arxiv_server.papers = [paper(1), paper(2)]
    openalex_server.works = [work("An article", "2020-02-02", doi="10.1234/abc")]
    references = ("https://arxiv.org/pdf/2401.00002v3.pdf", "doi:10.1234/ABC", "2401.00001")
    for _ in range(2):
        added = [item["id"] for item in ckm.json("add", *references)]
        assert added == ["2401.00002", "doi:10.1234/abc", "2401.00001"]
        assert len(arxiv_server.requests) == len(openalex_server.requests) == 1


@pytest.mark.parametrize(
    ("reference", "sentence"),
    [
        ("2401.99999", "arXiv has no paper 2401.99999"),
        ("attention is all you need", "is not an arXiv id"),
        ("10.1234/abc", "OpenAlex is off"),
        ("missing.pdf", "cannot be read"),
    ],
)
def test_a_bad_reference_is_one_sentence(ckm, arxiv_server, reference, sentence):
    assert sentence in ckm.error("add", reference)


def test_a_second_doi_finds_the_paper_that_it_merges_with(workspace, openalex_server):
    workspace.notebook.papers.add([paper(1, doi="10.1234/first")])
    openalex_server.works = [work("T", "2024-09-09", arxiv_id=paper(1).id, doi="10.1234/second")]
    assert fetch_paper(workspace, "10.1234/second", Job()).published == paper(1).published


def test_a_sample_record_does_not_stand_for_the_real_paper(workspace, arxiv_server):
    workspace.notebook.papers.add([paper(1, id="sample:2401.00001", sample=True)])
    arxiv_server.papers = [paper(1)]
    assert fetch_paper(workspace, "2401.00001", Job()) == paper(1)


@pytest.mark.parametrize(("version", "opening"), [(1, "Policies cheat."), (2, "")])
def test_a_stamped_pdf_becomes_arxivs_record(workspace, add_file, arxiv_server, version, opening):
    arxiv_server.papers = [paper(7)]
    added = add_file(pdf(TITLE, f"arXiv:2401.00007v{version} [cs.CL] 15 Jan 2024", *PARTS))
    assert added["title"] == paper(7).title
    assert body_opening(workspace, paper(7), Job(), fetch=False) == opening


@pytest.mark.parametrize("content", [pdf(TITLE, *PARTS), pdf()], ids=["text", "scan"])
def test_a_pdf_named_after_its_arxiv_id_becomes_arxivs_record(add_file, arxiv_server, content):
    arxiv_server.papers = [paper(7, TITLE)]
    added = add_file(content, "2401.00007v2.pdf")
    assert (added["id"], added.get("private")) == ("2401.00007", None)


def test_a_pdf_added_offline_becomes_public_when_added_again(add_file, notebook, openalex_server):
    content = pdf(TITLE, "https://doi.org/10.1234/abc", *PARTS)
    assert add_file(content)["private"]
    openalex_server.works = [work(TITLE, "2020-02-02", doi="10.1234/abc")]
    assert "private" not in add_file(content)
    assert notebook.fulltexts.get("doi:10.1234/abc", date(2025, 1, 15))


@pytest.mark.parametrize(
    "doi",
    [
        "10.14778/XX.XX",
        "10.1177/ToBeAssigned",
        "10.1002/sim.0000",
        "10.3390/app1010000",
        "10.1109/ACCESS.2023.0322000",
        "10.4230/LIPIcs.CVIT.2016.23",
    ],
)
def test_a_templates_doi_is_not_the_pdfs(add_file, doi):
    assert add_file(pdf(TITLE, f"DOI: {doi}", *PARTS))["doi"] is None


def test_offline_a_pdf_speaks_for_itself(add_file, offline):
    added = add_file(pdf(TITLE, "arXiv:2401.00007v1 [cs.CL] 15 Jan 2024", *PARTS))
    assert (added["id"], added["published"]) == ("2401.00007", "2024-01-15")
    assert (added["title"], added["abstract"]) == (TITLE, "We ensemble five models.")


def test_an_unnamed_pdf_is_one_paper_however_often_it_is_added(notebook, add_file, arxiv_server):
    assert add_file(pdf(TITLE, *PARTS)) == add_file(pdf(TITLE, *PARTS), "copy.pdf")
    assert (notebook.papers.count(), arxiv_server.requests) == (1, [])


@pytest.mark.parametrize(("title", "doi"), [(TITLE, "10.1234/abc"), ("A cited paper", None)])
def test_a_doi_on_the_first_page_counts_only_if_it_is_the_papers_own(
    notebook, add_file, openalex_server, title, doi
):
    openalex_server.works = [work(title, "2020-02-02", doi="10.1234/abc", abstract="")]
    added = add_file(pdf(TITLE, "https://doi.org/10.1234/abc", *PARTS))
    assert (added["doi"], added["abstract"]) == (doi, "We ensemble five models.")
    assert notebook.papers.count() == 1


@pytest.mark.parametrize(
    ("content", "sentence"),
    [
        (b"", "not a PDF"),
        (b"%PDF-1.4 cut", "damaged"),
        (pdf(), "no text"),
        (pdf(TITLE, pages=4), "pages"),
        (b"%PDF" + bytes(5000), "MB"),
    ],
    ids=["empty", "cut", "scan", "long", "large"],
)
def test_an_unusable_pdf_changes_nothing(ckm, notebook, tmp_path, monkeypatch, content, sentence):
    monkeypatch.setattr(pdf_reading, "MAX_PAGES", 3)
    monkeypatch.setattr(pdf_reading, "MAX_FILE_BYTES", 4000)
    (tmp_path / "paper.pdf").write_bytes(content)
    assert sentence in ckm.error("add", tmp_path / "paper.pdf")
    assert notebook.papers.count() == 0


@pytest.fixture
def lacking(notebook):
    article = Paper("doi:10.1234/abc", "An article", "", date(2020, 2, 2), doi="10.1234/abc")
    papers = [paper(1, abstract=""), paper(2, abstract=""), paper(3), article]
    return [stored.id for stored in notebook.papers.add(papers)]


def test_missing_abstracts_are_looked_up(workspace, lacking, arxiv_server, openalex_server):
    arxiv_server.papers = [paper(1)]
    openalex_server.works = [work("An article", "2020-02-02", doi="10.1234/abc")]
    assert complete_abstracts(workspace, lacking, Job()) == 2
    assert arxiv_server.requests[0]["id_list"] == "2401.00001,2401.00002"


def test_offline_missing_abstracts_stay_missing(workspace, lacking, offline):
    assert complete_abstracts(workspace, lacking, Job()) == 0


def test_a_search_gives_the_best_matches_as_library_papers(workspace, arxiv_server):
    arxiv_server.papers = [paper(1, "Aside", published="2024-02-01"), paper(2), paper(3, "Aside")]
    span = Span(date(2024, 1, 1), date(2024, 12, 31))
    assert search_source(workspace, "reward", span, 1, Job()) == [paper(2)]
    assert workspace.notebook.papers.count() == 1
