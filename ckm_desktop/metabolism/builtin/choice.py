"""Choosing the few ideas that are worth a card."""

from collections import Counter, defaultdict

from ckm_desktop.abstracts.aims import aims_named
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape, ideas
from ckm_desktop.metabolism.engine import Brief
from ckm_desktop.retrieval.words import terms

_SHAPE_MERIT = {Shape.SETTLE: 6.0, Shape.COMBINE: 1.2, Shape.TRANSFER: 2.4, Shape.BRIDGE: 0.4}
RECENT_CARDS = 9
FEWEST_CARDS = 2  # beyond these, an idea with nothing definite to measure is left out


def best_ideas(brief: Brief, count: int) -> list[Idea]:
    """Ideas that share no paper, with aims and shapes as varied as the evidence allows."""
    used = Counter(paper for h in brief.earlier for paper in h.card.sources[:2])
    told = (h.card.statement for h in brief.earlier[-RECENT_CARDS:])
    aims = Counter(aim for statement in told for aim in aims_named(statement))
    shapes: Counter[Shape] = Counter()
    standing = _standing(brief)

    def value(entry: tuple[float, Idea]) -> float:
        merit, idea = entry
        repeats = sum(aims[aim] for aim in (idea.aim, idea.second_aim) if aim)
        return merit - 0.4 * min(repeats, 4) - 0.6 * shapes[idea.shape]

    open_ideas = [
        (_merit(idea) + sum(standing[p] - 2.5 * used[p] for p in sorted(idea.paper_ids)), idea)
        for idea in ideas(brief)
    ]
    chosen: list[Idea] = []
    while open_ideas and len(chosen) < count:
        _, best = max(open_ideas, key=value)
        chosen.append(best)
        aims.update({aim: 2 for aim in (best.aim, best.second_aim) if aim})
        shapes[best.shape] += 1
        open_ideas = [entry for entry in open_ideas if not entry[1].paper_ids & best.paper_ids]
        if len(chosen) >= FEWEST_CARDS:
            open_ideas = [entry for entry in open_ideas if _has_target(entry[1])]
    return chosen


def _has_target(idea: Idea) -> bool:
    return bool(idea.aim or idea.conflict or idea.first.datasets or idea.second.datasets)


def _merit(idea: Idea) -> float:
    """Prefers an idea that has a reason to work and whose card can be specific."""
    first, second = idea.pair
    has_data = bool(first.datasets or second.datasets)
    shares_task = bool(set(first.tasks) & set(second.tasks))
    acts_twice = idea.sites[0] and idea.sites[0] == idea.sites[1]
    aim = 1.0 + 0.7 * idea.aim.is_specific + 0.3 * idea.aim.is_fault if idea.aim else 0.0
    return (
        _SHAPE_MERIT.get(idea.shape, 0.0)
        + 9 * min(idea.closeness, 0.25)
        + 1.5 * min(idea.centrality, 0.6)
        + sum(0.9 * bool(s.name) + 0.4 * (len(s.mechanism.split()) >= 9) for s in idea.pair)
        + (aim if _has_target(idea) else -1.5)
        + 1.2 * idea.is_complementary
        - 0.3 * bool(acts_twice)
        - 0.1 * max(0, len(f"{first.mechanism} {second.mechanism}".split()) - 28)
        + 0.4 * bool(first.problems or second.problems)
        + 0.7 * has_data
        + 0.3 * bool(first.baselines or second.baselines)
        + 0.7 * shares_task
        + 1.0 * bool(idea.lead)
    )


def _standing(brief: Brief) -> defaultdict[str, float]:
    """What speaks for each paper: its rank, its title, and a detected change that it caused."""
    topic = set(terms(brief.topic.name))
    standing: defaultdict[str, float] = defaultdict(float)
    for paper in brief.papers.values():
        standing[paper.id] += len(topic & set(terms(paper.title))) / max(1, len(topic))
    for rank, paper in enumerate(brief.recent):
        standing[paper.id] += 0.8 * (1 - rank / len(brief.recent))
    signalled = {number for signal in brief.signals for number in signal.claims}
    claims = (claim for claim in brief.knowledge.claims if claim.number in signalled)
    for paper_id in {paper_id for claim in claims for paper_id in claim.paper_ids}:
        standing[paper_id] += 1.5
    return standing
