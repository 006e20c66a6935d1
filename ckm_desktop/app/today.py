"""Today: the most notable news since the user last caught up, and its Markdown."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from itertools import islice

from ckm_desktop.core.briefing import Point
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.hypothesis import CARD_FIELDS, Hypothesis
from ckm_desktop.core.knowledge import Change, Claim, Knowledge
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import SAMPLE_NOTICE, Listed, Paper
from ckm_desktop.core.source import Source
from ckm_desktop.core.strings import counted, shorten
from ckm_desktop.core.topic import Activity, FetchOutcome, JobOutcome, Mark, Topic, TopicKind
from ckm_desktop.core.turns import in_turns
from ckm_desktop.cycle.briefing.basis import Basis
from ckm_desktop.cycle.briefing.documents import plain, quotations
from ckm_desktop.cycle.briefing.overview import changes_in
from ckm_desktop.evaluation.triggers import ordered
from ckm_desktop.hypotheses.cards import provenance, waiting
from ckm_desktop.hypotheses.shortlist import Alert, open_alerts
from ckm_desktop.library.reading_list import what_is_left
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.activity import ChangedClaim
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import as_text, linked_title, reference
from ckm_desktop.workspace import Workspace

MOST_PAPERS = 10
MOST_CHANGES = 5
CLAIMS_OF_A_PAPER = 4
MOST_CARDS = 3
MOST_ALERTS = 3
_MOST_QUOTES = 3
_ABSTRACT_LENGTH = 320

Link = Callable[[Paper], str]  # how a paper is linked in Markdown


class State(StrEnum):
    """Why a topic has nothing more to show."""

    FAILED = "Update failed"
    INCOMPLETE = "Update incomplete"
    NOT_RUN = "Not run yet"
    NOTHING_RELEVANT = "Nothing relevant"
    NOTHING_ANNOUNCED = "Nothing announced"
    CAUGHT_UP = "Caught up"
    PAUSED = "Paused"


@dataclass(frozen=True, slots=True)
class TopicStatus:
    topic_id: int
    state: State
    why: str

    @property
    def needs_run(self) -> bool:
        return self.state in (State.FAILED, State.INCOMPLETE, State.NOT_RUN)


@dataclass(frozen=True, slots=True)
class TopicChange:
    topic_id: int
    change: Change
    alongside: tuple[Claim, ...] = ()  # the paper's next sentences, such as its results


@dataclass(frozen=True, slots=True)
class TopicNews:
    """A change as a topic's briefing tells it."""

    topic_id: int
    since: date  # the start of the first window that the user has not caught up with
    point: Point


@dataclass(frozen=True, slots=True)
class Totals:
    """How many there are, of which the digest shows the best."""

    alerts: int
    papers: int
    changes: int
    cards: int


@dataclass(frozen=True, slots=True)
class DigestSection:
    name: str  # in one word
    title: str
    items: Sequence[Alert | Listed | TopicNews | TopicChange | Hypothesis]
    total: int

    @property
    def share(self) -> str:
        return f"{len(self.items)} of {self.total:,}" if self.total > len(self.items) else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Digest:
    day: date
    topics: dict[int, Topic]
    alerts: list[Alert]
    papers: list[Listed]
    news: list[TopicNews]  # of the topics whose briefing a model writes
    changes: list[TopicChange]
    cards: list[Hypothesis]
    totals: Totals
    statuses: list[TopicStatus]  # every topic's on a day with no papers, else those to be run
    cited: dict[str, Paper]  # by the changes and the cards
    marks: list[Mark]  # how far this digest reaches

    @property
    def has_news(self) -> bool:
        return bool(self.papers or self.told or self.cards)

    @property
    def told(self) -> list[TopicNews | TopicChange]:
        """What changed, with the topics in turn. Claims stand in for a topic that has no news."""
        by_topic: dict[int, list[TopicNews | TopicChange]] = {}
        for news in self.news:
            by_topic.setdefault(news.topic_id, []).append(news)
        with_news = set(by_topic)
        for change in self.changes:
            if change.topic_id not in with_news:
                by_topic.setdefault(change.topic_id, []).append(change)
        return in_turns(by_topic.values())[:MOST_CHANGES]

    @property
    def sections(self) -> list[DigestSection]:
        """Those with news, in the order of the page and of its Markdown."""
        sections = (
            DigestSection("Alerts", "Scoop alerts", self.alerts, self.totals.alerts),
            DigestSection("Papers", "Best new papers", self.papers, self.totals.papers),
            DigestSection("Changes", "What changed", self.told, total=0),
            DigestSection("Hypotheses", "Hypotheses to triage", self.cards, self.totals.cards),
        )
        return [section for section in sections if section.items]

    @property
    def summary(self) -> str:
        counts = (
            (self.totals.alerts, "scoop alert", ""),
            (self.totals.papers, "new paper", ""),
            (self.totals.cards, "new hypothesis", "new hypotheses"),
        )
        summary = ", ".join(counted(*count) for count in counts if count[0])
        return summary or ("Only changes to what is known" if self.told else "")


