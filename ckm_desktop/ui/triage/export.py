"""Saving a pilot plan, from the Hypotheses tab or the board."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ckm_desktop.domain.hypothesis import Hypothesis, Status
from ckm_desktop.triage.plan import pilot_plan, plan_name
from ckm_desktop.ui.context import Context


def export_plan(context: Context, parent: QWidget, hypothesis: Hypothesis) -> None:
    if hypothesis.status is not Status.PROMOTED:
        context.toast(f"{hypothesis.label} has no plan yet; promote it first, with P.")
        return
    plan = partial(pilot_plan, context.workspace, hypothesis.id)
    parent.setFocus()  # which saves any field being typed in
    context.after_writes(partial(context.save_text, parent, plan_name(hypothesis), ".md", plan))
