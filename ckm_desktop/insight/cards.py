"""An insight as a hypothesis card."""

from dataclasses import replace

from ckm_desktop.domain.hypothesis import Hypothesis, Trigger
from ckm_desktop.domain.topic import Topic
from ckm_desktop.insight.anticipation import Insight
from ckm_desktop.insight.candidate import Candidate
from ckm_desktop.insight.parents import check_parents
from ckm_desktop.triage.cards import add_once
from ckm_desktop.triage.drafts import two_paper_card
from ckm_desktop.workspace import Workspace


def save_card(
    workspace: Workspace, topic: Topic, insight: Insight, candidate: Candidate | None = None
) -> Hypothesis:
    """The best candidate or another, dated as the insight is. Saving again gives the same card."""
    check_parents(*insight.parents, topic, None)
    candidate = candidate or insight.best
    card = replace(
        candidate.card,
        # With no model the quotations are all there is, and the change is the user's to write.
        method_delta="" if insight.is_unwritten else candidate.text,
        trigger=Trigger.BRIDGE,
        trigger_reason="Two papers were read together.",
    )
    said = (quotation.text for quotation in candidate.quotations)
    card = two_paper_card(card, *zip(insight.parents, said, strict=True))
    return add_once(workspace, topic, card, author=insight.author, generated=insight.as_of)
