"""What the dialogs for a new and an existing topic share: a form beside a live preview."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from ckm_desktop.domain.topic import PLAN_LIMITS, Source
from ckm_desktop.reading.topics import MAX_NAME_LENGTH
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.settings.general import PLAN_FIELDS
from ckm_desktop.ui.widgets.basics import GAP, MARGIN, STRETCH, boxed, column, label, row
from ckm_desktop.ui.widgets.query_preview import QueryPreview

QUERY_LINES = 4
QUERY_HINT = "Join with AND, OR, ANDNOT; quote phrases; narrow with ti:, abs:, au: or cat:cs.CL."
# A source, and whether it may go beyond arXiv.
SOURCES = {
    "arXiv": (Source.ARXIV, False),
    "OpenAlex, arXiv papers only": (Source.OPENALEX, False),
    "OpenAlex, all fields": (Source.OPENALEX, True),
    "My library (offline)": (Source.LIBRARY, False),
}


class TopicDialog(Dialog):
    def __init__(self, context: Context, title: str) -> None:
        super().__init__(context, title)
        self.name = QLineEdit(maxLength=MAX_NAME_LENGTH)
        self.query = QPlainTextEdit(tabChangesFocus=True)
        self.query.setFixedHeight(self.fontMetrics().lineSpacing() * QUERY_LINES + 2 * GAP + 4)
        self.source = QComboBox()
        self.source.addItems(list(SOURCES))
        self.preview = QueryPreview(context)
        self.form = QFormLayout(horizontalSpacing=MARGIN, verticalSpacing=GAP)
        self.add_field("Name", self.name)
        self.add_field("Query", self.query)
        self.form.addRow("", label(QUERY_HINT, "muted", wrap=True))
        self.add_field("Source", self.source)
        self.side = column(self.form, STRETCH)
        halves = row(self.side, boxed(column(self.preview, margin=1), panel=True), gap=MARGIN + GAP)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self.body.addLayout(halves)
        self.finished.connect(self.preview.stop)
        self.resize(1000, 590)

    @property
    def chosen_source(self) -> tuple[Source, bool]:
        return SOURCES[self.source.currentText()]

    def add_field(self, title: str, widget: QWidget) -> None:
        widget.setAccessibleName(title)
        self.form.addRow(title, widget)

    def add_number(self, field: str, value: int) -> QSpinBox:
        """An input for one of the plan's numbers."""
        title, unit = PLAN_FIELDS[field]
        box = QSpinBox(minimum=1, maximum=PLAN_LIMITS[field], value=value)
        box.setAccessibleName(title)
        box.setAlignment(Qt.AlignmentFlag.AlignRight)
        box.setFixedWidth(box.fontMetrics().horizontalAdvance("0" * 10))
        self.form.addRow(title, row(box, label(unit, "muted"), STRETCH))
        return box
