"""A topic's hypotheses: the ranked cards, the full card and the five-step checklist."""

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QStackedWidget

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import CARD_FIELDS, SCORES, Hypothesis, Status, Trigger
from ckm_desktop.core.topic import Topic
from ckm_desktop.hypotheses import edits
from ckm_desktop.hypotheses.own import add_own
from ckm_desktop.hypotheses.triage import DECISION, PILOT, SOURCES, is_decided
from ckm_desktop.library.adding import split_references
from ckm_desktop.ui.base.actions import add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.hypotheses.cards import (
    JUDGE,
    REFINE,
    REVISE,
    CardListing,
    CardPage,
    Filters,
    card_markdown,
    card_page,
    export_plan,
    listing,
)
from ckm_desktop.ui.hypotheses.checklist import Checklist
from ckm_desktop.ui.widgets.basics import (
    GAP,
    STRETCH,
    EmptyState,
    Form,
    boxed,
    button,
    choice,
    column,
    label,
    row,
    rule,
    split,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.drafts import GrowingText, SavedText
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.model_offer import ModelOffer
from ckm_desktop.ui.widgets.screens import Dialog, TopicTab

_HINTS = {SOURCES: "Space scrolls", PILOT: "E edits"}


class HypothesesTab(TopicTab):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self._cards: dict[int, Hypothesis] = {}
        self._wanted: object = None
        self._restart = False
        self._opened_on: Hypothesis | None = None  # the best card when the list last started over
        self._arriving = True  # the user has just come, or is watching the first cards come in
        self.filters = Filters()
        self.list = CardList("Hypotheses", title_lines=3, body_lines=1)
        self.card = MarkdownView(context, "Hypothesis")
        self.notes = SavedText(context, "Your notes", "Your notes (N)", most=5)
        self.empty = EmptyState()
        self._add_commands()
        reading = boxed(column(self.card, rule(), column(self.notes, margin=GAP), gap=0))
        self._side = column()
        self._body = QStackedWidget()
        self._body.addWidget(split((self.list, 29), (reading, 35), (boxed(self._side), 36)))
        self._body.addWidget(self.empty)
        add = add_command(self, "Add Hypothesis…", self._add, "A", icon="plus")
        more = add_command(self, "More Hypotheses…", self._ask_for_more, "M", icon="lightbulb")
        more.setIconText("Propose…")
        bar = row(self.filters, tool_button(more), tool_button(add), margin=GAP)
        offer = row(ModelOffer(context, "write full hypotheses"), margin=(GAP, 0, GAP, GAP // 2))
        self.setLayout(column(bar, offer, rule(), self._body, gap=0))
        self.setFocusProxy(self.list)
        self.filters.changed.connect(self._filter)
        self.filters.words.returnPressed.connect(self.list.setFocus)
        self.list.current_changed.connect(self._show)
        links = {REVISE: self._revise, REFINE: self._refine, JUDGE: self._judge}
        self.card.followed.connect(lambda name: links[name]())
        # The checklist is slow to build, and a delay lets the tab be painted first.
        QTimer.singleShot(1, self, lambda: self.checklist)

    @cached_property
    def checklist(self) -> Checklist:
        """Built in a turn of the event loop of its own, and hidden until there is a card."""
        checklist = Checklist(self.context, self)
        self._add_buttons(checklist)
        checklist.opened.connect(self._offer)
        checklist.decision.confirmed.connect(self._discard)
        checklist.hide()
        self._side.addWidget(checklist)
        return checklist

    @property
    def current(self) -> Hypothesis | None:
        return self.list.current.value if self.list.current else None

    def refresh(self) -> None:
        read = partial(listing, self.workspace, self.topic.id, self.filters.chosen)
        self.context.read(self, read, self._fill)
        self._read_details()

    def showEvent(self, event: QShowEvent) -> None:
        self._arriving |= self._stale and not event.spontaneous()
        super().showEvent(event)

    def reveal(self, item: object) -> None:
        self._wanted = item
        self.refresh()

    def _add_commands(self) -> None:
        # Enter and Space belong to the list alone: elsewhere they press a link or a button.
        add_command(self.list, "Read On", partial(self._scroll, 1), "Space")
        add_command(self.list, "Read Back", partial(self._scroll, -1), "Shift+Space")
        add_command(self.list, "Next Step", lambda: self.checklist.advance(), "Return; Enter")
        self.list.addActions(
            [
                add_command(self, "Promote Hypothesis", self._promote, "P"),
                add_command(self, "Discard Hypothesis…", self._ask_reason, "D"),
                add_command(self, "Reopen Hypothesis", self._reopen, "R"),
                add_command(self, "Refine Hypothesis…", self._refine, "F"),
                add_command(self, "Export Pilot Plan…", self._export, "X"),
            ]
        )
        add_command(self, "Revise Hypothesis", self._revise, "V")
        add_command(self, "Judge Novelty", self._judge)
        add_command(self, "Edit Notes", self.notes.setFocus, "N")
        add_command(self, "Filter Hypotheses", self.filters.words.setFocus, "/")

    def _add_buttons(self, checklist: Checklist) -> None:
        self._hint = label(role="muted")
        self._discard_button = button("Discard (D)", self._press_discard)
        self._reopen_button = button("Reopen (R)", self._reopen)
        self._next_button = button("Next Step (Enter)", checklist.advance, primary=True)
        self._promote_button = button("Promote (P)", self._promote, primary=True)
        self._export_button = button("Export Plan… (X)", self._export, primary=True)
        before = (self._discard_button, self._reopen_button)
        after = (self._next_button, self._promote_button, self._export_button)
        checklist.footer.addLayout(row(*before, STRETCH, self._hint, *after))
        for each in (*before, *after):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def _offer(self) -> None:
        """Show the buttons that suit the card and its open step."""
        if (hypothesis := self.current) is None:
            return
        step, status, decided = self.checklist.step, hypothesis.status, is_decided(hypothesis)
        self._discard_button.setVisible(not decided)
        self._reopen_button.setVisible(decided)
        self._next_button.setVisible(step != DECISION)
        self._promote_button.setVisible(step == DECISION and status is not Status.PROMOTED)
        self._export_button.setVisible(step == DECISION and status is Status.PROMOTED)
        self._hint.setText(_HINTS.get(step, ""))

    def _filter(self) -> None:
        self._restart = True
        self.refresh()

    def _fill(self, found: CardListing) -> None:
        decided = {key for key, card in self._cards.items() if is_decided(card)}
        undone = [
            key for key, card in found.cards.items() if key in decided and not is_decided(card)
        ]
        self._cards = found.cards
        if self._wanted in found.cards and all(each.id != self._wanted for each in found.rows):
            self.filters.show_all()
            return
        wanted = self._wanted or next(iter(undone), None)
        restart = self._restart or (self._arriving and not self._has_begun())
        self.list.set_rows(found.rows, restart=restart)
        if restart:
            self._opened_on = self.current
        watching = self._arriving and self.topic.id in self.context.cycles
        self._arriving = watching or not found.rows
        if any(each.id == wanted for each in found.rows):
            self.list.select(wanted)
        self._wanted, self._restart = None, False
        self._say_why_empty()

    def _has_begun(self) -> bool:
        """Whether the user has chosen, scrolled or worked on a card, which must then stay."""
        if self.current is None:
            return False
        reading = self.card.verticalScrollBar().value() > 0 or self.notes.hasFocus()
        return reading or self.checklist.step > 1 or self.current != self._opened_on

    def _say_why_empty(self) -> None:
        if self._cards:
            self.empty.say(
                "No cards to show",
                "The filters above hide all of this topic's hypotheses.",
                ("Show All Cards", self.filters.show_all),
            )
        elif self.topic.id in self.context.cycles:
            self.empty.say(
                "Reading the papers",
                "The first hypotheses appear here soon. You can use the rest of the app meanwhile.",
            )
        else:
            self.empty.say(
                "No hypotheses yet",
                "They are proposed as the topic reads new papers; if it finds too few, widen its "
                "query in Topic Settings. You can also add your own.",
                ("Run Now", lambda: self.context.run_topic(self.topic)),
            )
        had_keyboard = self._body.isAncestorOf(self.focusWidget() or self)
        if self._body.currentIndex() != (page := 0 if self.list.rows else 1):
            self._body.setCurrentIndex(page)
            self.setFocusProxy(self.list if self.list.rows else self.empty)
            if had_keyboard:
                self.setFocus()

    def _show(self, current: Row | None) -> None:
        if current is None:
            return
        hypothesis, before = current.value, self.checklist.hypothesis
        save = partial(edits.set_notes, self.workspace, hypothesis.id)
        self.notes.show_stored(hypothesis.id, hypothesis.triage.notes, save)
        self.checklist.show_card(hypothesis)
        self.checklist.show()
        if before is None or before.id != hypothesis.id:
            self.card.verticalScrollBar().setValue(0)
            self._read_details()

    def _read_details(self) -> None:
        if hypothesis := self.current:
            read = partial(card_page, self.workspace, hypothesis.id)
            self.context.read(self, read, self._show_details, key="details")

    def _show_details(self, shown: CardPage) -> None:
        self.card.set_markdown(card_markdown(shown), keep_scroll=True)
        self.checklist.show_details(shown.details)

    def _scroll(self, pages: int) -> None:
        view = self.checklist.sources.paper if self.checklist.step == SOURCES else self.card
        bar = view.verticalScrollBar()
        bar.setValue(bar.value() + pages * bar.pageStep() * 4 // 5)

    def _promote(self) -> None:
        if (hypothesis := self.current) and hypothesis.status is not Status.PROMOTED:
            promote = partial(edits.promote, self.workspace, hypothesis.id)
            self._decide(promote, f"Promoted {hypothesis.label}; it is queued under Pilots.")

    def _ask_reason(self) -> None:
        if (hypothesis := self.current) and is_decided(hypothesis):
            self.context.toast(
                f"{hypothesis.label} is {hypothesis.status}; reopen it first, with R."
            )
        elif hypothesis:
            self.checklist.open_step(DECISION)
            self.checklist.decision.reason.setFocus()

    def _press_discard(self) -> None:
        if self.checklist.step == DECISION:
            self._discard()
        else:
            self._ask_reason()

    def _discard(self) -> None:
        if hypothesis := self.current:
            reason = self.checklist.decision.reason.text()
            discard = partial(edits.discard, self.workspace, hypothesis.id, reason)
            self._decide(discard, f"Discarded {hypothesis.label}.")

    def _decide(self, decision: Callable[[], Edit], toast: str) -> None:
        """Record the decision, and move at once to the next card that needs one."""
        self.list.setFocus()  # which saves any field being typed in, before the decision
        self.context.edit(decision, toast=toast)
        rows, at = self.list.rows, self.list.currentIndex().row()
        onward = (each for each in rows[at + 1 :] + rows[:at] if each.value.status is Status.NEW)
        # A receded card comes up only when no fresh one is left.
        if following := min(onward, key=lambda each: each.dimmed, default=None):
            self.list.select(following.id)
        else:
            self.checklist.open_step(DECISION)

    def _reopen(self) -> None:
        if (hypothesis := self.current) and hypothesis.status is not Status.NEW:
            self.context.edit(partial(edits.reopen, self.workspace, hypothesis.id))

    def _export(self) -> None:
        if hypothesis := self.current:
            export_plan(self.context, self, hypothesis)

    def _add(self) -> None:
        dialog = NewHypothesisDialog(self.context, self.topic)
        dialog.added.connect(self.reveal)
        dialog.show()

    def _ask_for_more(self) -> None:
        from ckm_desktop.ui.hypotheses.requests import MoreDialog

        dialog = MoreDialog(self.context, self.topic)
        dialog.added.connect(self.reveal)
        dialog.show()

    def _refine(self) -> None:
        from ckm_desktop.ui.hypotheses.requests import RefineDialog

        if hypothesis := self.current:
            dialog = RefineDialog(self.context, hypothesis)
            dialog.added.connect(self.reveal)
            dialog.show()

    def _revise(self) -> None:
        from ckm_desktop.evaluation.revision import revise

        if hypothesis := self.current:
            work = partial(revise, self.workspace, hypothesis)
            title = f"Revise {hypothesis.label}"
            self.context.start(title, work, self._show_revision, topic_id=self.topic.id)

    def _show_revision(self, revision: Hypothesis) -> None:
        self.reveal(revision.id)

    def _judge(self) -> None:
        from ckm_desktop.evaluation.judges import judge_novelty

        if hypothesis := self.current:
            work = partial(judge_novelty, self.workspace, hypothesis)
            title = f"Judge the novelty of {hypothesis.label}"
            self.context.start(title, work, topic_id=self.topic.id)


class NewHypothesisDialog(Dialog):
    added = Signal(int)  # the hypothesis's id

    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, "Add Hypothesis", subject=topic.id)
        self._topic = topic
        form = Form()
        self.texts = {"statement": GrowingText("Statement", "What you predict", least=2, most=4)}
        optional = {"title": "Title", "rationale": "Rationale", **CARD_FIELDS}
        self.texts |= {name: GrowingText(title, most=2) for name, title in optional.items()}
        for text in self.texts.values():
            form.add(text.accessibleName(), text)
        self.sources = QLineEdit(placeholderText="arXiv ids, links or DOIs, with spaces between")
        form.add("Sources", self.sources)
        triggers = [each.label for each in Trigger]
        self.trigger = choice("Trigger", triggers, Trigger.INCREMENTAL.label)
        form.add("Trigger", row(self.trigger, STRETCH))
        self.scores = {name: choice(name.title(), ["None", *"12345"]) for name in SCORES}
        scores = row()
        for name, score in self.scores.items():
            scores.addLayout(row(label(name.title(), "muted"), score))
        scores.addStretch()
        form.add("Scores out of 5", scores)
        about = (
            "Only the statement is needed. The card is frozen with today's date, "
            "and new papers are checked against it."
        )
        self.body.addWidget(label(about, "muted", wrap=True))
        self.body.addLayout(form)
        self.body.addStretch()
        self._primary = self.add_primary("Add", self._add)
        add_command(self, "Add", self._primary.click, "Ctrl+Return")
        self.set_size(52, 42)

    def _add(self) -> None:
        fields = {
            **{name: text.toPlainText() for name, text in self.texts.items()},
            **{name: score.currentIndex() or None for name, score in self.scores.items()},
            "sources": split_references(self.sources.text()),
            "trigger": self.trigger.currentText(),
        }
        self._primary.setEnabled(False)
        work = partial(add_own, self.workspace, self._topic, fields)
        running = self.context.start(
            "Add a hypothesis", work, self._done, topic_id=self._topic.id, failed=self._refused
        )
        self.rejected.connect(running.job.cancel)

    def _done(self, hypothesis: Hypothesis) -> None:
        from ckm_desktop.evaluation.idea_check import IdeaCheck, check_hypothesis

        context = self.context  # the dialog is gone by the time that the check ends

        def checked(found: IdeaCheck) -> None:
            context.toast(f"{hypothesis.label}: {found.verdict.lower()}. {found.searched}")

        check = partial(check_hypothesis, self.workspace, hypothesis)
        context.start(f"Check {hypothesis.label}", check, checked, topic_id=self._topic.id)
        self.added.emit(hypothesis.id)
        self.accept()

    def _refused(self, error: CkmError) -> None:
        self._primary.setEnabled(True)
        self.show_error(error)
