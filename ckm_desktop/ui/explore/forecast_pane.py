"""One forecast: its chance, its paths, and the sentences behind whichever edge is chosen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QToolButton, QWidget

from ckm_desktop.core.forecast import (
    Concept,
    DatedSentence,
    Edge,
    Explanation,
    Forecast,
    ForecastOutcome,
    Issued,
    Path,
    Relation,
    chance,
)
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import SAMPLE_NOTICE
from ckm_desktop.core.strings import counted
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import MARGIN, column, label, tooltip
from ckm_desktop.ui.widgets.markdown import MarkdownView

if TYPE_CHECKING:
    from ckm_desktop.forecast.model import Forecaster


_END_SHARE = 0.16  # of the width, for each of the two concepts
_NODE_SHARE = 0.24  # at most, for a concept on the way
_SMALL = 0.88
_ARROW = 4.0
_WRAPPED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


class ForecastPane(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._model: Forecaster | None = None
        self.title = label(role="heading", wrap=True)
        self.chances = label(role="muted", wrap=True)
        self.diagram = PathDiagram()
        self.diagram.chosen.connect(self._show_edge)
        self.view = MarkdownView(context, "Evidence")
        top = column(self.title, self.chances, self.diagram, gap=6)
        top.setContentsMargins(MARGIN, 12, MARGIN, 0)
        layout = column(top, self.view, gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def clear(self) -> None:
        self._model = None
        self._head("", "")
        self._context.read(self, lambda: "", self.view.set_markdown)  # supersedes any pending read

    def show_forecast(self, model: Forecaster, forecast: Forecast) -> None:
        notebook = self._context.notebook
        self._model = model

        def explained(_: Job) -> tuple[Explanation, str]:
            from ckm_desktop.forecast.explanations import explain, quotations

            found = explain(notebook, model, forecast)
            if forecast.linked:
                quotes = quotations(notebook, model, forecast.subject, forecast.object)
                return found, _page("### Papers that name both", *_quoted(notebook, quotes))
            hint = " Choose an edge's number to read its papers." if found.paths else ""
            return found, _page(
                f"###### {found.summary}{hint}",
                f"### Latest on {escape_markdown(forecast.subject.name)}",
                *_quoted(notebook, [found.subject_evidence]),
                f"### Latest on {escape_markdown(forecast.object.name)}",
                *_quoted(notebook, [found.object_evidence]),
            )

        def show(result: tuple[Explanation, str]) -> None:
            self._head(_title(forecast), _chances(forecast, model.months), result[0].paths)
            self.view.set_markdown(result[1])

        self._context.look_up(self, explained, show)

    def show_issued(self, issued: Issued) -> None:
        notebook, forecast = self._context.notebook, issued.forecast
        odds = "" if forecast.link is None else f" at {chance(forecast.link)}"
        self._head(_title(forecast), f"Forecast as of {issued.as_of}{odds}, due {issued.due}.")
        told = {
            ForecastOutcome.OPEN: "No paper has named both yet.",
            ForecastOutcome.MISSED: "No paper named both in time.",
            ForecastOutcome.LINKED: "### The first paper to name both",
        }[issued.outcome]
        self._context.read(
            self, lambda: _page(told, *_quoted(notebook, issued.evidence)), self.view.set_markdown
        )

    def _head(self, title: str, chances: str, paths: tuple[Path, ...] = ()) -> None:
        self.title.setText(title)
        self.chances.setText(chances)
        self.diagram.show_paths(paths)

    def _show_edge(self, path: Path, edge: Edge) -> None:
        from ckm_desktop.forecast.explanations import quotations

        if model := self._model:
            notebook = self._context.notebook
            self._context.read(
                self,
                lambda: _page(
                    f"### {escape_markdown(edge.text)}",
                    f"###### {counted(edge.papers, 'paper')} · this path: {path.influence}",
                    *_quoted(notebook, quotations(notebook, model, edge.subject, edge.object)),
                ),
                self.view.set_markdown,
            )


class PathDiagram(QWidget):
    chosen = Signal(object, object)  # a Path, and the Edge of it

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Paths")
        self._paths: tuple[Path, ...] = ()
        self.buttons: list[list[QToolButton]] = []
        self.hide()

    def show_paths(self, paths: tuple[Path, ...]) -> None:
        for old in (button for row in self.buttons for button in row):
            old.hide()
            old.deleteLater()
        self._paths = paths
        self.buttons = [[self._button(path, edge) for edge in path.edges] for path in paths]
        self.setFixedHeight(round(len(paths) * self._row_height))
        self.setVisible(bool(paths))
        self._place_buttons()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_buttons()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._paths:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, path in enumerate(self._paths):
                boxes = self._boxes(row)
                for n, edge in enumerate(path.edges):
                    forwards = edge.subject == path.concepts[n]
                    self._paint_edge(painter, edge, boxes[n], boxes[n + 1], forwards)
                for concept, box in zip(path.concepts[1:-1], boxes[1:-1], strict=True):
                    self._paint_node(painter, concept, box, end=False)
            boxes, concepts = self._boxes(0), self._paths[0].concepts
            for side in (0, -1):
                boxes[side].setBottom(self.height() - boxes[side].top())
                self._paint_node(painter, concepts[side], boxes[side], end=True)

    @property
    def _row_height(self) -> float:
        return 2.45 * self.fontMetrics().height()

    def _button(self, path: Path, edge: Edge) -> QToolButton:
        made = QToolButton(self)
        told = f"{edge.text}: {counted(edge.papers, 'paper')}"
        made.setText(f"{edge.papers:,}")
        made.setFont(theme.font(_SMALL))
        made.setAccessibleName(told)
        made.setToolTip(tooltip(told))
        made.setCheckable(True)
        made.setAutoExclusive(True)
        made.setCursor(Qt.CursorShape.PointingHandCursor)
        made.clicked.connect(lambda: self.chosen.emit(path, edge))
        made.show()
        return made

    def _boxes(self, row: int) -> list[QRectF]:
        """Where each of the row's concepts goes, the two ends included."""
        width, inner = self.width() - 2, len(self._paths[row].concepts) - 2
        end, least_gap = _END_SHARE * width, 2.9 * self.fontMetrics().height()
        node = min(_NODE_SHARE * width, (width - 2 * end - (inner + 1) * least_gap) / inner)
        gap = (width - 2 * end - inner * node) / (inner + 1)
        top, height = row * self._row_height + 3, self._row_height - 6
        spans = [(end + gap + n * (node + gap), node) for n in range(inner)]
        return [QRectF(x + 1, top, w, height) for x, w in [(0, end), *spans, (width - end, end)]]

    def _place_buttons(self) -> None:
        for row, buttons in enumerate(self.buttons):
            boxes = self._boxes(row)
            for button, left, right in zip(buttons, boxes, boxes[1:], strict=False):
                button.resize(button.sizeHint())
                centre = QPointF((left.right() + right.left()) / 2, left.center().y())
                button.move(centre.toPoint() - button.rect().center())

    def _paint_edge(
        self, painter: QPainter, edge: Edge, left: QRectF, right: QRectF, forwards: bool
    ) -> None:
        colours, typed = theme.colours(), edge.relation is not Relation.CO_MENTIONED
        painter.setPen(
            QPen(QColor(colours.accent if typed else colours.muted), 1.5 if typed else 1)
        )
        y, middle = left.center().y(), (left.right() + right.left()) / 2
        clear = self.fontMetrics().horizontalAdvance(f"{edge.papers:,}") / 2 + 4
        painter.drawLine(QPointF(left.right(), y), QPointF(middle - clear, y))
        painter.drawLine(QPointF(middle + clear, y), QPointF(right.left(), y))
        if typed:
            tip, back = (right.left() - 1, -_ARROW) if forwards else (left.right() + 1, _ARROW)
            for side in (-_ARROW, _ARROW):
                painter.drawLine(QPointF(tip, y), QPointF(tip + back, y + side))
            painter.setFont(theme.font(0.8))
            above = QRectF(
                left.right(), left.top() - 4, right.left() - left.right(), y - left.top()
            )
            if painter.fontMetrics().horizontalAdvance(edge.relation.label) <= above.width():
                painter.drawText(above, Qt.AlignmentFlag.AlignHCenter, edge.relation.label)

    def _paint_node(self, painter: QPainter, concept: Concept, box: QRectF, *, end: bool) -> None:
        colours = theme.colours()
        painter.setPen(QColor(colours.border))
        painter.setBrush(QColor(colours.selected if end else colours.panel))
        painter.drawRoundedRect(box, 6, 6)
        painter.setPen(QColor(colours.text))
        painter.setFont(theme.font(_SMALL, QFont.Weight.DemiBold if end else QFont.Weight.Normal))
        room, metrics = box.adjusted(3, 0, -3, 0).toRect(), painter.fontMetrics()
        text = concept.name
        if not room.contains(metrics.boundingRect(room, _WRAPPED, text)):
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            text = concept.acronym or elided
        painter.drawText(room, _WRAPPED, text)


