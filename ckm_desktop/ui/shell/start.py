"""Open the window, or say in one sentence why it cannot open."""

import ctypes
import os
import sys
from typing import TYPE_CHECKING

from ckm_desktop.core.errors import CkmError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

NO_DISPLAY = (
    "There is no display to open the window on; start it from a desktop, "
    "or use the commands that `ckm --help` lists."
)
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
# Each library, with the package of Debian and Ubuntu that holds it.
_PACKAGES = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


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
    return library_complaint() or (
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
            library_complaint() or f"Qt cannot load ({error}); install the app again."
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


def missing_libraries() -> dict[str, str]:
    """The system libraries of Qt that do not load, with their packages."""
    needed = _PACKAGES if sys.platform == "linux" else {}
    return {library: package for library, package in needed.items() if not _loads(library)}


def library_complaint() -> str:
    """A sentence if any is missing, else empty."""
    if not (absent := missing_libraries()):
        return ""
    return (
        f"Qt cannot load {', '.join(absent)}; run `sudo apt-get install "
        f"{' '.join(absent.values())}`, or install your system's equivalent."
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
