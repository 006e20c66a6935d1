"""A topic's briefing, beside the quotations of the point in hand."""

from dataclasses import dataclass
from datetime import date
from functools import partial

from PySide6.QtCore import QDate, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QComboBox, QDateEdit, QMenu, QStackedWidget, QTextEdit, QToolButton

from ckm_desktop.core.briefing import Point, Voice
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.briefing.documents import quotations, section_blocks
from ckm_desktop.cycle.briefing.overview import Overview
from ckm_desktop.cycle.files import INDEX, NOTES_HEADING
from ckm_desktop.text.markdown import as_text, escape_markdown
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import add_command, local_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    STRETCH,
    EmptyState,
    boxed,
    column,
    label,
    named,
    row,
    rule,
    split,
    tool_button,
)
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.model_offer import ModelOffer
from ckm_desktop.ui.widgets.screens import TopicTab
from ckm_desktop.workspace import Workspace

_ABOUT = "The briefing tells the approaches, results, disagreements and open problems of a topic."
_INFERRED = "The inference is the model's own, drawn from these quotations. No paper states it."


@dataclass(frozen=True)
class BriefingPage:
    """What the tab shows, made off the UI thread."""

    overview: Overview
    windows: list[Window]  # all of them, for the timeline
    has_model: bool
    points: list[Point]
    markdown: str

    @classmethod
    def load(
        cls, workspace: Workspace, topic: Topic, window: int | None, since: date | None
    ) -> "BriefingPage | None":
        notebook = workspace.notebook
        if not (overview := Overview.load(notebook, topic, window, since)):
            return None
        points = [point for section in overview.sections for point in section.points]
        numbers = {id(point): number for number, point in enumerate(points)}

        def cite(point: Point, key: str) -> str:
            return local_link(overview.references[key], str(numbers[id(point)]))

        blocks = [f"###### {escape_markdown(overview.byline)}"]
        blocks += [block for each in overview.sections for block in section_blocks(each, cite)]
        if not overview.changes:
            blocks.insert(1, f"No paper that was read is from {overview.since} or later.")
        if index := notebook.files.of_topic(topic.id).get(INDEX):
            blocks += [NOTES_HEADING, index.notes] * bool(index.notes)
        has_model = workspace.settings.engine(Role.EXTRACT).provider is not Provider.BUILT_IN
        return cls(
            overview, notebook.windows.done(topic.id), has_model, points, "\n\n".join(blocks)
        )

    def evidence(self, point: Point) -> str:
        overview = self.overview
        blocks = [f"### {as_text(point.heading or 'What the papers say')}"]
        if point.said(Voice.INFERRED):
            blocks.append(f"###### {_INFERRED}")
        blocks += quotations(point, overview.papers, _link, overview.references)
        return "\n\n".join(blocks)


def _day_picker(name: str) -> QDateEdit:
    picker = named(QDateEdit(), name)
    picker.setCalendarPopup(True)
    picker.setDisplayFormat("yyyy-MM-dd")
    picker.setKeyboardTracking(False)
    calendar = picker.calendarWidget()
    line = picker.fontMetrics().height()
    calendar.setMinimumSize(19 * line, 16 * line)  # Qt's own size cuts the sixth week
    for day in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
        calendar.setWeekdayTextFormat(day, QTextCharFormat())  # not red
    for step, icon in (("prevmonth", "caret-left"), ("nextmonth", "caret-right")):
        if arrow := calendar.findChild(QToolButton, f"qt_calendar_{step}"):
            arrow.setIcon(theme.icon(icon))
    return picker


