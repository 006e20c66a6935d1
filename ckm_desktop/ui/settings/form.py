"""Inputs that each follow one setting, and the general tabs made of them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from ckm_desktop.app.settings import LONGEST_TEXT, START_AT_LOGIN, change_setting, setting_values
from ckm_desktop.core.topic import PLAN_LIMITS, Variant
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    STRETCH,
    Form,
    button,
    choice,
    column,
    label,
    number,
    row,
)
from ckm_desktop.ui.widgets.screens import Dialog
from ckm_desktop.ui.widgets.status import JobProgress

PLAN_FIELDS = {
    "look_back_months": ("Look back", "months"),
    "window_months": ("Window width", "months"),
    "initial_papers": ("Start from", "earlier papers at most"),
    "window_papers": ("Read", "papers a window at most"),
    "window_hypotheses": ("Propose", "hypotheses a window"),
}
VARIANTS: dict[str, str] = {
    Variant.LITE: "Lite: update the knowledge, then generate",
    Variant.FULL: "Full: also detect changes before generating",
    Variant.BATCH: "Batch: each window alone, as a baseline",
}
_BACK_ENDS = {
    "onnx": "ONNX Runtime (recommended)",
    "sentence-transformers": "sentence-transformers",
    "none": "None: rank by words alone",
}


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


class GeneralTab(SettingsForm):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__(dialog)
        self.add_heading("Your compute")
        self.add_note("Generation and triage use this to judge whether a pilot fits in one day.")
        self.add_text("compute", "Available", "For example: one 24 GB GPU, and $20 of API credit")
        self.add_heading("App")
        themes = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
        self.add_choice("theme", "Theme", themes)
        self.add_switch("notifications", "Show desktop notifications")
        self.add_switch(START_AT_LOGIN, "Start when I log in")


class ReadingTab(SettingsForm):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__(dialog)
        self.add_heading("New topics")
        self.add_note("An existing topic keeps its own values; change them in its settings.")
        for name, (title, unit) in PLAN_FIELDS.items():
            self.add_number(f"plan.{name}", title, PLAN_LIMITS[name], unit)
        self.add_choice("plan.variant", "Cycle", VARIANTS)
        self.add_heading("Embeddings")
        self.add_choice("embedder.backend", "Run with", _BACK_ENDS)
        self.add_text("embedder.model", "Model", "all-MiniLM-L6-v2, unless you name another")
        self.status = label(role="muted")
        self.download = button("Download", self._download)
        self.download.hide()
        self.progress = JobProgress()
        self.form.addRow("", row(self.status, self.download, STRETCH))
        self.form.addRow(self.progress)

    def refresh(self) -> None:
        super().refresh()
        self.context.read(self, self._embedder_ready, self._show_embedder, key="embedder")

    def _embedder_ready(self) -> bool | None:
        off = self.workspace.settings.embedder.backend == "none"
        return None if off else self.workspace.vectors.ready

    def _show_embedder(self, ready: bool | None) -> None:
        texts = {
            None: "",
            True: "The model is downloaded, and runs on this machine.",
            False: "Until the model is downloaded, ranking uses words alone.",
        }
        self.status.setText(texts[ready])
        self.download.setVisible(ready is False and self.progress.isHidden())
        self.inputs["embedder.model"].setEnabled(ready is not None)

    def _download(self) -> None:
        workspace = self.workspace
        self.download.hide()
        running = self.context.start(
            "Download the embedding model",
            lambda job: workspace.vectors.download(job),
            failed=self.dialog.show_error,
        )
        self.progress.follow(running)
