"""One topic's whole update, as the window, the schedule and `ckm run` all perform it."""

from datetime import date

from ckm_desktop.domain.errors import ModelError, SourceError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Window
from ckm_desktop.domain.span import refuse_future
from ckm_desktop.domain.topic import Topic, TopicKind
from ckm_desktop.forecast.settling import settle
from ckm_desktop.metabolism.cycle import run_cycle, topic_lock
from ckm_desktop.metabolism.files import sync_files
from ckm_desktop.reading.reading_list import refresh
from ckm_desktop.routine import demo
from ckm_desktop.routine.activity import recorded
from ckm_desktop.validation.watch import check_topic
from ckm_desktop.workspace import Workspace


def run_topic(
    workspace: Workspace, topic: Topic, job: Job, until: date | None = None
) -> list[Window]:
    today = workspace.today()
    refuse_future(until or today, today)
    until = min(until or today, demo.UNTIL if topic.kind is TopicKind.SAMPLE else today)
    notebook = workspace.notebook
    with (
        topic_lock(notebook, topic),
        recorded(workspace, f"Update “{topic.name}”", topic.id, job, is_cycle=True),
    ):
        if notebook.clock.forget_future(topic.id, today):
            job.notice(f"“{topic.name}” last ran on a day after today; check the computer's date.")
        try:
            windows = run_cycle(workspace, topic, until, job)
        except (ModelError, SourceError):
            refresh(workspace, topic, job)  # what was gathered can still be read
            raise
        finally:
            sync_files(notebook, topic)
        refresh(workspace, topic, job)
        settle(workspace, topic, until, job)
        check_topic(workspace, topic, until, job)
        if until < topic.since:
            job.notice(f"“{topic.name}” starts on {topic.since}, so no window is due yet.")
        elif not notebook.windows.done(topic.id):
            job.notice(f"No papers match “{topic.name}” yet; try a broader name or query.")
    return windows
