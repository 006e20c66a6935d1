"""A report's text above its charts, which are drawn in the background."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSplitter, QTabBar, QWidget

from ckm_desktop.evaluation.charts import Canvas, Chart, draw
from ckm_desktop.evaluation.report import Report
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import GAP, boxed, column
from ckm_desktop.ui.widgets.markdown import MarkdownView

_RESIZE_PAUSE_MS = 100
_LINES_PER_INCH = 6  # which makes the chart's ten-point text as large as the window's


class ReportView(QSplitter):
    def __init__(self, context: Context, name: str) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self.report = Report("")
        self.text = MarkdownView(context, name)
        self.plot = Plot(context)
        self._titles = QTabBar(expanding=False, drawBase=False)
        self._titles.setAccessibleName("Plots")
        self._titles.currentChanged.connect(self._show_chart)
        below = column(self._titles, gap=0)
        below.addLayout(column(self.plot, margin=GAP), stretch=1)
        self._charts = boxed(below)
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
        if self.report.charts:
            self.plot.show_chart(self.report.charts[number])


class Plot(QWidget):
    """One chart in the theme's colours. While it is resized, the last picture is stretched."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.chart: Chart | None = None
        self._picture = QImage()
        self._drawn: tuple[Chart, Canvas] | None = None
        self._resized = QTimer(self, singleShot=True, interval=_RESIZE_PAUSE_MS)
        self._resized.timeout.connect(self._draw)
        line = self.fontMetrics().height()
        self.setMinimumSize(18 * line, 12 * line)

    def show_chart(self, chart: Chart) -> None:
        if chart != self.chart:
            self.chart = chart
            self.setAccessibleName(f"Plot: {chart.title}")
            self._show(QImage())
            self._draw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resized.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.rect(), self._picture)

    def _draw(self) -> None:
        chart, canvas = self.chart, self._canvas()
        if chart is None or (chart, canvas) == self._drawn:
            return
        self._drawn = chart, canvas
        self._context.look_up(self, lambda _: QImage.fromData(draw(chart, canvas)), self._show)

    def _canvas(self) -> Canvas:
        colours, inch = theme.colours(), _LINES_PER_INCH * self.fontMetrics().height()
        return Canvas(
            inches=(self.width() / inch, self.height() / inch),
            dpi=inch * self.devicePixelRatio(),
            titled=False,
            background=colours.base,
            text=colours.text,
            axes=colours.muted,
            series=(colours.accent, colours.warning, colours.good, colours.bad, colours.muted),
        )

    def _show(self, picture: QImage) -> None:
        self._picture = picture
        self.update()
