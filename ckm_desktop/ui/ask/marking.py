"""Mark a search's words in a text view."""

from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QTextEdit

from ckm_desktop.text.words import spans_of
from ckm_desktop.ui.widgets.card_painter import marker_colour


class Marker(QSyntaxHighlighter):
    def __init__(self, view: QTextEdit) -> None:
        super().__init__(view.document())
        self._stems = frozenset[str]()

    def mark(self, stems: frozenset[str]) -> None:
        if stems != self._stems:
            self._stems = stems
            self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        marked = QTextCharFormat()
        marked.setBackground(marker_colour())
        for start, end in spans_of(self._stems, text):
            self.setFormat(_units(text[:start]), _units(text[start:end]), marked)


def _units(text: str) -> int:
    """Qt counts UTF-16 units, in which a mathematical letter takes two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
