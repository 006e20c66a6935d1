"""Scoop alerts: later papers that overlap a hypothesis which the user cares about."""

from ckm_desktop.domain.edit import Edit
from ckm_desktop.domain.verdict import Match, Outcome
from ckm_desktop.validation.shortlist import Listed, listed
from ckm_desktop.workspace import Workspace

ALERT_SCORE = 0.6  # what the matcher needs to raise an alert when no judge has spoken

Alert = Listed


def raises_alert(match: Match) -> bool:
    if match.outcome is Outcome.WAITING:
        return match.score >= ALERT_SCORE
    return match.outcome is Outcome.HIT


def open_alerts(workspace: Workspace) -> list[Alert]:
    """Closest first. An alert closes when the user confirms, rejects or dismisses it."""
    matches = workspace.notebook.verdicts.undismissed_of_watched()
    return listed(workspace, filter(raises_alert, matches))


def dismiss_alert(workspace: Workspace, alert: Alert) -> Edit:
    verdicts = workspace.notebook.verdicts
    verdicts.update(alert.match, dismissed=True)
    return Edit("Dismiss Alert", lambda: verdicts.update(alert.match, dismissed=False))
