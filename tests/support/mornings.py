"""Topics with news in them, as a cycle would leave them."""

from contextlib import suppress
from datetime import date, timedelta

from ckm_desktop.app.schedule import recorded
from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Card, Status
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, ClaimKind, Evidence, Knowledge, Window
from ckm_desktop.core.paper import Ranked
from ckm_desktop.core.verdict import Match
from tests.support.builders import add_hypothesis, paper


def record_cycle(workspace, topic, error=None):
    with suppress(CkmError), recorded(workspace, "Update", topic.id, Job(), is_cycle=True):
        if error:
            raise error


def bring_papers(workspace, topic, papers, *, relevant=True):
    """Gather and rank the papers, the first best."""
    notebook = workspace.notebook
    notebook.papers.add(papers)
    notebook.topics.attach(topic.id, [p.id for p in papers], workspace.today())
    ranked = [
        Ranked(p, -place, "Matches the topic's name", relevant)
        for place, p in enumerate(notebook.papers.of_topic(topic.id))
    ]
    notebook.reading.store_list(topic.id, ranked, {r.paper.id for r in ranked if relevant})
    record_cycle(workspace, topic)


def claim(number, window, *later_windows, text=None, **fields):
    evidence = tuple(
        Evidence(paper(900 + w).id, f"Quotation {number} of window {w}.", w)
        for w in (window, *later_windows)
    )
    text = text or f"Claim {number} holds."
    return Claim(number, "Theme", ClaimKind.FINDING, text, window, evidence, **fields)


def publish(notebook, topic, number, claims, day=None):
    day = day or date(2025, 1, 1) + timedelta(days=number)
    window = Window(number, Span(day, day))
    notebook.papers.add([paper(900 + number)])
    notebook.windows.open(topic.id, window, [], {})
    before = notebook.knowledge.state(topic.id)
    notebook.knowledge.advance(topic.id, number, before, Knowledge(tuple(claims)))
    notebook.windows.publish(topic.id, window)


def bring_card(workspace, topic, statement="Ensembles will delay reward hacking.", **fields):
    card = Card(statement=statement)
    return add_hypothesis(workspace.notebook, topic, card, generated=workspace.today(), **fields)


def bring_alert(workspace, topic, quote="We show that ensembles delay hacking."):
    pilot = bring_card(workspace, topic, status=Status.PROMOTED)
    workspace.notebook.papers.add([later := paper(800, "A later paper")])
    match = Match(hypothesis_id=pilot.id, paper_id=later.id, lead_days=9, score=0.99, quote=quote)
    workspace.notebook.verdicts.shortlist([match])
    return pilot
