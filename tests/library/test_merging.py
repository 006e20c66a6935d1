from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper, paper_key
from ckm_desktop.library.importing import import_files
from ckm_desktop.notebook import Notebook, merging
from ckm_desktop.text import identity
from tests.support.builders import paper

TITLE = "Scaling laws for reward model overoptimization"


def cited(title=TITLE, year=2024, authors=("Author One",), doi=None, arxiv_id=None, **more):
    fields = {"abstract": "", "published": date(year, 12, 31), "precision": "year", **more}
    key = paper_key(title, fields["published"], arxiv_id, doi)
    return Paper(key, title, authors=authors, doi=doi, arxiv_id=arxiv_id, **fields)


def chapter(title, **more):
    return cited(title, doi="10.1000/book", venue="A Handbook", **more)


SAME = {
    "retitled version": (paper(1, TITLE), paper(1, "Another title", text_version=2)),
    "journal copy": (paper(1, TITLE), cited(TITLE.upper() + ".", 2026, doi="10.1000/a")),
    "preprint server": (cited(doi="10.1101/2023.01.02.5"), cited(year=2025, doi="10.1000/a")),
    "one DOI": (cited(doi="10.1000/a"), cited("Lois d'échelle", doi="10.1000/a")),
    "bioRxiv's new prefix": (cited(doi="10.64898/2026.01.02.5"), cited(doi="10.1000/a")),
    "one DOI, subtitle": (chapter("Timing"), chapter("Timing: a survey", authors=())),
    "one DOI, slip": (chapter("Modelling spike trains"), chapter("Modeling spike trains")),
    "one DOI, retitled": (paper(1, authors=("A. One",), doi="10.1000/book"), chapter("Timing")),
    "one DOI, a PDF's wrong title": (
        replace(chapter("Journal of Timing", abstract="We time spikes.", authors=()), private=True),
        chapter("Spike trains", abstract="We time spikes."),
    ),
    "LaTeX": (paper(1, r"On $\alpha$-stable na\"ive rewards"), cited("On α-stable naïve rewards")),
    "short title": (paper(1, "Mask R-CNN", authors=("A. One",)), cited("Mask R-CNN")),
    "undated": (cited(), cited(year=2031, authors=(), precision="unknown")),
}
DISTINCT = {
    "two arXiv ids": (paper(1, TITLE), paper(2, TITLE)),
    "two DOIs": (cited(doi="10.1000/a"), cited(doi="10.1000/b")),
    "chapters": (chapter("Spike trains"), chapter("Plasticity", authors=("W. Two",))),
    "one author's chapters": (chapter("Spike trains"), chapter("Plasticity")),
    "unsigned chapters": (chapter("Spike trains", authors=()), chapter("Sleep", authors=())),
    "numbered chapters": (chapter(f"{TITLE}, part I"), chapter(f"{TITLE}, part II")),
    "like chapters": (chapter("Neural models of parsing"), chapter("Neural models of tagging")),
    "chapters with the book's abstract": (
        chapter("Spike trains", abstract="A handbook of timing."),
        chapter("Plasticity", abstract="A handbook of timing."),
    ),
    "two introductions": (chapter("Introduction"), chapter("Introduction", authors=("W. Two",))),
    "other authors": (cited(), cited(authors=("Writer Two",))),
    "generic, other authors": (cited("Introduction"), cited("Introduction", authors=("W. Two",))),
    "generic, other year": (cited("Editorial"), cited("Editorial", 2023)),
    "generic, other journal": (cited("Editorial", venue="Mind"), cited("Editorial", venue="Brain")),
    "generic, other month": (
        cited("Editorial", published=date(2024, 3, 31), precision="month"),
        cited("Editorial", published=date(2024, 6, 30), precision="month"),
    ),
    "long but generic": (
        cited("Introduction to the special issue", authors=(), venue="Mind"),
        cited("Introduction to the special issue", authors=(), venue="Brain"),
    ),
    "generic preprint": (paper(1, "Introduction"), cited("Introduction")),
    "sample": (paper(1, TITLE), paper(1, TITLE, id="sample:2401.00001", sample=True)),
}


@pytest.mark.parametrize(("step", "together"), [(1, True), (-1, False)])
@pytest.mark.parametrize(("case", "papers"), [(c, 1) for c in SAME] + [(c, 2) for c in DISTINCT])
def test_identity_in_any_order_and_again(notebook, case, papers, together, step):
    records = (SAME | DISTINCT)[case][::step]
    batches = [records] if together else [[record] for record in records]
    first = [stored for batch in batches for stored in notebook.papers.add(batch)]
    again = notebook.papers.add(records)
    assert len({stored.id for stored in first}) == sum(stored.added for stored in first) == papers
    assert again == [replace(stored, added=False) for stored in first]


def test_many_editorials_of_one_year_get_their_own_ids(notebook):
    editorials = [cited("Editorial", authors=(f"Author N{n}",)) for n in range(4)]
    assert len({notebook.papers.add([one])[0].id for one in editorials}) == 4