class OverviewTab(TopicTab):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self._loaded: BriefingPage | None = None
        self._point: Point | None = None  # whose quotations are open
        self._since: date | None = None  # until the user picks a day, it follows the windows
        self._rewriting = False

        self.timeline = named(QComboBox(), "Briefing as of")
        self.timeline.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.timeline.activated.connect(self._choose_version)
        self.since = _day_picker("Changes since")
        self.since.dateChanged.connect(self._choose_day)
        self.page = MarkdownView(context, "Briefing")
        self.page.followed.connect(self._follow)
        self.evidence = MarkdownView(context, "Quotations")

        add_command(self, "Next Point", partial(self._step, 1), "]")
        add_command(self, "Previous Point", partial(self._step, -1), "[")
        self.rewrite = add_command(
            self, "Rewrite Briefing", self._rewrite, "W", icon="pencil-simple"
        )
        self.rewrite.setIconText("Rewrite")
        self._rewrite_button = tool_button(self.rewrite)
        bar = row(
            label("Changes since", "muted"),
            self.since,
            label("As of", "muted"),
            self.timeline,
            STRETCH,
            self._rewrite_button,
            self._export_button(),
            margin=(MARGIN, GAP, GAP, GAP),
        )
        offer = ModelOffer(
            context, "explain these papers and find where they disagree", Role.EXTRACT
        )
        offer.setContentsMargins(MARGIN, 0, 0, GAP // 2)
        panes = split((self.page, 63), (self.evidence, 37))
        self._stack = QStackedWidget()
        self._stack.addWidget(boxed(column(bar, offer, rule(), panes, gap=0)))
        self._empty = EmptyState()
        self._stack.addWidget(self._empty)
        self.setLayout(column(self._stack))
        self.setFocusProxy(self.page)

    def refresh(self) -> None:
        window = self.timeline.currentData()
        load = partial(BriefingPage.load, self.workspace, self.topic, window, self._since)
        self.context.read(self, load, self._fill)

    def reveal(self, item: object) -> None:
        """A date asks for what has changed since that day."""
        if isinstance(item, date):
            self.timeline.setCurrentIndex(0)
            self._since = item
            self.refresh()

    def _export_button(self) -> QToolButton:
        made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        made.setIcon(theme.icon("export"))
        made.setToolTip("Export the briefing")
        menu = QMenu(made)
        for name, suffix, key in (("Markdown", ".md", "E"), ("LaTeX", ".tex", "Shift+E")):
            export = partial(self._export, suffix)
            menu.addAction(add_command(self, f"Export Briefing as {name}…", export, key))
        made.setMenu(menu)
        return named(made, "Export the briefing")

    def _fill(self, loaded: BriefingPage | None) -> None:
        self._loaded = loaded
        self._stack.setCurrentIndex(0 if loaded else 1)
        self.setFocusProxy(self.page if loaded else self._empty)
        if loaded is None:
            if self.topic.id in self.context.cycles:
                self._empty.say("Reading the first papers", _ABOUT)
            else:
                run = ("Run Now", partial(self.context.run_topic, self.topic))
                self._empty.say("Nothing read yet", _ABOUT, run)
            return
        chosen = self.timeline.currentData()
        self.timeline.clear()
        self.timeline.addItem("Now", None)
        for window in loaded.windows[-2::-1]:
            self.timeline.addItem(str(window.span.end), window.number)
        self.timeline.setCurrentIndex(max(0, self.timeline.findData(chosen)))
        if not self.since.hasFocus():
            since = loaded.overview.since
            with QSignalBlocker(self.since):
                self.since.setDate(QDate(since.year, since.month, since.day))
        busy = self._rewriting or self.topic.id in self.context.cycles
        self._rewrite_button.setVisible(loaded.has_model)
        self.rewrite.setEnabled(loaded.has_model and not busy)
        self.page.set_markdown(loaded.markdown, keep_scroll=True)
        stays = self._point is not None and self._point in loaded.points
        self._open(loaded.points.index(self._point) if self._point and stays else 0, scroll=False)

    def _choose_version(self) -> None:
        self._since = None
        self.refresh()

    def _choose_day(self, day: QDate) -> None:
        self._since = date(day.year(), day.month(), day.day())
        self.refresh()

    def _follow(self, name: str) -> None:
        if name.isdecimal():
            self._open(int(name), scroll=False)

    def _step(self, offset: int) -> None:
        if self._loaded and self._point:
            points = self._loaded.points
            self._open((points.index(self._point) + offset) % len(points), scroll=True)

    def _open(self, number: int, *, scroll: bool) -> None:
        loaded = self._loaded
        self._point = loaded.points[number] if loaded and number < len(loaded.points) else None
        self.evidence.set_markdown(loaded.evidence(self._point) if loaded and self._point else "")
        marks = []
        for cursor in self.page.local_links(str(number)):
            mark = QTextEdit.ExtraSelection()
            mark.cursor = cursor
            mark.format.setBackground(QColor(theme.colours().selected))
            marks.append(mark)
        self.page.setExtraSelections(marks)
        if scroll and marks:
            for position in (marks[-1].cursor.selectionEnd(), marks[0].cursor.block().position()):
                caret = QTextCursor(self.page.document())
                caret.setPosition(position)
                self.page.setTextCursor(caret)

    def _rewrite(self) -> None:
        workspace, topic = self.workspace, self.topic

        def write(job: Job) -> None:
            from ckm_desktop.cycle.running import rewrite_briefing

            rewrite_briefing(workspace, topic, job)

        self._rewriting = True
        self.rewrite.setEnabled(False)
        self.timeline.setCurrentIndex(0)
        title = f"Write the briefing of “{topic.name}”"
        running = self.context.start(title, write, topic_id=topic.id)
        running.finished.connect(self._rewritten)

    def _rewritten(self) -> None:
        self._rewriting = False
        self.invalidate()

    def _export(self, suffix: str) -> None:
        if not (loaded := self._loaded):
            return
        if not (chosen := self.context.ask_where_to_save(self, self.topic.name, suffix)):
            return
        path = chosen if chosen.suffix == suffix else chosen.with_name(chosen.name + suffix)

        def save() -> None:
            from ckm_desktop.cycle.briefing.export import save_document

            save_document(loaded.overview, path, quotes=True)

        self.context.write(save, lambda _: self.context.say_saved(path), announce=False)


def _link(paper: Paper) -> str:
    return paper_link(paper.title, paper.id)
