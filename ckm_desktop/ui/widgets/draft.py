"""What is typed in a dialog, kept until the dialog is accepted or the user discards it."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from ckm_desktop.notebook import Notebook
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import ConceptBox, SearchBox, button, label, row
from ckm_desktop.ui.widgets.saved_text import SavedText

Field = QLineEdit | QPlainTextEdit | QTextEdit
# By a field's accessible name: the text that it opened with, and the text as typed.
Typed = dict[str, tuple[str, str]]

_PAUSE_MS = 1000
_RESTORED = "This is what you typed last time. It is not saved yet."
_OUTDATED = "The saved text has changed since you typed this. Saving replaces it."


def typed_fields(dialog: QWidget) -> list[Field]:
    """Those that hold the user's writing: no key, search, choice or box that saves itself."""
    return [
        field
        for field in dialog.findChildren(QWidget)
        if isinstance(field, Field)
        and not isinstance(field, SavedText | SearchBox | ConceptBox)
        and not isinstance(field.parent(), QAbstractSpinBox | QComboBox)
        and not field.isReadOnly()
        and not (isinstance(field, QLineEdit) and field.echoMode() != QLineEdit.EchoMode.Normal)
    ]


def text_of(field: Field) -> str:
    return field.text() if isinstance(field, QLineEdit) else field.toPlainText()


class Draft(QWidget):
    """Shows as a line above the dialog's buttons once it has brought text back."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._name = ""
        self._lasting = True
        self._fields: dict[str, Field] = {}
        self._opened_with: dict[str, str] = {}
        self._touched: set[str] = set()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.keep)
        context.closing.connect(self.keep)
        self.note = label(role="muted", wrap=True)
        self.discard = button("Discard Draft", self._discard)
        line = row(self.note, self.discard)
        line.setStretch(0, 1)
        self.setLayout(line)
        self.hide()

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
            stored = partial(_stored, self._context.notebook, self._name)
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
        self.note.setText(_OUTDATED if any(outdated) else _RESTORED)
        self.setVisible(bool(outdated))

    def _discard(self) -> None:
        for title in tuple(self._touched):
            _replace_text(self._fields[title], self._opened_with[title])
        self.forget()
        self.hide()


def _stored(notebook: Notebook, name: str) -> Typed:
    return notebook.preferences.get(name, Typed, {})


def _replace_text(field: Field, text: str) -> None:
    """As typing would, so that the dialog reacts and Ctrl+Z takes it back."""
    field.selectAll()
    if isinstance(field, QLineEdit):
        field.insert(text)
    else:
        field.insertPlainText(text)
