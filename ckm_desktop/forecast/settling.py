"""Forecasts go on record when they are first listed, and later papers settle them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache

from dateutil.relativedelta import relativedelta

from ckm_desktop.domain.concept import Concept
from ckm_desktop.domain.forecast import Forecast, Issued, Outcome
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.text import counted
from ckm_desktop.domain.topic import Topic
from ckm_desktop.forecast.scope import paper_ids
from ckm_desktop.forecast.stored_papers import StoredPapers
from ckm_desktop.workspace import Workspace


def issue(
    workspace: Workspace,
    topic: Topic | None,
    forecasts: Iterable[Forecast],
    as_of: date,
    months: int,
) -> None:
    """A pair that is already on record keeps its first date and probability."""
    due, past = as_of + relativedelta(months=months), as_of < workspace.today()
    issued = [Issued(forecast=one, as_of=as_of, due=due, retrospective=past) for one in forecasts]
    workspace.notebook.forecasts.add(topic.id if topic else None, issued)


def settle(workspace: Workspace, topic: Topic | None, until: date, job: Job) -> None:
    notebook = workspace.notebook
    waiting = [
        issued
        for issued in notebook.forecasts.of(topic.id if topic else None)
        if issued.outcome is Outcome.OPEN and issued.as_of < until
    ]
    if not waiting:
        return
    span = Span(min(issued.as_of for issued in waiting) + DAY, until)
    if ids := paper_ids(workspace, topic, span):
        job.report("Settling forecasts")
        papers = StoredPapers(notebook.database.path, ids, until)
        notebook.forecasts.settle(workspace.compute.run(job, _settled, waiting, papers))


def score(record: Sequence[Issued]) -> str:
    """Live and retrospective forecasts are counted apart."""
    lines = []
    for name, retrospective in (("Live", False), ("Retrospective", True)):
        if group := [issued for issued in record if issued.retrospective is retrospective]:
            tally = ", ".join(f"{sum(i.outcome is o for i in group):,} {o}" for o in Outcome)
            line = f"{name}: {tally}."
            if expected := sum(issued.forecast.probability or 0 for issued in group):
                line += f" Expected by their due dates: {counted(round(expected), 'link')}."
            lines.append(line)
    return " ".join(lines) or "No forecast is on record yet."


def _settled(waiting: list[Issued], stored: StoredPapers) -> list[Issued]:
    from ckm_desktop.forecast.evidence import quotes
    from ckm_desktop.forecast.scan import Scan, paper_sentences
    from ckm_desktop.forecast.vocabulary import Vocabulary

    papers = list(stored)
    scan = Scan(map(paper_sentences, papers))

    @cache
    def naming(concept: Concept) -> set[int]:
        # One at a time, as fits of different dates may give a form to different concepts.
        return set(scan.document_at(Vocabulary((concept,)).mentions(scan).start).tolist())

    settled, reached = [], max((paper.earliest for paper in papers), default=date.min)
    for issued in waiting:
        pair = issued.forecast.subject, issued.forecast.object
        both = (papers[row] for row in sorted(naming(pair[0]) & naming(pair[1])))
        in_time = (p for p in both if issued.as_of < p.earliest and p.published <= issued.due)
        if first := next(in_time, None):
            evidence = tuple(quotes(first, pair))
            settled.append(replace(issued, outcome=Outcome.LINKED, evidence=evidence))
        elif reached > issued.due:  # until then, the library may just be behind
            settled.append(replace(issued, outcome=Outcome.MISSED))
    return settled
