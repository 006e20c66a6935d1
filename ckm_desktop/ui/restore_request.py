"""A notebook can be replaced only while it is closed, so the window ends and leaves a request."""

from pathlib import Path

from PySide6.QtWidgets import QApplication

from ckm_desktop.ui.context import Context

_SOURCE = "restore_from"


def request_restore(context: Context, source: Path) -> None:
    context.setProperty(_SOURCE, str(source))
    QApplication.exit()


def requested_restore(context: Context) -> Path | None:
    source = context.property(_SOURCE)
    return Path(source) if source else None
