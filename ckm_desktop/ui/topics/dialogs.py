"""The dialogs for a new and an existing topic: a form beside a live preview."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QSpinBox

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.settings import Settings
from ckm_desktop.core.source import Source, source_choices
from ckm_desktop.core.strings import counted, dollars
from ckm_desktop.core.topic import PLAN_LIMITS, CyclePlan, Schedule, Topic, TopicKind, Variant
from ckm_desktop.library.adding import split_references
from ckm_desktop.library.topic_query import OtherReading, build_query, other_reading
from ckm_desktop.library.topics import MAX_NAME_LENGTH, Preview, add_topic, draft_topic, edit_topic
from ckm_desktop.ui.base.actions import Tab
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.settings.form import PLAN_FIELDS, VARIANTS
from ckm_desktop.ui.topics.preview import QueryPreview
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    STRETCH,
    Form,
    boxed,
    button,
    choice,
    column,
    label,
    number,
    row,
)
from ckm_desktop.ui.widgets.screens import Dialog
from ckm_desktop.workspace import Workspace

QUERY_LINES = 4
QUERY_HINT = "Join with AND, OR, ANDNOT; quote phrases; narrow with ti:, abs:, au: or cat:cs.CL."
SOURCES = source_choices()
_NUMBERS = ("window_months", "initial_papers", "window_papers", "window_hypotheses")


class TopicDialog(Dialog):
    def __init__(self, context: Context, title: str) -> None:
        super().__init__(context, title)
        self.name = QLineEdit(maxLength=MAX_NAME_LENGTH)
        self.query = QPlainTextEdit(tabChangesFocus=True)
        self.query.setFixedHeight(self.fontMetrics().lineSpacing() * QUERY_LINES + 2 * GAP + 4)
        self.source = choice("Source", list(SOURCES))
        self.preview = QueryPreview(context)
        self.form = Form()
        self.form.add("Name", self.name)
        self.form.add("Query", self.query)
        self.form.addRow("", label(QUERY_HINT, "muted", wrap=True))
        self._other_query = ""
        self.reading = label(wrap=True)
        self.other_reading = button("", lambda: self.query.setPlainText(self._other_query))
        self._ambiguity = boxed(column(self.reading, row(self.other_reading, STRETCH)))
        self.form.addRow("", self._ambiguity)
        self.form.setRowVisible(self._ambiguity, False)
        self.form.add("Source", self.source)
        self.side = column(self.form, STRETCH)
        halves = row(self.side, boxed(column(self.preview, margin=1), panel=True), gap=MARGIN + GAP)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self.body.addLayout(halves)
        self.finished.connect(self.preview.stop)
        self.set_size(70, 42)

    @property
    def chosen_source(self) -> tuple[Source, bool]:
        return SOURCES[self.source.currentText()]

    def add_number(self, field: str, value: int) -> QSpinBox:
        """An input for one of the plan's numbers."""
        title, unit = PLAN_FIELDS[field]
        box = number(title, PLAN_LIMITS[field], value)
        self.form.add(title, row(box, label(unit, "muted"), STRETCH))
        return box

    def check_reading(self) -> None:
        """A name with “without” has two readings. If the query is one, offer the other."""
        find = partial(other_reading, self.name.text(), self.query.toPlainText())
        self.context.read(self, find, self._offer, key="reading")

    def _offer(self, other: OtherReading | None) -> None:
        self.form.setRowVisible(self._ambiguity, other is not None)
        if other:
            self._other_query = other.query
            self.reading.setText(other.taken)
            self.other_reading.setText(other.offer)


