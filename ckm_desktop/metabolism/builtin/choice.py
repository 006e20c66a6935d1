"""Choosing the few ideas that are worth a card."""

from collections import Counter, defaultdict
from math import comb

from ckm_desktop.abstracts.aims import aims_named
from ckm_desktop.abstracts.mechanism import Site
from ckm_desktop.metabolism.builtin.ideas import LEAST_SUBSTANCE, Idea, Shape, ideas
from ckm_desktop.metabolism.builtin.materials import stated_problem
from ckm_desktop.metabolism.builtin.sources import Source
from ckm_desktop.metabolism.engine import Brief
from ckm_desktop.retrieval.words import terms

_SHAPE_MERIT = {
    Shape.SETTLE: 9.0,
    Shape.CURE: 1.8,
    Shape.COMMON: 2.6,
    Shape.STRESS: 2.2,
    Shape.CARRY: 3.0,
    Shape.OVERLAP: 0.2,
    Shape.RIVALS: -1.0,
    Shape.GRAFT: 0.0,
}
_PORTABLE = (Site.DATA, Site.OBJECTIVE, Site.DECODING)  # steps that fit most methods
_SAFEGUARDS = ("privacy", "leakage", "safety", "fairness", "toxicity", "interpretability")
# Beyond two a window, and one a month, an idea must be good and not merely the best that is left.
FEWEST_CARDS = 2
GOOD = 8.0
RECENT_CARDS = 9
REUSE = 1.2  # the cost of a paper's second card; each further one costs more
NOT_NEWS = 2.0  # the cost of having no recent paper
FRINGE = 0.15  # the share of the papers, the least typical, that are often off the topic
SHORTLIST = 400


def best_ideas(brief: Brief, count: int) -> list[Idea]:
    """The best first, with papers, aims and shapes as varied as the evidence allows."""
    used = Counter(paper for h in brief.earlier for paper in h.card.sources)
    tried = {frozenset(h.card.sources) for h in (*brief.earlier, *brief.elsewhere)}
    told = (h.card.statement for h in brief.earlier[-RECENT_CARDS:])
    aims = Counter(aim for statement in told for aim in aims_named(statement))
    forms: Counter[tuple[Shape, bool]] = Counter()
    standing = _standing(brief)
    recent = {paper.id for paper in brief.recent}
    months = (brief.window.span.end - brief.topic.since).days // 30
    fewest = max(FEWEST_CARDS, months + 1 - len(brief.earlier))

    def value(entry: tuple[float, Idea]) -> float:
        merit, idea = entry
        return (
            merit
            - REUSE * sum(comb(used[paper] + 1, 2) for paper in idea.paper_ids)
            - 0.3 * min(aims[idea.aim] if idea.aim else 0, 6)
            - (1.2 if idea.shape is Shape.GRAFT else 2.2) * forms[_form(idea)]
        )

    def worth(idea: Idea) -> float:
        news = 0.0 if idea.paper_ids & recent else -NOT_NEWS
        return _merit(idea) + news + sum(standing[item.paper.id] for item in idea.pair)

    merits = [(worth(idea), idea) for idea in ideas(brief)]
    shortlist = sorted(merits, key=value, reverse=True)[:SHORTLIST]
    chosen: list[Idea] = []
    while len(chosen) < count and (
        shortlist := [entry for entry in shortlist if entry[1].paper_ids not in tried]
    ):
        entry = max(shortlist, key=value)
        if len(chosen) >= fewest and value(entry) < GOOD:
            break
        best = entry[1]
        chosen.append(best)
        tried.add(frozenset(best.paper_ids))
        used.update(dict.fromkeys(best.paper_ids, 2))
        aims.update({best.aim: 2} if best.aim else {})
        forms[_form(best)] += 1
    return chosen


def _form(idea: Idea) -> tuple[Shape, bool]:
    return idea.shape, idea.shape is Shape.GRAFT and idea.aim is not None


def _merit(idea: Idea) -> float:
    """Prefers an idea that has a reason to work and whose card can be specific."""
    first, second = (item.sketch for item in idea.pair)
    merit = (
        _SHAPE_MERIT[idea.shape]
        + 8 * min(idea.closeness, 0.22)
        + 10 * min(idea.kinship, 0.25)
        + 2.5 * min(idea.centrality, 0.5)
        - 1.5 * (idea.centrality < FRINGE)
        + _clarity(idea.first)
        + _clarity(idea.second)
        + 1.0 * bool(second.name or idea.shape is Shape.CURE)
        + 0.4 * bool(second.datasets or idea.shape is Shape.STRESS)
        + 0.2 * bool(first.baselines or second.baselines)
        + 1.0 * any(stated_problem(item, idea.aim) for item in idea.pair)
        + (2.5 if idea.forecast else 0.8) * bool(idea.lead)
    )
    if idea.aim:
        merit += 0.8 + 0.9 * idea.aim.is_specific + 1.4 * idea.shares_aim
    if idea.shape in (Shape.RIVALS, Shape.OVERLAP):
        merit += 10 * min(idea.grip, 0.2) - 1.5 * idea.changes_task - 1.0 * (not idea.aim)
    if idea.shape is Shape.CARRY:
        return merit + 8 * min(idea.grip, 0.25)
    if idea.shape is not Shape.GRAFT:
        return merit + 1.0 * bool(first.name)
    return (
        merit
        + 10 * min(idea.grip, 0.1)
        + 0.8 * idea.is_complementary
        + 0.6 * (idea.first.site in _PORTABLE)
        - 0.4 * idea.shares_site
        - 2.5 * idea.changes_task
        - 1.5 * (idea.second.substance < LEAST_SUBSTANCE)
        - 1.2 * (idea.aim is not None and idea.aim.is_expense)
        - 1.0 * (not idea.aim)
        - 0.7 * (idea.aim is not None and not idea.shares_aim)
        - 2.0 * (not idea.aim and _serves_another_end(idea.first))
        - 1.5 * (idea.kinship < 0.05)
    )


def _serves_another_end(donor: Source) -> bool:
    """A step that was made to save memory or to guard privacy is unlikely to raise a score."""
    return any(aim.is_expense or aim.key.endswith(_SAFEGUARDS) for aim in donor.aims)


def _clarity(item: Source) -> float:
    named = 0.9 * bool(item.sketch.name)
    if not item.is_method:
        return named + 0.4
    wordy = max(0, len(item.sketch.mechanism.split()) - 14)
    if not item.sketch.mechanism:
        return named - 1.0
    return named + 0.4 * (min(item.substance, 4) - 2) - 0.1 * wordy - 0.5 * (not item.can_lend)


def _standing(brief: Brief) -> defaultdict[str, float]:
    """What speaks for each paper: its rank, its title, and a detected change that it caused."""
    topic = set(terms(brief.topic.name))
    standing: defaultdict[str, float] = defaultdict(float)
    for paper in brief.papers.values():
        # A query also matches papers that use the topic's words only in passing.
        titled = len(topic & set(terms(paper.title))) / max(1, len(topic))
        standing[paper.id] += 3 * min(titled, 0.7) - 0.7
    for rank, paper in enumerate(brief.recent):
        standing[paper.id] += 0.8 * (1 - rank / len(brief.recent))
    signalled = {number for signal in brief.signals for number in signal.claims}
    claims = (claim for claim in brief.knowledge.claims if claim.number in signalled)
    for paper_id in {paper_id for claim in claims for paper_id in claim.paper_ids}:
        standing[paper_id] += 1.5
    return standing