def gather_digest(workspace: Workspace) -> Digest:
    notebook = workspace.notebook
    # Taken first, so that what a running cycle adds meanwhile is not passed over unseen.
    marks = notebook.activity.latest_marks()
    topics = {topic.id: topic for topic in notebook.topics.all()}
    alerts = open_alerts(workspace)
    sample = {topic.id for topic in topics.values() if topic.kind is TopicKind.SAMPLE}
    papers = _new_papers(notebook)
    best = sorted(papers, key=lambda paper_id: papers[paper_id] in sample)[:MOST_PAPERS]
    changed = notebook.activity.changed_claims(MOST_CHANGES * CLAIMS_OF_A_PAPER)
    changes = list(islice(_grouped_changes(notebook, changed), MOST_CHANGES))
    cards = sorted(_new_cards(workspace), key=lambda card: card.topic_id in sample)
    cited = {paper_id for card in cards[:MOST_CARDS] for paper_id in card.card.sources}
    news = in_turns(_news(notebook, topics, marks))[:MOST_CHANGES]
    cited.update(key for each in news for key in each.point.paper_ids)
    for item in changes:
        for claim in filter(None, (item.change.claim, item.change.earlier)):
            cited.update(claim.paper_ids)
    return Digest(
        day=workspace.today(),
        topics=topics,
        alerts=alerts[:MOST_ALERTS],
        papers=list(filter(None, (notebook.reading.listed(papers[key], key) for key in best))),
        news=news,
        changes=changes,
        cards=cards[:MOST_CARDS],
        totals=Totals(len(alerts), len(papers), changed[0].total if changed else 0, len(cards)),
        statuses=_statuses(notebook, [topics[mark.topic_id] for mark in marks], quiet=not papers),
        cited={paper.id: paper for paper in notebook.papers.many(cited)},
        marks=marks,
    )


def mark_caught_up(workspace: Workspace, seen: Digest) -> Edit:
    """Clear Today up to this digest. Nothing is marked read or triaged, and alerts stay."""
    store = workspace.notebook.activity
    topic_ids = [mark.topic_id for mark in seen.marks]
    before = store.marks()
    store.set_marks(topic_ids, seen.marks)
    return Edit("Mark Caught Up", lambda: store.set_marks(topic_ids, before))


def _new_papers(notebook: Notebook) -> dict[str, int]:
    unread = notebook.reading.unread_in_turns()
    seen = notebook.activity.seen_papers(unread)
    return {paper_id: topic_id for paper_id, topic_id in unread.items() if paper_id not in seen}


def _new_cards(workspace: Workspace) -> list[Hypothesis]:
    seen = {mark.topic_id: mark.hypothesis_id for mark in workspace.notebook.activity.marks()}
    return ordered(workspace, (h for h in waiting(workspace) if h.id > seen.get(h.topic_id, 0)))


def _news(
    notebook: Notebook, topics: Mapping[int, Topic], latest: Sequence[Mark]
) -> list[list[TopicNews]]:
    """Of each topic in which a model has told of a window since the user last caught up."""
    seen = {mark.topic_id: mark.window for mark in notebook.activity.marks()}
    found = []
    for mark in latest:
        topic, first = topics[mark.topic_id], seen.get(mark.topic_id, 0) + 1
        if any(notebook.briefings.changes(topic.id, first, mark.window).values()):
            done = [w for w in notebook.windows.done(topic.id) if w.number <= mark.window]
            basis = Basis.load(notebook, topic, done, notebook.knowledge.state(topic.id))
            unseen = [window for window in done if window.number >= first]
            points = changes_in(notebook, basis, unseen)
            found.append([TopicNews(topic.id, unseen[0].span.start, point) for point in points])
        if len(found) == MOST_CHANGES:
            break
    return found


