"""Preview, add, edit, trash and restore topics."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from itertools import pairwise

from dateutil.relativedelta import relativedelta

from ckm_desktop.core.dates import DAY, EARLIEST, Span, month_of
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError, NotFoundError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.source import Source
from ckm_desktop.core.strings import counted, one_line
from ckm_desktop.core.topic import CyclePlan, Topic, TopicKind
from ckm_desktop.library.adding import fetch_papers
from ckm_desktop.library.reading_list import add_seeds
from ckm_desktop.library.sieve import sieved
from ckm_desktop.library.topic_query import build_query
from ckm_desktop.text.query import parse_query
from ckm_desktop.text.words import terms
from ckm_desktop.workspace import Workspace

MAX_NAME_LENGTH = 200
EARLIEST_START = date(1991, 1, 1)  # arXiv's first year

MONTHS = 12  # that a preview covers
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


def draft_topic(
    workspace: Workspace,
    name: str,
    *,
    query: str | None = None,
    since: date | None = None,
    source: Source = Source.ARXIV,
    all_fields: bool = False,
    kind: TopicKind = TopicKind.TRACKED,
    plan: CyclePlan | None = None,
) -> Topic:
    """A valid topic with its defaults filled in, not yet in the notebook."""
    today, plan = workspace.today(), plan or workspace.settings.plan
    name = _valid_name(name)
    since = since or today - relativedelta(months=plan.look_back_months)
    if not EARLIEST_START <= since <= today:
        raise CkmError(
            f"A topic cannot start on {since}; choose a day from {EARLIEST_START.year} to today."
        )
    workspace.sources.require(source)
    query = _valid_query(build_query(name) if query is None else query)
    return Topic(0, name, query, since, today, source, kind, plan, all_fields=all_fields)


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


def add_topic(
    workspace: Workspace,
    name: str,
    job: Job,
    *,
    query: str | None = None,
    since: date | None = None,
    source: Source = Source.ARXIV,
    all_fields: bool = False,
    seeds: Sequence[str] = (),
    kind: TopicKind = TopicKind.TRACKED,
    plan: CyclePlan | None = None,
) -> Topic:
    """Seeds are ids, links or DOIs. If one cannot be found, no topic is added."""
    draft = draft_topic(
        workspace,
        name,
        query=query,
        since=since,
        source=source,
        all_fields=all_fields,
        kind=kind,
        plan=plan,
    )
    _require_free_name(workspace, draft)
    papers = fetch_papers(workspace, seeds, job)
    with workspace.notebook.transaction():
        _require_free_name(workspace, draft)
        topic = workspace.notebook.topics.add(draft)
        add_seeds(workspace, topic, [paper.id for paper in papers])
    return topic


def edit_topic(workspace: Workspace, topic: Topic, edited: Topic) -> Edit:
    """Save the fields in which `edited` differs. Papers already fetched stay."""
    edited = replace(edited, name=_valid_name(edited.name), query=_valid_query(edited.query))
    if edited.source is not topic.source:
        workspace.sources.require(edited.source)
    fetching = (edited.query, edited.source) != (topic.query, topic.source)
    if fetching and topic.kind is TopicKind.SAMPLE:
        raise CkmError("The sample always reads its own papers; add a topic to use another query.")
    return _change(workspace, topic, edited, "Edit Topic")


def pause_topic(workspace: Workspace, topic: Topic, *, paused: bool = True) -> Edit:
    label = "Pause Topic" if paused else "Resume Topic"
    return _change(workspace, topic, replace(topic, paused=paused), label)


def trash_topic(workspace: Workspace, topic: Topic) -> Edit:
    return _change(workspace, topic, replace(topic, trashed=True), "Move Topic to Trash")


def restore_topic(workspace: Workspace, topic: Topic) -> Edit:
    return _change(workspace, topic, replace(topic, trashed=False), "Restore Topic")


def trashed_topic(workspace: Workspace, name: str) -> Topic:
    """The newest of that name."""
    wanted = one_line(name).casefold()
    for topic in reversed(workspace.notebook.topics.trashed()):
        if topic.name.casefold() == wanted:
            return topic
    raise NotFoundError(f"The trash has no topic named “{name}”; see `ckm topic list --trash`.")


def _require_free_name(workspace: Workspace, topic: Topic) -> None:
    if topic.trashed or topic.kind is TopicKind.BACKTEST:
        return
    if (other := workspace.notebook.topics.find(topic.name)) and other.id != topic.id:
        raise CkmError(f"There is already a topic named “{other.name}”; rename one of the two.")


def _change(workspace: Workspace, before: Topic, after: Topic, label: str) -> Edit:
    """Writes only what differs, so that neither it nor its undo overwrites another edit."""
    names = [f.name for f in fields(Topic) if getattr(before, f.name) != getattr(after, f.name)]
    topics = workspace.notebook.topics

    def write(values: Topic) -> None:
        changed = {name: getattr(values, name) for name in names}
        with workspace.notebook.transaction():
            _require_free_name(workspace, replace(topics.get(before.id), **changed))
            if changed:
                topics.update(before.id, **changed)

    write(after)
    return Edit(label, lambda: write(before))


def _valid_name(text: str) -> str:
    name = one_line("".join(c for c in one_line(text) if c.isprintable()))
    if not any(character.isalnum() for character in name):
        raise CkmError("A topic needs a name with a letter or digit; type a few words.")
    if len(name) > MAX_NAME_LENGTH:
        raise CkmError(f"A topic's name can have {MAX_NAME_LENGTH} characters; shorten it.")
    return name


def _valid_query(text: str) -> str:
    parse_query(text)
    return one_line(text)


def _closest_first(papers: list[Paper], name: str) -> list[Paper]:
    """By how many of the name's neighbouring words are neighbours in the paper too."""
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
