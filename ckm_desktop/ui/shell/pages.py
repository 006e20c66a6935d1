"""The window's pages: the class behind each, a topic's page with its tabs, and the welcome."""

from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QLabel,
    QMenu,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QWidget,
)

from ckm_desktop.core.topic import Activity, JobOutcome, Topic, TopicKind
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import Command, PageName, Tab
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import (
    MARGIN,
    STRETCH,
    ElidedLabel,
    Notice,
    boxed,
    button,
    column,
    label,
    named,
    row,
    rule,
    scrolling,
    tool_button,
)
from ckm_desktop.ui.widgets.screens import Page, TopicTab
from ckm_desktop.ui.widgets.status import JobProgress

_WELCOME_WIDTH_IN_CHARACTERS = 116


class PageSpec(NamedTuple):
    class_name: str  # for `load`
    icon: str
    shortcut: str


PAGES = {
    PageName.TODAY: PageSpec("shell.today:TodayPage", "sun", "Ctrl+Shift+T"),
    PageName.ASK: PageSpec("ask.page:AskPage", "magnifying-glass", "Ctrl+F"),
    PageName.PILOTS: PageSpec("hypotheses.pilots:PilotsPage", "flask", "Ctrl+Shift+P"),
    PageName.COMPARE: PageSpec("record.compare:ComparePage", "chart-bar", "Ctrl+Shift+M"),
    PageName.LIBRARY: PageSpec("library.page:LibraryPage", "books", "Ctrl+Shift+L"),
    PageName.ACTIVITY: PageSpec("maintenance.activity:ActivityPage", "activity", "Ctrl+Shift+A"),
}
TABS = {
    Tab.OVERVIEW: "topics.overview_tab:OverviewTab",
    Tab.PAPERS: "library.papers_tab:PapersTab",
    Tab.KNOWLEDGE: "topics.knowledge_tab:KnowledgeTab",
    Tab.HYPOTHESES: "hypotheses.tab:HypothesesTab",
    Tab.FORECASTS: "explore.forecasts:ForecastsTab",
    Tab.INSIGHTS: "explore.insights:InsightsTab",
    Tab.TRACK_RECORD: "record.track_record:TrackRecordTab",
}


def load(name: str) -> Any:
    """Import "module:name" from `ui`. Screens load on first use, to keep the start quick."""
    return resolve_name(f"ckm_desktop.ui.{name}")


class TopicPage(Page):
    def __init__(self, context: Context, topic: Topic, commands: list[Command]) -> None:
        """The first command gets a button, and the others a menu."""
        super().__init__(context)
        self.topic = topic
        self.tabs: dict[Tab, TopicTab] = {}
        self.title = ElidedLabel(topic.name, "title")
        self.status = ElidedLabel(role="muted")
        self.failure = Notice("error")
        self.failure.setContentsMargins(MARGIN, 4, MARGIN, 0)
        self.progress = JobProgress()
        self._run = tool_button(commands[0])
        self._bar = named(QTabBar(expanding=False), "Views of the topic")
        self._bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for tab in Tab:
            self._bar.addTab(tab.value)
        self._bar.currentChanged.connect(self._switch)
        self._stack = QStackedWidget()
        controls = (self.progress, self._run, _menu_button(commands[1:]))
        heading = row(self.title, *controls, margin=(MARGIN, 10, MARGIN - 6, 0), stretch=(3, 2))
        heading.addStrut(self.progress.sizeHint().height())
        tabs = row(self._bar, self.status, margin=(MARGIN - 12, 0, MARGIN, 0), stretch=(0, 1))
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(column(heading, self.failure, tabs, rule(), self._stack, gap=0))
        context.jobs_changed.connect(self._follow_cycle)
        self._follow_cycle()

    @property
    def tab(self) -> Tab:
        return list(Tab)[self._bar.currentIndex()]

    def show_tab(self, tab: Tab) -> TopicTab:
        if tab not in self.tabs:
            self.tabs[tab] = load(TABS[tab])(self.context, self.topic)
            self._stack.addWidget(self.tabs[tab])
        with QSignalBlocker(self._bar):
            self._bar.setCurrentIndex(list(Tab).index(tab))
        self._stack.setCurrentWidget(self.tabs[tab])
        self.setFocusProxy(self.tabs[tab])
        return self.tabs[tab]

    def set_topic(self, topic: Topic) -> None:
        if topic != self.topic:
            self.topic = topic
            self.title.setText(topic.name)
            for tab in self.tabs.values():
                tab.topic = topic
                tab.invalidate()
            self.invalidate()

    def refresh(self) -> None:
        self.context.read(self, partial(self.notebook.activity.cycles, self.topic.id), self._show)

    def _show(self, cycles: list[Activity]) -> None:
        topic = self.topic
        done = [cycle.day for cycle in cycles if cycle.outcome is JobOutcome.DONE]
        if topic.kind is TopicKind.SAMPLE:
            rhythm = "Bundled sample"
        else:
            rhythm = "Paused" if topic.paused else topic.schedule.capitalize()
        self.status.setText(f"{rhythm} · {f'updated {done[0]}' if done else 'not updated yet'}")
        failed = bool(cycles) and cycles[0].outcome is JobOutcome.FAILED
        retrying = topic.id in self.context.cycles
        self.failure.say(
            f"The last update failed. {cycles[0].reason}" if failed and not retrying else ""
        )

    def _switch(self) -> None:
        shown = self.show_tab(self.tab)
        if not self._bar.hasFocus():
            shown.setFocus()

    def _follow_cycle(self) -> None:
        running = self.context.cycles.get(self.topic.id)
        if self._run.isHidden() != (running is not None):
            self._run.setHidden(running is not None)
            for tab in self.tabs.values():
                tab.invalidate()
        if running:
            self.failure.hide()
            self.progress.follow(running)


