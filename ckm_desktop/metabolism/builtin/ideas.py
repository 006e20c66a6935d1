"""Which pairs of papers make an idea, and of what shape."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import Enum, auto
from functools import lru_cache
from itertools import permutations, product

from ckm_desktop.abstracts.aims import Aim, aims_named, tasks
from ckm_desktop.abstracts.mechanism import Site, mentions
from ckm_desktop.abstracts.sketch import Genre
from ckm_desktop.domain.knowledge import Claim
from ckm_desktop.metabolism.builtin.sources import Source, names_technique, read_sources
from ckm_desktop.metabolism.builtin.wording import authors, telling_terms
from ckm_desktop.metabolism.engine import Brief, Lead
from ckm_desktop.retrieval.words import term_counts, terms, weighted, word_similarity

NEIGHBOURS = 20
SMALL_TOPIC = 150  # papers
# Cosines between abstracts: below, the two work in different settings; above, they are one work.
RELATED, SAME_WORK = 0.06, 0.5
CLOSE = 0.15
SAME_STEP = 0.3  # a grip so firm that the second paper already does it
LEAST_SUBSTANCE = 2
BEARING = 0.3  # the share of a finding's terms that a paper on its subject has
NEAR_CONCERN, SAME_CONCERN = 0.1, 0.16
UNSEEN = timedelta(days=90)  # a benchmark that is older than a method by more may have shaped it
SAME_IDEA = 0.22  # with no stated aim to join them for, such papers are mostly twins
SAME_MECHANISM = 0.25  # Jaccard index of the clauses' terms
_DOES_WITHOUT = re.compile(
    r"\b(?:without|no|need for|free of) (?:\w+ing )?(?:an?y? )?(?:explicit |separate |additional )?"
    r"([\w-]+)|\b(\w+)-free"
)
# A step that adds a term "to the DPO loss" needs a method that has one.
_BUILDS_ON = re.compile(r"\b(?:to|of|into|in|during) (?:\w+ )?(?!LL?M)([A-Z]\w*[A-Z])s?\b")
_OPTIONAL = (Site.REWARD, Site.MEMORY)  # parts that many methods do not have
_DETECTS = re.compile(
    r"[Dd]etect(?:ing|ion|or)|[Ii]dentif|Inspect|Evaluat|Assess"
)  # and so cures nothing
_ABBREVIATION = re.compile(r"\b(?![A-Z]*LM|GPT)[A-Z]{2,}\b")
_CURES = re.compile(r"Mitigat|Reduc|Improv|Fine-tuning .* for")
_TESTS = re.compile(r"benchmark|suite|testbed|data ?set|corpus|^evaluating", re.IGNORECASE)
_NO_TEST = re.compile(
    r"framework|metric|platform|training|tuning|instruction|^(?!evaluat|benchmark)\w+ing ",
    re.IGNORECASE,
)


class Shape(Enum):
    GRAFT = auto()  # the first's mechanism, added to the second method
    COMMON = auto()  # two methods that rest on one technique
    RIVALS = auto()  # two methods that do one job in different ways
    OVERLAP = auto()  # two methods that do one job by changing the same part
    CURE = auto()  # a method, and a paper that exposes the fault it targets
    STRESS = auto()  # a method, and a benchmark that it was not tested on
    CARRY = auto()  # a study's finding, and a benchmark or task that it did not cover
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
    grip: float = 0.0  # how far the second speaks of the first's mechanism or finding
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
        """Whether either paper has a task of which the other says nothing."""
        return any(
            not set(terms(one.purpose)) <= other.vocabulary
            for one, other in permutations(self.pair)
        )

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
        [item.lesson or item.sketch.mechanism for item in sources],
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
    for one, other in permutations(map(str.casefold, lead.concepts)):
        givers = [n for n, item in enumerate(sources) if _brings(item, one, without=other)]
        takers = [n for n, item in enumerate(sources) if _brings(item, other, without=one)]
        # A concept that many of the topic's papers are about singles out no pair of them.
        if max(len(givers), len(takers)) <= max(3, len(sources) / 10):
            yield from product(givers, takers)


def _brings(item: Source, concept: str, *, without: str) -> bool:
    return concept in item.centre and without not in item.paper.text.casefold()


def _shaped(pair: Idea) -> Iterator[Idea]:
    first, second = pair.pair
    if not first.ties <= second.vocabulary or _already_joined(first, second) or _namesakes(pair):
        return
    shared = next((aim for aim in first.aims if aim in second.aims), None)
    if first.medium != second.medium:
        # Only a cure for a fault that both have is worth carrying into another medium.
        is_fault = shared and shared.is_fault and shared.is_specific and not shared.is_expense
        if is_fault and shared == first.headline and not first.medium and _can_join(pair):
            yield replace(pair, aim=shared)
    elif not first.is_method:
        if first.lesson and _is_new_ground(pair):
            yield replace(pair, shape=Shape.CARRY)
    elif second.is_method:
        yield from _combinations(replace(pair, aim=shared))
    elif _is_described(first):
        yield from _tests(pair)


def _combinations(pair: Idea) -> Iterator[Idea]:
    first, second = pair.pair
    if technique := next((t for t in first.techniques if t in second.techniques), ""):
        if pair.closeness + pair.kinship >= 1.5 * CLOSE:
            yield replace(pair, shape=Shape.COMMON, technique=technique)
        return
    aim = _lent_aim(first, second)
    is_measured = aim or second.sketch.datasets or second.sketch.metrics or second.task
    if is_measured and _can_join(pair) and (aim or pair.kinship < SAME_IDEA):
        yield replace(pair, aim=aim)
        if pair.is_complementary:
            return
    if _is_one_job(pair) and all(map(_is_described, pair.pair)) and not _alike(first, second):
        can_stack = pair.shares_site and first.can_lend and first.site is not Site.ARCHITECTURE
        yield replace(pair, shape=Shape.OVERLAP if can_stack else Shape.RIVALS)


def _tests(pair: Idea) -> Iterator[Idea]:
    method, test = pair.pair
    found = test.sketch
    exposed = aims_named(" ".join([test.paper.title, found.gloss, *found.findings]))
    fault = None if _detects(method) else method.headline
    is_study = found.genre is Genre.STUDY and not _CURES.search(test.paper.title)
    is_near = pair.kinship >= NEAR_CONCERN and not pair.changes_task
    is_unseen = test.paper.published >= method.paper.published - UNSEEN
    if fault and fault.is_fault and not fault.is_expense and fault in exposed:
        if is_benchmark(test) or is_study:
            yield replace(pair, shape=Shape.CURE, aim=fault)
    elif is_benchmark(test) and is_near and is_unseen:
        yield replace(pair, shape=Shape.STRESS)


def is_benchmark(item: Source) -> bool:
    described = item.sketch.gloss or item.subtitle
    is_test = _TESTS.search(described) and not _NO_TEST.search(described)
    return item.sketch.genre is Genre.RESOURCE and bool(is_test)


def _is_new_ground(pair: Idea) -> bool:
    """Whether the second paper brings a benchmark or a task on which the finding bears."""
    study, target = pair.pair
    is_new_task = (
        target.has_known_purpose
        and target.purpose.split()[-1] not in study.paper.text.casefold()
        and not study.task
    )
    is_near = pair.kinship >= NEAR_CONCERN and _bears_on(study.lesson, target)
    return (is_benchmark(target) or is_new_task) and is_near


def _bears_on(finding: str, item: Source) -> bool:
    """Whether the paper has much of the finding's wording, and all of its tasks and names."""
    wording = set(telling_terms(finding))
    named = terms(" ".join([*tasks(finding), *_ABBREVIATION.findall(finding)]))
    return len(wording & item.vocabulary) >= BEARING * len(wording) and item.vocabulary >= set(
        named
    )


