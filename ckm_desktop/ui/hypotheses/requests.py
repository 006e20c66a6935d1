"""Dialogs that ask the language model for more hypotheses, or to refine one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.strings import counted, shorten
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.requests import NOTHING_NEW, Focus, propose_more, refine, subjects
from ckm_desktop.ui.base.actions import add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import Form, choice, label
from ckm_desktop.ui.widgets.drafts import GrowingText
from ckm_desktop.ui.widgets.model_offer import ModelOffer
from ckm_desktop.ui.widgets.screens import Dialog

_LONGEST_OPTION = 90


class _RequestDialog(Dialog):
    """It stays open while the model works, so that a failure loses nothing that was typed."""

    added = Signal(int)  # the first new hypothesis's id

    def _finish_layout(self, form: Form, about: str, verb: str, ask: Callable[[], None]) -> None:
        self._about = about
        self._note = label(about, "muted", wrap=True)
        self.body.addLayout(form)
        self.body.addWidget(self._note)
        self.body.addWidget(ModelOffer(self.context, "do this, but none is chosen"))
        self.body.addStretch()
        self._primary = self.add_primary(verb, ask)
        add_command(self, verb, self._primary.click, "Ctrl+Return")
        self.set_size(40, 17)

    def _start(self, title: str, topic_id: int, work: Callable[[Job], list[Hypothesis]]) -> None:
        self.show_error("")
        self._primary.setEnabled(False)
        self._note.setText("The model is working. You can use the rest of the app meanwhile.")
        running = self.context.start(
            title, work, self._done, topic_id=topic_id, failed=self._refused
        )
        self.rejected.connect(running.job.cancel)

    def _done(self, hypotheses: list[Hypothesis]) -> None:
        if not hypotheses:
            self._refused(CkmError(NOTHING_NEW))
            return
        self.context.toast(f"Added {counted(len(hypotheses), 'hypothesis', 'hypotheses')}.")
        self.added.emit(hypotheses[0].id)
        self.accept()

    def _refused(self, error: CkmError) -> None:
        self._primary.setEnabled(True)
        self._note.setText(self._about)
        self.show_error(error)


class MoreDialog(_RequestDialog):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, "More Hypotheses", subject=topic.id)
        self._topic = topic
        self._focuses = [Focus(), Focus(saved=True)]
        self.about = choice("About", ["The whole topic", "My saved papers"])
        self.about.setSizeAdjustPolicy(
            self.about.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.problem = GrowingText("Or a problem", "In your own words", least=2, most=4)
        self.problem.textChanged.connect(lambda: self.about.setEnabled(not self._typed()))
        form = Form()
        form.add("About", self.about)
        form.add("Or a problem", self.problem)
        about = (
            "The model drafts several ideas, checks them against earlier work and writes up "
            f"at most {topic.plan.window_hypotheses}. Your request is sent to it."
        )
        self._finish_layout(form, about, "Propose", self._ask)
        context.read(self, partial(subjects, self.workspace, topic), self._offer)

    def _offer(self, found: dict[Focus, str]) -> None:
        self._focuses += found
        self.about.addItems([shorten(readable(text), _LONGEST_OPTION) for text in found.values()])

    def _typed(self) -> str:
        return self.problem.toPlainText().strip()

    def _ask(self) -> None:
        typed = self._typed()
        focus = Focus(problem=typed) if typed else self._focuses[self.about.currentIndex()]
        work = partial(propose_more, self.workspace, self._topic, focus)
        self._start("Propose more hypotheses", self._topic.id, work)


class RefineDialog(_RequestDialog):
    def __init__(self, context: Context, hypothesis: Hypothesis) -> None:
        super().__init__(context, "Refine Hypothesis", subject=hypothesis.id)
        self._original = hypothesis
        self.body.addWidget(label(readable(hypothesis.card.heading), "heading", wrap=True))
        example = "Such as: make the pilot fit a laptop"
        self.instruction = GrowingText("What to change", example, least=3, most=6)
        form = Form()
        form.add("What to change", self.instruction)
        about = (
            f"The model writes a new card, dated today, and {hypothesis.label} stays as it is. "
            "Your instruction is sent to it."
        )
        self._finish_layout(form, about, "Refine", self._ask)

    def _ask(self) -> None:
        original = self._original
        work = partial(refine, self.workspace, original, self.instruction.toPlainText())
        self._start(f"Refine {original.label}", original.topic_id, lambda job: [work(job)])