def _title(forecast: Forecast) -> str:
    return f"{forecast.subject.label} + {forecast.object.label}"


def _chances(forecast: Forecast, months: int) -> str:
    if forecast.linked:
        told = f"Already named together in {counted(forecast.linked, 'paper')}."
    elif forecast.link is None or forecast.by_popularity is None:
        told = "No paper here names both yet."
    else:
        told = (
            f"{chance(forecast.link).capitalize()} that a paper names both within {months} months;"
            f" by popularity alone, {chance(forecast.by_popularity)}."
        )
    stated = [f"“{r.label}” {chance(p)}" for r, p in forecast.relations.items() if p >= 0.01]
    return f"{told} Stated as {', '.join(stated[:2])}." if stated else told


def _quoted(notebook: Notebook, quotes: Sequence[DatedSentence]) -> Iterator[str]:
    for paper_id, group in groupby(quotes, lambda quote: quote.paper_id):
        paper = notebook.papers.get(paper_id)
        notice = f" · {SAMPLE_NOTICE}" if paper.sample else ""
        yield f"###### {known_date(paper)} · {paper_link(paper.title, paper.id)}{notice}"
        if sentences := [quote.sentence for quote in group if quote.sentence != paper.title]:
            yield "> " + " … ".join(map(escape_markdown, sentences))


def _page(*blocks: str) -> str:
    return "\n\n".join(blocks)
