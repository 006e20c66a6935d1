"""Which pairs of papers make an idea, and of what shape."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import permutations, product

from ckm_desktop.abstracts.aims import Aim, aims_named
from ckm_desktop.abstracts.mechanism import Site, mentions
from ckm_desktop.abstracts.sketch import Genre
from ckm_desktop.domain.knowledge import Claim
from ckm_desktop.metabolism.builtin.sources import Source, names_technique, read_sources
from ckm_desktop.metabolism.engine import Brief, Lead
from ckm_desktop.retrieval.words import term_counts, terms, weighted, word_similarity

NEIGHBOURS = 20
SMALL_TOPIC = 150  # papers
# Cosines between abstracts: below, the two work in different settings; above, they are one work.
RELATED, SAME_WORK = 0.06, 0.5
CLOSE = 0.15
SAME_STEP = 0.3  # a grip so firm that the second paper already does it
LEAST_SUBSTANCE = 2
SAME_CONCERN = 0.16
SAME_IDEA = 0.22  # with no stated aim to join them for, such papers are mostly twins
SAME_MECHANISM = 0.25  # Jaccard index of the clauses' terms
_DOES_WITHOUT = re.compile(
    r"\b(?:without|no|need for|free of) (?:\w+ing )?(?:an?y? )?(?:explicit |separate |additional )?"
    r"([\w-]+)|\b(\w+)-free"
)
# A step that adds a term "to the DPO loss" needs a method that has one.
_BUILDS_ON = re.compile(r"\b(?:to|of|into|in|during) (?:\w+ )?(?!LL?M)([A-Z]\w*[A-Z])s?\b")
_OPTIONAL = (Site.REWARD, Site.MEMORY)  # parts that many methods do not have
_DETECTS = re.compile(r"[Dd]etect(?:ing|ion|or)|[Ii]dentif|Inspect|Evaluat")  # and so cures nothing
_TESTS = re.compile(r"(?:benchmark|suite|testbed) (?!LLM|model).*\b(?:for|to|that|of) ")
_PRODUCT = re.compile(r"language model|translation (?:model|of)|system\b")


class Shape(Enum):
    GRAFT = auto()  # the first's mechanism, added to the second method
    COMMON = auto()  # two methods that rest on one technique
    RIVALS = auto()  # two methods that do one job in different ways
    CURE = auto()  # a method, and a paper that exposes the fault it targets
    STRESS = auto()  # a method, and a benchmark that it was not tested on
    SETTLE = auto()  # two findings in conflict


@dataclass(frozen=True, slots=True)
class Idea:
    shape: Shape
    first: Source
    second: Source
    aim: Aim | None = None
    technique: str = ""
    conflict: tuple[Claim, Claim] | None = None
    lead: Lead | None = None  # the forecast or parent pair that suggested it
    closeness: float = 0.0  # of the abstracts
    kinship: float = 0.0  # of what the two papers are for
    grip: float = 0.0  # how far the second speaks of what the first's mechanism acts on
    centrality: float = 0.0  # of the less typical paper, from 0 to 1 within the topic
    support: int = 0  # how many of the topic's papers share the aim or the technique

    @property
    def pair(self) -> tuple[Source, Source]:
        return self.first, self.second

    @property
    def paper_ids(self) -> set[str]:
        return {item.paper.id for item in self.pair}

    @property
    def shares_aim(self) -> bool:
        return all(self.aim in item.aims for item in self.pair)

    @property
    def shares_site(self) -> bool:
        return bool(self.first.site) and self.first.site == self.second.site

    @property
    def is_complementary(self) -> bool:
        """Whether the two mechanisms act on different parts of a system."""
        return bool(self.first.site and self.second.site) and not self.shares_site

    @property
    def changes_task(self) -> bool:
        """Whether the second paper has a task of which the first says nothing."""
        purpose = set(terms(self.second.purpose))
        return 2 * len(purpose - set(terms(self.first.paper.text))) >= len(purpose) > 0

    @property
    def forecast(self) -> tuple[str, str] | None:
        """A forecast's concepts, if they are the first paper's technique and the second's task."""
        concepts = self.lead.concepts if self.lead else None
        for tool, task in permutations(concepts or (), 2):
            is_means = tool.casefold() in self.first.sketch.mechanism.casefold()
            if is_means and names_technique(tool) and task.casefold() in self.second.purpose:
                return tool, task
        return None


