"""Inputs that each follow one setting, and change it as soon as the user does."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from ckm_desktop.routine.settings import LONGEST_TEXT, change_setting, setting_values
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.basics import GAP, MARGIN, STRETCH, column, label, row
from ckm_desktop.ui.widgets.inputs import Form, choice, number


class SettingsForm(QWidget):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__()
        self.dialog = dialog
        self.context = dialog.context
        self.workspace = dialog.workspace
        self.inputs: dict[str, Any] = {}
        self._setters: dict[str, Callable[[Any], object]] = {}
        self._saved: dict[str, Any] = {}
        self.form = Form()
        self.page = column(self.form, STRETCH, margin=MARGIN)
        self.setLayout(self.page)

    def refresh(self) -> None:
        self.context.read(self, partial(setting_values, self.workspace), self._show_values)

    def change(self, name: str, value: object) -> None:
        self.dialog.show_error("")
        self.context.edit(
            partial(change_setting, self.workspace, name, value), failed=self._refused
        )

    def add_heading(self, text: str) -> None:
        heading = label(text, "strong")
        heading.setContentsMargins(0, GAP if self.form.rowCount() else 0, 0, 0)
        self.form.addRow(heading)

    def add_note(self, text: str) -> None:
        self.form.addRow(label(text, "muted", wrap=True))

    def add_switch(self, name: str, title: str) -> None:
        box = QCheckBox(title)
        box.toggled.connect(lambda checked: self.change(name, checked))
        self.form.addRow(box)
        self.bind(name, title, box, box.setChecked)

    def add_choice(self, name: str, title: str, options: Mapping[str, str]) -> None:
        box = choice(title, options)
        box.activated.connect(lambda _: self.change(name, box.currentData()))
        self.form.add(title, row(box, STRETCH))
        self.bind(name, title, box, lambda value: box.setCurrentIndex(box.findData(str(value))))

    def add_number(self, name: str, title: str, most: int, unit: str) -> None:
        box = number(title, most)
        box.setKeyboardTracking(False)
        box.valueChanged.connect(lambda value: self.change(name, value))
        self.form.add(title, row(box, label(unit, "muted"), STRETCH))
        self.bind(name, title, box, box.setValue)

    def add_text(self, name: str, title: str, example: str) -> None:
        field = QLineEdit(placeholderText=example, maxLength=LONGEST_TEXT)
        field.editingFinished.connect(partial(self._finish_text, name, field))
        self.form.add(title, field)
        self.bind(name, title, field, field.setText)

    def bind(self, name: str, title: str, widget: QWidget, setter: Callable[[Any], object]) -> None:
        widget.setAccessibleName(title)
        self.inputs[name] = widget
        self._setters[name] = setter

    def _finish_text(self, name: str, field: QLineEdit) -> None:
        if field.text().strip() != self._saved.get(name):
            self.change(name, field.text())

    def _show_values(self, values: dict[str, Any]) -> None:
        """Only those that changed, so that a refresh never overwrites what is being typed."""
        for name, setter in self._setters.items():
            if name not in self._saved or values[name] != self._saved[name]:
                with QSignalBlocker(self.inputs[name]):
                    setter(values[name])
        self._saved = values

    def _refused(self, error: Exception) -> None:
        self.dialog.show_error(error)
        self._saved = {}
        self.refresh()
