"""The bases of pages and topic tabs, which refresh only while they can be seen."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ckm_desktop.domain.topic import Topic
from ckm_desktop.ui.context import Context


class Page(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.workspace = context.workspace
        self.notebook = context.notebook
        self._stale = True
        context.changed.connect(self.invalidate)

    def refresh(self) -> None:
        """Start the reads that fill the page."""
        raise NotImplementedError

    def reveal(self, item: object) -> None:
        """Bring an item into view. The page's first read may still be under way."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Esc leads from any field or pane back to where the page's keys work."""
        if event.key() == Qt.Key.Key_Escape:
            (self.focusProxy() or self).setFocus()
        else:
            super().keyPressEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.invalidate()

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()


class TopicTab(Page):
    """An instance serves one topic for life. The topic's page keeps `topic` current."""

    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context)
        self.topic = topic
