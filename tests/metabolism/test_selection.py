from dataclasses import replace
from datetime import date

from ckm_desktop.domain.job import Job
from ckm_desktop.metabolism.cycle import run_cycle
from tests.support.builders import add_topic
from tests.support.fields import papers_on


def test_a_days_only_paper_is_not_read_if_it_strays_from_the_topic(workspace, notebook):
    query = 'all:"reward models" OR ti:reward'
    topic = add_topic(notebook, papers=papers_on("ensembles", 10), query=query)
    run_cycle(workspace, topic, date(2024, 2, 29), Job())
    [coral] = papers_on("corals", 1, published="2024-03-01")
    notebook.papers.add([stray := replace(coral, title="Coral reefs, a diver's reward")])

    assert run_cycle(workspace, topic, date(2024, 3, 1), Job()) == []
    assert stray in notebook.papers.of_topic(topic.id)
