"""Commands, the places where the window can go, and the links that lead there."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import quote

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base import theme


class Command(QAction):
    @property
    def label(self) -> str:
        return self.text().replace("&&", "&")

    @property
    def keys(self) -> str:
        return self.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


def add_command(
    scope: QWidget,
    label: str,
    handler: Callable[[], object],
    shortcut: str = "",
    *,
    icon: str = "",
) -> Command:
    """The shortcut works while the focus is inside `scope` and not in a text field."""
    command = Command(label.replace("&", "&&"), scope)
    if shortcut:
        command.setShortcuts(QKeySequence.listFromString(shortcut))
    if not scope.inherits("QMainWindow"):
        command.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    if icon:
        command.setIcon(theme.icon(icon))
    if command.keys:
        command.setToolTip(f"{label} ({command.keys})")
    command.triggered.connect(lambda: handler())
    scope.addAction(command)
    return command


def commands_in(window: QWidget) -> list[Command]:
    """The commands of everything that the window now shows."""
    return [
        command
        for command in window.findChildren(Command)
        if isinstance(scope := command.parent(), QWidget)
        and scope.window() is window
        and scope.isVisibleTo(window)
        and command.isVisible()
    ]


class PageName(StrEnum):
    TODAY = "Today"
    ASK = "Ask"
    PILOTS = "Pilots"
    COMPARE = "Compare topics"
    LIBRARY = "Library"
    ACTIVITY = "Activity"


class Tab(StrEnum):
    OVERVIEW = "Overview"
    PAPERS = "Papers"
    KNOWLEDGE = "Knowledge"
    HYPOTHESES = "Hypotheses"
    FORECASTS = "Forecasts"
    INSIGHTS = "Insights"
    TRACK_RECORD = "Track record"


@dataclass(frozen=True, slots=True)
class Place:
    page: PageName | int  # a number is a topic's id
    tab: Tab | None = None
    item: object = None  # handed to the page's `reveal`


def paper_link(text: str, paper_id: str) -> str:
    return _link(text, "paper", paper_id)


def claim_link(text: str, topic_id: int, number: int) -> str:
    return _link(text, "claim", f"{topic_id}-{number}")


def hypothesis_link(text: str, hypothesis_id: int) -> str:
    return _link(text, "hypothesis", str(hypothesis_id))


def local_link(text: str, name: str) -> str:
    """A link that makes its Markdown view emit `followed(name)`."""
    return _link(text, "local", name)


def _link(text: str, kind: str, key: str) -> str:
    return f"[{escape_markdown(text)}](ckm:{kind}/{quote(key, safe='')})"
