"""What a step of triage puts before the user, beside its advice. Plans repeat some of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import counted
from ckm_desktop.hypotheses.details import HypothesisDetails
from ckm_desktop.hypotheses.triage import DECISION, FEASIBILITY, TRIGGER, pilot_card
from ckm_desktop.text.markdown import reference
from ckm_desktop.text.mentions import code_link, dataset_names


@dataclass(frozen=True, slots=True)
class Exhibit:
    heading: str
    lines: tuple[str, ...]  # plain text


def exhibits(found: HypothesisDetails, step: int) -> list[Exhibit]:
    """None for the steps that show the sources and the pilot themselves."""
    parts = {FEASIBILITY: _feasibility, TRIGGER: _trigger, DECISION: _decision}
    if step not in parts:
        return []
    shown = (Exhibit(heading, tuple(filter(None, lines))) for heading, lines in parts[step](found))
    return [exhibit for exhibit in shown if exhibit.lines]


def materials(paper: Paper) -> str:
    """The code and datasets that its abstract names, as a sentence; empty if it names none."""
    link, datasets = code_link(paper.abstract), dataset_names(paper.abstract)
    named = [f"code at {link}"] * bool(link) + [f"data: {', '.join(datasets)}"] * bool(datasets)
    return f"{reference(paper)}: {'; '.join(named)}" if named else ""


def _feasibility(found: HypothesisDetails) -> Iterator[tuple[str, Iterable[str]]]:
    card = pilot_card(found.hypothesis)
    if card.resources:
        yield "What the pilot needs", [card.resources]
    else:
        yield "Where it would be tested", [card.target_setting]
    yield "Your compute", [found.compute]
    if found.sources:
        offered = list(filter(None, map(materials, found.sources)))
        yield "Code and data", offered or ["Its sources' abstracts name no code or dataset."]


def _trigger(found: HypothesisDetails) -> Iterator[tuple[str, Iterable[str]]]:
    yield "Why this trigger", [found.hypothesis.card.trigger_reason]
    claims = []
    for claim in found.claims:
        others = len(claim.paper_ids) - 1
        backers = f" and {counted(others, 'other paper')}" if others else ""
        claims.append(f"{found.references[claim.number]}{backers}: {claim.text}")
    yield "What prompted it", claims or [f"{reference(p)}: {p.title}" for p in found.sources]


def _decision(found: HypothesisDetails) -> Iterator[tuple[str, Iterable[str]]]:
    hypothesis = found.hypothesis
    if hypothesis.scores:
        yield hypothesis.score_line, [hypothesis.card.score_reason]
    yield "How it could be wrong", [pilot_card(hypothesis).failure_mode]
    closest = (item.paper for item in found.prior_art[:1])
    yield "Closest prior work", [f"{reference(paper)}: {paper.title}" for paper in closest]
