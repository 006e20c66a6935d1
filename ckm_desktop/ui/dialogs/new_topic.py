"""Name a topic, see what it would bring, and track it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.settings import Settings
from ckm_desktop.domain.text import counted, dollars
from ckm_desktop.domain.topic import CyclePlan, Topic
from ckm_desktop.reading.adding import split_references
from ckm_desktop.reading.preview import Preview
from ckm_desktop.reading.queries import OtherReading, build_query, other_reading
from ckm_desktop.reading.topics import add_topic, draft_topic
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.topic_form import TopicDialog
from ckm_desktop.ui.places import Tab
from ckm_desktop.ui.widgets.basics import STRETCH, boxed, button, column, label, row
from ckm_desktop.workspace import Workspace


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
        self._other_query = ""
        self.reading = label(wrap=True)
        self.other_reading = button("", lambda: self.query.setPlainText(self._other_query))
        self._doubt = boxed(column(self.reading, row(self.other_reading, STRETCH)))
        self._doubt.hide()
        self.side.insertWidget(1, self._doubt)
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
            self._look_for_doubt()

    def _look_for_doubt(self) -> None:
        find = partial(other_reading, self.name.text(), self.query.toPlainText())
        self.context.read(self, find, self._offer, key="reading")

    def _offer(self, other: OtherReading | None) -> None:
        self._doubt.setVisible(other is not None)
        if other:
            self._other_query = other.query
            self.reading.setText(other.taken)
            self.other_reading.setText(other.offer)

    def _query_edited(self) -> None:
        self._own_query = bool(self.query.toPlainText().strip())
        self._look_for_doubt()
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
        self.context.changed.emit()
        self.context.run_topic(topic)
        self.context.show_topic(topic.id, Tab.HYPOTHESES)
        self.accept()

    def _refused(self, error: CkmError) -> None:
        self.track.setEnabled(True)
        self.show_error(error)


def _cost_sentence(workspace: Workspace, draft: Callable[[], Topic], monthly: float) -> str:
    from ckm_desktop.metabolism.estimate import estimate_cycle

    estimate = estimate_cycle(workspace, draft(), workspace.today(), monthly=monthly)
    if not estimate.tokens:
        return "The built-in engine reads the papers on this machine, at no cost."
    price = f", or {dollars(estimate.cost)}" if estimate.cost else ""
    return f"The first run will take about {round(estimate.tokens, -3):,} tokens{price}."
