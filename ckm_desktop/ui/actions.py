"""Commands. Menus, the palette and the shortcut help all list the actions made here."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from ckm_desktop.ui import icons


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
        command.setIcon(icons.icon(icon))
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
