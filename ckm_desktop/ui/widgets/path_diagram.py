"""The paths between two concepts, a row for each. Every edge is a button."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QToolButton, QWidget

from ckm_desktop.domain.concept import Concept, Relation
from ckm_desktop.domain.forecast import Edge, Path
from ckm_desktop.domain.text import counted
from ckm_desktop.ui import theme
from ckm_desktop.ui.widgets.basics import tooltip

_END_SHARE = 0.16  # of the width, for each of the two concepts
_NODE_SHARE = 0.24  # at most, for a concept on the way
_SMALL = 0.88
_ARROW = 4.0
_WRAPPED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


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
        made.clicked.connect(partial(self._choose, path, edge))
        made.show()
        return made

    def _choose(self, path: Path, edge: Edge, _checked: bool = False) -> None:
        self.chosen.emit(path, edge)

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
