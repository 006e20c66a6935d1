import threading
from functools import partial

from PySide6.QtCore import QObject
from shiboken6 import delete

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.topic import JobOutcome
from ckm_desktop.ui.widgets.screens import TopicTab
from tests.support.builders import add_topic


def append(values, value):
    def edit():
        values.append(value)
        return Edit(f"Add {value}", lambda: values.remove(value))

    return edit


def refuse(*_):
    raise CkmError("It cannot be done; do otherwise.")


def test_a_slow_read_never_overwrites_a_later_one(context, settle, qtbot):
    started, release, delivered = threading.Event(), threading.Event(), []
    context.read(context, lambda: (started.set(), release.wait()), delivered.append)
    qtbot.waitUntil(started.is_set)
    context.read(context, threading.current_thread, delivered.append)
    qtbot.waitUntil(lambda: bool(delivered))
    release.set()
    settle()
    [thread] = delivered
    assert thread is not threading.main_thread()


def test_a_read_is_dropped_with_its_owner(context, settle):
    owner, delivered = QObject(), []
    context.read(owner, lambda: 1, delivered.append)
    delete(owner)
    settle()
    assert delivered == []


def test_only_the_ui_thread_frees_what_a_callback_holds(context, qtbot):
    freed_on, kept = [], []

    class Held:
        def __del__(self):
            freed_on.append(threading.current_thread())

    def make_garbage():
        return [[] for _ in range(2000)]

    in_cycle = Held()
    in_cycle.itself = in_cycle
    del in_cycle
    for _ in range(20):
        context.write(make_garbage, partial(lambda held, result: kept.append(result), Held()))
    qtbot.waitUntil(lambda: len(freed_on) == 21)
    assert set(freed_on) == {threading.main_thread()}


def test_a_new_look_up_cancels_the_last(context, settle, toasts):
    delivered = []
    context.look_up(context, lambda job: job.sleep(600), delivered.append)
    context.look_up(context, lambda job: "second", delivered.append)
    settle()
    assert (delivered, toasts) == (["second"], [])


def test_undo_takes_back_the_edit_that_is_still_on_its_way(context, settle):
    values = []
    context.edit(append(values, 1))
    context.edit(append(values, 2))
    context.undo()
    settle()
    assert values == [1]
    context.undo_stack.redo()
    settle()
    assert values == [1, 2]


def test_a_refused_edit_is_explained_and_leaves_nothing_to_undo(context, settle, toasts):
    context.edit(refuse)
    settle()
    assert toasts == ["It cannot be done; do otherwise."]
    assert not context.undo_stack.canUndo()


def test_edits_do_not_wait_for_jobs(context, qtbot):
    values = []
    for _ in range(8):
        context.start("Wait", lambda job: job.sleep(600))
    context.edit(append(values, 1))
    qtbot.waitUntil(context.undo_stack.canUndo)
    assert (values, len(context.jobs)) == ([1], 8)


def test_a_job_tells_its_notices_and_is_recorded(context, settle, toasts, notebook):
    context.start("Work", lambda job: (job.notice("Ranking by words alone."), refuse()))
    settle()
    assert toasts == ["Ranking by words alone.", "It cannot be done; do otherwise."]
    assert [item.outcome for item in notebook.activity.recent(5)] == [JobOutcome.FAILED]
    assert context.jobs == []


def test_closing_cancels_jobs_and_keeps_every_edit(context, notebook):
    values = []
    context.start("Wait", lambda job: job.sleep(600))
    for number in range(50):
        context.edit(append(values, number))
    context.close()
    assert values == list(range(50))
    assert [item.outcome for item in notebook.activity.recent(5)] == [JobOutcome.CANCELLED]


def test_a_job_refreshes_other_topics_only_when_it_ends(context, show, settle, qtbot, notebook):
    class CountingTab(TopicTab):
        refreshes = 0

        def refresh(self):
            self.refreshes += 1

    own, other = (show(CountingTab(context, add_topic(notebook, name))) for name in ("A", "B"))
    released = threading.Event()

    def work(job):
        job.committed()
        released.wait(60)

    with qtbot.waitSignal(context.changed):
        context.start("Work", work, topic_id=own.topic.id)
    midway = own.refreshes, other.refreshes
    released.set()
    settle()
    assert midway == (2, 1)
    assert (own.refreshes, other.refreshes) == (3, 2)
