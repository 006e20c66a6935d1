"""Today: the digest as one short list, beside the item in hand."""

from collections.abc import Container, Iterator
from functools import partial

from PySide6.QtWidgets import QStackedWidget

from ckm_desktop.app.today import (
    Digest,
    State,
    TopicChange,
    TopicNews,
    TopicStatus,
    change_facts,
    describe,
    digest_markdown,
    facts,
    gather_digest,
    mark_caught_up,
)
from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.core.knowledge import ChangeKind
from ckm_desktop.core.paper import Listed, Paper
from ckm_desktop.core.strings import counted, shorten
from ckm_desktop.cycle.briefing.documents import plain
from ckm_desktop.hypotheses.shortlist import Alert, dismiss_alert, overrule
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base.actions import Command, Tab, add_command, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.library.paper_pane import PaperPane
from ckm_desktop.ui.widgets.basics import (
    GAP,
    STRETCH,
    ElidedLabel,
    EmptyState,
    boxed,
    column,
    page_header,
    row,
    rule,
    split,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.screens import Page

_CHANGE_TONES = {
    ChangeKind.CONTRADICTED: Tone.BAD,
    ChangeKind.ANSWERED: Tone.GOOD,
    ChangeKind.CONFIRMED: Tone.GOOD,
    ChangeKind.NEW: Tone.ACCENT,
}
_JUMPS = ("Alerts", "Papers", "Changes", "Hypotheses")
_LONGEST_TOPIC = 26  # in a paper's row, where its reason follows
_UPDATING = "New papers, changes and hypotheses appear here as the update finds them."
_STATE_TONES = {State.FAILED: Tone.BAD, State.INCOMPLETE: Tone.WARNING, State.CAUGHT_UP: Tone.GOOD}


class TodayPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.digest: Digest | None = None
        self.list = CardList("Today's items", body_lines=2)
        self.pane = PaperPane(context)
        self.view = MarkdownView(context, "The item in hand")
        self.status = EmptyState()
        self.summary = ElidedLabel(role="muted")
        self.catch_up = add_command(self, "Mark Caught Up", self._catch_up, "M", icon="checks")
        self.export = add_command(self, "Export Digest…", self._export, "E", icon="export")
        self.open = add_command(self, "Open in Topic", self._open, icon="arrow-right")
        self.alert_commands = [
            add_command(self, "Confirm Match", partial(self._judge, True), "Y", icon="check"),
            add_command(self, "Reject Match", partial(self._judge, False), "N", icon="x"),
            add_command(self, "Dismiss Alert", self._dismiss_alert, "D", icon="bell-slash"),
        ]
        for command in self.alert_commands:
            command.setIconText(command.label.split()[0])
        self.jumps = {name: self._add_jump(name, key) for key, name in enumerate(_JUMPS, 1)}
        self.addActions(self.pane.commands)
        self.list.addActions([*self.pane.commands, *self.alert_commands, self.open])
        self._alert_buttons = boxed(row(*map(tool_button, self.alert_commands)))
        bar = row(tool_button(self.open), self._alert_buttons, STRETCH, margin=GAP)
        self._document = boxed(column(bar, rule(), self.view, gap=0))
        self._detail = QStackedWidget()
        for widget in (self.status, self.pane, self._document):
            self._detail.addWidget(widget)
        buttons = map(tool_button, (self.export, self.catch_up))
        header = page_header("Today", *buttons, summary=self.summary)
        links = (tool_button(jump, text=False) for jump in self.jumps.values())
        jumps = row(*links, STRETCH, margin=GAP, gap=2)
        jumps.addStrut(bar.sizeHint().height() - 2 * GAP)  # level with the bar beside it
        items = boxed(column(jumps, rule(), self.list, gap=0))
        items.setMinimumWidth(jumps.sizeHint().width() // 2)  # the buttons may be squeezed
        self.setLayout(column(header, split((items, 1), (self._detail, 1)), gap=0))
        self.setFocusProxy(self.list)
        self.list.current_changed.connect(self._show_item)
        self.list.opened.connect(self._open)
        self.pane.finished.connect(self.list.step)
        context.jobs_changed.connect(self.invalidate)

    @property
    def item(self) -> object:
        return self.list.current.value if self.list.current else None

    def refresh(self) -> None:
        self.context.read(self, partial(gather_digest, self.workspace), self._show)

    def _add_jump(self, name: str, key: int) -> Command:
        jump = partial(self.list.open_section, name)
        command = add_command(self, f"Go to {name}", jump, str(key))
        command.setIconText(name)
        return command

    def _show(self, found: Digest) -> None:
        # News arrives in stages, so the list returns to its top unless the user has moved down it
        # or may be reading a paper.
        unmoved = self.list.currentIndex().row() <= 1 and not isinstance(self.item, Listed)
        first_news = found.has_news and not (self.digest and self.digest.has_news)
        self.digest = found
        failures = sum(status.state is State.FAILED for status in found.statuses)
        failed = counted(failures, "failed update") if failures else ""
        self.summary.setText(" · ".join(filter(None, (failed, found.summary))))
        self.catch_up.setEnabled(found.has_news)
        self.list.set_rows(_rows(found, self.context.cycles), restart=unmoved or first_news)
        for name, command in self.jumps.items():
            command.setEnabled(any(each.id == name for each in self.list.rows))

    def _show_item(self) -> None:
        item, found = self.item, self.digest
        for command in self.alert_commands:
            command.setVisible(isinstance(item, Alert))
        self._alert_buttons.setVisible(isinstance(item, Alert))
        if isinstance(item, Listed):
            self.pane.show_paper(item.paper.id, item.topic_id)
            self._detail.setCurrentWidget(self.pane)
            return
        self.pane.show_paper(None)
        if found and isinstance(item, TopicStatus):
            self._show_status(found, item)
        elif found and isinstance(item, Alert | TopicNews | TopicChange | Hypothesis):
            self.view.set_markdown("\n\n".join(_blocks(found, item)))
            self._detail.setCurrentWidget(self._document)

    def _show_status(self, found: Digest, status: TopicStatus) -> None:
        topic = found.topics[status.topic_id]
        if topic.id in self.context.cycles:
            self.status.say("Updating", _UPDATING, ("Open Topic", self._open))
        elif status.needs_run:
            run = partial(self.context.run_topic, topic)
            self.status.say(status.state, status.why, ("Run Now", run))
        else:
            self.status.say(status.state, status.why, ("Open Topic", self._open))
        self._detail.setCurrentWidget(self.status)

    def _open(self) -> None:
        match self.item:
            case Listed(topic_id=topic_id, paper=paper):
                self.context.show_topic(topic_id, Tab.PAPERS, paper.id)
            case TopicNews(topic_id=topic_id, since=since):
                self.context.show_topic(topic_id, Tab.OVERVIEW, since)
            case TopicChange(topic_id=topic_id, change=change):
                self.context.show_claim(topic_id, change.claim.number)
            case (Hypothesis() as hypothesis) | Alert(hypothesis=hypothesis):
                self.context.show_topic(hypothesis.topic_id, Tab.HYPOTHESES, hypothesis.id)
            case TopicStatus(topic_id=topic_id):
                self.context.show_topic(topic_id)

    def _judge(self, confirmed: bool) -> None:
        if isinstance(alert := self.item, Alert):
            edit = partial(overrule, self.workspace, alert.match, confirmed)
            self.context.edit(edit, toast="Recorded as a hit." if confirmed else "Match rejected.")

    def _dismiss_alert(self) -> None:
        if isinstance(alert := self.item, Alert):
            self.context.edit(partial(dismiss_alert, self.workspace, alert), toast="Dismissed.")

    def _catch_up(self) -> None:
        if self.digest:
            self.context.edit(
                partial(mark_caught_up, self.workspace, self.digest),
                toast="Caught up. Unread papers and waiting cards stay in their topics.",
            )

    def _export(self) -> None:
        if found := self.digest:
            self.context.save_text(
                self, f"today {found.day}", ".md", partial(digest_markdown, found)
            )


def _link(paper: Paper) -> str:
    return paper_link(paper.title, paper.id)


def _blocks(found: Digest, item: Alert | TopicNews | TopicChange | Hypothesis) -> Iterator[str]:
    title, line, blocks = describe(found, item, _link)
    yield from (f"## {escape_markdown(title)}", f"###### {escape_markdown(line)}", *blocks)
    if isinstance(item, Alert):
        yield from ("### Abstract", escape_markdown(item.paper.abstract))


def _rows(found: Digest, running: Container[int]) -> Iterator[Row]:
    for section in found.sections:
        yield Row(section.name, section.title, meta=section.share, heading=True)
        yield from (_news_row(found, item) for item in section.items)
    if not found.statuses:
        return
    if found.sections:
        title = "Topics" if found.papers else "No new papers"
    else:
        failed = any(status.state is State.FAILED for status in found.statuses)
        title = "Topics" if failed else "Nothing new"
    yield Row("Topics", title, heading=True)
    yield from (_status_row(found, status, status.topic_id in running) for status in found.statuses)


def _news_row(found: Digest, item: Alert | Listed | TopicNews | TopicChange | Hypothesis) -> Row:
    match item:
        case Alert(hypothesis=hypothesis, paper=paper):
            return Row(
                ("alert", hypothesis.id, paper.id),
                paper.title,
                f"“{item.match.quote}”",
                facts(found, hypothesis.topic_id, known_date(paper)),
                (Tag(f"Overlaps {hypothesis.label}", Tone.WARNING),),
                value=item,
            )
        case Listed(paper=paper):
            topic = shorten(found.topics[item.topic_id].name, _LONGEST_TOPIC)
            meta = " · ".join(filter(None, (known_date(paper), topic, item.reason)))
            return Row(("paper", paper.id), paper.title, meta=meta, value=item)
        case TopicNews(point=point):
            key = ("news", item.topic_id, point)
            return Row(key, plain(point), meta=change_facts(found, item), value=item)
        case TopicChange(change=change):
            return Row(
                ("claim", item.topic_id, change.claim.number),
                change.claim.text,
                meta=change_facts(found, item),
                tags=(Tag(change.kind.capitalize(), _CHANGE_TONES[change.kind]),),
                value=item,
            )
        case Hypothesis(card=card):
            meta, tags = facts(found, item.topic_id, item.label), (Tag(card.trigger.label),)
            return Row(("card", item.id), card.heading, card.subheading, meta, tags, value=item)


def _status_row(found: Digest, status: TopicStatus, running: bool) -> Row:
    tag = Tag(status.state, _STATE_TONES.get(status.state, Tone.NEUTRAL))
    return Row(
        ("topic", status.topic_id),
        found.topics[status.topic_id].name,
        _UPDATING if running else status.why,
        tags=(Tag("Updating", Tone.ACCENT) if running else tag,),
        value=status,
    )
