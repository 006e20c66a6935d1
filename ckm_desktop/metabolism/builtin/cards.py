"""An idea as a whole card: its prose, its trigger, and scores from stated signals."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ckm_desktop.abstracts.aims import aims_named
from ckm_desktop.domain.hypothesis import Card, Trigger
from ckm_desktop.domain.knowledge import Claim, ClaimKind
from ckm_desktop.domain.text import counted
from ckm_desktop.insight.subjects import shared_subjects
from ckm_desktop.metabolism.builtin import materials
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape, is_benchmark
from ckm_desktop.metabolism.builtin.templates import prose
from ckm_desktop.metabolism.builtin.themes import CATCH_ALLS
from ckm_desktop.metabolism.builtin.trials import TRIALS
from ckm_desktop.metabolism.builtin.wording import telling_terms
from ckm_desktop.metabolism.engine import Brief
from ckm_desktop.metabolism.triggers import fitting_triggers
from ckm_desktop.retrieval.words import stemmed

DISTANT = 0.12  # a cosine between abstracts
_COSTLY = re.compile(
    r"pre-?trains\b|pre-?training on|from scratch|human annotat|\b[3-9]\dB\b|\b\d{3}B\b"
)


def write_card(idea: Idea, brief: Brief) -> Card:
    claims = [c for c in brief.knowledge.claims if idea.paper_ids & set(c.paper_ids)]
    card = prose(idea)
    card = replace(
        card,
        problem=card.problem or materials.problem(idea),
        sources=tuple(item.paper.id for item in idea.pair),
        claims=tuple(claim.number for claim in claims),
        target_setting=materials.setting(idea, brief.topic.name),
    )
    fitting = fitting_triggers(card, brief.knowledge)
    trigger, reason = next(pair for pair in _triggers(idea, claims, brief) if pair[0] in fitting)
    return _scored(replace(card, trigger=trigger, trigger_reason=reason + _origin(idea)), idea)


def _origin(idea: Idea) -> str:
    if idea.lead and idea.lead.concepts:
        return " The topic's forecasts expect “{}” and “{}” to meet.".format(*idea.lead.concepts)
    return " The two are a suggested parent pair." if idea.lead else ""


def _triggers(idea: Idea, claims: list[Claim], brief: Brief) -> Iterator[tuple[Trigger, str]]:
    """The triggers that could describe the idea, the most telling first."""
    gaps = [claim for claim in claims if claim.kind is ClaimKind.GAP]
    aimed = [gap for gap in gaps if idea.aim in aims_named(gap.original)]
    answered = {claim.answers for claim in claims}
    papers = f"{counted(idea.support, 'paper')} in this topic"
    if idea.shape is Shape.SETTLE:
        yield Trigger.CONTRADICTION, "A new finding conflicts with a recorded claim."
    if idea.shape is Shape.COMMON:
        yield Trigger.CONVERGENCE, f"{papers} rest on {idea.technique}."
    if idea.first.medium != idea.second.medium:
        yield Trigger.NON_OBVIOUS_BRIDGE, "The two papers work on different kinds of data."
    for gap in (gap for gap in aimed if gap.number in answered):
        yield Trigger.GAP_EXPLOITATION, f"A source addresses the open question {gap.label}."
    if idea.shape in (Shape.CURE, Shape.STRESS):
        for gap in (*aimed, *(gap for gap in gaps if idea.second.paper.id in gap.paper_ids)):
            yield Trigger.GAP, f"It puts a method to the test of the open question {gap.label}."
    if idea.shape in TRIALS:
        yield Trigger.CROSS_PAPER, "It tests the result of one paper in the setting of another."
    if idea.aim and idea.shares_aim:
        for gap in (gap for gap in aimed if gap.last_window > gap.window):
            yield Trigger.TREND_CONFIRMED, f"Later papers confirmed the problem in {gap.label}."
        yield Trigger.CONVERGENCE, f"{papers} take up {idea.aim.phrase}, these two among them."
    if idea.shape in (Shape.RIVALS, Shape.OVERLAP):
        yield Trigger.CONVERGENCE, "Two papers do the same job by different means."
    one, other = (_theme(item.paper.id, claims) for item in idea.pair)
    if one and other and one != other:
        bridge = Trigger.NON_OBVIOUS_BRIDGE if idea.closeness < DISTANT else Trigger.BRIDGE
        yield bridge, f"It joins two sub-themes, “{one}” and “{other}”."
    for gap in aimed:
        yield Trigger.GAP, f"It takes up the open question {gap.label}."
    if subject := _shared_subject(idea, brief):
        yield Trigger.CONVERGENCE, subject
    yield Trigger.INCREMENTAL, "It extends one result with the help of a neighbouring paper."


def _shared_subject(idea: Idea, brief: Brief) -> str:
    """A sentence on what both papers are about, if a few others' titles name it too."""
    titles = [stemmed(paper.title) for paper in brief.papers.values()]
    for subject in shared_subjects(idea.first.paper, idea.second.paper, 3):
        papers = sum(stemmed(subject) in title for title in titles)
        if len(telling_terms(subject)) > 1 and 3 <= papers <= max(3, len(titles) / 12):
            return f"Both papers are about {subject}, which {papers} titles in this topic name."
    return ""


def _theme(paper_id: str, claims: list[Claim]) -> str:
    themes = (claim.theme for claim in claims if claim.paper_ids[0] == paper_id)
    return next((theme for theme in themes if theme not in CATCH_ALLS), "")


def _scored(card: Card, idea: Idea) -> Card:
    for_feasibility = {
        "a source releases code": any(item.sketch.releases_code for item in idea.pair),
        "the sources name a dataset": bool(materials.datasets(idea)) or is_benchmark(idea.second),
    }
    against_feasibility = {
        "a source mentions pretraining, annotators or a large model": any(
            _COSTLY.search(item.sketch.own_work) for item in idea.pair
        ),
        "both steps change the same part": idea.shape is Shape.GRAFT and idea.shares_site,
    }
    signals = [text for text, holds in (for_feasibility | against_feasibility).items() if holds]
    shared = idea.technique or (idea.aim.phrase if idea.aim else "")
    impact = f"{counted(idea.support, 'paper')} here on {shared}" if shared else "no shared aim"
    return replace(
        card,
        novelty=2 + (idea.closeness < 2 * DISTANT) + (idea.closeness < DISTANT),
        feasibility=3 + sum(for_feasibility.values()) - sum(against_feasibility.values()),
        impact=2 + sum(idea.support >= papers for papers in (3, 10, 30)),
        score_reason=(
            f"Novelty: the sources' wording overlaps by {idea.closeness:.0%}. "
            f"Feasibility: {'; '.join(signals) or 'no signal either way'}. Impact: {impact}."
        ),
    )
