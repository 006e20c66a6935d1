"""The settings dialog and its Spending tab. Each change applies at once and can be undone."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QDoubleSpinBox,
    QHeaderView,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ckm_desktop.app.engines import (
    HIGHEST_PRICE,
    SPENDING_COLUMNS,
    budget_status,
    models_in_use,
    price_of,
    set_price,
    spending_cells,
)
from ckm_desktop.core.settings import EngineChoice
from ckm_desktop.notebook.calls import Price, Spending
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.settings.assistants import AssistantsTab
from ckm_desktop.ui.settings.engines import EnginesTab
from ckm_desktop.ui.settings.form import GeneralTab, ReadingTab, SettingsForm
from ckm_desktop.ui.widgets.basics import STRETCH, button, label, named, row
from ckm_desktop.ui.widgets.drafts import Field
from ckm_desktop.ui.widgets.screens import Dialog

_TOPIC_COLUMN = 1
_PRICE_SOURCES = {"given": "Your price", "listed": "List price", "assumed": "Assumed: give yours"}


class SettingsDialog(Dialog):
    lasting_draft = False  # a key pasted into the wrong field must not reach a file

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Settings")
        self.engines = EnginesTab(self)
        self.spending = SpendingTab(self)
        self.reading = ReadingTab(self)
        self.assistants = AssistantsTab(self)
        self.general = GeneralTab(self)
        self.tabs = named(QTabWidget(documentMode=True), "Settings")
        self.tabs.addTab(self.engines, "Model")
        self.tabs.addTab(self.spending, "Spending")
        self.tabs.addTab(self.reading, "Reading")
        self.tabs.addTab(self.general, "General")
        self.tabs.addTab(self.assistants, "Assistants")
        self.body.addWidget(self.tabs)
        self.set_size(62, 44)
        self.tabs.currentChanged.connect(self._refresh)
        context.changed.connect(self._refresh)
        self._refresh()

    def drafted_fields(self) -> list[Field]:
        """Only those that do not save themselves."""
        saved = [field for tab in self.findChildren(SettingsForm) for field in tab.inputs.values()]
        return [field for field in super().drafted_fields() if field not in saved]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter confirms a field; it must not also close the dialog.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def done(self, result: int) -> None:
        # Leaving the field saves what was being typed in it.
        if focused := QApplication.focusWidget():
            focused.clearFocus()
        super().done(result)

    def _refresh(self) -> None:
        tab = self.tabs.currentWidget()
        assert isinstance(tab, SettingsForm)
        tab.refresh()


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
        self.table = named(QTreeWidget(), "Spending by month and topic")
        self.table.setRootIsDecorated(False)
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
            "The built-in engine, models on this machine and a ChatGPT plan count as free."
        )
        self.prices: dict[EngineChoice, PriceRow] = {}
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
        self.context.read(
            self,
            lambda: {choice: price_of(workspace, choice) for choice in models_in_use(workspace)},
            self._show_prices,
            key="prices",
        )

    def _show_prices(self, prices: dict[EngineChoice, tuple[Price, str]]) -> None:
        for choice in self.prices.keys() - prices.keys():
            self.form.removeRow(self.prices.pop(choice))
        for choice, (price, source) in prices.items():
            if choice not in self.prices:
                self.prices[choice] = PriceRow(self, choice)
                self.form.addRow(label(choice.model), self.prices[choice])
            self.prices[choice].follow(price, source)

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


class PriceRow(QWidget):
    def __init__(self, tab: SpendingTab, choice: EngineChoice) -> None:
        super().__init__()
        self._tab = tab
        self._choice = choice
        self._shown: Price | None = None
        self.input, self.output = self._amount("in"), self._amount("out")
        self.source = label(role="muted")
        self.reset = button("Reset", partial(self._give, None))
        unit = label("per million tokens")
        self.setLayout(row(self.input, self.output, unit, STRETCH, self.source, self.reset))

    def follow(self, price: Price, source: str) -> None:
        """Changes only an amount that changed, so that a refresh never overwrites typing."""
        for box, name in ((self.input, "input"), (self.output, "output")):
            if getattr(price, name) != getattr(self._shown, name, None):
                with QSignalBlocker(box):
                    box.setValue(getattr(price, name))
        self._shown = price
        self.source.setText(_PRICE_SOURCES[source])
        self.reset.setEnabled(source == "given")

    def _amount(self, direction: str) -> QDoubleSpinBox:
        box = QDoubleSpinBox(prefix="$", suffix=f" {direction}", decimals=3, maximum=HIGHEST_PRICE)
        box.setAccessibleName(f"{self._choice.model}: price of a million tokens {direction}")
        box.setKeyboardTracking(False)
        box.valueChanged.connect(self._change)
        return box

    def _change(self) -> None:
        self._give(Price(self.input.value(), self.output.value()))

    def _give(self, price: Price | None) -> None:
        tab = self._tab
        change = partial(set_price, tab.workspace, self._choice, price)
        tab.context.edit(change, failed=tab.dialog.show_error)


def _align_numbers(item: QTreeWidgetItem) -> None:
    for column in range(_TOPIC_COLUMN + 1, len(SPENDING_COLUMNS)):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