def _grouped_changes(notebook: Notebook, claims: Iterable[ChangedClaim]) -> Iterator[TopicChange]:
    """The sentences that are quoted from one paper make one change."""
    told: set[tuple[int, int]] = set()
    for changed in claims:
        if (changed.topic_id, changed.number) in told:
            continue
        following = range(changed.number, changed.number + CLAIMS_OF_A_PAPER)
        numbers = filter(None, (*following, changed.earlier))
        knowledge = Knowledge(notebook.knowledge.numbered(changed.topic_id, numbers))
        for change in knowledge.changes(changed.first_window, changed.last_window):
            if (claim := change.claim).number == changed.number:
                alongside = tuple(
                    other
                    for other in knowledge.standing
                    if other.number > claim.number
                    and other.is_quotation
                    and other.paper_ids == claim.paper_ids
                )
                told.update((changed.topic_id, other.number) for other in alongside)
                yield TopicChange(changed.topic_id, change, alongside)


def _statuses(notebook: Notebook, topics: list[Topic], *, quiet: bool) -> list[TopicStatus]:
    found = []
    for topic in topics:
        last = next(iter(notebook.activity.cycles(topic.id)), None)
        if topic.paused:
            status = State.PAUSED, "It is not checked until you resume it."
        elif last is None or last.outcome is not JobOutcome.DONE:
            status = _unfinished(notebook, topic, last)
        elif quiet:
            state, why = _why_quiet(notebook, topic, last.day)
            status = state, f"{why} {what_is_left(notebook, topic.id)}".rstrip()
        else:
            continue
        found.append(TopicStatus(topic.id, *status))
    order = list(State)
    shown = (status for status in found if quiet or status.needs_run)
    return sorted(shown, key=lambda status: order.index(status.state))


def _unfinished(notebook: Notebook, topic: Topic, last: Activity | None) -> tuple[State, str]:
    if last is None:
        return State.NOT_RUN, "Run it to gather and read its papers."
    if last.outcome is JobOutcome.FAILED:
        fetch = notebook.coverage.last_fetch(topic.id)
        fetched = fetch and (fetch.day, fetch.outcome) == (last.day, FetchOutcome.COMPLETE)
        if fetched and notebook.windows.pending(topic.id):
            return State.FAILED, f"{last.reason} New papers still arrive, and will be read later."
        return State.FAILED, last.reason
    return State.INCOMPLETE, f"The update of {last.day} has not finished; the next one resumes it."


def _why_quiet(notebook: Notebook, topic: Topic, checked: date) -> tuple[State, str]:
    if topic.kind is TopicKind.SAMPLE:
        return State.CAUGHT_UP, "The sample gets no new papers; track a topic of your own."
    fetch = notebook.coverage.last_fetch(topic.id)
    if fetch and fetch.outcome is not FetchOutcome.COMPLETE:
        return State.INCOMPLETE, fetch.problem
    gathered, on_topic = notebook.activity.harvest(topic.id, checked)
    if not gathered:
        where = "in the library" if topic.source is Source.LIBRARY else "announced"
        return State.NOTHING_ANNOUNCED, f"The check of {checked} found no new paper {where}."
    found = f"The check of {checked} found {counted(gathered, 'paper')}"
    if not on_topic:
        return State.NOTHING_RELEVANT, f"{found}, none close enough to recommend."
    return State.CAUGHT_UP, f"{found}, and there is no new one to recommend."


def digest_markdown(digest: Digest) -> str:
    return "\n\n".join(_digest_blocks(digest)) + "\n"


def describe(
    digest: Digest,
    item: Alert | TopicNews | TopicChange | Hypothesis,
    link: Link,
    quotes: int = _MOST_QUOTES,
) -> tuple[str, str, Iterator[str]]:
    """An item's title and line of facts, both plain, and the rest as blocks of Markdown."""
    if isinstance(item, TopicNews):
        blocks = quotations(item.point, digest.cited, link)
        return plain(item.point), change_facts(digest, item), blocks
    if isinstance(item, TopicChange):
        line = f"{item.change.kind.capitalize()} · {change_facts(digest, item)}"
        return item.change.claim.text, line, _change_blocks(digest, item, link, quotes)
    if isinstance(item, Hypothesis):
        line = facts(digest, item.topic_id, item.card.trigger.label, item.label, item.score_line)
        return item.card.heading, line, _card_blocks(digest, item, link)
    line = facts(digest, item.hypothesis.topic_id, item.hypothesis.label)
    return item.hypothesis.card.heading, line, _alert_blocks(item, link)


