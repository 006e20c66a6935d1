"""The five steps, one of them open, with what each advises."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QToolButton, QWidget

from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.hypotheses import edits
from ckm_desktop.hypotheses.details import HypothesisDetails
from ckm_desktop.hypotheses.exhibits import Exhibit, exhibits
from ckm_desktop.hypotheses.triage import (
    DECISION,
    PILOT,
    SOURCES,
    STEPS,
    Advice,
    Leaning,
    advise,
    is_decided,
)
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.hypotheses.steps import DecisionStep, PilotStep, SourcesStep
from ckm_desktop.ui.widgets.basics import GAP, STRETCH, column, label, row, rule
from ckm_desktop.ui.widgets.markdown import MarkdownView


class Checklist(QWidget):
    """Its keys work anywhere in `scope`. `footer` holds the buttons that end a step."""

    opened = Signal()  # a step, or the same one anew

    def __init__(self, context: Context, scope: QWidget) -> None:
        super().__init__()
        self._context = context
        self.hypothesis: Hypothesis | None = None
        self.step = 1  # the open one, which may be before or after the saved progress
        self._details: HypothesisDetails | None = None
        self.advice = label(wrap=True)
        self.reasons = MarkdownView(context, "The card's reasons")
        self.reasons.document().setDocumentMargin(0)
        self.sources = SourcesStep(context, scope)
        self.pilot = PilotStep(context, scope)
        self.decision = DecisionStep()
        self._bodies = (self.reasons, self.reasons, self.sources, self.pilot, self.reasons)
        self._stack = QStackedWidget()
        for body in (self.reasons, self.sources, self.pilot):
            self._stack.addWidget(body)
        self._lines = [_StepLine(number) for number in range(1, len(STEPS) + 1)]
        for number, line in enumerate(self._lines, 1):
            go = partial(self.open_step, number)
            command = add_command(scope, f"Step {number}: {STEPS[number - 1]}", go, str(number))
            line.button.clicked.connect(command.trigger)
        self.footer = row()
        lines = column(*self._lines, gap=0)
        parts = (lines, rule(), self.advice, self._stack, self.decision, self.footer)
        layout = column(*parts, margin=GAP + 4)
        layout.setStretchFactor(self._stack, 1)
        self.setLayout(layout)

    def show_card(self, hypothesis: Hypothesis) -> None:
        before, self.hypothesis = self.hypothesis, hypothesis
        saved = hypothesis.triage.step
        self.sources.show_card(hypothesis)
        if before is None or before.id != hypothesis.id:
            self.decision.clear()
            self._details = None
            self.step = DECISION if is_decided(hypothesis) else saved
        elif saved < before.triage.step or saved > max(before.triage.step, self.step):
            self.step = saved  # changed by an undo, a redo or the command line
        self.open_step(self.step)

    def show_details(self, shown: HypothesisDetails) -> None:
        self.sources.show_details(shown)
        self.pilot.show_compute(shown.compute)
        self._details = shown
        self.open_step(self.step)

    def advance(self) -> None:
        """Pass the open step and open the next. The last one takes a decision instead."""
        if self.hypothesis is None or self.step == DECISION:
            return
        if self.step >= self.hypothesis.triage.step:
            workspace = self._context.workspace
            self._context.edit(partial(edits.pass_step, workspace, self.hypothesis.id, self.step))
        self.open_step(self.step + 1)

    def open_step(self, step: int) -> None:
        if (hypothesis := self.hypothesis) is None:
            return
        same_step, self.step = step == self.step, step
        advice = advise(hypothesis, self._details.concerns if self._details else ())
        for number, line in enumerate(self._lines, 1):
            decided = number == DECISION and is_decided(hypothesis)
            done = decided or number < hypothesis.triage.step
            line.describe(advice[number - 1], done=done, is_open=number == step)
        self.advice.setText(advice[step - 1].text)
        # The abstracts of the sources need the room more than the advice does.
        self.advice.setVisible(step != SOURCES or not hypothesis.card.sources)
        self._stack.setCurrentWidget(self._bodies[step - 1])
        self.decision.setVisible(step == DECISION and not is_decided(hypothesis))
        shown = exhibits(self._details, step) if self._details else []
        self.reasons.set_markdown("\n\n".join(map(_markdown, shown)), keep_scroll=same_step)
        for command in self.sources.commands:
            command.setEnabled(step == SOURCES)
        for command in self.pilot.commands:
            command.setEnabled(step == PILOT)
        if step == SOURCES:
            self.sources.look_for_prior_art()
            self.pilot.prepare()
        elif step == PILOT:
            self.pilot.show_card(hypothesis)
        self.opened.emit()


class _StepLine(QWidget):
    def __init__(self, number: int) -> None:
        super().__init__()
        self._name = f"{number}  {STEPS[number - 1]}"
        self.button = QToolButton()
        self.button.setText(self._name)
        self.button.setCheckable(True)
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.button.setProperty("role", "step")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._summaries = {
            Leaning.GO: label(role="good"),
            Leaning.NEUTRAL: label(role="muted"),
            Leaning.CAUTION: label(role="warning"),
        }
        self.setLayout(row(self.button, STRETCH, *self._summaries.values(), gap=0))

    def describe(self, advice: Advice, *, done: bool, is_open: bool) -> None:
        self.button.setIcon(theme.icon("check-circle-fill" if done else "circle"))
        self.button.setChecked(is_open)
        self.button.setAccessibleName(f"Step {self._name}: {advice.summary}{', done' * done}")
        for tone, summary in self._summaries.items():
            summary.setText(f"{'Caution: ' * (tone is Leaning.CAUTION)}{advice.summary}")
            summary.setVisible(tone is advice.tone)


def _markdown(exhibit: Exhibit) -> str:
    return "\n\n".join([f"### {exhibit.heading}", *map(escape_markdown, exhibit.lines)])
