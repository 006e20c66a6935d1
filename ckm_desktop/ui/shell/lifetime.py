"""The application from start to quit."""

import gc
import hashlib
import os
import signal
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from types import TracebackType

from filelock import FileLock, Timeout
from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket
from PySide6.QtWidgets import QApplication, QMessageBox
from shiboken6 import isValid

from ckm_desktop.app.error_log import log_unexpected
from ckm_desktop.app.workers import WorkerPool
from ckm_desktop.core.errors import CkmError, DamagedError
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.notebook.health import writing_in
from ckm_desktop.notebook.restoring import Restored
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import Tab
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.shell.main_window import MainWindow
from ckm_desktop.ui.shell.pages import TABS, load
from ckm_desktop.ui.shell.scheduler import AutomaticBackups, Scheduler, back_up_on_quitting
from ckm_desktop.ui.shell.tray import Dock, Tray
from ckm_desktop.ui.widgets.markdown import markdown_parser
from ckm_desktop.ui.widgets.screens import Dialog, show_message
from ckm_desktop.workspace import Workspace, notebook_folder

_CONNECT_MS = 1000
_PRELOAD_AFTER_MS = 400
_PRELOADED_MODULES = (
    "ckm_desktop.app.update",
    "ckm_desktop.notebook.embeddings",
    "huggingface_hub.file_download",
    "ckm_desktop.ui.settings.dialog",
)
_EXPLANATION_MS = 30_000
_QUIT_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(application: QApplication, hidden: bool) -> int:
    application.setApplicationName("CKM Desktop")
    application.setDesktopFileName("ckm-desktop")
    application.setWindowIcon(theme.application_icon())
    application.setQuitOnLastWindowClosed(False)
    only = OnlyWindow(notebook_folder())
    try:
        if only.claim(wake=not hidden):
            _run_until_quit(only, hidden)
        else:
            print("CKM Desktop is already open on this notebook.", file=sys.stderr)
    except Exception as error:
        sentence = str(error) if isinstance(error, CkmError) else log_unexpected(error)
        if not isinstance(error, DamagedError):  # that has had a window of its own
            _explain(application, sentence)
        raise CkmError(sentence) from error
    finally:
        only.release()
    return 0


def thread_switch_seconds() -> float:
    """How long the UI thread may wait for a busy one after each call into Qt; by default 5 ms.

    Windows rounds a wait down to whole milliseconds, so with less than one, waiting threads spin.
    """
    return 0.001 if sys.platform == "win32" else 0.0001


class OnlyWindow(QObject):
    """Keeps a notebook to one window: a second start brings the first window forward."""

    woken = Signal()

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._lock = FileLock(folder / "locks" / "window", blocking=False)
        self._name = f"ckm-{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]}"
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._answer)

    def claim(self, *, wake: bool = True) -> bool:
        """False if another window has the notebook."""
        with writing_in(self._folder):
            try:
                self._lock.acquire()
            except Timeout:
                if wake:
                    socket = QLocalSocket(self)
                    socket.connectToServer(self._name)
                    socket.waitForConnected(_CONNECT_MS)
                return False
        QLocalServer.removeServer(self._name)  # left by a window that was killed
        self._server.listen(self._name)
        return True

    def release(self) -> None:
        self._server.close()
        self._lock.release()

    def _answer(self) -> None:
        self._server.nextPendingConnection().deleteLater()
        self.woken.emit()


