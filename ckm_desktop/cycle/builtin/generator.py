"""Draft cards, each a question put to two papers in their authors' own words."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace

from ckm_desktop.core.bundled import resource
from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR, Card, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import ChangeKind, Knowledge
from ckm_desktop.core.paper import Paper, Vote
from ckm_desktop.core.topic import Variant
from ckm_desktop.cycle.builtin.ideas import Idea, Preferences, Shape, TextSimilarity, best_ideas
from ckm_desktop.cycle.builtin.profiles import Profile, profile
from ckm_desktop.cycle.engine import Brief, Proposals, Signal
from ckm_desktop.hypotheses.cards import fitting_triggers
from ckm_desktop.hypotheses.drafts import quoted, two_paper_card
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.markdown import reference
from ckm_desktop.text.roles import SentenceRole
from ckm_desktop.text.words import terms
from ckm_desktop.workspace import Workspace

MOST_PAPERS = 300  # every pair of them is weighed
SPARE_CARDS = 2  # in case some repeat earlier ones

_TRIGGER_OF_CHANGE = {
    ChangeKind.CONTRADICTED: Trigger.CONTRADICTION,
    ChangeKind.ANSWERED: Trigger.GAP_EXPLOITATION,
    ChangeKind.CONFIRMED: Trigger.TREND_CONFIRMED,
    ChangeKind.NEW: Trigger.CONVERGENCE,
}


class BuiltInGenerator:
    name = BUILT_IN_AUTHOR

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def detect(self, brief: Brief, job: Job) -> list[Signal]:
        return [
            Signal(_TRIGGER_OF_CHANGE[change.kind], (change.claim.number,), change.claim.original)
            for change in brief.changes
            if change.kind is not ChangeKind.NEW or len(change.claim.paper_ids) > 1
        ]

    def propose(self, brief: Brief, count: int, job: Job) -> Proposals:
        compute, vectors = self._workspace.compute, self._workspace.vectors
        votes = self._workspace.notebook.reading.votes(brief.topic.id)
        saved = {paper for paper, vote in votes.items() if vote is not Vote.DISMISSED}
        kept = [p for p in self._read(brief, saved) if votes.get(p.id) is not Vote.DISMISSED]
        papers = sorted(kept, key=lambda p: (p.id in saved, p.published, p.id))[-MOST_PAPERS:]
        profiles = compute.run(job, _profiles, papers)
        if len(profiles) < 2:
            return Proposals()
        earlier = [frozenset(h.card.sources) for h in (*brief.earlier, *brief.elsewhere)]
        preferences = Preferences({paper.id for paper in brief.recent}, saved, earlier)
        texts = list(dict.fromkeys(text for each in profiles for text in each.texts))
        whole = [paper.text for paper in papers], vectors.of_papers(papers, job)
        parts = texts, vectors.of_texts(texts, job)
        cards = compute.run(job, _draft, profiles, whole, parts, preferences, count + SPARE_CARDS)
        return Proposals(tuple(_with_claims(card, brief.knowledge) for card in cards))

    def _read(self, brief: Brief, saved: set[str]) -> list[Paper]:
        """Also those whose claims have gone stale, since a slow field has few new papers."""
        if brief.topic.plan.variant is Variant.BATCH:
            return list(brief.papers.values())
        notebook, ids = self._workspace.notebook, {*brief.papers, *saved}
        for number in range(brief.window.number, -1, -1):
            if len(ids) < MOST_PAPERS:
                ids.update(notebook.windows.selection(brief.topic.id, number))
        return [p for p in notebook.papers.many(ids) if p.published <= brief.window.span.end]


_Embedded = tuple[Sequence[str], Matrix | None]


def _profiles(papers: Sequence[Paper]) -> list[Profile]:
    return list(filter(None, map(profile, papers)))


def _draft(
    profiles: list[Profile], whole: _Embedded, parts: _Embedded, wanted: Preferences, count: int
) -> list[Card]:
    ideas = best_ideas(profiles, TextSimilarity(*whole), TextSimilarity(*parts), wanted, count)
    return list(map(write_card, ideas))


def _with_claims(card: Card, knowledge: Knowledge) -> Card:
    """The card, resting on its papers' claims, under a trigger that those can carry."""
    claims = [claim for claim in knowledge.standing if set(claim.paper_ids) & set(card.sources)]
    card = replace(card, claims=tuple(claim.number for claim in claims))
    fitting = fitting_triggers(card, knowledge)
    choices = (card.trigger, Trigger.BRIDGE, Trigger.INCREMENTAL)
    return replace(card, trigger=next(trigger for trigger in choices if trigger in fitting))


def write_card(idea: Idea) -> Card:
    first, second = idea.first, idea.second
    steps = [
        text for text in first.abstract.having(SentenceRole.METHOD) if text in first.abstract.method
    ]
    outcomes = [each.effect.outcome for each in (first, second) if each.effect]
    fields = {
        "one": first.label,
        "two": second.label,
        "first": reference(first.paper),
        "second": reference(second.paper),
        "described": first.label + (idea.means and f", which relies on {idea.means},"),
        "means": idea.means,
        "subject": idea.subject,
        "through": idea.subject and f", which uses {idea.subject}",
        "tested": idea.subject and f", a test of {idea.subject}",
        "outcome": min(outcomes, key=len, default=""),
        "how": quoted(first.paper, *[text for text in steps if text != first.method][:1]),
        "need": quoted(first.paper, first.target or first.method),
        "exposed": quoted(second.paper, second.target, second.weakness or second.method),
        "offer": quoted(second.paper, second.test_bed or second.abstract.own_work[0]),
    }
    shapes = tomllib.loads(resource("card_shapes.toml").read_text("utf-8"))
    texts = {
        key: text.format(**fields) for key, text in (shapes["any"] | shapes[idea.shape]).items()
    }
    # The sentence that names the subject shows why the two papers were paired.
    named = set(terms(idea.subject))
    said = filter(None, (second.weakness, second.target, second.test_bed))
    reason = max(said, key=lambda text: len(named.intersection(terms(text))), default="")
    if idea.shape in (Shape.ATTACK, Shape.GRAFT) or not reason:
        reason = second.evidence
    card = Card(**texts, trigger=Trigger.GAP)
    return two_paper_card(card, (first.paper, first.evidence), (second.paper, reason))
