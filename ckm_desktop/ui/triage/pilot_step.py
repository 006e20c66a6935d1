"""Step 4: edit the pilot, and say whether it fits one day on the user's compute."""

from functools import cached_property, partial
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from ckm_desktop.domain.hypothesis import Hypothesis
from ckm_desktop.triage import edits
from ckm_desktop.triage.pilots import PILOT_FIELDS, pilot_text
from ckm_desktop.ui.actions import add_command
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.widgets.basics import GAP, STRETCH, boxed, column, label, row, rule
from ckm_desktop.ui.widgets.saved_text import SavedText

_PREPARE_MS = 100
_HINTS = {
    "pilot_steps": "One to a line, or leave it to the plan",
    "stop_criteria": "One to a line, or leave it to the plan",
}


class PilotStep(QWidget):
    """Its keys work anywhere in `scope` while it is on show."""

    def __init__(self, context: Context, scope: QWidget) -> None:
        super().__init__()
        self._context = context
        self._hypothesis: Hypothesis | None = None
        self._form = column(gap=3)
        self._form.setContentsMargins(0, 0, GAP // 2, 0)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(boxed(self._form))
        self.compute = SavedText(context, "Your compute", "Say it once: “one A100” (C)", most=2)
        self.answers = {True: QCheckBox("Yes (Y)"), False: QCheckBox("Longer (L)")}
        for fits, box in self.answers.items():
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(partial(self._answer, fits))
        self.commands = [
            add_command(scope, "Edit Pilot", self._edit, "E"),
            add_command(scope, "Describe Compute", self.compute.setFocus, "C"),
            add_command(scope, "Pilot Fits One Day", partial(self._answer, True), "Y"),
            add_command(scope, "Pilot Takes Longer", partial(self._answer, False), "L"),
        ]
        question = row(label("Does it fit one day?", "strong"), STRETCH, *self.answers.values())
        compute = row(label("Your compute", "muted"), self.compute)
        self.setLayout(column(self._scroll, rule(), compute, question, gap=6))

    @cached_property
    def fields(self) -> dict[str, SavedText]:
        """Built when first needed, since they take as long as the rest of the tab."""
        fields = {}
        for name, heading in PILOT_FIELDS.items():
            fields[name] = SavedText(self._context, heading, _HINTS.get(name, "Open: fill it in"))
            self._form.addWidget(label(heading, "muted"))
            self._form.addWidget(fields[name])
            fields[name].show()  # at once, so that the very next key can reach it
        self._form.addStretch()
        for earlier, later in pairwise([*fields.values(), self.compute, *self.answers.values()]):
            self.setTabOrder(earlier, later)
        return fields

    def prepare(self) -> None:
        """Build the fields ahead, in a turn of the event loop of their own."""
        QTimer.singleShot(_PREPARE_MS, self, lambda: self.fields)

    def show_card(self, hypothesis: Hypothesis) -> None:
        if self._hypothesis is None or hypothesis.id != self._hypothesis.id:
            self._scroll.verticalScrollBar().setValue(0)
        self._hypothesis, triage = hypothesis, hypothesis.triage
        for name, field in self.fields.items():
            text = triage.pilot_edits.get(name, pilot_text(hypothesis.card, name))
            save = partial(edits.edit_pilot, self._context.workspace, hypothesis.id, name)
            field.show_stored(hypothesis.id, text, save)
        for fits, box in self.answers.items():
            box.setChecked(triage.fits_one_day is fits)

    def show_compute(self, compute: str) -> None:
        save = partial(edits.describe_compute, self._context.workspace)
        self.compute.show_stored("compute", compute, save)

    def _edit(self) -> None:
        """Start at the first field that the card left open."""
        fields = [field for name, field in self.fields.items() if name not in _HINTS]
        first = next((field for field in fields if not field.toPlainText()), fields[0])
        first.setFocus()
        self._scroll.ensureWidgetVisible(first)

    def _answer(self, fits: bool, _checked: bool = False) -> None:
        """Giving the same answer again takes it back."""
        if hypothesis := self._hypothesis:
            answer = None if hypothesis.triage.fits_one_day is fits else fits
            workspace = self._context.workspace
            self._context.edit(partial(edits.set_fit, workspace, hypothesis.id, answer))
