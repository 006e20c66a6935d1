"""Remake the manual's pictures from the real window.

python -m docs.screenshots            those of the bundled sample, which needs no model
python -m docs.screenshots NOTEBOOK   those of a model's writing, from a copy of that folder
"""

import shutil
import sys
from collections import Counter
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage

from benchmarks.driving import drive, press, settled, until
from ckm_desktop.ui.base.actions import PageName, Place, Tab
from ckm_desktop.ui.base.theme import LIGHT

IMAGES = Path(__file__).with_name("images")
SIZE = (1180, 720)


def capture(window, place, name):
    window.go(place)
    yield from settled(window)
    yield 500
    window.toast.hide()
    in_256_colours(window.grab().toImage()).save(str(IMAGES / f"{name}.png"))


def in_256_colours(image):
    """Which makes the file less than half as large."""
    image = image.convertToFormat(QImage.Format.Format_ARGB32)
    palette = [QColor(colour).rgb() for colour in astuple(LIGHT)]  # however rarely they appear
    counts = Counter(image.constBits().cast("I"))
    palette += [rgb for rgb, _ in counts.most_common(256 - len(palette))]
    return image.convertToFormat(QImage.Format.Format_Indexed8, palette)


def reader_of_the_sample(window):
    window.resize(*SIZE)
    yield from settled(window)
    window.commands["sample"].trigger()
    yield from until(lambda: window.topics and window.context.idle)
    [topic_id] = window.topics
    for tab in (Tab.PAPERS, Tab.KNOWLEDGE):
        yield from capture(window, Place(topic_id, tab), tab.name.lower())
    window.go(Place(topic_id, Tab.HYPOTHESES))
    yield from settled(window)
    press(Qt.Key.Key_P)
    yield from settled(window)
    yield from capture(window, Place(PageName.PILOTS), "pilot")


def reader_with_a_model(window):
    """Shows the first topic on the day of its last run, when its cards were fresh."""
    context = window.context
    topics = context.notebook.topics.visible()
    topic_id = topics[0].id
    day = context.notebook.activity.cycles(topic_id)[0].day
    context.workspace.today = lambda: day
    context.cancelled_on.update({topic.id: day for topic in topics})  # so that no model is called
    window.resize(*SIZE)
    yield from settled(window)
    yield from capture(window, Place(topic_id, Tab.OVERVIEW), "overview")
    yield from capture(window, Place(topic_id, Tab.HYPOTHESES), "triage")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        if notebook := sys.argv[1:]:
            shutil.copytree(notebook[0], folder, dirs_exist_ok=True)
        drive(Path(folder), reader_with_a_model if notebook else reader_of_the_sample)
