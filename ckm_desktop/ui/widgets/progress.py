"""One job's stage and progress, with its Cancel button. Hidden while there is no job."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from ckm_desktop.ui.jobs import RunningJob
from ckm_desktop.ui.widgets.basics import ElidedLabel, button, column, row


class JobProgress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._running: RunningJob | None = None
        self.status = ElidedLabel(role="muted")
        self.status.elide = Qt.TextElideMode.ElideMiddle  # the count and the cost come last
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", self._cancel)
        layout = row(column(self.status, self.bar, gap=4), self.cancel, gap=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)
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
