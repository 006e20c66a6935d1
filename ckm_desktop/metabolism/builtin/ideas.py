"""Which pairs of papers make an idea."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product

import numpy as np

from ckm_desktop.abstracts.aims import Aim, aims_named
from ckm_desktop.abstracts.mechanism import site
from ckm_desktop.abstracts.sketch import Genre, Sketch, sketch
from ckm_desktop.domain.knowledge import Claim
from ckm_desktop.metabolism.engine import Brief, Lead
from ckm_desktop.retrieval.words import terms, word_similarity

MOST_PAPERS = 600
NEIGHBOURS, NEAREST = 25, 10
# Cosines between abstracts: below, the two work in different settings; above, they are one work.
RELATED, SAME_WORK = 0.07, 0.45
CLOSE = 0.13
SAME_MECHANISM = 0.25  # Jaccard index of the clauses' terms
_MEDIA = re.compile(
    r"image|visual|\bvision|diffusion model|video|speech|audio|molecul|protein|robot|\bgraph(?=s?\b)"
)
_SAME_MEDIUM = {"visual": "image", "vision": "image", "diffusion model": "image", "audio": "speech"}


class Shape(Enum):
    COMBINE = auto()  # two methods with one aim
    BRIDGE = auto()  # two methods with different aims
    BORROW = auto()  # two methods, of which at most the first states an aim
    TRANSFER = auto()  # a method, and a paper that exposes the fault it targets
    SETTLE = auto()  # two findings in conflict


@dataclass(frozen=True, slots=True)
class Idea:
    shape: Shape
    first: Sketch
    second: Sketch
    aim: Aim | None = None
    second_aim: Aim | None = None
    closeness: float = 0.0
    centrality: float = 0.0  # of the less typical paper, from 0 to 1 within the topic
    support: int = 0  # how many of the topic's papers share the aim
    peers: tuple[Sketch, ...] = ()  # those of them that are close to both
    conflict: tuple[Claim, Claim] | None = None
    lead: str = ""  # why a forecast or a parent pair suggested it

    @property
    def pair(self) -> tuple[Sketch, Sketch]:
        return self.first, self.second

    @property
    def paper_ids(self) -> set[str]:
        return {item.paper.id for item in self.pair}

    @property
    def sites(self) -> tuple[str, str]:
        return site(self.first.mechanism), site(self.second.mechanism)

    @property
    def is_complementary(self) -> bool:
        """Whether the two mechanisms act on different parts of a system."""
        return all(self.sites) and len(set(self.sites)) == 2


def ideas(brief: Brief) -> Iterator[Idea]:
    """Every pairing of related papers, at least one of them recent, that has something to test."""
    sketches = _sketches(brief)
    if len(sketches) < 2:
        return
    recent = {paper.id for paper in brief.recent}
    texts = [item.paper.text for item in sketches]
    closeness = word_similarity(texts, texts)
    centrality = closeness.sum(axis=1).argsort(kind="stable").argsort() / len(sketches)
    holders = Counter(aim for item in sketches for aim in item.aims)

    def measured(idea: Idea, n: int, m: int) -> Idea:
        to_both = np.minimum(closeness[n], closeness[m])
        near = [k for k in (-to_both).argsort(kind="stable")[:NEAREST] if to_both[k] >= CLOSE]
        peers = (sketches[k] for k in near if k not in (n, m) and idea.aim in sketches[k].aims)
        return replace(
            idea,
            closeness=float(closeness[n, m]),
            centrality=float(min(centrality[n], centrality[m])),
            support=holders[idea.aim] if idea.aim else 0,
            peers=tuple(peers),
        )

    pairs = {
        (n, int(m)): ""
        for n, item in enumerate(sketches)
        if item.paper.id in recent
        for m in (-closeness[n]).argsort(kind="stable")[:NEIGHBOURS]
    }
    pairs |= {pair: lead.reason for lead in brief.leads for pair in _led_pairs(lead, sketches)}
    for (n, m), lead in sorted(pairs.items()):
        is_news = bool({sketches[n].paper.id, sketches[m].paper.id} & recent)
        is_related = RELATED <= closeness[n, m] <= SAME_WORK
        if is_news and is_related and (idea := _paired(sketches[n], sketches[m], holders)):
            yield measured(replace(idea, lead=lead), n, m)

    position = {item.paper.id: n for n, item in enumerate(sketches)}
    for old, new in brief.knowledge.conflicts():
        a, b = (position.get(claim.paper_ids[0]) for claim in (new, old))
        if a is not None and b is not None and a != b and new.paper_ids[0] in recent:
            yield measured(Idea(Shape.SETTLE, sketches[a], sketches[b], conflict=(old, new)), a, b)


def _sketches(brief: Brief) -> list[Sketch]:
    recent = {paper.id for paper in brief.recent}
    older = [paper for paper in brief.papers.values() if paper.id not in recent][-MOST_PAPERS:]
    led = [paper for lead in brief.leads for paper in lead.papers]
    papers = [p for p in dict.fromkeys([*brief.recent, *older, *led]) if not p.withdrawn]

    def is_borrowed(item: Sketch) -> bool:
        """A name that an earlier paper already used is not this paper's own."""
        earlier = (p.text for p in papers if p.published < item.paper.published)
        pattern = rf"(?<![\w-]){re.escape(item.name)}(?![\w-])"
        return item.name not in item.paper.title.partition(":")[0].split() and any(
            item.name in text and re.search(pattern, text) for text in earlier
        )

    found = (item for item in map(sketch, papers) if item.genre is not Genre.SURVEY)
    return [replace(s, name="") if s.name and is_borrowed(s) else s for s in found]


