from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from ckm_desktop.core.forecast import ConceptEdits
from ckm_desktop.forecast import scan
from ckm_desktop.forecast.graph import read_papers
from ckm_desktop.notebook import forecasts
from ckm_desktop.notebook.forecasts import StoredPapers
from tests.support.builders import paper
from tests.support.clinic import clinic


@pytest.mark.parametrize("block", [1, 7])
def test_papers_read_in_blocks_give_the_same_graph(monkeypatch, block):
    defining = "Low-rank adaptation (LoRA) reduces insomnia. We study low-rank adaptation."
    papers = clinic(150) + [paper(900 + n, "LoRA at last", defining) for n in range(30)]
    papers.append(replace(paper(999), title="", abstract=""))
    whole, whole_prose = read_papers(papers, ConceptEdits())
    monkeypatch.setattr(scan, "_BLOCK", block)
    graph, prose = read_papers(papers, ConceptEdits())
    assert graph.vocabulary == whole.vocabulary
    assert graph.vocabulary.number("LoRA") is not None
    assert len(graph.facts)
    assert np.array_equal(graph.facts, whole.facts)
    assert (graph.mentions != whole.mentions).nnz == 0
    assert (prose.mentions != whole_prose.mentions).nnz == 0
    assert (prose.words != whole_prose.words).nnz == 0


def test_stored_papers_come_oldest_first_and_never_from_after_their_day(notebook, monkeypatch):
    monkeypatch.setattr(forecasts, "_AT_ONCE", 2)
    days = ["2024-03-01", "2024-01-01", "2024-04-01", "2024-02-01", "2024-01-01"]
    papers = [paper(number, published=day) for number, day in enumerate(days)]
    notebook.papers.add(papers)
    ids = [*(one.id for one in reversed(papers)), "gone"]
    stored = StoredPapers(notebook.database.path, ids, date(2024, 3, 1))
    assert list(stored) == [papers[number] for number in (1, 4, 3, 0)]
