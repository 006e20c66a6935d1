"""Import files from the window, and say what came of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog, QPlainTextEdit

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import counted
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.basics import button, label

if TYPE_CHECKING:
    from ckm_desktop.reading.importing import ImportReport

_FILE_TYPES = (
    "Papers and libraries (*.bib *.bibtex *.biblatex *.ris *.txt *.json *.csv *.tsv *.jsonl *.xz"
    " *.pdf);;All files (*)"
)


def choose_and_import(context: Context) -> None:
    names, _ = QFileDialog.getOpenFileNames(QApplication.activeWindow(), "Import", "", _FILE_TYPES)
    import_dropped(context, map(Path, names))


def import_dropped(context: Context, paths: Iterable[Path]) -> None:
    if not (files := list(paths)):
        return

    def work(job: Job) -> ImportReport:
        from ckm_desktop.reading.importing import import_files

        return import_files(context.workspace, files, job)

    what = files[0].name if len(files) == 1 else counted(len(files), "file")
    context.start(f"Import {what}", work, partial(_announce, context))


def seed_topic(context: Context, paper_ids: Sequence[str]) -> None:
    from ckm_desktop.ui.dialogs.new_topic import NewTopicDialog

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
