"""The user's edits of a hypothesis. The card stays frozen; its status and triage change."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Hypothesis, PilotStage, Status
from ckm_desktop.core.strings import one_line
from ckm_desktop.hypotheses.triage import PILOT_FIELDS, STEPS, is_concluded, pilot_text
from ckm_desktop.workspace import Workspace

_Change = Callable[[Hypothesis], Hypothesis]


def pass_step(workspace: Workspace, hypothesis_id: int, step: int) -> Edit:
    def change(now: Hypothesis) -> Hypothesis:
        return _triaged(now, step=max(now.triage.step, min(step + 1, len(STEPS))))

    return _edit(workspace, hypothesis_id, f"Pass Step {step}", change)


def check_source(workspace: Workspace, hypothesis_id: int, paper_id: str, checked: bool) -> Edit:
    def change(now: Hypothesis) -> Hypothesis:
        if paper_id not in now.card.sources:
            raise CkmError(f"{paper_id} is not a source of {now.label}; choose one that it cites.")
        others = set(now.triage.checked_sources) - {paper_id}
        return _with_checked(now, others | {paper_id} if checked else others)

    return _edit(workspace, hypothesis_id, "Tick Source" if checked else "Untick Source", change)


def edit_pilot(workspace: Workspace, hypothesis_id: int, field: str, text: str) -> Edit:
    """Reword one of PILOT_FIELDS. The card's own words remove the edit."""
    if field not in PILOT_FIELDS:
        raise CkmError(f"A pilot has no field “{field}”; choose from {', '.join(PILOT_FIELDS)}.")

    def change(now: Hypothesis) -> Hypothesis:
        edits = {**now.triage.pilot_edits, field: text.strip()}
        if edits[field] == pilot_text(now.card, field):
            del edits[field]
        return _triaged(now, pilot_edits=edits)

    return _edit(workspace, hypothesis_id, f"Edit {PILOT_FIELDS[field].title()}", change)


def set_fit(workspace: Workspace, hypothesis_id: int, fits: bool | None) -> Edit:
    return _set(workspace, hypothesis_id, "Answer Fits One Day", fits_one_day=fits)


def set_notes(workspace: Workspace, hypothesis_id: int, notes: str) -> Edit:
    return _set(workspace, hypothesis_id, "Edit Notes", notes=notes)


def set_result(workspace: Workspace, hypothesis_id: int, result: str) -> Edit:
    return _set(workspace, hypothesis_id, "Edit Result", pilot_result=result)


def promote(workspace: Workspace, hypothesis_id: int) -> Edit:
    def change(now: Hypothesis) -> Hypothesis:
        stage = now.triage.pilot_stage or PilotStage.QUEUED
        return replace(_triaged(now, pilot_stage=stage, discard_reason=""), status=Status.PROMOTED)

    return _edit(workspace, hypothesis_id, f"Promote H{hypothesis_id}", change)


def discard(workspace: Workspace, hypothesis_id: int, reason: str = "") -> Edit:
    def change(now: Hypothesis) -> Hypothesis:
        why = one_line(reason) or now.triage.discard_reason
        return replace(_triaged(_off_board(now), discard_reason=why), status=Status.DISCARDED)

    return _edit(workspace, hypothesis_id, f"Discard H{hypothesis_id}", change)


def reopen(workspace: Workspace, hypothesis_id: int) -> Edit:
    def change(now: Hypothesis) -> Hypothesis:
        return replace(_triaged(_off_board(now), discard_reason=""), status=Status.NEW)

    return _edit(workspace, hypothesis_id, f"Reopen H{hypothesis_id}", change)


def move_pilot(workspace: Workspace, hypothesis_id: int, stage: PilotStage) -> Edit:
    def change(now: Hypothesis) -> Hypothesis:
        if now.status is not Status.PROMOTED:
            raise CkmError(f"{now.label} has no pilot yet; promote it first.")
        return _triaged(now, pilot_stage=stage)

    return _edit(workspace, hypothesis_id, f"Move H{hypothesis_id} to {stage.title()}", change)


def describe_compute(workspace: Workspace, description: str) -> Edit:
    """Say what pilots can run on. Generation reads it too."""
    with workspace.notebook.transaction():
        settings = workspace.settings
        workspace.notebook.preferences.save_settings(
            replace(settings, compute=one_line(description))
        )
    return Edit("Describe Compute", lambda: describe_compute(workspace, settings.compute))


def _off_board(hypothesis: Hypothesis) -> Hypothesis:
    if is_concluded(hypothesis):
        raise CkmError(
            f"The pilot of {hypothesis.label} ended as {hypothesis.triage.pilot_stage}, which is"
            " evidence worth keeping; move it back to queued first if that was a mistake."
        )
    return _triaged(hypothesis, pilot_stage=None)


def _triaged(hypothesis: Hypothesis, **values: Any) -> Hypothesis:
    return replace(hypothesis, triage=replace(hypothesis.triage, **values))


def _with_checked(hypothesis: Hypothesis, checked: set[str]) -> Hypothesis:
    in_order = tuple(source for source in hypothesis.card.sources if source in checked)
    return _triaged(hypothesis, checked_sources=in_order)


def _set(workspace: Workspace, hypothesis_id: int, label: str, **values: object) -> Edit:
    return _edit(workspace, hypothesis_id, label, lambda now: _triaged(now, **values))


def _edit(workspace: Workspace, hypothesis_id: int, label: str, change: _Change) -> Edit:
    """Read, change and write in one transaction, so that no other writer's edit is lost."""
    notebook = workspace.notebook
    with notebook.transaction():
        before = notebook.hypotheses.get(hypothesis_id)
        after = change(before)
        notebook.hypotheses.set_triage(hypothesis_id, after.status, after.triage)

    def undo() -> Edit:
        return _edit(workspace, hypothesis_id, label, lambda now: _reverted(now, before, after))

    return Edit(label, undo)


def _reverted(now: Hypothesis, before: Hypothesis, after: Hypothesis) -> Hypothesis:
    """Take back what one edit changed, and keep whatever else has changed since."""
    old, new = before.triage, after.triage
    values = _restored(asdict(now.triage), asdict(old), asdict(new))
    values["pilot_edits"] = _restored(now.triage.pilot_edits, old.pilot_edits, new.pilot_edits)
    was, became = set(old.checked_sources), set(new.checked_sources)
    checked = set(now.triage.checked_sources) - (became - was) | (was - became)
    reverted = _with_checked(_triaged(now, **values), checked)
    if (before.status, old.pilot_stage) == (after.status, new.pilot_stage):
        return reverted
    # These two go back together, since only a promoted card has a stage.
    return replace(_triaged(reverted, pilot_stage=old.pilot_stage), status=before.status)


def _restored(now: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    changed = {key for key in old | new if old.get(key) != new.get(key)}
    kept = {key: value for key, value in now.items() if key not in changed}
    return kept | {key: value for key, value in old.items() if key in changed}
