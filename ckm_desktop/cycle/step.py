"""One pass of Algorithm 1: update the state by contrast, then generate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from dateutil.relativedelta import relativedelta

from ckm_desktop.core.briefing import BriefingRevision
from ckm_desktop.core.dates import Span
from ckm_desktop.core.forecast import Lead
from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR, Card, Hypothesis, Status
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Change, ChangeKind, Knowledge, Window
from ckm_desktop.core.strings import counted, shorten
from ckm_desktop.core.topic import Topic, TopicKind, Variant
from ckm_desktop.cycle import themes
from ckm_desktop.cycle.briefing.writer import for_generator, revising
from ckm_desktop.cycle.builtin.reader import BuiltInReader
from ckm_desktop.cycle.engine import (
    Brief,
    Excerpt,
    Generator,
    Proposals,
    Reader,
    Reading,
    apply_edits,
    apply_reading,
)
from ckm_desktop.cycle.windows import current_knowledge, hypothesis_quota, since_last_proposal
from ckm_desktop.forecast.leads import strongest_links
from ckm_desktop.hypotheses.cards import new_hypothesis, select_cards
from ckm_desktop.hypotheses.pairs import suggest_pairs
from ckm_desktop.llm.failures import RefusedError
from ckm_desktop.notebook import Notebook
from ckm_desktop.workspace import Workspace

ENTRIES = 6  # of the running summary
ENTRY_CHARACTERS = 600

LINKS, PAIRS = 24, 8  # the leads that a model is shown


@dataclass(frozen=True, slots=True)
class History:
    """A topic before a window."""

    knowledge: Knowledge
    windows: tuple[Window, ...]
    hypotheses: tuple[Hypothesis, ...]
    next_claim: int
    briefing: BriefingRevision | None = None  # the latest that was written in full


@dataclass(frozen=True, slots=True)
class FinishedWindow:
    """A finished window, held in memory until it is published."""

    window: Window
    before: Knowledge
    after: Knowledge
    reading: Reading
    hypotheses: tuple[Hypothesis, ...]
    briefing: BriefingRevision | None = None


@dataclass(frozen=True, slots=True)
class Metabolism:
    workspace: Workspace
    topic: Topic
    reader: Reader
    generator: Generator
    _elsewhere_by_stamp: dict[int, list[Hypothesis]] = field(default_factory=dict, init=False)

    def step(self, history: History, window: Window, job: Job) -> FinishedWindow:
        """Compute a window from its stored selection, writing nothing to the topic."""
        windows = (*history.windows, window)
        reading, after = self._read(history, window, job)
        moves = themes.reorganise(
            self.topic, after, windows, self.reader, self.workspace.compute, job
        )
        after = apply_edits(after, moves, window.number, history.next_claim)

        cards: list[Card] = []
        dropped = reading.dropped
        with revising(self.workspace, self.topic, windows, after, history.briefing, job) as written:
            if quota := hypothesis_quota(self.topic.plan, windows):
                job.report(f"{window.title}: proposing hypotheses")
                try:
                    proposals = self._propose(history, after, window, quota, job)
                    cards, dropped = list(proposals.cards), dropped + proposals.dropped
                except RefusedError:  # the model would refuse again, and block every later window
                    name = self.generator.name
                    job.notice(f"{window.title}: {name} declined to write hypotheses.")
        if revision := written.result():
            dropped += revision.dropped
        finished = replace(
            window,
            summary=reading.summary or tally(after.changes(window.number)),
            engine=self.reader.name,
            dropped=dropped,
            proposed=bool(cards) or (quota > 0 and self.generator.name != BUILT_IN_AUTHOR),
        )
        hypotheses = tuple(self._hypothesis(card, window) for card in cards)
        return FinishedWindow(finished, history.knowledge, after, reading, hypotheses, revision)

    def _read(self, history: History, window: Window, job: Job) -> tuple[Reading, Knowledge]:
        if self.topic.plan.variant is Variant.BATCH:
            return Reading(), history.knowledge

        def fold(
            reader: Reader, before: Knowledge, excerpts: Sequence[Excerpt]
        ) -> tuple[Reading, Knowledge]:
            # The built-in engine refiles stale claims too; a model is spared reading them.
            is_built_in = self.reader.name == BUILT_IN_AUTHOR
            known = before if is_built_in else current_knowledge(before, history.windows)
            if all(claim.touched and claim.window >= window.number for claim in known.claims):
                reading = reader.initialise(self.topic, excerpts, job)
            else:
                reading = reader.update(self.topic, known, excerpts, job)
            return reading, apply_reading(before, reading, window.number, history.next_claim)

        job.report(f"{window.title}: reading {counted(window.papers, 'paper')}")
        selection = self._selection(window)
        papers = self.workspace.notebook.papers.many(selection)
        if not (excerpts := [Excerpt(paper, tuple(selection[paper.id])) for paper in papers]):
            return Reading(), history.knowledge
        try:
            reading, after = fold(self.reader, history.knowledge, excerpts)
        except RefusedError:
            reading, after = Reading(missed=tuple(excerpts)), history.knowledge
        if reading.missed:
            job.notice(f"The built-in engine read the papers that {self.reader.name} passed over.")
            _, after = fold(BuiltInReader(self.workspace), after, reading.missed)
        return reading, after

    def _selection(self, window: Window) -> dict[str, list[str]]:
        """Without the papers that the user has dismissed since it was stored."""
        notebook = self.workspace.notebook
        dismissed = notebook.reading.dismissed(self.topic.id)
        selection = notebook.windows.selection(self.topic.id, window.number)
        return {key: passages for key, passages in selection.items() if key not in dismissed}

    def _propose(
        self, history: History, after: Knowledge, window: Window, quota: int, job: Job
    ) -> Proposals:
        brief = self.brief(history, after, window, job)
        if self.topic.plan.variant is Variant.FULL:
            brief = replace(brief, signals=self.generator.detect(brief, job))
        proposals = self.generator.propose(brief, quota, job)
        seen = [hypothesis.card for hypothesis in (*brief.earlier, *self._elsewhere())]
        cards = select_cards(self.workspace, self.topic, proposals.cards, after, seen, quota, job)
        return replace(proposals, cards=tuple(cards))

    def brief(self, history: History, after: Knowledge, window: Window, job: Job) -> Brief:
        """What a generator may know at the window's end."""
        notebook, topic = self.workspace.notebook, self.topic
        windows = (*history.windows, window)
        unused = since_last_proposal(windows) or [window]
        knowledge = current_knowledge(after, windows)
        recent = notebook.papers.many(key for w in reversed(unused) for key in self._selection(w))
        cited = notebook.papers.many({p for claim in knowledge.claims for p in claim.paper_ids})
        stateless = topic.plan.variant is Variant.BATCH
        has_model = self.generator.name != BUILT_IN_AUTHOR
        wants_leads = has_model and topic.plan.use_forecasts and not stateless
        return Brief(
            topic=topic,
            window=window,
            knowledge=knowledge,
            changes=knowledge.changes(unused[0].number, window.number),
            recent=recent,
            papers={p.id: p for p in sorted({*cited, *recent}, key=lambda p: (p.published, p.id))},
            running_summary="" if stateless else running_summary(history.windows),
            earlier=[h for h in history.hypotheses if _precedes(h, window)],
            compute=self.workspace.settings.compute,
            elsewhere=[h for h in self._elsewhere() if h.generated <= window.span.end],
            leads=_leads(self.workspace, topic, window.span.end, job) if wants_leads else (),
            briefing=for_generator(notebook, topic, windows, after, history.briefing),
        )

    def _elsewhere(self) -> list[Hypothesis]:
        """Those of the user's other topics. The sample and backtests stand apart."""
        if self.topic.kind is not TopicKind.TRACKED:
            return []
        notebook = self.workspace.notebook
        tracked = {t.id for t in notebook.topics.visible() if t.kind is TopicKind.TRACKED}
        others = tracked - {self.topic.id}
        held, stamp = self._elsewhere_by_stamp, notebook.hypotheses.stamp(others)
        if stamp not in held:
            shown = notebook.hypotheses.with_status(Status.NEW, Status.PROMOTED, Status.DISCARDED)
            held.clear()
            held[stamp] = [h for h in shown if h.topic_id in others]
        return held[stamp]

    def _hypothesis(self, card: Card, window: Window) -> Hypothesis:
        return new_hypothesis(
            self.workspace,
            self.topic,
            card,
            author=self.generator.name,
            generated=window.span.end,
            window=window.number,
        )


