import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.domain.paper import Paper
from ckm_desktop.reading.citations import bibtex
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
