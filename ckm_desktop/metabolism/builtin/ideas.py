"""Which pairs of papers make an idea, and how promising each is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product

from ckm_desktop.abstracts.aims import Aim, aims_named
from ckm_desktop.abstracts.sketch import Genre, Sketch, sketch
from ckm_desktop.domain.knowledge import Claim
from ckm_desktop.metabolism.engine import Brief, Lead
from ckm_desktop.retrieval.words import terms, word_similarity

MOST_PAPERS = 600
NEIGHBOURS = 25
# Cosines between abstracts: below, the two work in different settings; above, they are one work.
RELATED, SAME_WORK = 0.07, 0.6
SAME_MECHANISM = 0.3


class Shape(Enum):
    COMBINE = auto()  # two methods with one aim
    BRIDGE = auto()  # two methods with different aims
    TRANSFER = auto()  # a method, and a paper that exposes the fault it targets
    BORROW = auto()  # two methods, of which at most one states an aim
    SETTLE = auto()  # two findings in conflict


@dataclass(frozen=True, slots=True)
class Idea:
    shape: Shape
    first: Sketch  # from a recent paper
    second: Sketch
    closeness: float
    aim: Aim | None = None
    second_aim: Aim | None = None
    support: int = 0  # papers in the topic that share the aim
    conflict: tuple[Claim, Claim] | None = None
    lead: str = ""  # why a forecast or a parent pair suggested it
    promise: float = 0.0

    @property
    def paper_ids(self) -> set[str]:
        return {self.first.paper.id, self.second.paper.id}


def best_ideas(brief: Brief, count: int) -> list[Idea]:
    """Ideas that share no paper, with aims and shapes as varied as the evidence allows."""
    used = Counter(paper for h in brief.earlier for paper in h.card.sources[:2])
    told = [h.card.statement for h in brief.earlier[-9:]]
    aims = Counter(aim for statement in told for aim in aims_named(statement))
    shapes: Counter[Shape] = Counter()

    def value(idea: Idea) -> float:
        repeats = sum(aims[aim] for aim in (idea.aim, idea.second_aim) if aim)
        reuse = sum(used[paper] for paper in idea.paper_ids)
        return idea.promise - 0.6 * repeats - 2.0 * reuse - 0.7 * shapes[idea.shape]

    ideas = [replace(idea, promise=_promise(idea, brief)) for idea in _ideas(brief)]
    chosen: list[Idea] = []
    while ideas and len(chosen) < count:
        best = max(ideas, key=value)
        chosen.append(best)
        aims.update(aim for aim in (best.aim, best.second_aim) if aim for _ in range(2))
        shapes[best.shape] += 1
        ideas = [idea for idea in ideas if not idea.paper_ids & best.paper_ids]
    return chosen


def _ideas(brief: Brief) -> Iterator[Idea]:
    recent = {paper.id for paper in brief.recent}
    older = [paper for paper in brief.papers.values() if paper.id not in recent][-MOST_PAPERS:]
    led = [paper for lead in brief.leads for paper in lead.papers]
    sketches = [sketch(paper) for paper in dict.fromkeys([*brief.recent, *older, *led])]
    sketches = [s for s in sketches if s.genre is not Genre.SURVEY and not s.paper.withdrawn]
    if not sketches:
        return
    position = {item.paper.id: n for n, item in enumerate(sketches)}
    texts = [item.paper.text for item in sketches]
    closeness = word_similarity(texts, texts)
    support = Counter(aim for item in sketches for aim in item.aims)

    pairs = {
        (n, int(m)): ""
        for n, item in enumerate(sketches)
        if item.paper.id in recent
        for m in (-closeness[n]).argsort(kind="stable")[:NEIGHBOURS]
    }
    pairs |= {pair: lead.reason for lead in brief.leads for pair in _led_pairs(lead, sketches)}
    for (n, m), lead in sorted(pairs.items()):
        cosine = float(closeness[n, m])
        is_news = bool({sketches[n].paper.id, sketches[m].paper.id} & recent)
        if not (is_news and RELATED <= cosine <= SAME_WORK):
            continue
        if idea := _paired(sketches[n], sketches[m], cosine, support):
            yield replace(idea, support=support[idea.aim] if idea.aim else 0, lead=lead)
    for old, new in brief.knowledge.conflicts():
        a, b = (position.get(claim.paper_ids[0]) for claim in (new, old))
        if a is not None and b is not None and a != b and new.paper_ids[0] in recent:
            cosine = float(closeness[a, b])
            yield Idea(Shape.SETTLE, sketches[a], sketches[b], cosine, conflict=(old, new))


def _led_pairs(lead: Lead, sketches: Sequence[Sketch]) -> Iterator[tuple[int, int]]:
    """A parent pair itself; for a forecast, papers that are each about one of its concepts."""
    if lead.concepts:
        heads = [f"{item.paper.title} {item.proposal}".casefold() for item in sketches]
        sides = [[n for n, head in enumerate(heads) if c.casefold() in head] for c in lead.concepts]
    else:
        sides = [[n for n, item in enumerate(sketches) if item.paper == p] for p in lead.papers]
    return product(sides[0][:NEIGHBOURS], sides[1][:NEIGHBOURS])


def _paired(first: Sketch, second: Sketch, closeness: float, support: Counter[Aim]) -> Idea | None:
    if not _is_method(first):
        first, second = second, first
    if not _is_method(first) or _already_joined(first, second):
        return None
    shared = next((aim for aim in first.aims[:3] if aim in second.aims[:3]), None)
    if not _is_method(second):
        exposes = second.genre is not Genre.METHOD and shared and shared.is_fault
        return Idea(Shape.TRANSFER, first, second, closeness, shared) if exposes else None
    if _overlap(first.mechanism, second.mechanism) > SAME_MECHANISM:
        return None
    if shared:
        return Idea(Shape.COMBINE, first, second, closeness, shared)
    # A phrase that only one paper uses is too often a slip of the patterns.
    own, other = (next((a for a in s.aims[:2] if support[a] > 1), None) for s in (first, second))
    if own and other:
        return Idea(Shape.BRIDGE, first, second, closeness, own, other)
    if other:
        return Idea(Shape.BORROW, second, first, closeness, other)
    return Idea(Shape.BORROW, first, second, closeness, own)


def _promise(idea: Idea, brief: Brief) -> float:
    """Prefers ideas whose card can be specific: named, on topic, with data to test on."""
    pair = (idea.first, idea.second)
    topic = set(terms(brief.topic.name))
    recent = [paper.id for paper in brief.recent]
    shape = {Shape.SETTLE: 5.0, Shape.COMBINE: 2.0, Shape.TRANSFER: 1.6, Shape.BRIDGE: 1.0}
    ranks = [recent.index(s.paper.id) / len(recent) for s in pair if s.paper.id in recent]
    signalled = {
        paper
        for signal in brief.signals
        for claim in brief.knowledge.claims
        if claim.number in signal.claims
        for paper in claim.paper_ids
    }
    return (
        shape.get(idea.shape, 0.0)
        + 8 * min(idea.closeness, 0.3)
        + sum(1.2 * bool(s.name) + 0.4 * (len(s.mechanism.split()) >= 9) for s in pair)
        + sum(len(topic & set(terms(s.paper.title))) / max(1, len(topic)) for s in pair)
        + sum(0.6 * (1 - rank) for rank in ranks)
        + (0.5 * idea.aim.is_specific + 0.5 * idea.aim.is_fault + 0.5 if idea.aim else 0.0)
        + 0.7 * any(s.datasets for s in pair)
        + 0.3 * any(s.baselines for s in pair)
        + 0.5 * bool(set(idea.first.tasks) & set(idea.second.tasks))
        + 1.0 * bool(idea.lead)
        + 1.5 * len(idea.paper_ids & signalled)
    )


def _is_method(item: Sketch) -> bool:
    return item.genre is Genre.METHOD and bool(item.mechanism)


def _already_joined(first: Sketch, second: Sketch) -> bool:
    """A paper that names the other's method has probably tried it."""
    return any(a.name and a.name in b.paper.text for a, b in ((first, second), (second, first)))


def _overlap(first: str, second: str) -> float:
    a, b = set(terms(first)), set(terms(second))
    return len(a & b) / max(1, len(a | b))


def pooled(groups: Sequence[Sequence[str]], most: int) -> list[str]:
    """Names from several papers, those that they share first."""
    spelling = {_bare(name): name for group in reversed(groups) for name in group}
    counts = Counter(_bare(name) for group in groups for name in group)
    return [spelling[key] for key, _ in counts.most_common(most)]


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.removesuffix(".0").casefold()))
