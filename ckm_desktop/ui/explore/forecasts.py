"""A topic's Forecasts tab: links likely to form, and the dialog that bans or merges concepts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QStyledItemDelegate

from ckm_desktop.app.saving import save_forecast
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.forecast import (
    Concept,
    ConceptEdit,
    Forecast,
    ForecastOutcome,
    Issued,
    Relation,
    chance,
)
from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.forecast import concept_edits, record
from ckm_desktop.ui.base.actions import add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.explore.forecast_pane import ForecastPane
from ckm_desktop.ui.widgets.basics import (
    SearchBox,
    boxed,
    button,
    choice,
    label,
    row,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.list_page import ListTab
from ckm_desktop.ui.widgets.screens import Dialog

if TYPE_CHECKING:
    from ckm_desktop.forecast.forecaster import FittedForecaster
    from ckm_desktop.forecast.model import Forecaster


class ConceptBox(QLineEdit):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__(placeholderText=hint, clearButtonEnabled=True, maxLength=200)
        self.setAccessibleName(name)
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.setCompleter(completer)
        if popup := completer.popup():  # it has no parent, and so none of the window's style
            popup.setParent(self, popup.windowFlags())
            popup.setObjectName("completions")
            popup.setItemDelegate(QStyledItemDelegate(popup))

    def offer(self, concepts: Iterable[Concept]) -> None:
        self._names.setStringList([concept.name for concept in concepts])


class ConceptsDialog(Dialog):
    def __init__(self, context: Context, concepts: Sequence[Concept]) -> None:
        super().__init__(context, "Concepts")
        self._concepts = concepts
        self.list = CardList("Concepts", title_lines=1)
        self.filter = SearchBox("Filter concepts", "Filter", self.list)
        self.list.empty.say("No such concept", "A concept is a phrase that several papers use.")
        self.into = ConceptBox("Merge into", "Another concept")
        self.into.offer(concepts)
        self.ban = button("Ban", lambda: self._edit(concept_edits.ban))
        self.merge = button("Merge Into", lambda: self._edit(concept_edits.merge, self.into.text()))
        self.restore = button("Restore", lambda: self._edit(concept_edits.restore))
        hint = "Ban a phrase that is no concept, or merge two names for one, in every topic."
        self.body.addWidget(label(hint, "muted", wrap=True))
        self.body.addWidget(self.filter)
        self.body.addWidget(self.list, 1)
        self.body.addLayout(row(self.ban, self.restore, self.merge, self.into))
        self.set_size(38, 34)
        self.filter.settled.connect(self._refresh)
        self.into.textChanged.connect(self._enable)
        self.into.returnPressed.connect(self.merge.click)
        self.list.current_changed.connect(self._enable)
        context.changed.connect(self._refresh)
        self._enable()
        self._refresh()

    def _refresh(self) -> None:
        concepts, store = self._concepts, self.notebook.concepts
        wanted = self.filter.text().casefold()
        self.context.read(
            self, lambda: _concept_rows(concepts, store.edited(), wanted), self.list.set_rows
        )

    def _enable(self) -> None:
        value = self.list.current.value if self.list.current else None
        self.ban.setEnabled(isinstance(value, Concept))
        self.merge.setEnabled(isinstance(value, Concept) and bool(self.into.text().strip()))
        self.restore.setEnabled(isinstance(value, ConceptEdit))

    def _edit(self, change: Callable[..., Edit], *more: str) -> None:
        if chosen := self.list.current:
            workspace, name = self.workspace, chosen.value.name
            self.show_error("")
            self.context.edit(lambda: change(workspace, name, *more), failed=self.show_error)


def _concept_rows(concepts: Sequence[Concept], edits: list[ConceptEdit], wanted: str) -> list[Row]:
    rows = []
    for edit in edits:
        state = f"Merged into {edit.into_name}" if edit.into_key else "Banned"
        rows.append(Row(edit.name, edit.name, tags=(Tag(state, Tone.WARNING),), value=edit))
    edited = {edit.name.casefold() for edit in edits}
    rows += [
        Row(concept.name, concept.label, meta=counted(concept.papers, "paper"), value=concept)
        for concept in concepts
        if concept.name.casefold() not in edited
    ]
    return [one for one in rows if wanted in one.title.casefold()]


T = TypeVar("T")

_LISTED = 50
_OUTCOME_TONES = {
    ForecastOutcome.LINKED: Tone.GOOD,
    ForecastOutcome.OPEN: Tone.NEUTRAL,
    ForecastOutcome.MISSED: Tone.BAD,
}
_LOADING = "Reading the concept graph…"


class View(StrEnum):
    LIKELIEST = "Likeliest"
    SURPRISING = "Most surprising"
    COMPLETE = "Complete a triple"
    RECORD = "On record"


@dataclass(frozen=True, slots=True)
class Question:
    subject: str = ""
    relation: Relation | None = None
    object: str = ""


class ForecastsTab(ListTab):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self._forecaster: FittedForecaster | None = None
        self._question: Question | None = None
        self._running = False
        self._paused = False  # after a failure or a cancel, until the user asks again

        self.views = choice("List", list(View))
        self.views.currentIndexChanged.connect(self._change_view)
        self.basis = label(role="muted", wrap=True)
        self.fetch = button("Fetch More History", self._fetch_history)
        self.fetch.hide()
        self.list = CardList("Forecasts")
        self.pane = ForecastPane(context)
        self.card = add_command(self, "Make Card", self._make_card, "C", icon="lightbulb")
        self.concepts = add_command(self, "Concepts…", self._edit_concepts, "M", icon="tag")
        add_command(self, "Complete a Triple", self._start_triple, "/")
        self.list.addActions([self.card, self.concepts])
        self.card.setEnabled(False)

        self.subject = ConceptBox("Subject", "Subject, or leave blank")
        self.object = ConceptBox("Object", "Object, or leave blank")
        self.relation = choice(
            "Relation", [*(each.label for each in Relation), "(which relation?)"]
        )
        self.relation.activated.connect(self._ask)
        for box in (self.subject, self.object):
            box.returnPressed.connect(self._ask)
        ask = button("Complete", self._ask, primary=True)
        self.triple = boxed(row(self.subject, self.relation, self.object, ask))
        self.triple.hide()

        bar = row(self.views, self.basis, self.fetch, *map(tool_button, (self.card, self.concepts)))
        bar.setStretch(1, 1)
        self.lay_out(self.toolbar(bar, self.triple), pane=self.pane, shares=(3, 5))
        self.pane.hide()
        self._say(_LOADING, "")

    def refresh(self) -> None:
        workspace, topic, held = self.workspace, self.topic, self._forecaster

        def saved(_: Job) -> FittedForecaster | None:
            from ckm_desktop.forecast.forecaster import saved_forecaster

            return saved_forecaster(workspace, topic, workspace.today(), held=held)

        if not self._running:
            self.context.look_up(self, saved, self._take_saved, key="forecaster")

    def hideEvent(self, event: QHideEvent) -> None:
        """A model takes tens of megabytes, and thirty topics must not each hold one."""
        super().hideEvent(event)
        self._forecaster, current = None, self.list.current
        self.pane.clear()
        self._say(_LOADING, "")
        self.list.set_rows([])
        if current:
            self.list.select(current.id)
        self.invalidate()

    @property
    def _view(self) -> View:
        return View(self.views.currentText())

    def _take_saved(self, forecaster: FittedForecaster | None) -> None:
        if forecaster:
            self._take(forecaster)
        elif self._paused:
            self._say("Forecasting stopped", "Nothing was lost.", again=True)
        elif self.topic.id in self.context.cycles:
            self._say("Waiting for the update", "Forecasts follow once the topic is up to date.")
        elif not self._running:
            self._fit()

    def _fit(self) -> None:
        workspace, topic = self.workspace, self.topic

        def fit(job: Job) -> FittedForecaster:
            from ckm_desktop.forecast.forecaster import fit_forecaster

            return fit_forecaster(workspace, topic, workspace.today(), job)

        self._paused = False
        self._say("Forecasting…", "You can go on working in the meantime.")
        self._run(f"Forecast “{topic.name}”", fit, self._fitted)

    def _fetch_history(self) -> None:
        fetch = partial(record.fetch_history, self.workspace, self.topic)
        self._run(f"Fetch history for “{self.topic.name}”", fetch, self._fetched)

    def _run(self, title: str, work: Callable[[Job], T], then: Callable[[T], object]) -> None:
        self._running = True
        self.fetch.setEnabled(False)
        self.start(title, work, then, self._failed)

    def _finish(self) -> None:
        self._running = False
        self.fetch.setEnabled(True)
        self.invalidate()

    def _fitted(self, forecaster: FittedForecaster) -> None:
        self._take(forecaster)
        self._finish()

    def _fetched(self, added: int) -> None:
        self.context.toast(f"Added {counted(added, 'earlier paper')} to the library.")
        self._paused = False
        self._finish()

    def _failed(self, error: CkmError) -> None:
        self.context.toast(str(error))
        self._paused = True
        self._finish()

    def _take(self, forecaster: FittedForecaster) -> None:
        if not self.isVisible():
            return
        held, self._forecaster = self._forecaster, forecaster
        self.fetch.setVisible(not forecaster.calibrated and record.can_fetch_history(self.topic))
        if held is None or held.digest != forecaster.digest:
            for box in (self.subject, self.object):
                box.offer(forecaster.model.concepts if forecaster.model else ())
            self._fill()
        elif self._view is View.RECORD:
            self._fill()

    def _change_view(self) -> None:
        self.triple.setVisible(self._view is View.COMPLETE)
        self._fill(restart=True)

    def _start_triple(self) -> None:
        self.views.setCurrentText(View.COMPLETE)
        self.subject.setFocus()

    def _ask(self) -> None:
        relation = [*Relation, None][self.relation.currentIndex()]
        self._question = Question(self.subject.text().strip(), relation, self.object.text().strip())
        self._fill(restart=True)

    def _fill(self, restart: bool = False) -> None:
        forecaster, view, question = self._forecaster, self._view, self._question
        store, topic_id = self.notebook.forecasts, self.topic.id

        def rows(_: Job) -> tuple[list[Row], str]:
            if view is View.RECORD:
                issued = store.of(topic_id)
                return record_rows(issued), record.score(issued)
            if forecaster and forecaster.model:
                return forecast_rows(forecaster.model, view, question), forecaster.basis
            return [], ""

        def show(result: tuple[list[Row], str]) -> None:
            self._explain_emptiness()
            self.basis.setText(result[1])
            self.list.set_rows(result[0], restart=restart)
            self.show_current()

        self.context.look_up(self, rows, show, key="rows", failed=self._refused)

    def _refused(self, error: CkmError) -> None:
        self._say("No answer", str(error))
        self.list.set_rows([])

    def _explain_emptiness(self) -> None:
        forecaster = self._forecaster
        if self._view is View.RECORD:
            self._say("Nothing on record", "Listed forecasts are kept for later papers to settle.")
        elif forecaster and not forecaster.model:
            self._say("Nothing to forecast yet", forecaster.basis)
        elif forecaster and self._view is View.COMPLETE:
            self._say("Complete a triple", "Fill in two of subject, relation and object.")
        elif forecaster:
            self._say("No forecasts", "No unlinked pair of concepts stands out in these papers.")

    def _say(self, title: str, text: str, *, again: bool = False) -> None:
        self.list.empty.say(title, text, ("Forecast Again", self._fit) if again else None)

    def show_current(self) -> None:
        value, model = self.current, self._forecaster and self._forecaster.model
        self.card.setEnabled(isinstance(value, Forecast) and not value.reported)
        self.pane.setVisible(value is not None)
        if isinstance(value, Issued):
            self.pane.show_issued(value)
        elif value and model:
            self.pane.show_forecast(model, value)

    def _make_card(self) -> None:
        if (forecaster := self._forecaster) and (current := self.list.current):
            save = partial(save_forecast, self.workspace, forecaster, current.value)
            self.context.start("Make a card", save, self._made, topic_id=self.topic.id)

    def _made(self, card: Hypothesis) -> None:
        opening = "Open", partial(self.context.show_hypothesis, card.id)
        self.context.toast(f"The forecast is now hypothesis {card.label}.", button=opening)

    def _edit_concepts(self) -> None:
        model = self._forecaster.model if self._forecaster else None
        dialog = ConceptsDialog(self.context, model.graph.vocabulary.concepts if model else ())
        if isinstance(self.current, Forecast):
            dialog.list.select(self.current.subject.name)
        dialog.show()


def forecast_rows(model: Forecaster, view: View, question: Question | None) -> list[Row]:
    from ckm_desktop.forecast import questions

    if view is not View.COMPLETE:
        listed = questions.surprising if view is View.SURPRISING else questions.likeliest
        return [
            Row(found.pair, found.pair_text, meta=found.remark, tags=_tags(found, n), value=found)
            for n, found in enumerate(listed(model, _LISTED), 1)
        ]
    if question is None:
        return []
    answers = questions.complete(
        model, question.subject, question.relation, question.object, _LISTED
    )
    reported = sum(found.reported for found in answers)
    return [
        Row(found.text, found.text, tags=_tags(found, n - reported), value=found)
        for n, found in enumerate(answers, 1)
    ]


def record_rows(forecasts: list[Issued]) -> list[Row]:
    order = list(_OUTCOME_TONES)
    forecasts = sorted(
        forecasts, key=lambda one: (order.index(one.outcome), -one.as_of.toordinal())
    )
    return [
        Row(
            issued.id,
            issued.forecast.pair_text,
            meta=f"As of {issued.as_of}" + (" · retrospective" if issued.retrospective else ""),
            tags=(Tag(issued.outcome.capitalize(), _OUTCOME_TONES[issued.outcome]),),
            value=issued,
        )
        for issued in forecasts
    ]


def _tags(forecast: Forecast, rank: int) -> tuple[Tag]:
    if forecast.reported:
        return (Tag("Already reported", Tone.GOOD),)
    if forecast.probability is None:
        return (Tag(f"Rank {rank}"),)
    return (Tag(chance(forecast.probability).capitalize(), Tone.ACCENT),)
