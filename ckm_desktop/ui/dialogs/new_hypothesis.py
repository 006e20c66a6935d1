"""The form for a hypothesis of the user's own."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.hypothesis import CARD_FIELDS, SCORES, Hypothesis, Trigger
from ckm_desktop.domain.topic import Topic
from ckm_desktop.reading.adding import split_references
from ckm_desktop.triage.own import add_own
from ckm_desktop.ui.actions import add_command
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.basics import STRETCH, label, row
from ckm_desktop.ui.widgets.inputs import Form, choice
from ckm_desktop.ui.widgets.saved_text import GrowingText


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
        self.trigger = choice(
            "Trigger", [each.label for each in Trigger], Trigger.INCREMENTAL.label
        )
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
        self.added.emit(hypothesis.id)
        self.accept()

    def _refused(self, error: CkmError) -> None:
        self._primary.setEnabled(True)
        self.show_error(error)
