"""A report: its text, and below it one of its charts at a time."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabBar

from ckm_desktop.ui.context import Context
from ckm_desktop.ui.widgets.basics import boxed, column
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.validation.report import Report

if TYPE_CHECKING:
    from ckm_desktop.ui.widgets.plot import Plot


class ReportView(QSplitter):
    def __init__(self, context: Context, name: str) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._context = context
        self.report = Report("")
        self.text = MarkdownView(context, name)
        self.plot: Plot | None = None
        self._titles = QTabBar(expanding=False, drawBase=False)
        self._titles.setAccessibleName("Plots")
        self._titles.currentChanged.connect(self._show_chart)
        self._below = column(self._titles, gap=0)
        self._charts = boxed(self._below)
        self._charts.hide()
        self.addWidget(self.text)
        self.addWidget(self._charts)
        self.setFocusProxy(self.text)

    def show_report(self, report: Report) -> None:
        if report == self.report:
            return
        self.report = Report("")  # so that no chart is drawn while the titles change
        while self._titles.count():
            self._titles.removeTab(0)
        for chart in report.charts:
            self._titles.addTab(chart.title)
        self.report = report
        self.text.set_markdown(report.markdown)
        self._charts.setVisible(bool(report.charts))
        text = min(int(self.text.document().size().height()), self.height() * 11 // 20)
        self.setSizes([text, self.height() - text])
        self._show_chart(0)

    def _show_chart(self, number: int) -> None:
        if self.report.charts and self.plot:
            self.plot.show_chart(self.report.charts[number])
        elif self.report.charts:
            self._context.read(self, _plot_class, self._add_plot)

    def _add_plot(self, kind: "type[Plot]") -> None:
        self.plot = kind()
        self._below.addWidget(self.plot, stretch=1)
        self._show_chart(self._titles.currentIndex())


def _plot_class() -> "type[Plot]":
    """Importing pyqtgraph would stall the UI thread."""
    from ckm_desktop.ui.widgets.plot import Plot

    return Plot
