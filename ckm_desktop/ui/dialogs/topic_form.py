"""What the dialogs for a new and an existing topic share: a form beside a live preview."""

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSpinBox

from ckm_desktop.domain.source import Source, source_choices
from ckm_desktop.domain.topic import PLAN_LIMITS
from ckm_desktop.reading.topics import MAX_NAME_LENGTH
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.settings.general import PLAN_FIELDS
from ckm_desktop.ui.widgets.basics import GAP, MARGIN, STRETCH, boxed, column, label, row
from ckm_desktop.ui.widgets.inputs import Form, choice, number
from ckm_desktop.ui.widgets.query_preview import QueryPreview

QUERY_LINES = 4
QUERY_HINT = "Join with AND, OR, ANDNOT; quote phrases; narrow with ti:, abs:, au: or cat:cs.CL."
SOURCES = source_choices()


class TopicDialog(Dialog):
    def __init__(self, context: Context, title: str) -> None:
        super().__init__(context, title)
        self.name = QLineEdit(maxLength=MAX_NAME_LENGTH)
        self.query = QPlainTextEdit(tabChangesFocus=True)
        self.query.setFixedHeight(self.fontMetrics().lineSpacing() * QUERY_LINES + 2 * GAP + 4)
        self.source = choice("Source", list(SOURCES))
        self.preview = QueryPreview(context)
        self.form = Form()
        self.form.add("Name", self.name)
        self.form.add("Query", self.query)
        self.form.addRow("", label(QUERY_HINT, "muted", wrap=True))
        self.form.add("Source", self.source)
        self.side = column(self.form, STRETCH)
        halves = row(self.side, boxed(column(self.preview, margin=1), panel=True), gap=MARGIN + GAP)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self.body.addLayout(halves)
        self.finished.connect(self.preview.stop)
        self.set_size(70, 42)

    @property
    def chosen_source(self) -> tuple[Source, bool]:
        return SOURCES[self.source.currentText()]

    def add_number(self, field: str, value: int) -> QSpinBox:
        """An input for one of the plan's numbers."""
        title, unit = PLAN_FIELDS[field]
        box = number(title, PLAN_LIMITS[field], value)
        self.form.add(title, row(box, label(unit, "muted"), STRETCH))
        return box
