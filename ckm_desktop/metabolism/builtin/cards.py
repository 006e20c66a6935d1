"""An idea as a whole card: its prose, its trigger, and scores from stated signals."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ckm_desktop.abstracts.aims import aims_named
from ckm_desktop.domain.hypothesis import Card, Trigger
from ckm_desktop.domain.knowledge import Claim, ClaimKind
from ckm_desktop.domain.text import counted
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape
from ckm_desktop.metabolism.builtin.materials import Materials
from ckm_desktop.metabolism.builtin.templates import prose
from ckm_desktop.metabolism.engine import Brief
from ckm_desktop.metabolism.triggers import fitting_triggers

DISTANT = 0.12  # a cosine between abstracts
_COSTLY = re.compile(r"pre-?train(?:s|ing)\b|from scratch|human annotat|\b[3-9]\dB\b|\b\d{3}B\b")


def write_card(idea: Idea, brief: Brief) -> Card:
    materials = Materials(idea, brief.topic.name)
    claims = [c for c in brief.knowledge.claims if idea.paper_ids & set(c.paper_ids)]
    card = replace(
        prose(idea, materials),
        sources=tuple(item.paper.id for item in materials.sources),
        claims=tuple(claim.number for claim in claims),
        target_setting=materials.setting(),
    )
    fitting = fitting_triggers(card, brief.knowledge)
    trigger, reason = next(pair for pair in _triggers(idea, claims) if pair[0] in fitting)
    return _scored(replace(card, trigger=trigger, trigger_reason=reason), idea, materials)


def _triggers(idea: Idea, claims: list[Claim]) -> Iterator[tuple[Trigger, str]]:
    """The triggers that could describe the idea, the most telling first."""
    aim = idea.aim.phrase if idea.aim else ""
    gaps = [c for c in claims if c.kind is ClaimKind.GAP and idea.aim in aims_named(c.original)]
    shared = f"{counted(idea.support, 'paper')} in this topic take up {aim}"
    lead = f" {idea.lead}".rstrip()
    if idea.shape is Shape.SETTLE:
        yield Trigger.CONTRADICTION, "A new finding conflicts with a recorded claim."
    elif idea.shape is Shape.TRANSFER:
        yield Trigger.GAP_EXPLOITATION, f"A method targets the {aim} that a paper exposes.{lead}"
        yield Trigger.GAP, f"A paper exposes {aim} and leaves it open.{lead}"
        yield Trigger.CONVERGENCE, f"{shared}.{lead}"
    elif idea.shape is Shape.COMBINE:
        if any(gap.last_window > gap.window for gap in gaps):
            yield Trigger.TREND_CONFIRMED, f"A recorded problem gained evidence: {shared}.{lead}"
        yield Trigger.CONVERGENCE, f"{shared}, these two by different means.{lead}"
    else:
        bridge = Trigger.NON_OBVIOUS_BRIDGE if idea.closeness < DISTANT else Trigger.BRIDGE
        yield bridge, f"The two papers come from different sub-themes.{lead}"
        if gaps:
            yield Trigger.GAP, f"{aim[0].upper()}{aim[1:]} is a recorded open problem.{lead}"
    yield Trigger.INCREMENTAL, f"It joins two refinements within one sub-theme.{lead}"


def _scored(card: Card, idea: Idea, materials: Materials) -> Card:
    for_feasibility = {
        "a source releases code": any(item.releases_code for item in idea.pair),
        "the sources name a dataset": bool(materials.datasets),
    }
    against_feasibility = {
        "a source needs pretraining, annotators or a large model": any(
            _COSTLY.search(item.paper.abstract) for item in idea.pair
        ),
        "both steps change the same part": bool(idea.sites[0]) and len(set(idea.sites)) == 1,
    }
    signals = [text for text, holds in (for_feasibility | against_feasibility).items() if holds]
    impact = f"{counted(idea.support, 'paper')} here with this aim" if idea.aim else "no stated aim"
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
