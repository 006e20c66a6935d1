"""Add papers to the library by arXiv id, link or DOI."""

from functools import partial

from PySide6.QtWidgets import QLineEdit

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.paper import Paper
from ckm_desktop.reading.adding import fetch_papers, split_references
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.places import PageName
from ckm_desktop.ui.widgets.basics import label

HINT = "One or more arXiv ids, arXiv links or DOIs. To add a PDF, drop it on the window."


class AddPaperDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Add Paper")
        self.references = QLineEdit(placeholderText="2305.18290")
        self.references.setAccessibleName("arXiv ids, links or DOIs")
        self.body.addWidget(label(HINT, wrap=True))
        self.body.addWidget(self.references)
        self.add = self.add_primary("Add", self._add)
        self.references.textChanged.connect(self._reset)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 70)
        self._reset()

    def _reset(self) -> None:
        self.show_error("")
        self.add.setText("Add")
        self.add.setEnabled(bool(split_references(self.references.text())))

    def _add(self) -> None:
        self.add.setText("Looking Up…")
        self.add.setEnabled(False)
        fetch = partial(fetch_papers, self.workspace, split_references(self.references.text()))
        fetching = self.context.look_up(self, fetch, self._show, failed=self._refused)
        self.rejected.connect(fetching.cancel)

    def _show(self, papers: list[Paper]) -> None:
        self.context.changed.emit()
        self.context.show_page(PageName.LIBRARY, papers[0].id)
        self.accept()

    def _refused(self, error: CkmError) -> None:
        self._reset()
        self.show_error(error)
