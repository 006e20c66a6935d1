"""The bases of pages, topic tabs and dialogs."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QMainWindow,
    QPushButton,
    QWidget,
)

from ckm_desktop.core.topic import Topic
from ckm_desktop.ui.base.context import Changed, Context
from ckm_desktop.ui.widgets.basics import MARGIN, Notice, button, column, label
from ckm_desktop.ui.widgets.drafts import Draft, DraftBar, Field, typed_fields

_MOST_OF_SCREEN = 0.92


class Page(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.workspace = context.workspace
        self.notebook = context.notebook
        self._stale = True
        context.changed.connect(self._follow_change)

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

    def _follow_change(self, changed: Changed) -> None:
        self.invalidate()


class TopicTab(Page):
    """An instance serves one topic for life. The topic's page keeps `topic` current."""

    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context)
        self.topic = topic

    def _follow_change(self, changed: Changed) -> None:
        if changed.touches(self.topic.id):
            self.invalidate()


class Dialog(QDialog):
    """Fill `body`, then call `show()`. Closing deletes it, but keeps what was typed as a draft.

    Dialogs with one title share a draft unless their `subject`, such as a topic's id, differs.
    """

    lasting_draft = True

    def __init__(self, context: Context, title: str, *, subject: object = "") -> None:
        windows = QApplication.topLevelWidgets()
        super().__init__(next((w for w in windows if isinstance(w, QMainWindow)), None))
        self.context = context
        self.workspace = context.workspace
        self.notebook = context.notebook
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.body = column(gap=12)
        self.error = Notice("error")
        self.subject = subject
        self.draft = Draft(context, self)
        self.draft_bar = DraftBar(self.draft)
        self.accepted.connect(self.draft.forget)
        self.rejected.connect(self.draft.keep)
        # Made without a parent, its button would get an icon before the style sheet forbade it.
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close, self)
        self.buttons.rejected.connect(self.reject)
        parts = (self.body, self.error, self.draft_bar, self.buttons)
        self.setLayout(column(*parts, margin=MARGIN + 4, gap=12, stretch=(1,)))

    def add_primary(self, text: str, handler: Callable[[], object]) -> QPushButton:
        """The button that Enter presses. Its handler calls `accept()` once it has succeeded."""
        primary = button(text, handler, primary=True)
        self.buttons.setStandardButtons(QDialogButtonBox.StandardButton.Cancel)
        self.buttons.addButton(primary, QDialogButtonBox.ButtonRole.AcceptRole)
        primary.setDefault(True)
        return primary

    def showEvent(self, event: QShowEvent) -> None:
        """The keyboard starts on the first input, so that no stray key cancels or discards."""
        super().showEvent(event)
        name = f"{self.windowTitle()} {self.subject}"
        self.draft.follow(name, self.drafted_fields(), lasting=self.lasting_draft)
        inputs = filter(self._is_input, self.findChildren(QWidget))
        if self.focusWidget() is None and (first := next(inputs, None)):
            first.setFocus()

    def drafted_fields(self) -> list[Field]:
        return typed_fields(self)

    def _is_input(self, widget: QWidget) -> bool:
        usable = widget.isEnabled() and widget.isVisibleTo(self)
        takes_keys = bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
        in_footer = self.buttons.isAncestorOf(widget) or self.draft_bar.isAncestorOf(widget)
        return usable and takes_keys and not in_footer

    def set_size(self, width: int, height: int) -> None:
        """In lines of text, and never more than the screen has room for."""
        wanted = QSize(width, height) * self.fontMetrics().height()
        self.resize(wanted.boundedTo(self.screen().availableSize() * _MOST_OF_SCREEN))

    def show_error(self, error: Exception | str) -> None:
        """Suits `failed=`. An empty string clears the message."""
        self.error.say(str(error))
        if layout := self.layout():  # Qt would squeeze the fields to make room for wrapped text
            needed = layout.totalMinimumHeightForWidth(self.width())
            self.resize(self.width(), max(self.height(), needed))


def show_message(context: Context, title: str, text: str) -> Dialog:
    dialog = Dialog(context, title)
    message = label(text, wrap=True)
    message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    message.setMinimumWidth(28 * dialog.fontMetrics().height())
    dialog.body.addLayout(column(label(title, "heading"), message))
    dialog.show()
    return dialog