def ideas(brief: Brief) -> Iterator[Idea]:
    """Every pairing of related papers that has something to test.

    One of the two is recent, unless the topic is too small to give enough such pairs.
    """
    sources = read_sources(brief)
    if len(sources) < 2:
        return
    texts = [item.paper.text for item in sources]
    closeness = word_similarity(texts, texts)
    concerns = weighted(term_counts([item.concern for item in sources]), rarity_power=1.5)
    kinship = (concerns @ concerns.T).toarray()
    grip = word_similarity(
        [item.sketch.mechanism for item in sources],
        [f"{item.paper.title} {item.sketch.own_work}" for item in sources],
    )
    centrality = closeness.sum(axis=1).argsort(kind="stable").argsort() / len(sources)
    holders = Counter[object](key for s in sources for key in (*s.aims, *s.techniques))

    def measured(idea: Idea, n: int, m: int) -> Idea:
        return replace(
            idea,
            centrality=float(min(centrality[n], centrality[m])),
            support=holders[idea.technique or idea.aim],
        )

    recent_ids = {paper.id for paper in brief.recent}
    recent = {n for n, item in enumerate(sources) if item.paper.id in recent_ids}
    pairs: dict[tuple[int, int], Lead | None] = {}
    eligible = recent if len(sources) > SMALL_TOPIC else set(range(len(sources)))
    for n in eligible:
        for m in (-closeness[n] - kinship[n]).argsort(kind="stable")[:NEIGHBOURS].tolist():
            pairs[n, m] = pairs[m, n] = None
    pairs |= {pair: lead for lead in brief.leads[::-1] for pair in _led_pairs(lead, sources)}
    for (n, m), lead in sorted(pairs.items()):
        if {n, m} & eligible and n != m and RELATED <= closeness[n, m] <= SAME_WORK:
            pair = Idea(
                Shape.GRAFT,
                sources[n],
                sources[m],
                lead=lead,
                closeness=float(closeness[n, m]),
                kinship=float(kinship[n, m]),
                grip=float(grip[n, m]),
            )
            yield from (measured(idea, n, m) for idea in _shaped(pair))

    position = {item.paper.id: n for n, item in enumerate(sources)}
    for old, new in brief.knowledge.conflicts():
        a, b = (position.get(claim.paper_ids[0]) for claim in (new, old))
        if a in recent and a is not None and b is not None and a != b:
            idea = Idea(Shape.SETTLE, sources[a], sources[b], conflict=(old, new))
            yield measured(replace(idea, closeness=float(closeness[a, b])), a, b)


def _led_pairs(lead: Lead, sources: Sequence[Source]) -> Iterator[tuple[int, int]]:
    """A parent pair; for a forecast, a method that uses one concept and a paper on the other."""
    if not lead.concepts:
        yield from permutations((n for n, s in enumerate(sources) if s.paper in lead.papers), 2)
        return
    for one, other in (lead.concepts, lead.concepts[::-1]):
        givers = [n for n, item in enumerate(sources) if _brings(item, one, without=other)]
        takers = [n for n, item in enumerate(sources) if _brings(item, other, without=one)]
        # A concept that many of the topic's papers are about singles out no pair of them.
        if max(len(givers), len(takers)) <= max(3, len(sources) / 10):
            yield from product(givers, takers)


def _brings(item: Source, concept: str, *, without: str) -> bool:
    is_central = concept.casefold() in f"{item.paper.title} {item.sketch.mechanism}".casefold()
    return is_central and without.casefold() not in item.paper.text.casefold()


