"""A pilot: the card as the user has edited it, and where it stands on the board."""

from dataclasses import replace
from typing import Any

from ckm_desktop.domain.hypothesis import CARD_FIELDS, Card, Hypothesis, PilotStage, Status
from ckm_desktop.workspace import Workspace

# What the user may reword, with its heading. The three that make a pilot come first.
PILOT_FIELDS = {
    **{name: CARD_FIELDS[name] for name in ("target_setting", "baseline", "expected_observable")},
    **CARD_FIELDS,
    "pilot_steps": "Steps",
    "stop_criteria": "Stop criteria",
}
_OUTCOMES = (PilotStage.SUPPORTED, PilotStage.REFUTED, PilotStage.INCONCLUSIVE)


def pilot_text(card: Card, field: str) -> str:
    """A field as the user edits it; the steps are one to a line."""
    return "\n".join(card.pilot_steps) if field == "pilot_steps" else getattr(card, field)


def pilot_card(hypothesis: Hypothesis) -> Card:
    """The card with the user's edits laid over it."""
    edits: dict[str, Any] = dict(hypothesis.triage.pilot_edits)
    if (steps := edits.get("pilot_steps")) is not None:
        edits["pilot_steps"] = tuple(filter(None, map(str.strip, steps.splitlines())))
    return replace(hypothesis.card, **edits)


def open_fields(card: Card) -> list[str]:
    """The headings of the fields that nobody has filled in."""
    return [heading for name, heading in CARD_FIELDS.items() if not getattr(card, name)]


def is_concluded(hypothesis: Hypothesis) -> bool:
    """Whether its pilot ran to an outcome. An abandoned one is evidence of nothing."""
    return hypothesis.triage.pilot_stage in _OUTCOMES


def pilots(workspace: Workspace) -> list[Hypothesis]:
    """The promoted hypotheses of every topic, by stage and then oldest first."""
    order = {stage: place for place, stage in enumerate(PilotStage)}
    promoted = workspace.notebook.hypotheses.with_status(Status.PROMOTED)
    return sorted(promoted, key=lambda pilot: order[stage_of(pilot)])


def stage_of(pilot: Hypothesis) -> PilotStage:
    return pilot.triage.pilot_stage or PilotStage.QUEUED


def concluded(workspace: Workspace) -> list[Hypothesis]:
    return [pilot for pilot in pilots(workspace) if is_concluded(pilot)]
