"""Hypotheses from what converged, which gaps are open and which concepts are about to meet."""

from dataclasses import replace

from ckm_desktop.domain.compute import Compute
from ckm_desktop.domain.hypothesis import BUILT_IN_AUTHOR, Trigger
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import ChangeKind
from ckm_desktop.metabolism.builtin.cards import write_card
from ckm_desktop.metabolism.builtin.choice import best_ideas
from ckm_desktop.metabolism.engine import Brief, Proposals, Signal

SPARE_CARDS = 3  # in case some repeat earlier ones

_TRIGGER_OF_CHANGE = {
    ChangeKind.CONTRADICTED: Trigger.CONTRADICTION,
    ChangeKind.ANSWERED: Trigger.GAP_EXPLOITATION,
    ChangeKind.CONFIRMED: Trigger.TREND_CONFIRMED,
    ChangeKind.NEW: Trigger.CONVERGENCE,
}


class BuiltInGenerator:
    name = BUILT_IN_AUTHOR

    def __init__(self, compute: Compute) -> None:
        self._compute = compute

    def detect(self, brief: Brief, job: Job) -> list[Signal]:
        return [
            Signal(_TRIGGER_OF_CHANGE[change.kind], (change.claim.number,), change.claim.original)
            for change in brief.changes
            if change.kind is not ChangeKind.NEW or len(change.claim.paper_ids) > 1
        ]

    def propose(self, brief: Brief, count: int, job: Job) -> Proposals:
        # Other topics may have thousands of cards, of which only those on these papers matter.
        papers = {*brief.papers, *(paper.id for lead in brief.leads for paper in lead.papers)}
        elsewhere = [h for h in brief.elsewhere if papers.issuperset(h.card.sources)]
        sent = replace(brief, elsewhere=elsewhere)
        return self._compute.run(job, _draft, sent, count + SPARE_CARDS)


def _draft(brief: Brief, count: int) -> Proposals:
    return Proposals(tuple(write_card(idea, brief) for idea in best_ideas(brief, count)))
