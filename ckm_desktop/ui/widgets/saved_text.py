"""A text box that saves itself, grows with its text, and never loses what was typed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QTextEdit

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.ui.base.context import Context

Save = Callable[[str], Edit]

_PAUSE_MS = 1500


@dataclass(slots=True)
class _Draft:
    text: str
    save: Save
    sent: bool = False


class GrowingText(QTextEdit):
    """Plain text, in a box between `least` and `most` lines high. Tab leaves it."""

    def __init__(self, name: str, hint: str = "", *, least: int = 1, most: int = 12) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True, placeholderText=hint)
        self._least, self._most = least, most
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(2)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        self.ensurePolished()
        line, frame = self.fontMetrics().lineSpacing() + 1, self.contentsMargins()
        text = round(self.document().size().height())
        height = min(max(text, self._least * line + 4), self._most * line + 4)
        self.setFixedHeight(height + frame.top() + frame.bottom())


class SavedText(GrowingText):
    """Saves after a pause, on losing the keyboard, on showing something else and on quitting."""

    def __init__(
        self, context: Context, name: str, hint: str = "", *, least: int = 1, most: int = 12
    ) -> None:
        super().__init__(name, hint, least=least, most=most)
        self._context = context
        self._key: Hashable = None
        self._save: Save | None = None
        self._drafts: dict[Hashable, _Draft] = {}  # typed, and not yet in the notebook
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.flush)
        self.textChanged.connect(self._typed)
        context.closing.connect(self.flush)

    def show_stored(self, key: Hashable, stored: str, save: Save) -> None:
        """Show the text of whatever `key` names, unless there is newer typing for it."""
        switched, self._key, self._save = key != self._key, key, save
        if switched:
            self.flush()
        text = self._drafts[key].text if key in self._drafts else stored
        # Saving may tidy the spacing, which is no reason to move the cursor.
        if switched or text.split() != self.toPlainText().split():
            with QSignalBlocker(self):
                self.setPlainText(text)
            self.moveCursor(self.textCursor().MoveOperation.End)

    def flush(self) -> None:
        for key, draft in self._drafts.items():
            if not draft.sent:
                draft.sent = True
                self._context.edit(
                    partial(draft.save, draft.text),
                    partial(self._saved, key, draft),
                    failed=partial(self._failed, draft),
                )

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.flush()
        super().focusOutEvent(event)

    def _typed(self) -> None:
        if self._save:
            self._drafts[self._key] = _Draft(self.toPlainText(), self._save)
            self._pause.start()

    def _saved(self, key: Hashable, draft: _Draft) -> None:
        if self._drafts.get(key) is draft:
            del self._drafts[key]

    def _failed(self, draft: _Draft, error: CkmError) -> None:
        draft.sent = False
        self._context.toast(str(error), error=True)
