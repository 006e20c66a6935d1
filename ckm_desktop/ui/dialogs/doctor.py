"""What `ckm doctor` finds, for those who never open a terminal."""

from functools import partial

from ckm_desktop.domain.text import escape_markdown
from ckm_desktop.error_log import installation
from ckm_desktop.routine.doctor import Check, State, check_installation, verdict
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.markdown import MarkdownView


class DoctorDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Check Installation")
        self.report = MarkdownView(context, "What the checks found")
        self.report.set_markdown("## Checking…")
        self.body.addWidget(self.report)
        self.set_size(48, 32)
        check = partial(check_installation, self.notebook.folder, self.workspace.compute)
        context.look_up(self, check, self._show, failed=self.show_error)

    def _show(self, checks: list[Check]) -> None:
        heading = (f"## {verdict(checks)[:-1]}", "", escape_markdown(installation()), "")
        table = ("| Check | State | Finding |", "|---|---|---|", *map(_row, checks))
        self.report.set_markdown("\n".join((*heading, *table)))


def _row(check: Check) -> str:
    state = "OK" if check.state is State.OK else f"**{check.state.capitalize()}**"
    text = escape_markdown(f"{check.finding} {check.cure}".replace("`", ""))
    return f"| {check.name} | {state} | {text} |"
