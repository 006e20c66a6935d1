from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.domain.paper import Paper, paper_key
from tests.support.builders import paper

TITLE = "Scaling laws for reward model overoptimization"


def cited(title=TITLE, year=2024, authors=("Author One",), doi=None, arxiv_id=None, **more):
    fields = {"abstract": "", "published": date(year, 12, 31), "precision": "year", **more}
    key = paper_key(title, fields["published"], arxiv_id, doi)
    return Paper(key, title, authors=authors, doi=doi, arxiv_id=arxiv_id, **fields)


SAME = {
    "retitled version": (paper(1, TITLE), paper(1, "Another title", text_version=2)),
    "journal copy": (paper(1, TITLE), cited(TITLE.upper() + ".", 2026, doi="10.1000/a")),
    "preprint server": (cited(doi="10.1101/2023.01.02.5"), cited(year=2025, doi="10.1000/a")),
    "one DOI": (cited(doi="10.1000/a"), cited("Lois d'échelle", doi="10.1000/a")),
    "LaTeX": (paper(1, r"On $\alpha$-stable na\"ive rewards"), cited("On α-stable naïve rewards")),
    "short title": (paper(1, "Mask R-CNN", authors=("A. One",)), cited("Mask R-CNN")),
    "undated": (cited(), cited(year=2031, authors=(), precision="unknown")),
}
DISTINCT = {
    "two arXiv ids": (paper(1, TITLE), paper(2, TITLE)),
    "two DOIs": (cited(doi="10.1000/a"), cited(doi="10.1000/b")),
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
