"""Open the window, or say in one sentence why it cannot open."""

import os
import sys
from typing import TYPE_CHECKING

from ckm_desktop.core.errors import CkmError
from ckm_desktop.ui.shell import system_libraries

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

NO_DISPLAY = (
    "There is no display to open the window on; start it from a desktop, "
    "or use the commands that `ckm --help` lists."
)
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def run_app(*, hidden: bool = False) -> int:
    if not has_display():
        raise CkmError(NO_DISPLAY)
    application = _start_qt(explain=True)
    from ckm_desktop.ui.shell.lifetime import run

    return run(application, hidden)


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, _DISPLAY_VARIABLES))


def display_failure() -> str:
    """Why Qt, once loaded, could not start."""
    return system_libraries.complaint() or (
        "The window cannot open on this display; "
        f"check {', '.join(filter(os.environ.get, _DISPLAY_VARIABLES)) or 'the desktop session'}."
    )


def try_qt() -> str:
    """Start Qt with no window and describe it. Where Qt cannot start, this ends the process."""
    application = _start_qt(explain=False)
    from PySide6.QtCore import qVersion
    from PySide6.QtGui import QFontDatabase

    if sys.platform == "linux" and not QFontDatabase.families():
        raise CkmError("Qt finds no font; install one, such as the package fonts-dejavu-core.")
    return f"Qt {qVersion()} starts on {application.platformName()}."


def _start_qt(*, explain: bool) -> "QApplication":
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise CkmError(
            system_libraries.complaint() or f"Qt cannot load ({error}); install the app again."
        ) from error

    def exit_if_fatal(kind: QtMsgType, *_: object) -> None:
        # Left alone, Qt aborts with a message that blames xcb-cursor whatever the cause.
        if kind is QtMsgType.QtFatalMsg:
            if explain:
                print(f"Error: {display_failure()}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(exit_if_fatal)
    application = QApplication(["ckm-desktop"])
    if explain:
        qInstallMessageHandler(None)
    return application
