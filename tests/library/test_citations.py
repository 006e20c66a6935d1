import errno
import os
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.cli.library import paper_line
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.library import citations
from ckm_desktop.library.citations import bibtex
from ckm_desktop.library.search import search
from tests.support.builders import paper

AWKWARD = [
    paper(
        1,
        '50% of C# & naïve_RL {ends ~ α² ℝ ℋ Ẇ ♯ ∗ --- "so"',
        "Costs $5 <b, ≥ 2× “more” @misc{x",
        authors=("Authör One", "Research and Development", "Łukasz O'Two"),
        categories=("cs.CL",),
        text_version=None,
    ),
    Paper(
        "doi:10.1000/a_b{1%",
        "A journal copy",
        "",
        date(2020, 12, 31),
        doi="10.1000/a_b{1%",
        venue="Tests & Proofs",
        precision="year",
    ),
]


def test_an_export_imports_as_the_same_papers(bring):
    assert bring("export.bib", bibtex(AWKWARD))[1] == AWKWARD


def test_keys_are_unique_and_plain():
    twins = [paper(n, "The Ünïque title", authors=("Authör One",)) for n in (1, 2)]
    entries = bibtex([*twins, twins[0], paper(3, "语言", precision="unknown")])
    assert re.findall(r"@\w+\{(.*),", entries) == ["one2024unique", "one2024unique-2", "paper"]


def test_outside_text_cannot_run_as_latex():
    assert "\\input" not in bibtex([paper(1, r"\input /etc/passwd", r"$\input{x}$ \write18")])


def test_a_sample_summary_is_not_exported_as_the_abstract():
    assert "abstract" not in bibtex([replace(paper(), sample=True)])


def test_the_command_exports_named_papers_or_all(ckm, notebook):
    notebook.papers.add([paper(1), paper(2)])
    assert ckm.run("export", "bibtex").stdout.count("@misc") == 2
    assert ckm.run("export", "bibtex", "arXiv:2401.00002").stdout == bibtex([paper(2)])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_an_export_compiles(write, tmp_path):
    write("papers.bib", bibtex(AWKWARD))
    body = r"\nocite{*}\bibliographystyle{plain}\bibliography{papers}"
    write(
        "a.tex",
        rf"\documentclass{{article}}\usepackage{{amssymb}}\begin{{document}}{body}\end{{document}}",
    )
    latex = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=batchmode", "a"]
    for command in (latex, ["bibtex", "a"], latex):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "a.bbl").read_text(encoding="utf-8").count(r"\bibitem") == 2


@pytest.mark.parametrize("count", [0, 1, 1200])
def test_long_output_is_the_same_in_pieces(ckm, notebook, count):
    notebook.papers.add(paper(n, f'A "naïve" title {n}') for n in range(count))
    library = notebook.papers.page(count)
    assert ckm.run("export", "bibtex").stdout == bibtex(library)
    assert ckm.json("export", "bibtex") == {"bibtex": bibtex(library)}
    assert [found["id"] for found in ckm.json("papers")] == [each.id for each in library]
    lines = list(map(paper_line, library)) or ["No papers yet."]
    assert ckm.run("papers").stdout.splitlines() == lines


def test_a_failed_export_leaves_the_earlier_file(ckm, notebook, tmp_path, monkeypatch):
    notebook.papers.add([paper(1)])
    (folder := tmp_path / "out").mkdir()
    ckm.run("export", "bibtex", "--output", folder / "a.bib")

    def fill_the_disk(_):
        yield "@misc{"
        raise OSError(errno.ENOSPC, "No space left")

    with monkeypatch.context() as patch:
        patch.setattr(citations, "bibtex_entries", fill_the_disk)
        assert "No space left" in ckm.error("export", "bibtex", "--output", folder / "a.bib")
    assert [path.read_text(encoding="utf-8") for path in folder.iterdir()] == [bibtex([paper(1)])]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_an_export_keeps_a_link_and_its_files_mode(workspace, tmp_path):
    (real := tmp_path / "real.bib").touch(0o600)
    (link := tmp_path / "link.bib").symlink_to(real)
    citations.save_bibtex(workspace, link, Job(), chosen=[paper(1)])
    assert (real.read_text(encoding="utf-8"), real.stat().st_mode & 0o777) == (
        bibtex([paper(1)]),
        0o600,
    )


@pytest.mark.parametrize("words", ["reward", "rewa", "2401.00002", "C++", "语言", "?", "penguin"])
def test_an_export_by_words_holds_what_the_search_finds(workspace, tmp_path, words):
    titles = ["Reward", "Rewards for a reward in C++", "语言模型", "Reward"]
    workspace.notebook.papers.add(paper(n, title, "None.") for n, title in enumerate(titles))
    workspace.notebook.papers.add([paper(0, "Reward", id="sample:2401.00000", sample=True)])
    citations.save_bibtex(workspace, tmp_path / "a.bib", Job(), words=words)
    found = [hit.paper for hit in search(workspace, words, Job()).hits]
    assert (tmp_path / "a.bib").read_text(encoding="utf-8") == bibtex(found)
    assert bool(found) == (words not in ("?", "penguin"))
