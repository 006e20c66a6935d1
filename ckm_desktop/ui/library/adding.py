"""Bringing papers into the library, from files or by id."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog, QLineEdit, QPlainTextEdit

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import counted
from ckm_desktop.library.adding import fetch_papers, split_references
from ckm_desktop.ui.base.actions import PageName
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import button, label
from ckm_desktop.ui.widgets.screens import Dialog

if TYPE_CHECKING:
    from ckm_desktop.library.importing import ImportReport


_FILE_TYPES = (
    "Papers and libraries (*.bib *.bibtex *.biblatex *.ris *.txt *.json *.csv *.tsv *.jsonl *.xz"
    " *.pdf);;All files (*)"
)
_HINT = "One or more arXiv ids, arXiv links or DOIs. To add a PDF, drop it on the window."


def choose_and_import(context: Context) -> None:
    names, _ = QFileDialog.getOpenFileNames(QApplication.activeWindow(), "Import", "", _FILE_TYPES)
    import_dropped(context, map(Path, names))


def import_dropped(context: Context, paths: Iterable[Path]) -> None:
    if not (files := list(paths)):
        return

    def work(job: Job) -> ImportReport:
        from ckm_desktop.library.importing import import_files

        return import_files(context.workspace, files, job)

    what = files[0].name if len(files) == 1 else counted(len(files), "file")
    context.start(f"Import {what}", work, partial(_announce, context))


def seed_topic(context: Context, paper_ids: Sequence[str]) -> None:
    from ckm_desktop.ui.topics.dialogs import NewTopicDialog

    NewTopicDialog(context, seeds=tuple(paper_ids)).show()


def _announce(context: Context, report: ImportReport) -> None:
    if report.skipped:
        ImportReportDialog(context, report).show()
    else:
        seed = partial(seed_topic, context, report.seeds)
        context.toast(report.summary, button=("Seed a Topic…", seed))


class ImportReportDialog(Dialog):
    def __init__(self, context: Context, report: ImportReport) -> None:
        super().__init__(context, "Import")
        self._seeds = report.seeds
        self.skipped = QPlainTextEdit("\n".join(report.skipped), readOnly=True)
        self.skipped.setAccessibleName("Skipped entries")
        self.skipped.setTabChangesFocus(True)
        advice = "Correct these entries and import the file again; nothing is added twice."
        self.body.addWidget(label(report.summary, "heading", wrap=True))
        self.body.addWidget(label(advice, "muted", wrap=True))
        self.body.addWidget(self.skipped)
        seed = button("Seed a Topic…", self._seed)
        self.buttons.addButton(seed, QDialogButtonBox.ButtonRole.ActionRole)
        self.set_size(46, 26)

    def _seed(self) -> None:
        seed_topic(self.context, self._seeds)
        self.accept()


class AddPaperDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Add Paper")
        self.references = QLineEdit(placeholderText="2305.18290")
        self.references.setAccessibleName("arXiv ids, links or DOIs")
        self.body.addWidget(label(_HINT, wrap=True))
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
        self.context.announce()
        self.context.show_page(PageName.LIBRARY, papers[0].id)
        self.accept()

    def _refused(self, error: CkmError) -> None:
        self._reset()
        self.show_error(error)
