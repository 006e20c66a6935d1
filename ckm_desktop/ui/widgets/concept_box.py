"""A text field that completes the names of concepts."""

from collections.abc import Iterable

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QLineEdit, QStyledItemDelegate

from ckm_desktop.domain.concept import Concept


class ConceptBox(QLineEdit):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__(placeholderText=hint, clearButtonEnabled=True, maxLength=200)
        self.setAccessibleName(name)
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.setCompleter(completer)
        if popup := completer.popup():  # it has no parent, and so none of the window's style
            popup.setParent(self, popup.windowFlags())
            popup.setObjectName("completions")
            popup.setItemDelegate(QStyledItemDelegate(popup))

    def offer(self, concepts: Iterable[Concept]) -> None:
        self._names.setStringList([concept.name for concept in concepts])
