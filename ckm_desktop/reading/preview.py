"""What a query would bring, before it is tracked."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from dateutil.relativedelta import relativedelta

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.months import month_of
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.query import parse_query
from ckm_desktop.domain.span import DAY, EARLIEST, Span
from ckm_desktop.domain.text import counted
from ckm_desktop.domain.topic import Source, Topic
from ckm_desktop.reading.sieve import sieved
from ckm_desktop.workspace import Workspace

MONTHS = 12
LISTED = 300  # the papers of one quick request; the months that they span are counted exactly
SHOWN = 30
BROAD = 300  # papers a month
NARROW = 2


@dataclass(frozen=True, slots=True)
class Month:
    start: date
    papers: int
    estimated: bool = False

    @property
    def number(self) -> str:
        if not self.estimated:
            return str(self.papers)
        return f"~{self.papers}" if self.papers < 1000 else f"~{self.papers / 1000:.1f}k"


@dataclass(frozen=True, slots=True)
class Preview:
    papers: list[Paper]  # of the newest matches; first those worded like the name
    months: list[Month]  # oldest first; the last is the current one
    total: int  # in those months
    monthly: float
    advice: str  # empty unless the query is very broad or very narrow

    @property
    def summary(self) -> str:
        volume = f"{counted(self.total, 'paper')} in the last {MONTHS} months"
        return (
            f"{volume}, about {self.monthly:,.0f} a month." if self.monthly >= 1 else f"{volume}."
        )


def preview(workspace: Workspace, topic: Topic, job: Job) -> Preview:
    """One request, or two when the last year has too few matches. Stores nothing."""
    query, today = parse_query(topic.query), workspace.today()
    starts = [today + relativedelta(months=-back, day=1) for back in reversed(range(MONTHS))]
    year, ever = Span(starts[0], today), Span(EARLIEST, today)
    if topic.source is Source.LIBRARY:
        notebook = workspace.notebook
        days = notebook.queries.daily_counts(query, year)
        papers, total = (
            notebook.papers.many(notebook.queries.ids(query, ever, limit=LISTED)),
            days.total(),
        )
    else:
        catalogue = workspace.sources.catalogue(topic.source, all_fields=topic.all_fields)
        job.report(f"Asking {catalogue.name}")
        page = catalogue.top(query, year, "newest", LISTED, job)
        papers = sieved(page.papers, query, topic.source)
        days, total = Counter(page.days), page.total
        if len(papers) < len(page.papers):
            days = Counter(paper.published for paper in papers)
            total = round(total * len(papers) / len(page.papers))
        # The few recent matches of a long name are mostly chance; earlier years show its subject.
        if not papers or (len(papers) < SHOWN and len(topic.name.split()) > 2):
            older = catalogue.top(query, ever, "newest", LISTED, job).papers
            papers = sieved(older, query, topic.source)
    papers = _closest_first(papers, topic.name)[:SHOWN]
    monthly = total * 30.4 / year.days
    advice = _advice(topic, monthly, bool(papers))
    return Preview(papers, _months(starts, days, total), total, monthly, advice)


def _closest_first(papers: list[Paper], name: str) -> list[Paper]:
    """By how many of the name's neighbouring words are neighbours in the paper too."""
    from ckm_desktop.retrieval.words import terms

    pairs = set(pairwise(terms(name)))
    return sorted(
        papers, key=lambda p: -len(pairs.intersection(pairwise(terms(f"{p.title} {p.abstract}"))))
    )


def _months(starts: list[date], days: Counter[date], total: int) -> list[Month]:
    """The matches that were not listed are spread evenly over the days before those that were."""
    unlisted = total - days.total()
    earlier = Span(starts[0], max(starts[0], min(days, default=starts[0]) - DAY))
    months = []
    for start in starts:
        month = month_of(start)
        shared_days = max(Span(start, min(month.end, earlier.end)).days, 0)
        guess = unlisted * shared_days / earlier.days
        listed = sum(number for day, number in days.items() if day in month)
        months.append(Month(start, listed + round(guess), estimated=guess > 0))
    return months


def _advice(topic: Topic, monthly: float, any_papers: bool) -> str:
    if not any_papers and topic.source is Source.LIBRARY:
        return "Nothing in your library matches. Import papers, or choose another source."
    if not any_papers:
        return "Nothing matches. Check the spelling, drop a word, or add a synonym with OR."
    if monthly < NARROW:
        return (
            "A narrow topic: it will look further back and have news only now and then. "
            "Synonyms joined by OR would widen it."
        )
    if monthly > BROAD:
        read = round(topic.plan.window_papers / topic.plan.window_months)
        return (
            f"A broad topic: every match is gathered and ranked, but only the best {read} a month "
            "are read. Another phrase or a category such as cat:cs.CL would sharpen it."
        )
    return ""
