"""Change what a topic fetches, when it runs and how much it reads."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox

from ckm_desktop.domain.topic import Schedule, Topic, TopicKind, Variant
from ckm_desktop.reading.topics import edit_topic
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.topic_form import SOURCES, TopicDialog
from ckm_desktop.ui.settings.general import VARIANTS
from ckm_desktop.ui.widgets.inputs import choice

_NUMBERS = ("window_months", "initial_papers", "window_papers", "window_hypotheses")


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
        self.query.textChanged.connect(self._show_preview)
        self.source.currentIndexChanged.connect(self._show_preview)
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
