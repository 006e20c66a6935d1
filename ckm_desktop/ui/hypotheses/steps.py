"""The triage steps that take input: the sources, the pilot and the decision."""

from functools import cached_property, partial
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QScrollArea, QWidget

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.core.strings import shorten
from ckm_desktop.core.verdict import MatchOutcome
from ckm_desktop.hypotheses import edits
from ckm_desktop.hypotheses.details import HypothesisDetails, hypothesis_details
from ckm_desktop.hypotheses.prior_work import prior_art
from ckm_desktop.hypotheses.shortlist import MatchedPaper, overrule
from ckm_desktop.hypotheses.triage import DISCARD_REASONS, PILOT_FIELDS, pilot_text
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base.actions import add_command, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import GAP, STRETCH, boxed, column, label, row, rule, tool_button
from ckm_desktop.ui.widgets.drafts import SavedText
from ckm_desktop.ui.widgets.markdown import MarkdownView

_PREPARE_MS = 100
_HINTS = {
    "resources": "Models or materials, data, sample size and hours",
    "pilot_steps": "One to a line, or leave it to the plan",
    "stop_criteria": "One to a line, or leave it to the plan",
}


class SourcesStep(QWidget):
    """Its keys work anywhere in `scope` while it is on show."""

    def __init__(self, context: Context, scope: QWidget) -> None:
        super().__init__()
        self._context = context
        self._hypothesis: Hypothesis | None = None
        self._shown: HypothesisDetails | None = None
        self._page = 0  # the sources come first, then the prior art
        self._searching: int | None = None
        self._searched: dict[int, str] = {}  # by hypothesis, with any remark on the search
        self.commands = [
            add_command(
                scope, "Previous Paper", partial(self._turn, -1), "Left", icon="caret-left"
            ),
            add_command(scope, "Next Paper", partial(self._turn, 1), "Right", icon="caret-right"),
            add_command(scope, "Tick Paper", self._tick, "T"),
        ]
        self.tick = QCheckBox()
        self.tick.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tick.clicked.connect(self._tick)
        self.position = label(role="muted")
        self.paper = MarkdownView(context, "Abstract")
        self.paper.document().setDocumentMargin(0)
        self.closest = label(role="muted", wrap=True)
        back, onward = (tool_button(command, text=False) for command in self.commands[:2])
        self._bar = boxed(row(self.tick, STRETCH, back, self.position, onward, gap=2))
        self.setLayout(column(self._bar, self.paper, rule(), self.closest, gap=4))

    def show_card(self, hypothesis: Hypothesis) -> None:
        if self._hypothesis is None or hypothesis.id != self._hypothesis.id:
            ticked = [key in hypothesis.triage.checked_sources for key in hypothesis.card.sources]
            self._page = ticked.index(False) if False in ticked else 0
            self._shown = None
        self._hypothesis = hypothesis
        self._render()

    def show_details(self, shown: HypothesisDetails) -> None:
        if self._hypothesis and shown.hypothesis.id == self._hypothesis.id:
            self._shown = shown
            self._render()

    def look_for_prior_art(self) -> None:
        hypothesis, workspace = self._hypothesis, self._context.workspace
        if hypothesis is None or hypothesis.id in (self._searching, *self._searched):
            return
        self._searching = hypothesis.id

        def search(job: Job) -> tuple[HypothesisDetails, str]:
            prior_art(workspace, hypothesis, job)
            return hypothesis_details(workspace, hypothesis.id), " ".join(job.progress.notices)

        def found(result: tuple[HypothesisDetails, str]) -> None:
            self._searched[hypothesis.id] = result[1]
            self.show_details(result[0])

        def failed(error: CkmError) -> None:
            self._searched[hypothesis.id] = str(error)
            self._render()

        self._context.look_up(self, search, found, failed=failed)

    def _pages(self) -> list[Paper | MatchedPaper]:
        return [*self._shown.sources, *self._shown.prior_art] if self._shown else []

    def _turn(self, by: int) -> None:
        self._page = max(0, min(self._page + by, len(self._pages()) - 1))
        self._render()

    def _tick(self) -> None:
        if self._hypothesis is None or self._page >= len(pages := self._pages()):
            return
        workspace, page = self._context.workspace, pages[self._page]
        ticked = not self._is_ticked(page)
        if isinstance(page, MatchedPaper):
            self._context.edit(partial(overrule, workspace, page.match, ticked))
            return
        tick = partial(edits.check_source, workspace, self._hypothesis.id, page.id, ticked)
        self._context.edit(tick)
        if ticked:
            self._turn(1)

    def _is_ticked(self, page: Paper | MatchedPaper) -> bool:
        if isinstance(page, MatchedPaper):
            return page.match.outcome is MatchOutcome.HIT
        return self._hypothesis is not None and page.id in self._hypothesis.triage.checked_sources

    def _render(self) -> None:
        pages = self._pages()
        self._bar.setVisible(bool(pages))
        self.closest.setText(self._about_prior_art())
        if self._shown is None or not pages:
            self.paper.set_markdown("")
            return
        self._page = min(self._page, len(pages) - 1)
        page, found = pages[self._page], self._shown
        self.tick.setChecked(self._is_ticked(page))
        if isinstance(page, MatchedPaper):
            earlier = self._shown.prior_art
            self.tick.setText("Already does this (T)")
            self.position.setText(f"Prior art {earlier.index(page) + 1} of {len(earlier)}")
            remark = f"{page.match.closeness}. {page.match.verdict}."
            self.paper.set_markdown(_abstract(page.paper, [page.match.quote], remark))
        else:
            self.tick.setText("Backs the idea (T)")
            self.position.setText(f"Source {self._page + 1} of {len(found.sources)}")
            self.paper.set_markdown(_abstract(page, found.quotations(page)))

    def _about_prior_art(self) -> str:
        remark = self._searched.get(self._hypothesis.id) if self._hypothesis else None
        if self._shown and self._shown.prior_art:
            best = self._shown.prior_art[0]
            nearness = best.match.closeness.lower()
            title = shorten(readable(best.paper.title), 70)
            return f"Closest prior art, {nearness}: “{title}” {remark or ''}"
        return "Looking for prior art…" if remark is None else remark or "No prior art was found."


