import json
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.library.formats.bibtex import read_bibtex
from ckm_desktop.library.formats.entry import read_date, with_year
from ckm_desktop.library.importing import import_files
from tests.support.builders import paper
from tests.support.shared import SHARED, needs_shared

EXPECTED = Paper(
    id="doi:10.1000/a_1",
    title="Naïve α-rewards & RLHF",
    abstract="Gains 50% on two tasks.",
    published=date(2024, 3, 25),
    authors=("Authör One", "Writer van Two"),
    doi="10.1000/a_1",
    venue="Journal of Tests",
)
CSL = {
    "id": "one",
    "title": "Naïve α-rewards &amp; <i>RLHF</i>",
    "abstract": "<p>Gains 50% on\ntwo tasks.</p>",
    "author": [
        {"family": "One", "given": "Authör"},
        {"family": "Two", "given": "Writer", "non-dropping-particle": "van"},
    ],
    "issued": {"date-parts": [["2024", 3, 25]]},
    "DOI": "10.1000/A_1",
    "container-title": ["Journal of Tests"],
}
RIS = """TY  - JOUR
TI  - Naïve α-rewards & RLHF
AU  - One, Authör
AU  - van Two, Writer
AB  - Gains 50% on
two tasks.
PY  - 2024
DA  - Mar 25
T2  - Journal of Tests
DO  - https://doi.org/10.1000/a_1
ER  -
"""
HEADER = "Title,Author,Abstract Note,Date,Publication Year,DOI,Publication Title\n"
ROW = (
    'Naïve α-rewards & RLHF,"One, Authör; van Two, Writer",Gains 50% on two tasks.,'
    "2024-03-25,2024,10.1000/a_1,Journal of Tests\n"
)
FILES = {
    "a.bib": r"""% a comment
@String{j = "Journal"}
@Comment{jabref-meta: databaseType:bibtex;}
@Article{one,
  Title = {Na{\"\i}ve $\alpha$-rewards \& {{RLHF}}},
  author = "One, Auth{\"o}r and Writer van Two and others",
  abstract = {Gains 50% on
    two tasks.},
  year = 2024, month = mar, day = {25}, journal = j # " of Tests", doi = {10.1000/a\_1},
  keywords = {twice}, keywords = {over},
}""",
    "a.biblatex": """@article{one, title = {Naïve α-rewards \\& RLHF}, date = {2024-03-25},
  author = {One, Authör and family=Two, given=Writer, prefix=van, useprefix=true},
  abstract = {Gains 50\\% on two tasks.}, journaltitle = {Journal of Tests},
  doi = {10.1000/a_1}}""",
    "typed.bib": """@article{one, % to read
  title = {Naïve α-rewards \\& RLHF}, % long
  % title = {An older one},
  author = {One, Authör\N{NO-BREAK SPACE}and Writer van Two},
  % checked
  date = {2024-03-25}, abstract = {Gains 50\\% on two tasks.}, journal = {Journal of Tests},
  doi = {10.1000/a_1} % last
}""",
    "a.ris": RIS,
    "ris.txt": "Provider: a database\n\n" + RIS.replace("\nAU", "\n\nAU"),
    "loose.ris": RIS.replace("  - ", "\N{NO-BREAK SPACE}– ").replace("ER  -", ""),
    "a.json": json.dumps([CSL]),
    "items.json": json.dumps({"items": [CSL]}, indent=2),
    "a.csv": HEADER + ROW,
    "blank.csv": f"My library\n\n{HEADER.upper()},,,,,,\n\n{ROW}\n",
    "semicolons.csv": HEADER.replace(",", ";")
    + 'Naïve α-rewards & RLHF;"One, Authör; van Two, Writer";Gains 50% on two tasks.;'
    + "25.03.24;2024;10.1000/a_1;Journal of Tests\n",
}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_paper(bring, name, windows):
    text = "\ufeff" + FILES[name].replace("\n", "\r\n") if windows else FILES[name]
    report, papers = bring(name, text)
    assert (papers, report.skipped) == ([EXPECTED], [])


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-25", "2024/03/25/", "25/03/2024", "3/25/2024", "25.3.2024", "20240325"),
        *("March 25th, 2024", "25-Mar-24", "3/25/24 0:00", "2024-03-25T10:00:00Z", "45376"),
        "2024-03-25/2024-03-28",
    ],
)
def test_date_spellings(text):
    assert read_date(with_year(text, "2024")) == (date(2024, 3, 25), "day")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-02", (date(2024, 2, 29), "month")),
        ("2024/02/31", (date(2024, 2, 29), "month")),
        ("Spring 2024", (date(2024, 12, 31), "year")),
        ("2024///", (date(2024, 12, 31), "year")),
        ("in press", None),
    ],
)
def test_a_coarse_date_is_its_last_day(text, expected):
    assert read_date(text) == expected


def test_an_ambiguous_date_is_settled_by_its_file_or_reported(bring):
    job, table = Job(), "Title,Author,Date\nFirst,Author One,01/02/2024\n"
    assert bring("a.csv", table, job)[1][0].precision == "year"
    assert "01/02/2024" in job.progress.notices[0]
    _, [first, _] = bring("a.csv", table + "Second,Author One,25/02/2024\n")
    assert first.published == date(2024, 2, 1)


