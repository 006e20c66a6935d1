"""Typed text that is never lost: boxes that save themselves, and drafts of what was not sent."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.ui.base.background import delayed
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import SearchBox, button, label, row

Save = Callable[[str], Edit]
Field = QLineEdit | QPlainTextEdit | QTextEdit
# By a field's accessible name: the text that it opened with, and the text as typed.
Typed = dict[str, tuple[str, str]]

_SAVE_PAUSE_MS = 1500
_DRAFT_PAUSE_MS = 1000
_RESTORED = "This is what you typed last time. It is not saved yet."
_OUTDATED = "The saved text has changed since you typed this. Saving replaces it."


@dataclass(slots=True)
class _Unsaved:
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
        self._unsaved: dict[Hashable, _Unsaved] = {}  # typed, and not yet in the notebook
        self._pause = delayed(self, _SAVE_PAUSE_MS, self.flush)
        self.textChanged.connect(self._typed)
        context.closing.connect(self.flush)

    def show_stored(self, key: Hashable, stored: str, save: Save) -> None:
        """Show the text of whatever `key` names, unless there is newer typing for it."""
        switched, self._key, self._save = key != self._key, key, save
        if switched:
            self.flush()
        text = self._unsaved[key].text if key in self._unsaved else stored
        # Saving may tidy the spacing, which is no reason to move the cursor.
        if switched or text.split() != self.toPlainText().split():
            with QSignalBlocker(self):
                self.setPlainText(text)
            self.moveCursor(self.textCursor().MoveOperation.End)

    def flush(self) -> None:
        for key, draft in self._unsaved.items():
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
            self._unsaved[self._key] = _Unsaved(self.toPlainText(), self._save)
            self._pause.start()

    def _saved(self, key: Hashable, draft: _Unsaved) -> None:
        if self._unsaved.get(key) is draft:
            del self._unsaved[key]

    def _failed(self, draft: _Unsaved, error: CkmError) -> None:
        draft.sent = False
        self._context.toast(str(error), error=True)


def typed_fields(dialog: QWidget) -> list[Field]:
    """Those that hold the user's writing: no key, search, choice or box that saves itself."""
    return [
        field
        for field in dialog.findChildren(QWidget)
        if isinstance(field, Field)
        and not isinstance(field, SavedText | SearchBox)
        and not isinstance(field.parent(), QAbstractSpinBox | QComboBox)
        and not field.isReadOnly()
        and not (isinstance(field, QLineEdit) and _is_secret_or_choice(field))
    ]


def _is_secret_or_choice(field: QLineEdit) -> bool:
    return field.echoMode() != QLineEdit.EchoMode.Normal or field.completer() is not None


def text_of(field: Field) -> str:
    return field.text() if isinstance(field, QLineEdit) else field.toPlainText()


class Draft(QObject):
    """What was typed in some fields, kept until it has been sent or discarded."""

    restored = Signal(bool)  # whether the saved text has changed since the typing

    def __init__(self, context: Context, owner: QWidget) -> None:
        super().__init__(owner)
        self._context = context
        self._name = ""
        self._lasting = True
        self._fields: dict[str, Field] = {}
        self._opened_with: dict[str, str] = {}
        self._touched: set[str] = set()
        self._pause = delayed(self, _DRAFT_PAUSE_MS, self.keep)
        context.closing.connect(self.keep)

    def follow(self, name: str, fields: list[Field], *, lasting: bool) -> None:
        """Restore the draft of that name, and keep it current. A lasting one outlives the app."""
        if self._name or not fields:
            return
        self._name, self._lasting = f"draft {name}", lasting
        for field in fields:
            title = field.accessibleName()
            self._fields[title], self._opened_with[title] = field, text_of(field)
            field.textChanged.connect(partial(self._note_typing, title))
        if self._name in self._context.drafts:
            self._restore(self._context.drafts[self._name])
        elif lasting:
            stored = partial(self._context.notebook.preferences.get, self._name, Typed, {})
            self._context.read(self, stored, self._restore)

    def keep(self) -> None:
        if self._touched:
            texts = {title: text_of(self._fields[title]) for title in self._touched}
            before = self._opened_with
            self._store({t: (before[t], text) for t, text in texts.items() if text != before[t]})

    def forget(self) -> None:
        if self._touched:
            self._touched.clear()
            self._store({})

    def discard(self) -> None:
        for title in tuple(self._touched):
            _replace_text(self._fields[title], self._opened_with[title])
        self.forget()

    def _note_typing(self, title: str, *_: object) -> None:
        self._touched.add(title)
        self._pause.start()

    def _store(self, typed: Typed) -> None:
        self._pause.stop()
        self._context.drafts[self._name] = typed
        if self._lasting:
            save = partial(self._context.notebook.preferences.set, self._name, typed)
            self._context.write(save, announce=False)

    def _restore(self, typed: Typed) -> None:
        outdated = []
        for title, field in self._fields.items():
            if title in typed and title not in self._touched and typed[title][1] != text_of(field):
                before, text = typed[title]
                _replace_text(field, text)
                outdated.append(before != self._opened_with[title])
        if outdated:
            self.restored.emit(any(outdated))


class DraftBar(QWidget):
    """Shows as a line above a dialog's buttons once its draft has brought text back."""

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._draft = draft
        self.note = label(role="muted", wrap=True)
        self.discard = button("Discard Draft", self._discard)
        self.setLayout(row(self.note, self.discard, stretch=(1,)))
        self.hide()
        draft.restored.connect(self._explain)

    def _explain(self, outdated: bool) -> None:
        self.note.setText(_OUTDATED if outdated else _RESTORED)
        self.show()

    def _discard(self) -> None:
        self._draft.discard()
        self.hide()


def _replace_text(field: Field, text: str) -> None:
    """As typing would, so that the dialog reacts and Ctrl+Z takes it back."""
    field.selectAll()
    if isinstance(field, QLineEdit):
        field.insert(text)
    else:
        field.insertPlainText(text)
