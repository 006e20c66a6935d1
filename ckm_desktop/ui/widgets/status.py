"""What tells the user how work is going: toasts and a job's progress."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QToolButton, QWidget

from ckm_desktop.core.strings import shorten
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.background import RunningJob, delayed
from ckm_desktop.ui.base.context import Toast
from ckm_desktop.ui.widgets.basics import ElidedLabel, button, column, label, named, row

_BASE_MS, _MS_PER_CHARACTER = 4000, 50
_LONGEST = 600
_LINES_BELOW = 4  # left clear for the buttons and fields at the foot of a page


class ToastBar(QFrame):
    def __init__(self, over: QWidget) -> None:
        super().__init__(over)
        self.setObjectName("toast")
        self._over = over
        self._toast = Toast("")
        self.text = label(wrap=True)
        self.button = button("", self._press)
        close = named(QToolButton(), "Close message")
        close.setIcon(theme.icon("x"))
        close.clicked.connect(self.hide)
        for control in (self.button, close):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(row(self.text, self.button, close, margin=(14, 6, 6, 6), stretch=(1,)))
        self._timer = delayed(self, _BASE_MS, self._expire)
        over.installEventFilter(self)
        self.hide()

    def present(self, toast: Toast) -> None:
        self._toast = toast
        self.text.setText(shorten(toast.text, _LONGEST))
        self.button.setText(toast.button[0] if toast.button else "")
        self.button.setVisible(toast.button is not None)
        self.setProperty("error", toast.error)
        self.style().polish(self)
        self._place()
        self.show()
        self.raise_()
        self._timer.start(
            (_BASE_MS + _MS_PER_CHARACTER * len(self.text.text())) * (1 + toast.error)
        )
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, toast.text))

    def withdraw_undo(self) -> None:
        """After a later edit, the button would undo that one instead."""
        if self.button.text() == "Undo":
            self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        self.text.setWordWrap(False)
        width = min(self.sizeHint().width() + 2, self._over.width() * 2 // 3)
        self.text.setWordWrap(True)
        height = self.heightForWidth(width)
        area = self._over.rect()
        bottom = area.bottom() - _LINES_BELOW * self.fontMetrics().height()
        self.setGeometry((area.width() - width) // 2, bottom - height, width, height)

    def _expire(self) -> None:
        if self.underMouse():
            self._timer.start()
        else:
            self.hide()

    def _press(self) -> None:
        self.hide()
        if self._toast.button:
            self._toast.button[1]()


class JobProgress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._running: RunningJob | None = None
        self.status = ElidedLabel(role="muted")
        self.status.elide = Qt.TextElideMode.ElideMiddle  # the count and the cost come last
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self.cancel = button("Cancel", self._cancel)
        self.setLayout(row(column(self.status, self.bar, gap=4), self.cancel, gap=12, stretch=(1,)))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.hide()

    def follow(self, running: RunningJob) -> None:
        if running is not self._running:
            self._running = running
            running.progressed.connect(self._update)
            running.finished.connect(self._release)
            self._update()
            self.show()

    def _update(self) -> None:
        if running := self._running:
            self.status.setText(running.status)
            self.bar.setRange(0, running.progress.total)
            self.bar.setValue(running.progress.done)
            self.cancel.setEnabled(not running.job.cancelled)

    def _release(self) -> None:
        if self.sender() is self._running:
            self._running = None
            self.hide()

    def _cancel(self) -> None:
        if self._running:
            self._running.cancel()
