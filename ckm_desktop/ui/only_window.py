"""One window for each notebook: a second start wakes the first."""

import hashlib
import os
from pathlib import Path

from filelock import FileLock, Timeout
from PySide6.QtCore import QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from ckm_desktop.notebook.health import writing_in

_CONNECT_MS = 1000


class OnlyWindow(QObject):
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
