"""Finding a command: the palette, and the list of keys."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import commands_in
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import GAP, column, named, row
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.screens import Dialog

Choice = tuple[str, str, Callable[[], object]]  # a label, a hint, and what it does

_ROWS = 11
_LIST_KEYS = [
    ("Next or previous in a list", "J, K or the arrows"),
    ("Open", "Enter"),
    ("Back from a field or pane", "Esc"),
]


class Palette(QDialog):
    def __init__(
        self, window: QWidget, choices: list[Choice], search: Callable[[str], object]
    ) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setObjectName("palette")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.matches: list[Choice] = []
        self._choices = choices
        self._search = search
        self.field = QLineEdit(placeholderText="Type a command, a topic, or words to search for")
        self.field.setAccessibleName("Command")
        self.field.textChanged.connect(self._filter)
        self._list = named(QTreeWidget(columnCount=2), "Matching commands")
        self._list.setHeaderHidden(True)
        self._list.setRootIsDecorated(False)
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.header().setStretchLastSection(False)
        self._list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._list.clicked.connect(self._run)
        self.setLayout(column(self.field, self._list, margin=GAP))
        line = self.fontMetrics().height()
        self.setFixedWidth(34 * line)
        self.move(window.geometry().center().x() - self.width() // 2, window.y() + 5 * line)
        self.field.setFocus()
        self.ensurePolished()
        self._filter("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._run()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self._select((self._list.currentIndex().row() + step) % len(self.matches))
        else:
            super().keyPressEvent(event)

    def _filter(self, text: str) -> None:
        words = text.casefold().split()

        def inside_words(choice: Choice) -> int:
            return sum(f" {word}" not in f" {choice[0].casefold()}" for word in words)

        found = (c for c in self._choices if all(word in c[0].casefold() for word in words))
        self.matches = sorted(found, key=inside_words)
        if words:
            self.matches.append((f"Search for “{text.strip()}”", "", lambda: self._search(text)))
        self._list.clear()
        for label, hint, _ in self.matches:
            item = QTreeWidgetItem(self._list, [label, hint])
            item.setForeground(1, theme.colours().of(theme.Tone.NEUTRAL))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._select(0)
        self._list.setFixedHeight(self._list.sizeHintForRow(0) * min(len(self.matches), _ROWS))
        self.adjustSize()

    def _select(self, position: int) -> None:
        self._list.setCurrentIndex(self._list.model().index(position, 0))

    def _run(self) -> None:
        self.accept()
        self.matches[self._list.currentIndex().row()][2]()


class ShortcutsDialog(Dialog):
    def __init__(self, context: Context, window: QWidget) -> None:
        super().__init__(context, "Keyboard Shortcuts")
        keyed = [command for command in commands_in(window) if command.keys]
        self.here = MarkdownView(context, "Keys of this page")
        self.everywhere = MarkdownView(context, "Keys that work everywhere")
        local = [(c.label, c.keys) for c in keyed if c.parent() is not window]
        self.here.set_markdown(_table("On this page", [*local, *_LIST_KEYS]))
        shared = [(c.label, c.keys) for c in keyed if c.parent() is window]
        self.everywhere.set_markdown(_table("Everywhere", shared))
        self.body.addLayout(row(self.here, self.everywhere))
        self.set_size(58, 50)


def _table(title: str, keys: list[tuple[str, str]]) -> str:
    lines = (
        f"| {escape_markdown(label.removesuffix('…'))} | {escape_markdown(key)} |"
        for label, key in dict.fromkeys(keys)
    )
    return "\n".join((f"## {title}", "", "| Command | Keys |", "|---|---|", *lines))