def facts(digest: Digest, topic_id: int, *others: object) -> str:
    return " · ".join(str(fact) for fact in (*others, digest.topics[topic_id].name) if fact)


def change_facts(digest: Digest, item: TopicNews | TopicChange) -> str:
    paper_ids = (item.point if isinstance(item, TopicNews) else item.change.claim).paper_ids
    source = reference(digest.cited[paper_ids[0]])
    if others := len(paper_ids) - 1:
        source += f" and {counted(others, 'other paper')}"
    return facts(digest, item.topic_id, source)


def _alert_blocks(alert: Alert, link: Link) -> Iterator[str]:
    which = "new" if alert.match.earlier else "later"
    yield f"A {which} paper overlaps {alert.hypothesis.label}. {as_text(alert.match.verdict)}."
    yield _quotation(alert.match.quote, alert.paper, link)


def _change_blocks(digest: Digest, item: TopicChange, link: Link, quotes: int) -> Iterator[str]:
    def evidence(claim: Claim, most: int) -> Iterator[str]:
        for cited in reversed(claim.evidence[-most:]):
            quote = "" if readable(cited.quote) == claim.text else cited.quote
            yield _quotation(quote, digest.cited[cited.paper_id], link)

    change = item.change
    yield from (as_text(claim.text) for claim in item.alongside)
    yield from evidence(change.claim, quotes)
    if change.earlier:
        source = reference(digest.cited[change.earlier.paper_ids[0]])
        heading = f"The {change.kind} claim, {as_text(source)}"
        yield f"**{heading}:** {as_text(change.earlier.text)}"
        yield from evidence(change.earlier, 1)


def _card_blocks(digest: Digest, hypothesis: Hypothesis, link: Link) -> Iterator[str]:
    card = hypothesis.card
    if card.subheading:
        yield as_text(card.subheading)
    for name in ("problem", "method_delta", "expected_observable"):
        if text := getattr(card, name):
            yield f"**{CARD_FIELDS[name]}:** {as_text(text)}"
    if sources := [digest.cited[key] for key in card.sources if key in digest.cited]:
        yield "**Sources:**"
        yield "\n".join(f"- {link(paper)}" for paper in sources)
    yield as_text(provenance(hypothesis))


def _quotation(quote: str, paper: Paper, link: Link) -> str:
    words = f"“{as_text(quote)}”\n>\n>" if quote else "Word for word from"
    return f"> {words} {link(paper)}, {known_date(paper) or 'undated'}.{_notice(paper)}"


def _notice(paper: Paper) -> str:
    return f" *{SAMPLE_NOTICE}*" if paper.sample else ""


def _paper_blocks(digest: Digest, item: Listed) -> Iterator[str]:
    paper = item.paper
    yield f"### {linked_title(paper)}"
    yield as_text(facts(digest, item.topic_id, known_date(paper), item.reason))
    if paper.abstract:
        yield f"> {as_text(shorten(paper.abstract, _ABSTRACT_LENGTH))}{_notice(paper)}"


def _digest_blocks(digest: Digest) -> Iterator[str]:
    yield f"# Today, {digest.day}"
    if not digest.marks:
        yield "No topic is tracked yet; add one with `ckm topic add NAME`."
        return
    yield f"{digest.summary or 'Nothing new'}."
    for section in digest.sections:
        yield f"## {section.title} ({section.share})" if section.share else f"## {section.title}"
        for item in section.items:
            if isinstance(item, Listed):
                yield from _paper_blocks(digest, item)
            else:
                title, line, blocks = describe(digest, item, linked_title, quotes=1)
                yield from (f"### {as_text(title)}", as_text(line), *blocks)
    if digest.statuses:
        yield "## Topics"
        yield "\n".join(
            f"- {as_text(f'{digest.topics[s.topic_id].name}: {s.state}. {s.why}')}"
            for s in digest.statuses
        )
