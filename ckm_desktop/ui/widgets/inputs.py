"""The inputs of forms and filter bars, each with its accessible name."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QSpinBox, QWidget

from ckm_desktop.ui.widgets.basics import GAP, MARGIN, label

_FIELD_PADDING = 6  # a field's border and padding, which its title needs to be level with its text


class Form(QFormLayout):
    def __init__(self) -> None:
        super().__init__(horizontalSpacing=MARGIN, verticalSpacing=GAP)

    def add(self, title: str, field: QWidget | QLayout) -> None:
        if isinstance(field, QWidget) and not field.accessibleName():
            field.setAccessibleName(title)
        heading = label(title)
        heading.setAlignment(Qt.AlignmentFlag.AlignTop)
        heading.setContentsMargins(0, _FIELD_PADDING, 0, 0)
        self.addRow(heading, field)


def choice(name: str, options: Iterable[str], chosen: str = "") -> QComboBox:
    """A mapping's values are shown, and its keys are the `currentData`."""
    box = QComboBox()
    box.setAccessibleName(name)
    for key in options:
        box.addItem(options[key] if isinstance(options, Mapping) else key, str(key))
    box.setCurrentIndex(max(0, box.findData(str(chosen))))
    return box


def number(name: str, most: int, value: int = 1) -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=most, value=value)
    box.setAccessibleName(name)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance("0" * 10))
    return box
