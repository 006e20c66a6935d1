"""An insight as a hypothesis card."""

from dataclasses import replace

from ckm_desktop.domain.hypothesis import Hypothesis, Trigger
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.text import one_line
from ckm_desktop.domain.topic import Topic
from ckm_desktop.insight.anticipation import Insight
from ckm_desktop.insight.candidate import Candidate
from ckm_desktop.insight.parents import check_parents
from ckm_desktop.triage.cards import add_card
from ckm_desktop.workspace import Workspace


def save_card(
    workspace: Workspace, topic: Topic, insight: Insight, candidate: Candidate | None = None
) -> Hypothesis:
    """The best candidate or another, dated as the insight is. Saving again gives the same card."""
    check_parents(*insight.parents, topic, None)
    candidate = candidate or insight.best
    grounds = (
        f" {paper.public_id}: “{one_line(readable(quotation.text))}”"
        for paper, quotation in zip(insight.parents, candidate.quotations, strict=True)
    )
    kind = "A template filled in" if insight.is_template else "An insight anticipated"
    card = replace(
        candidate.card,
        sources=tuple(paper.id for paper in insight.parents),
        trigger=Trigger.BRIDGE,
        trigger_reason=f"{kind} from two parent papers.{''.join(grounds)}",
    )
    with workspace.notebook.transaction():
        for known in workspace.notebook.hypotheses.of_topic(topic.id):
            if known.card.text == card.text:
                return known
        return add_card(workspace, topic, card, author=insight.author, generated=insight.as_of)
