"""A notebook's backups, and the way to a backup or an export that lies elsewhere."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog

from ckm_desktop.notebook.backups import Backup
from ckm_desktop.notebook.tables import MANIFEST
from ckm_desktop.ui.widgets.card_list import CardList, Row


class BackupList(CardList):
    chosen = Signal(Path)

    def __init__(self, when_empty: str) -> None:
        super().__init__("Backups", title_lines=1)
        self.empty.say("No backups", when_empty)

    def show_backups(self, backups: Iterable[Backup]) -> None:
        self.set_rows(
            Row(
                each.number,
                f"{each.made:%A} {each.when}",
                meta=f"No. {each.number} · {each.details}",
                value=each.path,
            )
            for each in backups
        )

    def choose_current(self) -> None:
        if self.current:
            self.chosen.emit(self.current.value)

    def choose_file(self) -> None:
        kinds = f"Backups and exports (*.zip {MANIFEST})"
        if name := QFileDialog.getOpenFileName(self, "Restore", "", kinds)[0]:
            self.chosen.emit(Path(name))
