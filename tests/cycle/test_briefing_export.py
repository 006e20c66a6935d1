import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from ckm_desktop.cli.support import inert
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.running import run_cycle
from tests.cycle.conftest import FEBRUARY, library_papers, rlhf_topic

ODD = (
    r"[x] 100% & #1 _a^b~ }{{ \input{planted} \end{document} $5 @misc{a, ^^5cbye “é” 奖励 🙂 ą đ þ "
    r'« ř α ≤ ℝ € ° \\ <b> | "q" $\mathcal{O}(n^2)$ ¬ ‰ ħ ŋ ⟨ ⊕ ∑ ½ ‚ Ж ő ǎ ệ ‖ '
    "\x1b "
)


@pytest.fixture
def topic(workspace, notebook):
    papers = [
        replace(
            paper,
            title=ODD + paper.title,
            abstract=ODD + paper.abstract,
            authors=(f"A. {ODD}Łukasz", "Smith, and Sons"),
            venue=ODD * (number % 2),
        )
        for number, paper in enumerate(library_papers()[:40])
    ]
    return rlhf_topic(notebook, papers, name=f"{ODD}reward")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
@pytest.mark.parametrize("model", [False, True])
def test_latex_compiles_whatever_the_papers_hold(request, workspace, topic, ckm, tmp_path, model):
    if model:
        server = request.getfixturevalue("server")
        sound = server.answer
        server.answer = lambda call: _with_odd_headings(sound(call))
    run_cycle(workspace, topic, FEBRUARY, Job())

    ckm.json("briefing", topic.id, "--output", tmp_path / "My review, v2.tex")

    latex = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-jobname=out"]
    article = [*latex, "-halt-on-error", "My review, v2.tex"]
    for command in (article, ["bibtex", "out"], article, article):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    assert b"undefined" not in done.stdout
    assert "\\bibitem" in (tmp_path / "out.bbl").read_text("utf-8", "replace")


def _with_odd_headings(answer):
    for row in answer.get("results", ()):
        row["method"] = "[a] & \\b % 奖励"
    return answer


def test_every_key_is_in_the_bib_and_the_users_own_is_kept(workspace, topic, ckm, tmp_path):
    run_cycle(workspace, topic, FEBRUARY, Job())
    own = tmp_path / "review.bib"
    own.write_text("@misc{mine,}", encoding="utf-8")

    for _ in range(2):
        files = ckm.json("briefing", topic.id, "--output", tmp_path / "review.tex")["files"]

    article, entries = (tmp_path / name for name in ("review.tex", "review-2.bib"))
    cited = ",".join(re.findall(r"\\cite\{(.*?)\}", article.read_text("utf-8"))).split(",")
    assert files == [str(article), str(entries)]
    assert set(cited) == set(re.findall(r"^@\w+\{(.*),", entries.read_text("utf-8"), re.MULTILINE))
    assert own.read_text("utf-8") == "@misc{mine,}"


def test_markdown_is_saved_and_other_endings_are_refused(workspace, topic, ckm, tmp_path):
    path = tmp_path / "review.md"
    assert "Nothing has been read" in ckm.error("briefing", topic.id, "--output", path)
    run_cycle(workspace, topic, FEBRUARY, Job())

    ckm.json("briefing", topic.id, "--output", path)

    assert inert(path.read_text("utf-8")) == ckm.run("briefing", topic.id).stdout
    assert "in .md" in ckm.error("briefing", topic.id, "--output", tmp_path / "review.pdf")