def _shaped(pair: Idea) -> Iterator[Idea]:
    first, second = pair.pair
    if not (first.is_method and first.sketch.mechanism) or _already_joined(first, second):
        return
    shared = next((aim for aim in first.aims if aim in second.aims), None)
    if first.medium != second.medium:
        # Only a cure for a fault that both have is worth carrying into another medium.
        is_cure = shared and shared.is_fault and shared.is_specific and shared == first.headline
        if is_cure and not first.medium and second.is_method and _can_join(pair):
            yield replace(pair, aim=shared)
        return
    if not second.is_method:
        yield from _tests(pair)
        return
    if not second.sketch.mechanism and (
        not second.sketch.gloss or _PRODUCT.search(second.sketch.gloss)
    ):
        return
    technique = next((t for t in first.techniques if t in second.techniques), "")
    is_one_job = pair.kinship >= SAME_CONCERN and (
        shared.is_specific and not shared.is_expense if shared else _same_purpose(first, second)
    )
    aim = shared or _lent_aim(first, second)
    if technique:
        if second.sketch.mechanism and pair.closeness + pair.kinship >= 2 * CLOSE:
            yield replace(pair, shape=Shape.COMMON, aim=shared, technique=technique)
    elif _can_join(pair) and (aim or pair.kinship < SAME_IDEA):
        yield replace(pair, aim=aim)
    elif is_one_job and second.sketch.mechanism and not _alike(first, second):
        yield replace(pair, shape=Shape.RIVALS, aim=shared)


def _tests(pair: Idea) -> Iterator[Idea]:
    method, test = pair.pair
    found = test.sketch
    is_benchmark = found.genre is Genre.RESOURCE and bool(found.name and _TESTS.search(found.gloss))
    exposed = aims_named(" ".join([test.paper.title, found.gloss, *found.findings]))
    fault = method.headline
    if fault and fault.is_fault and not fault.is_expense and fault in exposed:
        is_cure = not _DETECTS.search(f"{method.paper.title} {method.sketch.mechanism}")
        if is_cure and (is_benchmark or found.genre is Genre.STUDY):
            yield replace(pair, shape=Shape.CURE, aim=fault)
    elif is_benchmark and pair.kinship >= SAME_CONCERN and method.purpose in ("", test.purpose):
        yield replace(pair, shape=Shape.STRESS, aim=None)


def _lent_aim(donor: Source, host: Source) -> Aim | None:
    """The donor's aim, if there is a sign that the host has the same trouble."""
    aim = donor.headline
    in_reach = aim and (
        aim in aims_named(donor.paper.title) or aim.phrase.split()[-1] in host.paper.abstract
    )
    return aim if in_reach else None


def _can_join(pair: Idea) -> bool:
    """Whether the second method has a place for the first one's mechanism."""
    donor, host = pair.first.sketch, pair.second.sketch
    own = f"{host.paper.title} {host.own_work}"
    lacking = " ".join(map("".join, _DOES_WITHOUT.findall(own)))
    return (
        pair.first.can_lend
        and pair.grip < SAME_STEP
        and not (pair.shares_site and pair.closeness >= 1.5 * CLOSE)
        and pair.first.substance >= LEAST_SUBSTANCE
        and not _alike(*pair.pair)
        and (pair.first.site not in _OPTIONAL or mentions(own, pair.first.site) > 0)
        and all(needed in host.paper.text for needed in _BUILDS_ON.findall(donor.mechanism))
        and not set(terms(lacking.lower())) & set(terms(donor.mechanism))
    )


def _alike(first: Source, second: Source) -> bool:
    a, b = set(terms(first.sketch.mechanism)), set(terms(second.sketch.mechanism))
    return len(a & b) > SAME_MECHANISM * len(a | b)


def _same_purpose(first: Source, second: Source) -> bool:
    shares_data = set(first.sketch.datasets) & set(second.sketch.datasets)
    return bool(shares_data or (first.purpose and first.purpose == second.purpose))


def _already_joined(first: Source, second: Source) -> bool:
    """A paper that names the other's method has probably tried it, as have its own authors."""
    return len(set(first.paper.authors) & set(second.paper.authors)) > 1 or any(
        a.sketch.name and a.sketch.name in b.paper.text
        for a, b in ((first, second), (second, first))
    )
