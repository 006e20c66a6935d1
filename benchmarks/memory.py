"""Memory of all the app's processes on the large notebook: idle, at peak, and over 200 cycles."""

import threading
from datetime import date, timedelta

import psutil

from benchmarks.driving import drive, settled, until
from benchmarks.large_notebook import PAPERS, corpus_file, large_notebook, library_topic
from benchmarks.thresholds import at_most, require
from ckm_desktop.library.topics import pause_topic
from ckm_desktop.ui.base.actions import PageName, Place, Tab
from ckm_desktop.ui.library.adding import import_dropped

CYCLES = 200
MOST_IDLE_MB, MOST_PEAK_MB, MOST_GROWTH = 350, 1500, 1.05
BUSY_TOPICS = ("mixture of experts", "knowledge editing")
YEAR_END = date(2024, 12, 31)


def processes():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def megabytes(measured=None):
    """Proportional set sizes (Linux), which count a page that processes share once."""
    total = 0
    for process in measured or processes():
        try:
            total += process.memory_full_info().pss
        except psutil.NoSuchProcess:
            continue
    return total / 1e6


class Peak(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.most = 0

    def run(self):
        pause = threading.Event()
        while not pause.wait(0.5):
            self.most = max(self.most, megabytes())


def tour(window, topic_id):
    for place in (*(Place(topic_id, tab) for tab in Tab), *map(Place, PageName)):
        window.go(place)
        yield from settled(window)
    window.go(Place(PageName.TODAY))


def rest(window):
    """Until the worker processes have exited."""
    yield from settled(window)
    while len(processes()) > 1:
        yield 1000


def user(window):
    context, peak = window.context, Peak()
    workspace = context.workspace
    yield 5000
    print(f"Idle on Today: {megabytes():.0f} MB")
    peak.start()
    topics = [library_topic(workspace, name) for name in BUSY_TOPICS]
    for topic in workspace.notebook.topics.all():
        pause_topic(workspace, topic)  # or the schedule would run them all as the date moves
    workspace.today = lambda: YEAR_END
    for topic in topics:
        context.run_topic(topic)
    import_dropped(context, [corpus_file(PAPERS)])
    yield from until(lambda: not context.jobs)
    yield from tour(window, topics[0].id)
    print(f"Peak, with two cycles and an import, then every page: {peak.most:.0f} MB")
    yield from rest(window)
    idle, sizes = megabytes(), []
    print(f"Idle after that: {idle:.0f} MB")
    for number in range(1, CYCLES + 1):
        workspace.today = lambda number=number: YEAR_END + timedelta(days=number)
        context.run_topic(topics[0])
        yield from settled(window)
        if number % 50 == 0:
            sizes.append(own := megabytes([psutil.Process()]))
            print(f"After {number} daily cycles: {own:.0f} MB, and {megabytes():.0f} with workers")
    return [
        at_most("Idle after every page, MB", idle, MOST_IDLE_MB),
        at_most("Peak, MB", peak.most, MOST_PEAK_MB),
        at_most("The window's last size over its first", sizes[-1] / sizes[0], MOST_GROWTH),
    ]


def main():
    with large_notebook() as folder:
        require(drive(folder, user))


if __name__ == "__main__":
    main()
