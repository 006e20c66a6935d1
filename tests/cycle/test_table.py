import csv
import io
import shutil
import subprocess
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, ClaimKind, Evidence, Knowledge
from ckm_desktop.cycle.entries import entries
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.cycle.table import Column, as_csv, as_markdown, save_table, sorted_by
from tests.cycle.conftest import FEBRUARY
from tests.support.builders import paper

ODD = r"[1] 50% of $x_i^2$ & #3 | <b>b</b> \input{/etc/hostname} {奖励 ≥ Zoë ~"


def entry_saying(text, number=1, **fields):
    source = paper(number, text, "Code is available at https://github.com/a_b/c%20d#e.", **fields)
    claim = Claim(1, text, ClaimKind.METHOD, text, 0, (Evidence(source.id, text, 0),))
    return entries(Knowledge((claim,)), {source.id: source})[0]


def test_the_command_gives_a_row_for_each_paper_read_and_not_dismissed(
    ckm, workspace, notebook, topic
):
    assert ckm.json("table", topic.name) == []
    run_cycle(workspace, topic, FEBRUARY, Job())
    read = [key for window in (0, 1) for key in notebook.windows.selection(topic.id, window)]
    ckm.json("paper", "dismiss", topic.name, read[0])

    rows = ckm.json("table", topic.name)

    assert sorted(row["paper"] for row in rows) == sorted(read[1:])
    assert rows[0].keys() >= {"name", "approach", "result", "limitation", "datasets", "code"}
    assert [row["date"] for row in rows] == sorted((row["date"] for row in rows), reverse=True)
    for row in rows:
        quotes = [quote for part in row["quotes"].values() for quote in part]
        assert quotes
        assert all(quote in notebook.papers.get(row["paper"]).text for quote in quotes)
    assert 0 < len(ckm.json("table", topic.name, "--filter", "reward HACKING")) < len(rows)


@pytest.mark.parametrize("descending", [False, True])
def test_empty_cells_sort_last(descending):
    names = ["beta", "", "Alpha"]
    rows = [replace(entry_saying("It works."), name=name) for name in names]

    ordered = [row.name for row in sorted_by(rows, Column.NAME, descending=descending)]

    assert ordered == (["beta", "Alpha", ""] if descending else ["Alpha", "beta", ""])


@pytest.mark.parametrize("delimiter", [",", ";"])
@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", " ＝1", "a;=1", 'a; "=1'])
def test_no_cell_is_a_formula(text, delimiter):
    written = as_csv([entry_saying(text, authors=(text,))])

    cells = [cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row]

    assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]
    assert text.strip()[-1] in written


def test_a_saved_csv_tells_a_spreadsheet_its_encoding(tmp_path):
    [path] = save_table("Topic", [entry_saying('Zoë, "奖励"')], tmp_path / "table.CSV")

    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    [row] = csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig")))
    assert row["Approach"] == 'Zoë, "奖励"'


def test_markdown_cells_stay_text_and_empty_columns_go():
    html = MarkdownIt().enable("table").render(as_markdown([entry_saying(ODD)]))

    assert html.count("<td>") == html.count("<th>") == 5
    assert "| &lt;b&gt;b&lt;/b&gt;" in html


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_latex_compiles_with_every_citation(tmp_path):
    rows = [entry_saying(ODD, number, authors=("Zoë O'Neil",)) for number in (1, 2)]

    article, bibliography = save_table(ODD, rows, tmp_path / "papers.tex")

    latex = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", article.name]
    for command in (latex, ["bibtex", bibliography.stem], latex, latex):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert b"undefined" not in done.stdout