def _led_pairs(lead: Lead, sketches: Sequence[Sketch]) -> Iterator[tuple[int, int]]:
    """A parent pair itself; for a forecast, papers that are each about one of its concepts."""
    if lead.concepts:
        heads = [f"{item.paper.title} {item.mechanism}".casefold() for item in sketches]
        sides = [[n for n, head in enumerate(heads) if c.casefold() in head] for c in lead.concepts]
    else:
        sides = [[n for n, item in enumerate(sketches) if item.paper == p] for p in lead.papers]
    # A concept that many of the topic's papers are about singles out no pair of them.
    if max(map(len, sides)) <= max(2, len(sketches) / 10):
        yield from product(sides[0], sides[1])


def _paired(first: Sketch, second: Sketch, holders: Counter[Aim]) -> Idea | None:
    if not _is_method(first):
        first, second = second, first
    if not _is_method(first) or _already_joined(first, second) or _media(first) != _media(second):
        return None
    shared = next((aim for aim in first.aims[:3] if aim in second.aims[:3]), None)
    if not _is_method(second):
        exposed = aims_named(" ".join([second.paper.title, *second.findings]))
        is_benchmark = second.genre is Genre.RESOURCE and second.name in second.paper.title
        is_test = (is_benchmark or second.genre is Genre.STUDY) and shared in exposed
        if shared and shared.is_fault and shared.is_specific and is_test:
            return Idea(Shape.TRANSFER, first, second, shared)
        return None
    a, b = set(terms(first.mechanism)), set(terms(second.mechanism))
    if len(a & b) > SAME_MECHANISM * len(a | b):
        return None
    if shared:
        return Idea(Shape.COMBINE, first, second, shared)
    # A phrase that only one paper uses is too often a slip of the patterns.
    own, other = (next((a for a in s.aims[:2] if holders[a] > 1), None) for s in (first, second))
    if own and other:
        return Idea(Shape.BRIDGE, first, second, own, other)
    if other:
        return Idea(Shape.BORROW, second, first, other)
    return Idea(Shape.BORROW, first, second, own)


def _is_method(item: Sketch) -> bool:
    return item.genre is Genre.METHOD and bool(item.mechanism)


def _already_joined(first: Sketch, second: Sketch) -> bool:
    """A paper that names the other's method has probably tried it."""
    return any(a.name and a.name in b.paper.text for a, b in ((first, second), (second, first)))


def _media(item: Sketch) -> str:
    """What the paper works on, if it keeps naming something other than text."""
    text = f"{item.paper.title} {item.paper.text}".lower()
    named = Counter(_SAME_MEDIUM.get(word, word) for word in _MEDIA.findall(text))
    return next((medium for medium, times in named.most_common(1) if times > 1), "")
