"""What every page is handed: the workspace, background work, undo, navigation and toasts."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QUndoStack
from PySide6.QtWidgets import QFileDialog, QWidget
from shiboken6 import isValid

from ckm_desktop.app.schedule import recorded
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.job import Job, Progress
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.strings import counted, file_stem
from ckm_desktop.core.topic import Topic
from ckm_desktop.notebook.files import saving
from ckm_desktop.ui.base.actions import PageName, Place, Tab
from ckm_desktop.ui.base.background import EditCommand, GarbageCollector, Pool, RunningJob, delayed
from ckm_desktop.ui.base.folders import documents_folder, open_folder
from ckm_desktop.workspace import Workspace

T = TypeVar("T")
Failed = Callable[[CkmError], object]

_COMMIT_REFRESH_MS = 700
_UNDO_LIMIT = 200


@dataclass(frozen=True, slots=True)
class Toast:
    text: str
    error: bool = False
    button: tuple[str, Callable[[], object]] | None = None


@dataclass(frozen=True, slots=True)
class Changed:
    """What may now read differently: these topics or, if none is named, anything."""

    topic_ids: frozenset[int] = frozenset()

    def touches(self, topic_id: int) -> bool:
        return not self.topic_ids or topic_id in self.topic_ids


class Context(QObject):
    changed = Signal(Changed)
    closing = Signal()  # the last chance to make an edit
    edited = Signal()  # the user's edit has joined the undo stack
    jobs_changed = Signal()  # a job started or ended
    navigated = Signal(Place)
    paper_requested = Signal(str, object)
    toasted = Signal(Toast)
    _announced = Signal(str)  # from a look-up's thread

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.notebook = workspace.notebook
        self.undo_stack = QUndoStack(self, undoLimit=_UNDO_LIMIT)
        self.jobs: list[RunningJob] = []
        self.cycles: dict[int, RunningJob] = {}  # by topic
        self.cancelled_on: dict[int, date] = {}  # by topic; the schedule leaves it alone that day
        self.drafts: dict[str, dict[str, tuple[str, str]]] = {}  # typed in dialogs, and not saved
        self.restore_from: Path | None = None  # the backup to restore once the window has closed
        self._announcement = ""
        self._announced.connect(self.toast)
        # Separate pools: no read waits for the network, and no edit for a cycle.
        self._readers = Pool("read", 2, self)
        self._look_ups = Pool("look-up", 4, self)
        self._writer = Pool("write", 1, self)
        self._job_pool = Pool("job", 4, self)
        self._cycle_pool = Pool("cycle", 2, self)
        self._pools = (
            self._writer,
            self._readers,
            self._look_ups,
            self._job_pool,
            self._cycle_pool,
        )
        self._collector = GarbageCollector(self, lambda: self.jobs)
        self._saved_in: Path | None = None
        self._latest: dict[tuple[int, str], Job] = {}
        self._committed: set[int | None] = set()  # the topics of jobs that have just saved
        self._commit_timer = delayed(self, _COMMIT_REFRESH_MS, self._announce_commits)

    @property
    def idle(self) -> bool:
        return all(pool.idle for pool in self._pools)

    def close(self) -> None:
        """Cancel what runs, but let every accepted edit reach the notebook."""
        self.closing.emit()
        self._commit_timer.stop()
        for job in (*self._latest.values(), *(running.job for running in self.jobs)):
            job.cancel()
        for pool in self._pools:
            pool.close()
        self._collector.close()
        self.undo_stack.blockSignals(True)  # it would signal once more as it is destroyed

    # Reading

    def read(
        self,
        owner: QObject,
        function: Callable[[], T],
        then: Callable[[T], object],
        *,
        key: str = "",
        failed: Failed | None = None,
    ) -> None:
        """A quick read. Only the owner's latest under each key is delivered."""
        self._read(self._readers, owner, key, lambda _: function(), then, failed)

    def look_up(
        self,
        owner: QObject,
        function: Callable[[Job], T],
        then: Callable[[T], object],
        *,
        key: str = "",
        failed: Failed | None = None,
    ) -> Job:
        """A read that may be slow. The owner's next under the same key cancels it."""
        return self._read(self._look_ups, owner, key, function, then, failed)

    def _read(
        self,
        pool: Pool,
        owner: QObject,
        key: str,
        function: Callable[[Job], T],
        then: Callable[[T], object],
        failed: Failed | None,
    ) -> Job:
        slot, job = (id(owner), key), Job(self._relay_announcement, urgent=True)
        if stale := self._latest.get(slot):
            stale.cancel()
        self._latest[slot] = job

        def work() -> T:
            job.check()
            return function(job)

        def deliver(receiver: Callable[[Any], object], outcome: object) -> None:
            if self._latest.get(slot) is job:
                del self._latest[slot]
            if not job.cancelled and isValid(owner):
                receiver(outcome)

        pool.submit(work, partial(deliver, then), partial(deliver, partial(self._fail, failed)))
        return job

    def _relay_announcement(self, progress: Progress) -> None:
        if progress.announcement not in ("", self._announcement):
            self._announcement = progress.announcement
            self._announced.emit(progress.announcement)

    # Writing

    def write(
        self,
        function: Callable[[], T],
        then: Callable[[T], object] | None = None,
        *,
        failed: Failed | None = None,
        announce: bool = True,
    ) -> None:
        """A short write with no undo. Writes and edits happen in the order asked."""

        def finish(result: T) -> None:
            if announce:
                self.announce()
            if _alive(then):
                then(result)

        self._writer.submit(function, finish, partial(self._fail, failed))

    def edit(
        self,
        function: Callable[[], Edit],
        then: Callable[[], object] | None = None,
        *,
        toast: str = "",
        failed: Failed | None = None,
    ) -> None:
        """An undoable write. Redo calls the function again."""

        def finish(edit: Edit) -> None:
            self.undo_stack.push(EditCommand(function, edit, self.write))
            self.edited.emit()
            if toast:
                self.toast(toast, button=("Undo", self.undo))
            if _alive(then):
                then()

        self.write(function, finish, failed=failed)

    def announce(self) -> None:
        """Have every view read the notebook again."""
        self.changed.emit(Changed())

    def after_writes(self, then: Callable[[], object]) -> None:
        """Call it once the edits that are still on their way have reached the notebook."""
        self.write(lambda: None, lambda _: _alive(then) and then(), announce=False)

    def undo(self) -> None:
        def undo_latest() -> None:
            if self.undo_stack.canUndo():
                self.toast(f"Undone: {self.undo_stack.undoText()}.")
                self.undo_stack.undo()

        self.after_writes(undo_latest)

    # Jobs

    def start(
        self,
        title: str,
        function: Callable[[Job], T],
        then: Callable[[T], object] | None = None,
        *,
        topic_id: int | None = None,
        failed: Failed | None = None,
    ) -> RunningJob:
        """Long work, listed in Activity with its progress and a Cancel button."""

        def work(job: Job) -> T:
            with recorded(self.workspace, title, topic_id, job):
                return function(job)

        return self._start(self._job_pool, title, topic_id, work, then, failed)

    def run_topic(
        self,
        topic: Topic,
        then: Callable[[list[Window]], object] | None = None,
        *,
        failed: Failed | None = None,
        unattended: bool = False,
    ) -> RunningJob:
        """Bring a topic up to date, unless that is already under way."""

        def work(job: Job) -> list[Window]:
            from ckm_desktop.app.update import run_topic

            job.check()
            job.unattended = unattended
            return run_topic(self.workspace, self.notebook.topics.get(topic.id), job)

        def report(windows: list[Window]) -> None:
            read = sum(window.papers for window in windows)
            news = f"read {counted(read, 'paper')}" if read else "no new papers"
            self.toast(f"“{topic.name}” is up to date: {news}.")

        def complain(error: CkmError) -> None:
            cancelled = isinstance(error, CancelledError)
            self.toast(f"“{topic.name}”: {error}", error=not cancelled)

        if topic.id not in self.cycles:
            title = f"Update “{topic.name}”"
            self.cycles[topic.id] = self._start(
                self._cycle_pool, title, topic.id, work, then or report, failed or complain
            )
            self.jobs_changed.emit()
        return self.cycles[topic.id]

    def _start(
        self,
        pool: Pool,
        title: str,
        topic_id: int | None,
        function: Callable[[Job], T],
        then: Callable[[T], object] | None,
        failed: Failed | None,
    ) -> RunningJob:
        running = RunningJob(title, topic_id)
        seen = running.progress

        def follow() -> None:
            nonlocal seen
            before, seen = seen, running.progress
            for notice in seen.notices[len(before.notices) :]:
                self.toast(notice)
            if seen.commits != before.commits:
                self._committed.add(topic_id)
                if not self._commit_timer.isActive():
                    self._commit_timer.start()

        def end(receiver: Callable[[Any], object] | None, outcome: object) -> None:
            follow()
            self.jobs.remove(running)
            if topic_id is not None and self.cycles.get(topic_id) is running:
                del self.cycles[topic_id]
                if running.job.cancelled:
                    self.cancelled_on[topic_id] = self.workspace.today()
            self._commit_timer.stop()
            self._committed.clear()
            running.finished.emit()
            running.deleteLater()
            self.jobs_changed.emit()
            self.announce()
            if _alive(receiver):
                receiver(outcome)

        running.progressed.connect(follow)
        self.jobs.append(running)
        work = partial(function, running.job)
        pool.submit(work, partial(end, then), partial(end, partial(self._fail, failed)))
        self.jobs_changed.emit()
        return running

    def _announce_commits(self) -> None:
        committed, self._committed = self._committed, set()
        if None in committed:
            self.announce()
        else:
            self.changed.emit(Changed(frozenset(filter(None, committed))))

    def _fail(self, failed: Failed | None, error: Exception) -> None:
        if not isinstance(error, CkmError):
            raise error
        if _alive(failed):
            failed(error)
        else:
            self.toast(str(error), error=not isinstance(error, CancelledError))

    # Navigation

    def show_page(self, page: PageName, item: object = None) -> None:
        self.navigated.emit(Place(page, item=item))

    def show_topic(self, topic_id: int, tab: Tab | None = None, item: object = None) -> None:
        self.navigated.emit(Place(topic_id, tab, item))

    def show_claim(self, topic_id: int, number: int) -> None:
        self.show_topic(topic_id, Tab.KNOWLEDGE, number)

    def show_hypothesis(self, hypothesis_id: int) -> None:
        self.read(
            self,
            lambda: self.notebook.hypotheses.get(hypothesis_id),
            lambda found: self.show_topic(found.topic_id, Tab.HYPOTHESES, hypothesis_id),
        )

    def show_paper(self, paper_id: str, topic_id: int | None = None) -> None:
        """Open the paper over the current page, so that the reader keeps their place."""
        self.paper_requested.emit(paper_id, topic_id)

    # Toasts, the clipboard and files

    def toast(
        self,
        text: str,
        *,
        error: bool = False,
        button: tuple[str, Callable[[], object]] | None = None,
    ) -> None:
        self.toasted.emit(Toast(text, error, button))

    def copy(self, text: str, what: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.toast(f"Copied {what}.")

    def ask_where_to_save(self, parent: QWidget, name: str, suffix: str) -> Path | None:
        suggested = str((self._saved_in or documents_folder()) / (file_stem(name) + suffix))
        chosen, _ = QFileDialog.getSaveFileName(parent, "Save As", suggested, f"*{suffix}")
        if not chosen:
            return None
        self._saved_in = Path(chosen).parent
        return Path(chosen)

    def save_text(self, parent: QWidget, name: str, suffix: str, text: Callable[[], str]) -> None:
        """Ask where to save, then make the text and write it in the background."""
        if (path := self.ask_where_to_save(parent, name, suffix)) is None:
            return

        def save() -> None:
            with saving(path) as draft:
                draft.write_text(text(), encoding="utf-8")

        self._job_pool.submit(save, lambda _: self.say_saved(path), partial(self._fail, None))

    def say_saved(self, path: Path) -> None:
        self.toast(f"Saved {path.name}.", button=("Open Folder", partial(open_folder, path.parent)))


def _alive(callback: T | None) -> TypeGuard[T]:
    """False for a method of a widget that was closed while the work ran."""
    return callback is not None and isValid(getattr(callback, "__self__", callback))
