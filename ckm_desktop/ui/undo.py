"""An edit on the undo stack."""

from collections.abc import Callable

from PySide6.QtGui import QUndoCommand

from ckm_desktop.domain.edit import Edit


class EditCommand(QUndoCommand):
    """Made after its edit has happened. Undo and redo are handed to `write`."""

    def __init__(
        self,
        function: Callable[[], Edit],
        edit: Edit,
        write: Callable[[Callable[[], object]], None],
    ) -> None:
        super().__init__(edit.label)
        self._function = function
        self._edit = edit  # from here on, touched only by the writer
        self._write = write
        self._applied = True

    def undo(self) -> None:
        self._applied = False
        self._write(lambda: self._edit.undo())

    def redo(self) -> None:
        if not self._applied:
            self._applied = True
            self._write(self._apply)

    def _apply(self) -> None:
        self._edit = self._function()
