"""The application from start to quit."""

import gc
import os
import signal
import sys

from PySide6.QtCore import QMessageLogContext, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QMessageBox

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.ui import theme
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.crash import CrashReporter
from ckm_desktop.ui.main_window import MainWindow
from ckm_desktop.ui.only_window import OnlyWindow
from ckm_desktop.ui.timekeeper import Timekeeper
from ckm_desktop.ui.tray import Tray
from ckm_desktop.worker_process import WorkerProcess
from ckm_desktop.workspace import Workspace

# After each call into Qt the UI thread may wait this long for a busy thread; the default is 5 ms.
_THREAD_SWITCH_SECONDS = 0.0005
_EXPLANATION_MS = 30_000


def run(hidden: bool) -> int:
    application = _start_qt()
    compute = WorkerProcess()
    try:
        workspace = Workspace(compute=compute)
        only = OnlyWindow(workspace.notebook.folder)
        if not only.claim(wake=not hidden):
            print("CKM Desktop is already open on this notebook.", file=sys.stderr)
            return 0
        theme.apply(workspace.settings.theme)
        context = Context(workspace)
        sys.excepthook = CrashReporter(context).report
        window = MainWindow(context)
    except CkmError as error:
        _explain(application, str(error))
        raise
    only.woken.connect(window.bring_forward)
    timekeeper = Timekeeper(context)
    tray = Tray(window, timekeeper)
    if not (hidden and tray.isSystemTrayAvailable()):
        window.show()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, application.exit))
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    gc.freeze()  # later collections, which stop every thread, skip all that start-up made
    status = application.exec()
    sys.excepthook = sys.__excepthook__
    tray.hide()
    application.closeAllWindows()  # pages save what is being typed as they close
    context.close()
    compute.close()
    only.release()
    return status


def _start_qt() -> QApplication:
    qInstallMessageHandler(_exit_if_fatal)
    application = QApplication(["ckm-desktop"])
    qInstallMessageHandler(None)
    application.setApplicationName("CKM Desktop")
    application.setDesktopFileName("ckm-desktop")
    application.setWindowIcon(theme.application_icon())
    application.setQuitOnLastWindowClosed(False)
    return application


def _exit_if_fatal(kind: QtMsgType, _: QMessageLogContext, __: str) -> None:
    """Qt would abort, blaming xcb-cursor whatever the cause."""
    if kind is QtMsgType.QtFatalMsg:
        print(
            "Error: The window cannot open on this display; check that DISPLAY is right and that "
            "libxcb-cursor0, libxcb-icccm4, libxcb-keysyms1 and libxkbcommon-x11-0 are installed.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(1)


def _explain(application: QApplication, sentence: str) -> None:
    """Whoever started the app from an icon has no terminal to read it in."""
    if application.platformName() != "offscreen" and not (sys.stderr and sys.stderr.isatty()):
        box = QMessageBox(QMessageBox.Icon.Critical, "CKM Desktop", sentence)
        box.setTextFormat(Qt.TextFormat.PlainText)
        QTimer.singleShot(_EXPLANATION_MS, box.close)  # a script may have started it instead
        box.exec()
