"""Scoop alerts: later papers that overlap a hypothesis which the user cares about."""

from ckm_desktop.domain.edit import Edit
from ckm_desktop.validation.shortlist import Listed, listed
from ckm_desktop.workspace import Workspace

ALERT_SCORE = 0.5  # what the matcher needs to raise an alert when no judge has spoken

Alert = Listed


def open_alerts(workspace: Workspace) -> list[Alert]:
    """Closest first. An alert closes when the user confirms, rejects or dismisses it."""
    return listed(workspace, workspace.notebook.verdicts.alerting(ALERT_SCORE))


def dismiss_alert(workspace: Workspace, alert: Alert) -> Edit:
    verdicts = workspace.notebook.verdicts
    verdicts.update(alert.match, dismissed=True)
    return Edit("Dismiss Alert", lambda: verdicts.update(alert.match, dismissed=False))