def _menu_button(commands: list[Command]) -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setIcon(theme.icon("dots-three-bold"))
    made.setAccessibleName("More for this topic")
    made.setToolTip("Topic settings, rules and more")
    menu = QMenu(made)
    menu.addActions(commands)
    made.setMenu(menu)
    return made


class WelcomePage(QWidget):
    """What the window shows until there is a topic."""

    def __init__(self, context: Context, track: Command, sample: Command, bring: Command) -> None:
        super().__init__()
        self._context = context
        self.model_step: Any = None
        logo = QLabel()
        logo.setPixmap(theme.application_icon().pixmap(48, 48))
        lead = label(
            "It reads the new papers in your field, keeps what they show as claims you can trace, "
            "and proposes hypotheses that you could test in a day. Your notebook stays on this "
            "computer.",
            "muted",
            wrap=True,
        )
        words = column(label("Welcome to CKM Desktop", "title"), lead, gap=2)
        header = row(logo, words, gap=MARGIN, stretch=(0, 1))
        self._step_panel = column(margin=MARGIN)
        self.track = button(track.label, track.trigger, primary=True)
        self.sample = button(sample.label, sample.trigger)
        choices = row(
            _choice(
                "Track a topic",
                "Name a research topic, check the papers that match it, and follow it daily.",
                self.track,
            ),
            _choice(
                "See it work first",
                "Run the whole loop on 100 bundled papers about RLHF, with nothing to fetch.",
                self.sample,
            ),
            _choice(
                "Bring your library",
                "Import BibTeX, RIS, CSL-JSON or Zotero CSV, and seed a topic from it.",
                button(bring.label, bring.trigger),
            ),
            gap=12,
        )
        first = column(label("Choose a model", "heading"), boxed(self._step_panel, panel=True))
        second = column(label("Start", "heading"), choices)
        middle = boxed(column(STRETCH, header, first, second, STRETCH, gap=MARGIN))
        middle.setMaximumWidth(self.fontMetrics().averageCharWidth() * _WELCOME_WIDTH_IN_CHARACTERS)
        self.setLayout(column(scrolling(row(middle, margin=(2 * MARGIN, 0, 2 * MARGIN, 0)))))
        self.setFocusProxy(self.track)

    def showEvent(self, event: QShowEvent) -> None:
        """The step loads slowly, and only a new notebook needs it."""
        if self.model_step is None:
            self._context.read(self, partial(load, "settings.model:ModelStep"), self._add_step)

    def _add_step(self, kind: Any) -> None:
        self.model_step = kind(self._context)
        self.model_step.fold_once_decided()
        self.model_step.chosen.connect(self.track.setFocus)
        self._step_panel.addWidget(self.model_step)


def _choice(title: str, text: str, control: QWidget) -> QFrame:
    parts = (label(title, "strong"), label(text, "muted", wrap=True), STRETCH, control)
    panel = boxed(column(*parts, margin=MARGIN), panel=True)
    panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return panel
