"""The event loop's longest stalls on the large notebook, while two cycles and an import run."""

from itertools import cycle, islice

import numpy as np
from PySide6.QtCore import Qt

from benchmarks.driving import Heartbeat, drive, press, settled
from benchmarks.large_notebook import PAPERS, corpus_file, large_notebook, library_topic
from benchmarks.thresholds import at_most, require
from ckm_desktop.evaluation.backtest import benchmark_topics
from ckm_desktop.ui.base.actions import PageName, Place, Tab
from ckm_desktop.ui.library.adding import import_dropped

KEY_MS, LOOK_MS = 33, 250
ROUNDS = 3
LONGEST_STALL_MS = 50


def switch_topics(window, topics):
    tabs = (Tab.OVERVIEW, Tab.PAPERS, Tab.KNOWLEDGE, Tab.HYPOTHESES)
    for topic, tab in zip(topics, cycle(tabs)):
        window.go(Place(topic, tab))
        yield LOOK_MS


def scroll(window, topics):
    for place in (Place(topics[0], Tab.PAPERS), Place(PageName.LIBRARY)):
        window.go(place)
        yield LOOK_MS
        for key in [Qt.Key.Key_Down] * 30 + [Qt.Key.Key_PageDown] * 40:
            press(key)
            yield KEY_MS


def triage(window, topics):
    window.go(Place(topics[0], Tab.HYPOTHESES))
    yield LOOK_MS
    for key in ([Qt.Key.Key_Return] * 4 + [Qt.Key.Key_P]) * 4:
        press(key)
        yield LOOK_MS


def visit_other_pages(window, topics):
    tabs = (Tab.FORECASTS, Tab.INSIGHTS, Tab.TRACK_RECORD)
    for place in (*(Place(topics[0], tab) for tab in tabs), *map(Place, PageName)):
        window.go(place)
        yield 2 * LOOK_MS


def browse(window, title, keep_busy):
    topics, heart = cycle(sorted(window.topics)), Heartbeat()
    for _ in range(ROUNDS):
        for activity in (switch_topics, scroll, triage, visit_other_pages):
            heart.activity = ""
            yield from keep_busy()
            heart.activity = activity.__name__.replace("_", " ")
            yield from activity(window, list(islice(topics, 10)))
    heart.stop()
    heart.gaps.pop("", None)
    for activity, gaps in heart.gaps.items():
        print(
            f"{title}, {activity}: longest stall {max(gaps):.0f} ms,"
            f" 99% of turns within {np.percentile(gaps, 99):.0f} ms,"
            f" {sum(gap > LONGEST_STALL_MS for gap in gaps)} over {LONGEST_STALL_MS} ms"
        )
    longest = max(map(max, heart.gaps.values()))
    return at_most(f"{title}: longest stall, ms", longest, LONGEST_STALL_MS)


def quiet_user(window):
    yield 1500
    return (yield from browse(window, "Nothing else running", lambda: settled(window)))


def busy_user(window):
    context, names = window.context, cycle(reversed(benchmark_topics()))
    added = []

    def keep_busy():
        while len(context.cycles) < 2:
            name = f"{next(names)}{'!' * (len(added) // 20)}"
            context.write(lambda name=name: library_topic(context.workspace, name), added.append)
            count = len(added)
            while len(added) == count:
                yield 5
            context.run_topic(added[-1])
        if len(context.jobs) < 3:
            import_dropped(context, [corpus_file(3 * PAPERS)])

    yield 1500
    return (yield from browse(window, "Two cycles and an import", keep_busy))


def main():
    corpus_file(3 * PAPERS)
    figures = []
    for user in (quiet_user, busy_user):
        with large_notebook() as folder:
            figures.append(drive(folder, user))
    require(figures)


if __name__ == "__main__":
    main()
