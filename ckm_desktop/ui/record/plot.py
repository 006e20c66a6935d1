"""A report's chart, drawn in the theme's colours. Import this on first use: pyqtgraph is slow."""

from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QWidget

from ckm_desktop.evaluation.report import Chart, Series
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.widgets.basics import GAP, column

_LEGEND_COLUMNS = 6
_SYMBOLS = ("o", "s", "t1", "d", "t", "star")  # so that colour alone tells nothing apart


class Plot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._canvas = pg.PlotWidget(enableMenu=False)
        self._plot = plot = self._canvas.getPlotItem()
        # Left to the garbage collector, this unused menu could vanish while Qt restyles it.
        plot.ctrlMenu.setParent(self, plot.ctrlMenu.windowFlags())
        plot.setMouseEnabled(x=False, y=False)
        plot.hideButtons()
        plot.layout.setContentsMargins(1, GAP, GAP, 1)  # room for the outermost ticks' labels
        plot.setLimits(minXRange=0.1, minYRange=0.1)
        for side in ("bottom", "left"):
            plot.getAxis(side).enableAutoSIPrefix(False)
        self._legend = plot.legend = pg.LegendItem(colCount=_LEGEND_COLUMNS, frame=False)
        plot.layout.addItem(self._legend, 4, 1, Qt.AlignmentFlag.AlignHCenter)
        self._canvas.setAntialiasing(True)
        self._canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self._canvas, margin=GAP))

    def show_chart(self, chart: Chart) -> None:
        if chart != self.chart:
            self.chart = chart
            self._canvas.setAccessibleName(f"Plot: {chart.title}")
            self._draw(chart)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.chart:
            self._draw(self.chart)

    def _draw(self, chart: Chart) -> None:
        colours, plot = theme.colours(), self._plot
        plot.clear()
        noted = any(series.notes for series in chart.series)
        plot.getViewBox().setDefaultPadding(0.15 if noted else 0.04)
        plot.enableAutoRange()
        self._canvas.setBackground(colours.base)
        self._legend.setLabelTextColor(colours.text)
        self._legend.setVisible(any(series.label for series in chart.series))
        for side, title in (("bottom", chart.x_label), ("left", chart.y_label)):
            axis = plot.getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.setStyle(maxTextLevel=1, maxTickLevel=1, tickFont=theme.font(0.85))
            axis.setLabel(title or None, color=colours.muted)
        names = [name.replace(" ", "\n") for name in chart.categories]
        plot.getAxis("bottom").setTicks([list(enumerate(names))] if names else None)
        plot.getAxis("bottom").setHeight(2.5 * self.fontMetrics().height())
        if names:
            plot.setXRange(-0.5, len(chart.categories) - 0.5, padding=0)
        if chart.threshold is not None:
            plot.addLine(x=chart.threshold, pen=pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine))
        inks = (colours.accent, colours.warning, colours.good, colours.bad, colours.muted)
        for series, ink, symbol in zip(chart.series, cycle(inks), cycle(_SYMBOLS)):
            _add(plot, series, ink, symbol)


def _add(plot: pg.PlotItem, series: Series, ink: str, symbol: str) -> None:
    x, y = np.array(series.x, float), np.array(series.y, float)
    line = pg.mkPen(ink, width=2) if series.style == "line" else None
    marks = {"symbol": symbol, "symbolSize": 8, "symbolBrush": ink, "symbolPen": None}
    plot.plot(x, y, pen=line, name=series.label or None, antialias=True, **marks)
    if series.intervals:
        low, high = np.transpose(series.intervals)
        plot.addItem(pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=ink))
    for note, *point in zip(series.notes, x, y, strict=False):
        text = pg.TextItem(note, theme.colours().text, anchor=(0.5, 1.1))
        text.setPos(*point)
        plot.addItem(text)