@pytest.mark.parametrize(
    ("field", "arxiv_id"),
    [
        ("eprint = {2305.18290v2}", "2305.18290"),
        ("journal = {arXiv preprint arXiv:2305.18290}", "2305.18290"),
        ("journal = {CoRR}, volume = {abs/2305.18290}", "2305.18290"),
        ("doi = {10.48550/arXiv.2305.18290}", "2305.18290"),
        ("note = {arXiv:2305.18290 [cs]}", "2305.18290"),
        ("note = {Builds on arXiv:2305.18290}", None),
    ],
)
def test_an_arxiv_id_is_found_and_corrects_the_date(bring, field, arxiv_id):
    _, [paper] = bring("a.bib", f"@misc{{a, title = {{T}}, year = 2025, {field}}}")
    assert (paper.arxiv_id, paper.doi, paper.venue) == (arxiv_id, None, "")
    assert paper.published == (date(2023, 5, 31) if arxiv_id else date(2025, 12, 31))


def test_bad_bibtex_entries_are_named_and_the_rest_imported(bring):
    report, papers = bring(
        "a.bib",
        "@book{p, title = {Parent}, year = 2001}\n@misc{open, title = {Never closed,\n"
        "@misc{bare, year = 2020}\n@misc{p, title = {Repeated key}}\n"
        "@misc{c, title = {Child}, crossref = {bare}}\n",
    )
    assert [paper.title for paper in papers] == ["Parent", "Repeated key", "Child"]
    assert papers[2].published.year == 2020
    assert report.skipped == [
        "a.bib, line 2 (@misc{open): a brace, quote or comma is missing or misplaced",
        "a.bib, line 3 (bare): it has no title",
    ]


def test_ris_records_that_lack_their_first_or_last_line_are_kept(bring):
    _, papers = bring("a.ris", "TY  - JOUR\nTI  - A\nTY  - JOUR\nTI  - B\nER  -\nTI  - C\n")
    assert [paper.title for paper in papers] == ["A", "B", "C"]


def test_a_quote_that_never_closes_does_not_swallow_rows_silently(bring):
    report, papers = bring("a.csv", 'Title,Author,Date\nA,One,2020\n"B,Two,2021\nC,Three,2022\n')
    assert [paper.title for paper in papers] == ["A"]
    assert report.skipped == ["a.csv, row 3: a quote in it is never closed"]


def test_a_row_of_marks_is_no_paper(bring):
    report, _ = bring("a.csv", f"{HEADER}{ROW}---\n")
    assert (report.added, report.skipped) == (1, ["a.csv, row 3: it has no title"])


def test_a_listed_library_imports_again_without_the_sample(
    ckm, notebook, write, looked_up, tmp_path, monkeypatch
):
    coarse = replace(EXPECTED, published=date(2024, 12, 31), precision="year")
    notebook.papers.add([coarse, paper(1, categories=("cs.CL",), withdrawn=True)])
    real = ckm.json("papers")
    notebook.papers.add([replace(paper(2), id="sample:2401.00002", sample=True)])
    listed = write("papers.json", json.dumps(ckm.json("papers")))
    monkeypatch.setenv("CKM_NOTEBOOK", str(tmp_path / "another"))
    [skipped] = ckm.json("import", listed)["skipped"]
    assert "sample" in skipped
    assert ckm.json("papers") == real


def test_odd_csl_values_are_skipped_or_ignored(bring):
    odd = {"id": 1, "title": "Lone \ud800half", "author": [None, 3], "issued": {"date-parts": [[]]}}
    report, [paper] = bring("a.json", json.dumps([odd, 7, {"id": "x", "title": {}}]))
    assert (paper.title, paper.precision) == ("Lone half", "unknown")
    assert report.skipped == [
        "a.json, entry 2: it is not a CSL-JSON reference",
        "a.json, entry 3 (x): it has no title",
    ]


@needs_shared
def test_real_exports_import_with_their_true_counts(workspace, looked_up):
    folder = SHARED / "libraries"
    table = (folder / "SOURCES.md").read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in table if " @" in line]
    counts = {row[1]: int(row[5]) for row in rows if len(row) > 5}
    assert len(counts) == 12
    for name, entries in counts.items():
        first, second = (import_files(workspace, [folder / name], Job()) for _ in range(2))
        assert (first.added + first.merged, first.skipped) == (entries, []), name
        assert (second.added, second.merged) == (0, entries), name


@pytest.mark.parametrize("comment", ["% see Rowan, 2020", "% was = {old", '% 5" disk, year = 1'])
def test_a_comment_between_bibtex_fields_loses_nothing(comment):
    entry = (
        f"@article{{a, {comment}\n  title = {{Up 5%, or more}}, {comment}\n  {comment}\n"
        f'  abstract = "Down 3%, x = 1",\n  year = 2021 {comment}\n}}\n'
    )
    read = [(each.title, each.abstract, each.date.strip()) for each in read_bibtex(entry * 2)]
    assert read == [("Up 5%, or more", "Down 3%, x = 1", "2021")] * 2
