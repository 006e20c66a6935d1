"""Remake the manual's pictures from the real window, on the bundled sample.

python -m docs.screenshots
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import Qt

from benchmarks.driving import drive, press, settled, until
from ckm_desktop.ui.base.actions import PageName, Place, Tab

IMAGES = Path(__file__).with_name("images")
SIZE = (1180, 720)


def capture(window, name):
    yield from settled(window)
    yield 500
    window.grab().save(str(IMAGES / f"{name}.png"))


def visit(window, place):
    window.go(place)
    yield from settled(window)


def reader_of_the_tutorial(window):
    window.resize(*SIZE)
    yield from settled(window)
    window.commands["sample"].trigger()
    yield from until(lambda: window.topics and window.context.idle)
    yield 8000  # until the notice of the finished run has gone
    [topic_id] = window.topics
    for tab in (Tab.PAPERS, Tab.KNOWLEDGE):
        yield from visit(window, Place(topic_id, tab))
        yield from capture(window, tab.name.lower())
    yield from visit(window, Place(topic_id, Tab.HYPOTHESES))
    yield from capture(window, "triage")
    press(Qt.Key.Key_P)
    yield 8000
    yield from visit(window, Place(PageName.PILOTS))
    yield from capture(window, "pilot")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        drive(Path(folder), reader_of_the_tutorial)
