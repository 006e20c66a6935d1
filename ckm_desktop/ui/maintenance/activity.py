"""The jobs that are running, and the history of those that have ended."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Activity, JobOutcome
from ckm_desktop.ui.base.actions import add_command
from ckm_desktop.ui.base.background import RunningJob, spending
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.widgets.basics import (
    MARGIN,
    ElidedLabel,
    boxed,
    column,
    label,
    page_header,
    row,
    rule,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.screens import Page
from ckm_desktop.ui.widgets.status import JobProgress

_PAGE = 200
_MOST_RUNNING_SHOWN = 4
_TONES = {
    JobOutcome.DONE: Tone.GOOD,
    JobOutcome.FAILED: Tone.BAD,
    JobOutcome.CANCELLED: Tone.NEUTRAL,
    JobOutcome.UNFINISHED: Tone.WARNING,
}


class ActivityPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.running: dict[RunningJob, QWidget] = {}
        self._limit = _PAGE
        self._jobs = column(gap=0)
        self._queued = label(role="muted")
        self.history = CardList("History of jobs", title_lines=1, body_lines=5)
        self.history.empty.say(
            "Nothing has finished yet",
            "Every update and import is listed here with its time, tokens and cost, "
            "and with the reason if it failed.",
        )
        self.history.more_wanted.connect(self._load_more)
        self.history.opened.connect(self._open_topic)
        self._cancel_all = add_command(self, "Cancel All Jobs", self._cancel, icon="x")
        header = page_header("Activity", self._queued, tool_button(self._cancel_all))
        self.setLayout(column(header, self._jobs, self.history, gap=0))
        self.setFocusProxy(self.history)
        context.jobs_changed.connect(self.invalidate)

    def refresh(self) -> None:
        self._show_running()
        self.context.read(self, partial(self.notebook.activity.recent, self._limit), self._show)

    def _show_running(self) -> None:
        jobs = self.context.jobs
        shown = sorted(jobs, key=lambda job: not job.progress.stage)[:_MOST_RUNNING_SHOWN]
        for ended in [job for job in self.running if job not in shown]:
            self.running.pop(ended).deleteLater()
        for job in shown:
            if job not in self.running:
                self.running[job] = _job_line(job)
                self._jobs.addWidget(self.running[job])
        more = len(jobs) - len(shown)
        self._queued.setText(f"{counted(more, 'more job')} waiting" if more else "")
        self._cancel_all.setEnabled(bool(jobs))

    def _show(self, history: list[Activity]) -> None:
        titles = {job.title for job in self.context.jobs}
        ended = (
            a for a in history if a.outcome is not JobOutcome.UNFINISHED or a.title not in titles
        )
        self.history.set_rows(map(_row, ended), more=len(history) == self._limit)

    def _load_more(self) -> None:
        self._limit += _PAGE
        self.refresh()

    def _open_topic(self, opened: Row) -> None:
        if opened.value.topic_id:
            self.context.show_topic(opened.value.topic_id)

    def _cancel(self) -> None:
        for job in self.context.jobs:
            job.cancel()


def _job_line(job: RunningJob) -> QWidget:
    progress = JobProgress()
    title = ElidedLabel(job.title, "strong")
    line = row(title, progress, margin=(MARGIN + 2, 10, MARGIN, 10), gap=MARGIN, stretch=(2, 3))
    made = boxed(column(line, rule(), gap=0))
    progress.follow(job)
    return made


def _row(item: Activity) -> Row:
    minutes, seconds = divmod(round(item.seconds), 60)
    facts = [f"{item.started.astimezone():%Y-%m-%d %H:%M}"]
    reason = item.reason
    if item.outcome is JobOutcome.UNFINISHED:
        reason = "It is running on the command line, or it was stopped before it could finish."
    else:
        facts.append(f"{minutes} min {seconds} s" if minutes else f"{max(seconds, 1)} s")
    facts.append(spending(item.tokens, item.cost))
    if item.stage and item.outcome is not JobOutcome.DONE:
        facts.append(f"Stopped at: {item.stage}")
    return Row(
        item.id,
        item.title,
        " ".join(filter(None, (reason, *item.notices))),
        " · ".join(filter(None, facts)),
        (Tag(item.outcome.capitalize(), _TONES[item.outcome]),),
        value=item,
    )
