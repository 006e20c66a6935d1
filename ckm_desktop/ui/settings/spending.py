"""The tab for the monthly budget and what has been spent."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QHeaderView, QTreeWidget, QTreeWidgetItem

from ckm_desktop.notebook.calls import Spending
from ckm_desktop.routine.spending import SPENDING_COLUMNS, budget_status, spending_cells
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.settings.form import SettingsForm
from ckm_desktop.ui.widgets.basics import STRETCH, label, row

_TOPIC_COLUMN = 1


class SpendingTab(SettingsForm):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__(dialog)
        self.limited = QCheckBox("Pause before spending more than")
        self.amount = QDoubleSpinBox(prefix="$", maximum=1e6, value=10)
        self.amount.setKeyboardTracking(False)
        self.limited.clicked.connect(self._change_budget)
        self.amount.valueChanged.connect(self._change_budget)
        self.bind("monthly_budget", "Monthly budget", self.amount, self._show_budget)
        self.status = label(role="strong")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Spending by month and topic")
        self.table.setHeaderLabels(SPENDING_COLUMNS)
        _align_numbers(self.table.headerItem())
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_TOPIC_COLUMN, QHeaderView.ResizeMode.Stretch)
        self.form.addRow(self.status)
        self.form.addRow(row(self.limited, self.amount, label("a month"), STRETCH))
        self.add_note(
            "Costs are the providers' list prices in US dollars; a free tier may charge less. "
            "The built-in engine and models on this machine cost nothing."
        )
        self.page.insertWidget(1, self.table, 100)

    def refresh(self) -> None:
        super().refresh()
        workspace = self.workspace
        self.context.read(
            self,
            lambda: (budget_status(workspace), workspace.notebook.calls.spending()),
            self._show_spending,
            key="spending",
        )

    def _change_budget(self) -> None:
        self.change("monthly_budget", self.amount.value() if self.limited.isChecked() else None)

    def _show_budget(self, budget: float | None) -> None:
        self.limited.setChecked(budget is not None)
        self.amount.setEnabled(budget is not None)
        if budget is not None:
            self.amount.setValue(budget)

    def _show_spending(self, found: tuple[str, list[Spending]]) -> None:
        status, rows = found
        self.status.setText(status)
        position = self.table.verticalScrollBar().value()
        self.table.clear()
        for spending in rows:
            _align_numbers(QTreeWidgetItem(self.table, spending_cells(spending)))
        self.table.verticalScrollBar().setValue(position)
        self.table.setVisible(bool(rows))


def _align_numbers(item: QTreeWidgetItem) -> None:
    for column in range(_TOPIC_COLUMN + 1, len(SPENDING_COLUMNS)):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