@pytest.mark.parametrize("arxiv_first", [True, False])
@pytest.mark.parametrize(
    "entry",
    [
        cited(year=2023),
        cited(year=2025, doi="10.1000/a"),
        cited(arxiv_id="2401.00001", published=date(2024, 1, 1), precision="day"),
    ],
)
def test_the_first_version_dates_the_paper(notebook, entry, arxiv_first):
    for record, is_cited in [(paper(1, TITLE), False), (entry, True)][:: 1 if arxiv_first else -1]:
        notebook.papers.add([record], cited=is_cited)
    found = notebook.papers.resolve("arXiv:2401.00001v3")
    assert (found.published, found.precision) == (date(2024, 1, 15), "day")
    assert found.public_id == "2401.00001"


def test_gaps_are_filled_but_an_abstract_is_never_replaced(notebook):
    notebook.papers.add([paper(1, TITLE, "First wording.")])
    notebook.papers.add([cited(doi="10.1000/a", abstract="Second wording.", venue="Mind")])
    [found] = notebook.papers.all()
    assert (found.abstract, found.text_version) == ("First wording.", 1)
    assert (found.doi, found.venue, found.authors) == ("10.1000/a", "Mind", ("Author One",))


def test_a_sample_record_is_listed_until_the_real_one_arrives(notebook, ckm):
    notebook.papers.add(paper(n, id=f"sample:2401.0000{n}", sample=True) for n in (1, 2))
    notebook.papers.add([paper(2)])
    listed = {(item["id"], item["sample"]) for item in ckm.json("papers")}
    assert listed == {("2401.00001", True), ("2401.00002", False)}
    assert notebook.papers.count() == 2
    assert "part 1 (sample)" in ckm.run("papers").stdout


def test_paging_gives_each_paper_once(notebook):
    notebook.papers.add(paper(n, published=f"2024-01-{n % 2 + 1:02}") for n in range(1200))
    listed = list(notebook.papers.all())
    assert len({each.id for each in listed}) == len(listed) == 1200
    assert listed == sorted(listed, key=lambda each: each.published, reverse=True)


def test_a_batch_that_changes_a_paper_and_changes_it_back_merges(notebook):
    versions = [cited(doi="10.1000/a", text_version=number) for number in (1, 2)]
    notebook.papers.add(versions)
    before = list(notebook.papers.all())
    assert [stored.added for stored in notebook.papers.add(versions)] == [False, False]
    assert list(notebook.papers.all()) == before


def test_each_chapter_is_found_by_its_own_id(notebook):
    first, second = notebook.papers.add([chapter("Spike trains"), chapter("Plasticity")])
    [other] = notebook.papers.add([cited("Sleep", doi="10.1000/book-2")])
    titles = [notebook.papers.resolve(each.id).title for each in (first, second, other)]
    assert titles == ["Spike trains", "Plasticity", "Sleep"]


@pytest.mark.parametrize(
    "placeholder",
    [
        "10.1145/nnnnnnn.nnnnnnn",
        "10.1145/XXXXXXX.XXXXXXX",
        "10.1145/1122445.1122456",
        "10.1109/ACCESS.2017.DOI",
        "10.1109/ACCESS.2023.1234567",
        "10.1109/TVCG.201x.xxxxxxx",
        "10.1007/s00000-000-xxxx-x",
        "10.1017/xxxx",
        "10.0000/00000a",
    ],
)
def test_a_templates_placeholder_is_no_doi(placeholder):
    assert identity.doi(f"https://doi.org/{placeholder}.") is None


@pytest.mark.parametrize(
    "real", ["10.1093/mind/lix.236.433", "10.1111/j.1467-9280.2006.01693.x", "10.1093/brain/xxx.1"]
)
def test_a_doi_with_an_x_is_kept(real):
    assert identity.doi(real) == real


CROWDS = {
    "authors": lambda n: f"title={{Editorial}}, author={{Name{n}, A}}",
    "DOIs": lambda n: f"title={{Editorial}}, doi={{10.1000/e{n}}}",
    "journals": lambda n: f"title={{Editorial}}, journal={{Journal{n}}}",
    "one DOI": lambda n: f"title={{Poster {n}}}, doi={{10.1000/supplement}}",
}


@pytest.mark.parametrize("crowd", CROWDS)
def test_the_work_for_namesakes_is_linear(workspace, tmp_path, monkeypatch, crowd):
    entries, calls = 1500, []
    for module, name in ((merging, "same_paper"), (merging, "_record")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real: calls.append(real) or real(*a))
    path = tmp_path / "crowd.bib"
    path.write_text("".join(f"@misc{{k, {CROWDS[crowd](n)}, year=2020}}\n" for n in range(entries)))
    for added in (entries, 0):
        calls.clear()
        assert import_files(workspace, [path], Job()).added == added
        assert calls.count(calls[0]) <= 3 * entries  # records read
        assert len(calls) <= (merging.COMPARED_IN_CROWD + 3) * entries


def test_a_record_finds_its_paper_in_a_crowd_that_another_writer_has_joined(notebook):
    def editorial(n, **more):
        return merging.paper_row(cited("Editorial", authors=(f"Author N{n}",), **more))

    with notebook.papers.in_bulk() as bulk:
        stored = notebook.papers.add_rows([editorial(n) for n in range(200)], bulk)
        [filled] = notebook.papers.add_rows([editorial(150, abstract="Welcome.")], bulk)
        [outside] = Notebook(notebook.folder).papers.add_rows([editorial(500)])
        assert notebook.papers.add_rows([editorial(500)], bulk) == [replace(outside, added=False)]
    assert notebook.papers.get(stored[150].id).abstract == "Welcome."
    assert (filled.id, notebook.papers.count()) == (stored[150].id, 201)