def _is_described(item: Source) -> bool:
    return item.substance >= LEAST_SUBSTANCE or bool(item.sketch.gloss or item.subtitle)


def _is_one_job(pair: Idea) -> bool:
    first, second = pair.pair
    if any(item.headline and item.headline.is_expense for item in pair.pair):
        return False
    is_aimed = pair.aim and pair.aim.is_specific and pair.aim == first.headline == second.headline
    if _detects(first) != _detects(second) or not second.ties <= first.vocabulary:
        return False
    if is_aimed or _same_purpose(first, second):
        return pair.kinship >= NEAR_CONCERN
    return pair.kinship >= SAME_CONCERN and not (first.purpose or second.purpose or pair.aim)


def _detects(item: Source) -> bool:
    return _DETECTS.search(f"{item.paper.title} {item.sketch.mechanism}") is not None


def _lent_aim(donor: Source, host: Source) -> Aim | None:
    """What the donor was made for, if the host names it too."""
    aim = donor.headline
    # Most papers mention a saving; the step brings one only if the title says so.
    if aim and aim.is_expense and aim.phrase.split()[0] not in donor.paper.title.lower():
        return None
    return aim if aim in host.aims or aim in aims_named(host.paper.abstract) else None


def _can_join(pair: Idea) -> bool:
    """Whether the second method has a place for the first one's mechanism."""
    donor, host = pair.first.sketch, pair.second.sketch
    own = f"{host.paper.title} {host.own_work}"
    return (
        all(item.is_method for item in pair.pair)
        and pair.first.can_lend
        and _detects(pair.first) == _detects(pair.second)
        and _is_described(pair.second)
        and pair.grip < SAME_STEP
        and not (pair.shares_site and pair.closeness >= 1.5 * CLOSE)
        and pair.first.substance >= LEAST_SUBSTANCE
        and not _alike(*pair.pair)
        and (pair.first.site not in _OPTIONAL or mentions(own, pair.first.site) > 0)
        and all(needed in host.paper.text for needed in _BUILDS_ON.findall(donor.mechanism))
        and _does_without(own).isdisjoint(terms(donor.mechanism))
    )


@lru_cache(maxsize=2048)
def _does_without(text: str) -> frozenset[str]:
    return frozenset(terms(" ".join(map("".join, _DOES_WITHOUT.findall(text))).lower()))


def _alike(first: Source, second: Source) -> bool:
    a, b = set(terms(first.sketch.mechanism)), set(terms(second.sketch.mechanism))
    return len(a & b) > SAME_MECHANISM * len(a | b)


def _same_purpose(first: Source, second: Source) -> bool:
    shares_data = set(first.sketch.datasets) & set(second.sketch.datasets)
    return bool(shares_data or (first.purpose and first.purpose == second.purpose))


def _namesakes(pair: Idea) -> bool:
    """Whether a card would have to cite both papers in the same words."""
    one, other = (item.sketch.name or authors(item.paper) for item in pair.pair)
    return bool(one) and one.casefold() == other.casefold()


def _already_joined(first: Source, second: Source) -> bool:
    """A paper that names the other's method has probably tried it, as have its own authors."""
    return len(set(first.paper.authors) & set(second.paper.authors)) > 1 or any(
        a.sketch.name and a.sketch.name in b.paper.text
        for a, b in ((first, second), (second, first))
    )