class CrashReporter:
    """Logs each uncaught exception, and shows one message at a time."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._dialog: Dialog | None = None

    def report(
        self, _: type[BaseException], error: BaseException, __: TracebackType | None
    ) -> None:
        sentence = log_unexpected(error)
        if not (self._dialog and isValid(self._dialog)):
            self._dialog = show_message(
                self._context,
                "Something went wrong",
                f"{sentence}\n\nWhat was saved before it is safe, and you can carry on.",
            )


def _run_until_quit(only: OnlyWindow, hidden: bool) -> None:
    """The window opens again after each restore."""
    restored = None
    while True:
        try:
            source = _run_window(only, hidden, restored)
        except DamagedError:
            if not (restored := _recover(only, None)):
                raise
        else:
            if source is None:
                return
            restored = _recover(only, source)
        hidden = False


def _run_window(only: OnlyWindow, hidden: bool, restored: Restored | None) -> Path | None:
    """Returns what the user has asked to restore, if that is why the window closed."""
    with ExitStack() as closing:
        compute = WorkerPool()
        workspace = Workspace(compute=compute)
        closing.callback(workspace.notebook.close)
        theme.apply(workspace.settings.theme)
        context = Context(workspace)
        with ExitStack() as stopping:
            for stop in (context.deleteLater, compute.close, context.close):
                stopping.callback(stop)
            _show_window(context, only, hidden, restored)
        if context.restore_from is None:
            back_up_on_quitting(workspace.notebook)
        return context.restore_from


def _show_window(
    context: Context, only: OnlyWindow, hidden: bool, restored: Restored | None
) -> None:
    window = MainWindow(context)
    sys.excepthook = CrashReporter(context).report
    only.woken.connect(window.bring_forward)
    tray = Tray(window, Scheduler(context))
    if not (hidden and tray.isSystemTrayAvailable()):
        window.show()
    if sys.platform == "darwin":
        Dock(window)
    AutomaticBackups(context)
    _preload_soon(context)
    if restored:
        context.toast(restored.summary)
    for number in _QUIT_SIGNALS:
        signal.signal(number, lambda *_: QTimer.singleShot(0, QApplication.exit))
    sys.setswitchinterval(thread_switch_seconds())
    gc.freeze()  # later collections, which stop every thread, skip all that start-up made
    QApplication.exec()
    sys.excepthook = sys.__excepthook__
    tray.hide()
    QApplication.closeAllWindows()  # pages save what is being typed as they close
    window.deleteLater()


def _preload_soon(context: Context) -> None:
    """Import in the background what the user's first clicks would otherwise wait for."""

    def start() -> None:
        # Freezing keeps the new modules out of later collections, which stop every thread.
        context.look_up(context, _preload, lambda _: gc.freeze(), key="preload")

    QTimer.singleShot(_PRELOAD_AFTER_MS, context, start)


def _preload(job: Job) -> None:
    markdown_parser()
    for tab in (Tab.OVERVIEW, Tab.PAPERS, Tab.HYPOTHESES, Tab.KNOWLEDGE):
        load(TABS[tab])
    readable(r"$\alpha$")
    for name in _PRELOADED_MODULES:
        job.check()
        import_module(name)


def _recover(only: OnlyWindow, source: Path | None) -> Restored | None:
    from ckm_desktop.ui.maintenance.recovery import Recovery

    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # The connections of threads that have ended close only when they are collected.
    gc.unfreeze()
    gc.collect()
    for number in _QUIT_SIGNALS:
        signal.signal(number, signal.SIG_DFL)  # a restore may be killed at any point
    if source is None:
        theme.apply("system")
    recovery = Recovery(notebook_folder(), source)
    recovery.finished.connect(lambda _: QApplication.exit())
    only.woken.connect(recovery.activateWindow)
    recovery.show()
    QApplication.exec()
    recovery.deleteLater()
    return recovery.restored


def _explain(application: QApplication, sentence: str) -> None:
    """Whoever started the app from an icon has no terminal to read it in."""
    if application.platformName() != "offscreen" and not (sys.stderr and sys.stderr.isatty()):
        box = QMessageBox(QMessageBox.Icon.Critical, "CKM Desktop", sentence)
        box.setTextFormat(Qt.TextFormat.PlainText)
        QTimer.singleShot(_EXPLANATION_MS, box.close)  # a script may have started it instead
        box.exec()