class PilotStep(QWidget):
    """Its keys work anywhere in `scope` while it is on show."""

    def __init__(self, context: Context, scope: QWidget) -> None:
        super().__init__()
        self._context = context
        self._hypothesis: Hypothesis | None = None
        self._form = column(gap=3)
        self._form.setContentsMargins(0, 0, GAP // 2, 0)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(boxed(self._form))
        self.compute = SavedText(context, "Your compute", "Say it once: “one A100” (C)", most=2)
        self.answers = {True: QCheckBox("Yes (Y)"), False: QCheckBox("Longer (L)")}
        for fits, box in self.answers.items():
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(partial(self._answer, fits))
        self.commands = [
            add_command(scope, "Edit Pilot", self._edit, "E"),
            add_command(scope, "Describe Compute", self.compute.setFocus, "C"),
            add_command(scope, "Pilot Fits One Day", partial(self._answer, True), "Y"),
            add_command(scope, "Pilot Takes Longer", partial(self._answer, False), "L"),
        ]
        question = row(label("Does it fit one day?", "strong"), STRETCH, *self.answers.values())
        compute = row(label("Your compute", "muted"), self.compute)
        self.setLayout(column(self._scroll, rule(), compute, question, gap=6))

    @cached_property
    def fields(self) -> dict[str, SavedText]:
        """Built when first needed, since they take as long as the rest of the tab."""
        fields = {}
        for name, heading in PILOT_FIELDS.items():
            fields[name] = SavedText(self._context, heading, _HINTS.get(name, "Open: fill it in"))
            self._form.addWidget(label(heading, "muted"))
            self._form.addWidget(fields[name])
            fields[name].show()  # at once, so that the very next key can reach it
        self._form.addStretch()
        for earlier, later in pairwise([*fields.values(), self.compute, *self.answers.values()]):
            self.setTabOrder(earlier, later)
        return fields

    def prepare(self) -> None:
        """Build the fields ahead, in a turn of the event loop of their own."""
        QTimer.singleShot(_PREPARE_MS, self, lambda: self.fields)

    def show_card(self, hypothesis: Hypothesis) -> None:
        if self._hypothesis is None or hypothesis.id != self._hypothesis.id:
            self._scroll.verticalScrollBar().setValue(0)
        self._hypothesis, triage = hypothesis, hypothesis.triage
        for name, field in self.fields.items():
            text = triage.pilot_edits.get(name, pilot_text(hypothesis.card, name))
            save = partial(edits.edit_pilot, self._context.workspace, hypothesis.id, name)
            field.show_stored(hypothesis.id, text, save)
        for fits, box in self.answers.items():
            box.setChecked(triage.fits_one_day is fits)

    def show_compute(self, compute: str) -> None:
        save = partial(edits.describe_compute, self._context.workspace)
        self.compute.show_stored("compute", compute, save)

    def _edit(self) -> None:
        """Start at the first field that the card left open."""
        fields = [field for name, field in self.fields.items() if name not in _HINTS]
        first = next((field for field in fields if not field.toPlainText()), fields[0])
        first.setFocus()
        self._scroll.ensureWidgetVisible(first)

    def _answer(self, fits: bool, _checked: bool = False) -> None:
        """Giving the same answer again takes it back."""
        if hypothesis := self._hypothesis:
            answer = None if hypothesis.triage.fits_one_day is fits else fits
            workspace = self._context.workspace
            self._context.edit(partial(edits.set_fit, workspace, hypothesis.id, answer))


class DecisionStep(QWidget):
    confirmed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.reason = QLineEdit(placeholderText="Type a reason, or pick one with ↓")
        self.reason.setAccessibleName("Reason for discarding")
        self.reason.returnPressed.connect(self.confirmed)
        self.usual = QListWidget()
        self.usual.setAccessibleName("Usual reasons")
        self.usual.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.usual.setSpacing(1)
        self.usual.addItems(DISCARD_REASONS)
        self.usual.currentTextChanged.connect(self.reason.setText)
        self.usual.clicked.connect(lambda: self.reason.setFocus())
        self.usual.doubleClicked.connect(self.confirmed)
        self.usual.hide()
        self.reason.installEventFilter(self)
        why = label("Why discard it? It informs later cards.", "muted", wrap=True)
        self.setLayout(column(why, self.reason, self.usual, gap=4))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The usual reasons leave their room to the card's review until they are wanted."""
        if event.type() == QEvent.Type.FocusIn:
            self.usual.show()
        return False

    def clear(self) -> None:
        self.usual.hide()
        self.usual.setCurrentRow(-1)
        self.reason.clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows that the reason's field passes on pick a usual reason."""
        if event.key() == Qt.Key.Key_Down:
            self.usual.setCurrentRow((self.usual.currentRow() + 1) % self.usual.count())
        elif event.key() == Qt.Key.Key_Up:
            self.usual.setCurrentRow((max(self.usual.currentRow(), 0) - 1) % self.usual.count())
        else:
            super().keyPressEvent(event)


def _abstract(paper: Paper, quotations: list[str], remark: str = "") -> str:
    """The abstract with the quoted sentences in bold. Those from the full text follow it."""
    text, apart = escape_markdown(paper.abstract), []
    for quote in filter(None, map(escape_markdown, quotations)):
        if quote in text:
            text = text.replace(quote, f"**{quote}**", 1)
        else:
            apart.append(f"> {quote}")
    remark = f"{remark} {SAMPLE_NOTICE * paper.sample}".strip()
    about = f"{known_date(paper)[:4] or 'undated'}{', withdrawn' * paper.withdrawn}"
    return "\n\n".join(
        [
            f"{paper_link(paper.title, paper.id)} ({about})",
            f"###### {escape_markdown(remark)}" if remark else "",
            text or "*The library has no abstract for this paper.*",
            *apart,
        ]
    )