class NewTopicDialog(TopicDialog):
    def __init__(self, context: Context, seeds: Sequence[str] = ()) -> None:
        super().__init__(context, "New Topic")
        self._given_seeds = list(seeds)
        self._plan = CyclePlan()
        self._own_query = False  # once edited, the query no longer follows the name
        self._monthly: float | None = None
        self.name.setPlaceholderText("A few words, such as “retrieval-augmented generation”")
        self.query.setPlaceholderText("Built from the name; edit it if you like")
        self.look_back = self.add_number("look_back_months", self._plan.look_back_months)
        self.seeds = QLineEdit(placeholderText="Optional: arXiv ids or DOIs of typical papers")
        self.form.add("Seed papers", self.seeds)
        if seeds:
            chosen = f"Ranking will also learn from the {counted(len(seeds), 'paper')} you chose."
            self.form.addRow("", label(chosen, "muted", wrap=True))
        self.cost = label(role="muted", wrap=True)
        self.side.addWidget(self.cost)
        self.track = self.add_primary("Track", self._track)
        self.name.textChanged.connect(self._name_changed)
        self.query.textChanged.connect(self._query_edited)
        self.source.currentIndexChanged.connect(self._changed)
        self.look_back.valueChanged.connect(self._estimate)
        self.preview.found.connect(self._previewed)
        context.read(self, lambda: context.workspace.settings, self._use_defaults, key="settings")
        self._changed()

    def _use_defaults(self, settings: Settings) -> None:
        self._plan = settings.plan
        self.look_back.setValue(settings.plan.look_back_months)

    def _name_changed(self, name: str) -> None:
        if self._own_query:
            self._allow_tracking()
            return
        build = partial(build_query, name)
        self.context.read(self, build, self._show_query, failed=lambda _: self._show_query(""))
        self._changed()

    def _show_query(self, query: str) -> None:
        if not self._own_query:
            with QSignalBlocker(self.query):
                self.query.setPlainText(query)
            self.check_reading()

    def _query_edited(self) -> None:
        self._own_query = bool(self.query.toPlainText().strip())
        self.check_reading()
        self._changed()

    def _allow_tracking(self) -> None:
        self.show_error("")
        self.track.setEnabled(bool(self.name.text().strip()))

    def _changed(self) -> None:
        self._allow_tracking()
        self._monthly = None
        self.cost.clear()
        if self._own_query or self.name.text().strip():
            self.preview.follow(self._draft())
        else:
            self.preview.say("Name a topic", "Its newest papers and monthly volume appear here.")

    def _choices(self) -> dict[str, Any]:
        source, all_fields = self.chosen_source
        return {
            "query": self.query.toPlainText() if self._own_query else None,
            "source": source,
            "all_fields": all_fields,
            "plan": replace(self._plan, look_back_months=self.look_back.value()),
        }

    def _draft(self) -> Callable[[], Topic]:
        name = self.name.text().strip() or "Untitled"
        return partial(draft_topic, self.workspace, name, **self._choices())

    def _previewed(self, found: Preview) -> None:
        self._monthly = found.monthly
        self._estimate()

    def _estimate(self) -> None:
        if self._monthly is not None:
            sentence = partial(_cost_sentence, self.workspace, self._draft(), self._monthly)
            self.context.read(self, sentence, self.cost.setText, key="cost", failed=self.show_error)

    def _track(self) -> None:
        seeds = [*self._given_seeds, *split_references(self.seeds.text())]
        add = partial(add_topic, self.workspace, self.name.text(), seeds=seeds, **self._choices())
        self.track.setEnabled(False)
        adding = self.context.look_up(self, add, self._start, key="add", failed=self._refused)
        self.rejected.connect(adding.cancel)

    def _start(self, topic: Topic) -> None:
        self.context.announce()
        self.context.run_topic(topic)
        self.context.show_topic(topic.id, Tab.HYPOTHESES)
        self.accept()

    def _refused(self, error: CkmError) -> None:
        self.track.setEnabled(True)
        self.show_error(error)


class TopicSettingsDialog(TopicDialog):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, "Topic Settings")
        self.topic = topic
        self.subject = topic.id
        self.name.setText(topic.name)
        self.name.setCursorPosition(0)
        self.query.setPlainText(topic.query)
        source = (topic.source, topic.all_fields and (topic.source, True) in SOURCES.values())
        self.source.setCurrentIndex(list(SOURCES.values()).index(source))
        self.schedule = self._add_choice(
            "Update", {s: s.capitalize() for s in Schedule}, topic.schedule
        )
        self.numbers = {name: self.add_number(name, getattr(topic.plan, name)) for name in _NUMBERS}
        self.variant = self._add_choice("Cycle", VARIANTS, topic.plan.variant)
        self.use_forecasts = QCheckBox("Show forecasts to the generating model")
        self.use_forecasts.setChecked(topic.plan.use_forecasts)
        self.form.addRow("", self.use_forecasts)
        self.save = self.add_primary("Save", self._save)
        if topic.kind is TopicKind.SAMPLE:
            for fixed in (self.query, self.source, self.schedule):
                fixed.setEnabled(False)
            self.preview.say("The sample", "It reads only the papers that came with the app.")
            return
        self.name.textChanged.connect(self.check_reading)
        self.query.textChanged.connect(self.check_reading)
        self.query.textChanged.connect(self._show_preview)
        self.source.currentIndexChanged.connect(self._show_preview)
        self.check_reading()
        self._show_preview()

    def _add_choice(self, title: str, options: dict[str, str], chosen: str) -> QComboBox:
        box = choice(title, options, chosen)
        self.form.add(title, box)
        return box

    def _edited(self) -> Topic:
        source, all_fields = self.chosen_source
        plan = replace(
            self.topic.plan,
            **{name: box.value() for name, box in self.numbers.items()},
            variant=Variant(self.variant.currentData()),
            use_forecasts=self.use_forecasts.isChecked(),
        )
        return replace(
            self.topic,
            name=self.name.text(),
            query=self.query.toPlainText(),
            source=source,
            all_fields=all_fields,
            schedule=Schedule(self.schedule.currentData()),
            plan=plan,
        )

    def _show_preview(self) -> None:
        self.show_error("")
        edited = self._edited()
        self.preview.follow(lambda: edited)

    def _save(self) -> None:
        if (edited := self._edited()) == self.topic:
            self.accept()
            return
        change = partial(edit_topic, self.workspace, self.topic, edited)
        self.context.edit(change, self.accept, toast="Topic changed.", failed=self.show_error)


def _cost_sentence(workspace: Workspace, draft: Callable[[], Topic], monthly: float) -> str:
    from ckm_desktop.cycle.estimate import estimate_cycle

    estimate = estimate_cycle(workspace, draft(), workspace.today(), monthly=monthly)
    if not estimate.tokens:
        return "The built-in engine reads the papers on this machine, at no cost."
    price = f", or {dollars(estimate.cost)}" if estimate.cost else ""
    return f"The first run will take about {round(estimate.tokens, -3):,} tokens{price}."
