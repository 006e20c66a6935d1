"""A small menu for the one thing that a command still needs to know."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from ckm_desktop.core.topic import Topic
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import MARGIN, Offer


def choose(over: QWidget, choices: Sequence[Offer]) -> None:
    """The only choice is taken without asking."""
    if len(choices) == 1:
        choices[0][1]()
        return
    menu = QMenu(over)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for text, handler in choices:
        menu.addAction(text.replace("&", "&&"), handler)
    menu.setActiveAction(menu.actions()[0])
    menu.popup(over.mapToGlobal(over.rect().adjusted(MARGIN, 2 * MARGIN, 0, 0).topLeft()))


def choose_topic(
    context: Context, over: QWidget, known: int | None, then: Callable[[Topic], object]
) -> None:
    """Asks only if no topic is `known`."""

    def offer(topics: list[Topic]) -> None:
        if fitting := [topic for topic in topics if known in (None, topic.id)]:
            choose(over, [(topic.name, partial(then, topic)) for topic in fitting])
        else:
            context.toast("This needs a topic; add one first.")

    context.read(over, context.notebook.topics.visible, offer, key="topics")
