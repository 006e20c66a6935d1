"""The user's topics side by side."""

from PySide6.QtWidgets import QStackedWidget

from ckm_desktop.ui.actions import add_command
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.page import Page
from ckm_desktop.ui.widgets.basics import column, page_header, tool_button
from ckm_desktop.ui.widgets.empty_state import EmptyState
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.validation.compare import (
    Prospects,
    comparison_markdown,
    comparison_table,
    prospects,
)


class ComparePage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._compared: list[Prospects] = []
        self.view = MarkdownView(context, "Topics compared", wide=True)
        self.empty = EmptyState(
            "No topics to compare",
            "Track a few, and their growth, open gaps and surviving hypotheses appear here.",
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self.view)
        self._stack.addWidget(self.empty)
        self.export = add_command(self, "Export Comparison…", self._export, "E", icon="export")
        header = page_header("Compare topics", tool_button(self.export))
        self.setLayout(column(header, self._stack, gap=0))
        self.setFocusProxy(self.view)

    def refresh(self) -> None:
        workspace = self.workspace
        self.context.read(
            self,
            lambda: [prospects(workspace, topic) for topic in workspace.notebook.topics.visible()],
            self._show,
        )

    def _show(self, compared: list[Prospects]) -> None:
        self._compared = compared
        self.export.setEnabled(bool(compared))
        self._stack.setCurrentWidget(self.view if compared else self.empty)
        self.view.set_markdown(comparison_table(compared), keep_scroll=True)

    def _export(self) -> None:
        compared = self._compared
        self.context.save_text(
            self, "topics compared", ".md", lambda: comparison_markdown(compared)
        )
