"""The topic's strongest forecasts and parent pairs, as evidence for generation."""

from datetime import date

from dateutil.relativedelta import relativedelta

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.span import Span
from ckm_desktop.domain.topic import Topic
from ckm_desktop.forecast.leads import strongest_links
from ckm_desktop.insight.pairs import suggest_pairs
from ckm_desktop.metabolism.engine import Lead
from ckm_desktop.workspace import Workspace

LINKS, PAIRS = 24, 8


def leads(workspace: Workspace, topic: Topic, as_of: date, job: Job) -> list[Lead]:
    papers = workspace.notebook.papers
    links = [
        Lead(
            (papers.get(link.subject_evidence.paper_id), papers.get(link.object_evidence.paper_id)),
            f"Forecast link: {link.subject.label} {link.relation.label} {link.object.label}.",
            (link.subject.name, link.object.name),
        )
        for link in strongest_links(workspace, topic, as_of, job, LINKS)
    ]
    window = Span(as_of - relativedelta(months=topic.plan.window_months), as_of)
    pairs = suggest_pairs(workspace, topic, as_of, job, PAIRS, papers.of_topic(topic.id, window))
    return [*links, *(Lead(pair.papers, f"Parent pair: {pair.reason}") for pair in pairs)]
