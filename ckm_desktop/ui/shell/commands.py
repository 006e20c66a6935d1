"""The window's commands, declared once. The menus, the palette and the help come from here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

from PySide6.QtWidgets import QApplication, QWidget

from ckm_desktop.app.schedule import is_scheduled
from ckm_desktop.core.topic import Topic
from ckm_desktop.ui.base.actions import PageName, Tab, commands_in
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.folders import open_folder
from ckm_desktop.ui.shell.pages import PAGES, load
from ckm_desktop.ui.widgets.screens import show_message

_PALETTE = "Command Palette…"


@dataclass(frozen=True, slots=True)
class Spec:
    id: str
    label: str
    handler: Callable[[], object]
    shortcut: str = ""
    enabled: Callable[[], object] = lambda: True
    icon: str = ""


def command_table(
    context: Context,
    window: QWidget,
    navigation: list[Spec],
    topics: Callable[[], Iterable[Topic]],
    shown: Callable[[], Topic | None],
) -> dict[str, list[list[Spec]]]:
    """Each menu's groups of commands. `shown` gives the topic in view."""
    stack, folder = context.undo_stack, context.notebook.folder

    def of_topic(
        name: str,
        label: str,
        handler: Callable[[Context, Topic], object],
        shortcut: str = "",
        when: Callable[[Topic], bool] = lambda _: True,
        icon: str = "",
    ) -> Spec:
        return Spec(
            name,
            label,
            lambda: (topic := shown()) and handler(context, topic),
            shortcut,
            lambda: (topic := shown()) and when(topic),
            icon,
        )

    def dialog(name: str, *arguments: object) -> Callable[[], None]:
        return partial(_open, name, context, *arguments)

    def action(name: str) -> Callable[[], object]:
        return lambda: load(name)(context)

    def is_idle(topic: Topic) -> bool:
        return topic.id not in context.cycles

    def is_paused(topic: Topic) -> bool:
        return topic.paused

    def to_run() -> list[Topic]:
        return [topic for topic in topics() if is_scheduled(topic) and is_idle(topic)]

    def run_all() -> None:
        for topic in to_run():
            context.run_topic(topic)

    new_topic = dialog("topics.dialogs:NewTopicDialog")
    import_papers = action("library.adding:choose_and_import")
    backups = dialog("maintenance.dialogs:BackupsDialog")
    settings = dialog("settings.dialog:SettingsDialog")
    shortcuts = dialog("shell.palette:ShortcutsDialog", window)
    configure = partial(_open, "topics.dialogs:TopicSettingsDialog")
    edit_rules = partial(_open, "library.papers_tab:RulesDialog")
    palette = partial(_palette, context, window, topics)
    pages = [
        Spec(name.name.lower(), name.value, partial(context.show_page, name), page.shortcut)
        for name, page in PAGES.items()
    ]
    tabs = [
        of_topic(tab.name.lower(), tab.title(), partial(_show_tab, tab), f"Ctrl+{number}")
        for number, tab in enumerate(Tab, 1)
    ]
    return {
        "&File": [
            [
                Spec("new", "New Topic…", new_topic, "Ctrl+N", icon="plus"),
                Spec("add", "Add Paper by Id or Link…", dialog("library.adding:AddPaperDialog")),
                Spec("import", "Import Papers…", import_papers, "Ctrl+O"),
                Spec("sample", "Try the Sample", partial(_try_sample, context)),
            ],
            [
                Spec("backups", "Backups and Restore…", backups),
                Spec("export", "Export Notebook…", action("maintenance.dialogs:choose_and_export")),
                Spec("folder", "Open Notebook Folder", partial(open_folder, folder)),
            ],
            [
                Spec("model", "Choose a Model…", dialog("settings.model:ModelDialog")),
                Spec("settings", "Settings…", settings, "Ctrl+,", icon="gear"),
            ],
            [
                Spec("close", "Close Window", window.close, "Ctrl+W"),
                Spec("quit", "Quit", QApplication.exit, "Ctrl+Q"),
            ],
        ],
        "&Edit": [
            [
                Spec("undo", "Undo", context.undo, "Ctrl+Z", stack.canUndo),
                Spec("redo", "Redo", stack.redo, "Ctrl+Shift+Z; Ctrl+Y", stack.canRedo),
            ]
        ],
        "&Go": [
            [Spec("palette", _PALETTE, palette, "Ctrl+K"), *navigation],
            pages,
            tabs,
        ],
        "&Topic": [
            [
                of_topic("run", "Run Now", Context.run_topic, "F5", is_idle, "play"),
                Spec("run_all", "Run All Topics", run_all, "Shift+F5", to_run, "play"),
            ],
            [
                of_topic("configure", "Topic Settings…", configure),
                of_topic("rules", "Include and Exclude Rules…", edit_rules),
                of_topic("pause", "Pause Topic", _toggle_pause, when=is_scheduled),
                of_topic("resume", "Resume Topic", _toggle_pause, when=is_paused),
            ],
            [
                of_topic("trash", "Move Topic to Trash", _trash),
                Spec("restore", "Show Trash…", dialog("maintenance.dialogs:TrashDialog")),
            ],
        ],
        "&Help": [
            [
                Spec("keys", "Keyboard Shortcuts", shortcuts, "F1"),
                Spec("doctor", "Check Installation…", dialog("maintenance.dialogs:DoctorDialog")),
                Spec("about", "About CKM Desktop", partial(_about, context)),
            ]
        ],
    }


def _open(dialog: str, *arguments: object) -> None:
    load(dialog)(*arguments).show()


def _try_sample(context: Context) -> None:
    def install() -> Topic:
        from ckm_desktop.app.demo import sample_topic

        return sample_topic(context.workspace)

    def run(topic: Topic) -> None:
        context.run_topic(topic)
        context.show_topic(topic.id, Tab.HYPOTHESES)

    context.write(install, run)


def _palette(context: Context, window: QWidget, topics: Callable[[], Iterable[Topic]]) -> None:
    from ckm_desktop.ui.shell.palette import Choice, Palette

    usable = [c for c in commands_in(window) if c.isEnabled() and c.label != _PALETTE]
    usable.sort(key=lambda command: command.parent() is window)
    choices: list[Choice] = [(c.label, c.keys, c.trigger) for c in usable]
    choices += [(topic.name, "Topic", partial(context.show_topic, topic.id)) for topic in topics()]
    Palette(window, choices, partial(context.show_page, PageName.ASK)).show()


def _show_tab(tab: Tab, context: Context, topic: Topic) -> None:
    context.show_topic(topic.id, tab)


def _toggle_pause(context: Context, topic: Topic) -> None:
    from ckm_desktop.library.topics import pause_topic

    done = "Resumed" if topic.paused else "Paused"
    edit = partial(pause_topic, context.workspace, topic, paused=not topic.paused)
    context.edit(edit, toast=f"{done} “{topic.name}”.")


def _trash(context: Context, topic: Topic) -> None:
    from ckm_desktop.library.topics import trash_topic

    for running in context.jobs:
        if running.topic_id == topic.id:
            running.cancel()
    edit = partial(trash_topic, context.workspace, topic)
    context.edit(edit, toast=f"Moved “{topic.name}” to the trash.")


def _about(context: Context) -> None:
    show_message(
        context,
        f"CKM Desktop {version('ckm-desktop')}",
        "A research notebook that reads new papers and proposes testable hypotheses. "
        "Free software under the MIT licence, built with Qt.\n\n"
        f"Notebook: {context.notebook.folder}",
    )
