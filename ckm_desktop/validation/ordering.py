"""The order in which cards are offered."""

from collections.abc import Iterable

from ckm_desktop.domain.hypothesis import Hypothesis, Trigger
from ckm_desktop.triage.protocol import LEAST_FEASIBILITY
from ckm_desktop.validation.triggers import trigger_rates
from ckm_desktop.workspace import Workspace

_MIDDLE = 3  # where a card stands on a scale that nobody scored it on


def ordered(
    workspace: Workspace, hypotheses: Iterable[Hypothesis], *, high_risk: bool = False
) -> list[Hypothesis]:
    """Feasible cards first, by the hit rate to expect of their trigger and their topic's drift.

    That order follows the field. `high_risk` puts Contradiction and novelty first instead.
    """
    cards = sorted(hypotheses, key=lambda h: (h.generated, h.id), reverse=True)
    if high_risk:
        return sorted(cards, key=_risk, reverse=True)
    rates = trigger_rates(workspace)
    high = {topic: path.high for topic, path in workspace.notebook.verdicts.trajectories().items()}

    def promise(hypothesis: Hypothesis) -> tuple[bool, float, int]:
        expected = rates[hypothesis.card.trigger, high.get(hypothesis.topic_id)].expected
        feasible = _score(hypothesis, "feasibility") >= LEAST_FEASIBILITY
        return feasible, expected, _score(hypothesis, "impact") + _score(hypothesis, "novelty")

    return sorted(cards, key=promise, reverse=True)


def _score(hypothesis: Hypothesis, name: str) -> int:
    return hypothesis.scores.get(name, _MIDDLE)


def _risk(hypothesis: Hypothesis) -> tuple[bool, int, int]:
    contradicts = hypothesis.card.trigger is Trigger.CONTRADICTION
    return contradicts, _score(hypothesis, "novelty"), _score(hypothesis, "impact")
