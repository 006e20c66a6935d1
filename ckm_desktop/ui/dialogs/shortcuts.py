"""The keys that work on the page in view, and those that work everywhere."""

from PySide6.QtWidgets import QWidget

from ckm_desktop.domain.text import escape_markdown
from ckm_desktop.ui.actions import commands_in
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.basics import row
from ckm_desktop.ui.widgets.markdown import MarkdownView

_LIST_KEYS = [
    ("Next or previous in a list", "J, K or the arrows"),
    ("Open", "Enter"),
    ("Back from a field or pane", "Esc"),
]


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
