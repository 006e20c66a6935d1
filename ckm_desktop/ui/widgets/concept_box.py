"""A text field that completes the names of concepts."""

from collections.abc import Iterable

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QLineEdit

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

    def offer(self, concepts: Iterable[Concept]) -> None:
        self._names.setStringList([concept.name for concept in concepts])
