from datetime import date

from ckm_desktop.core.job import Job
from ckm_desktop.core.source import Source
from ckm_desktop.library.fetching import fetch_matches
from tests.support.builders import add_topic, paper
from tests.support.openalex_server import work

DAY = date(2024, 3, 31)


def titles(workspace, query, source):
    topic = add_topic(workspace.notebook, query=query, source=source)
    fetch_matches(workspace, topic, DAY, Job(), today=DAY)
    return [found.title for found in workspace.notebook.papers.of_topic(topic.id)]


def test_openalex_keeps_title_words_in_titles(workspace, openalex_server):
    openalex_server.works = [
        work("Tool use", "2024-03-05", arxiv_id="2403.00001"),
        work("Corals", "2024-03-06", arxiv_id="2403.00002", abstract="A handy tool."),
    ]
    assert titles(workspace, '"tool learning" OR ti:tool', Source.OPENALEX) == ["Tool use"]
    assert 'title.search:"tool"' in openalex_server.requests[1]["filter"]
    assert all("search" not in request for request in openalex_server.requests)


def test_arxiv_excludes_every_word_and_tells_a_symbol_from_a_letter(workspace, arxiv_server):
    names = ["A* routes", "A routes survey", "A* routes for cars", "A* routes for ships"]
    arxiv_server.papers = [paper(n, name, "None.") for n, name in enumerate(names, 1)]
    query = '"A* routes" ANDNOT cars ANDNOT ships'
    assert titles(workspace, query, Source.ARXIV) == ["A* routes"]