def publish(notebook: Notebook, topic: Topic, outcome: FinishedWindow) -> None:
    """All of a window becomes visible at once, or none of it."""
    with notebook.transaction():
        notebook.knowledge.advance(topic.id, outcome.window.number, outcome.before, outcome.after)
        notebook.concepts.add_stated(outcome.reading.facts)
        for hypothesis in outcome.hypotheses:
            notebook.hypotheses.add(hypothesis)
        notebook.windows.publish(topic.id, outcome.window)
        if outcome.briefing:
            notebook.briefings.save(topic.id, outcome.briefing)


def running_summary(windows: Sequence[Window]) -> str:
    """Keeps the latest windows, and ever fewer of the older ones."""
    told = [window for window in windows if window.summary]
    if len(told) > ENTRIES:
        ages = {round(len(told) ** (step / (ENTRIES - 1))) for step in range(ENTRIES)}
        told = [told[-age] for age in sorted(ages, reverse=True)]
    return "\n".join(f"{w.span.end}: {shorten(w.summary, ENTRY_CHARACTERS)}" for w in told)


def tally(changes: Sequence[Change]) -> str:
    """A window's summary from counts alone."""
    if not changes:
        return "No claim changed."
    kinds = Counter(change.kind for change in changes)
    nouns = {
        ChangeKind.NEW: ("new claim", "new claims"),
        ChangeKind.CONFIRMED: ("confirmed", "confirmed"),
        ChangeKind.CONTRADICTED: ("contradicted", "contradicted"),
        ChangeKind.ANSWERED: ("open question addressed", "open questions addressed"),
    }
    counts = ", ".join(counted(kinds[kind], *nouns[kind]) for kind in nouns if kinds[kind])
    busiest = Counter(change.claim.theme for change in changes).most_common(3)
    return f"{counts}. Most active: {'; '.join(theme for theme, _ in busiest)}."


def _leads(workspace: Workspace, topic: Topic, as_of: date, job: Job) -> list[Lead]:
    papers = workspace.notebook.papers
    links = strongest_links(workspace, topic, as_of, job, LINKS)
    window = Span(as_of - relativedelta(months=topic.plan.window_months), as_of)
    pairs = suggest_pairs(workspace, topic, as_of, job, PAIRS, papers.of_topic(topic.id, window))
    return [*links, *(Lead(pair.papers, f"Parent pair: {pair.reason}") for pair in pairs)]


def _precedes(hypothesis: Hypothesis, window: Window) -> bool:
    """A card of an earlier window counts as earlier, even if a clock set ahead dated it later."""
    from_earlier = hypothesis.window is not None and hypothesis.window < window.number
    return from_earlier or hypothesis.generated <= window.span.end
