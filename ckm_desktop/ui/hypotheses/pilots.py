"""The board of pilots, from queued to an outcome, above the chosen pilot's plan and result."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QGridLayout, QStackedWidget

from ckm_desktop.core.hypothesis import Hypothesis, PilotStage
from ckm_desktop.hypotheses import edits
from ckm_desktop.hypotheses.details import flags
from ckm_desktop.hypotheses.plan import pilot_plan
from ckm_desktop.hypotheses.triage import pilots, stage_of
from ckm_desktop.ui.base.actions import add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.hypotheses.cards import export_plan, flag_tags, stage_tag
from ckm_desktop.ui.widgets.basics import (
    MARGIN,
    STRETCH,
    EmptyState,
    boxed,
    column,
    label,
    page_header,
    row,
    split,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.drafts import SavedText
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.screens import Page
from ckm_desktop.workspace import Workspace

_COLUMNS = ("Queued", "Running", "Finished")
_FINISHED = 2
_COLUMN_OF = {PilotStage.QUEUED: 0, PilotStage.RUNNING: 1}


class PilotsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.columns = [CardList(f"{name} pilots", body_lines=1) for name in _COLUMNS]
        self._titles = [label(name, "strong") for name in _COLUMNS]
        self._active = self.columns[0]
        self._wanted: object = None
        self._filling = False
        self.plan = MarkdownView(context, "Pilot plan")
        self.result = SavedText(context, "Result", "What did the pilot show? (N)", least=3, most=5)
        self._moves = {
            stage: add_command(self, f"Mark {stage.title()}", partial(self._move, stage), str(key))
            for key, stage in enumerate(PilotStage, 1)
        }
        self._uses = [
            add_command(self, "Open Card", self._open, "O", icon="cards"),
            add_command(self, "Export Plan…", self._export, "X", icon="export"),
        ]
        add_command(self, "Edit Result", self.result.setFocus, "N")
        add_command(self, "Previous Column", partial(self._cross, -1), "Left")
        add_command(self, "Next Column", partial(self._cross, 1), "Right")
        for cards in self.columns:
            cards.addActions([*self._moves.values(), *self._uses])
            cards.installEventFilter(self)
            cards.current_changed.connect(self._show)
            cards.opened.connect(self._open)
        self._lay_out()
        self.setFocusProxy(self._active)

    @property
    def current(self) -> Hypothesis | None:
        return self._active.current.value if self._active.current else None

    def refresh(self) -> None:
        self.context.read(self, partial(_board, self.workspace), self._fill)

    def reveal(self, item: object) -> None:
        self._wanted = item
        self.refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and isinstance(watched, CardList) and watched.rows:
            self._activate(watched)
        return False

    def _lay_out(self) -> None:
        lanes = []
        for title, cards in zip(self._titles, self.columns, strict=True):
            heading = row(title)
            heading.setContentsMargins(MARGIN + 2, 10, MARGIN, 4)
            lanes.append((boxed(column(heading, cards, gap=0)), 1))
        stages = QGridLayout()
        for place, (stage, move) in enumerate(self._moves.items()):
            move.setCheckable(True)
            move.setIconText(f"{place + 1}  {stage.title()}")
            stages.addWidget(tool_button(move, text=False), *divmod(place, 3))
        parts = (label("Stage", "strong"), stages, label("Result", "strong"), self.result, STRETCH)
        outcome = boxed(column(*parts, margin=MARGIN))
        board = split((split(*lanes), 1), (split((self.plan, 2), (outcome, 1)), 2))
        board.setOrientation(Qt.Orientation.Vertical)
        self._body = QStackedWidget()
        self._body.addWidget(board)
        self._body.addWidget(
            EmptyState(
                "No pilots yet",
                "Promote a card in a topic's Hypotheses tab, and it is queued here with its plan.",
            )
        )
        header = page_header("Pilots", *map(tool_button, self._uses))
        self.setLayout(column(header, self._body, gap=0))

    def _fill(self, board: list[list[Row]]) -> None:
        """The chosen pilot stays chosen, in whichever column it now is."""
        wanted = self._wanted or (self.current.id if self.current else None)
        self._wanted, self._filling = None, True
        for name, title, cards, rows in zip(
            _COLUMNS, self._titles, self.columns, board, strict=True
        ):
            title.setText(f"{name} · {len(rows)}")
            cards.set_rows(rows)
        lane = next((c for c in self.columns if any(r.id == wanted for r in c.rows)), None)
        if lane:
            lane.select(wanted)
        self._filling = False
        self._body.setCurrentIndex(0 if any(board) else 1)
        had_keyboard = any(cards.hasFocus() for cards in self.columns)
        self._activate(lane or next((c for c in self.columns if c.rows), self.columns[0]))
        if had_keyboard:
            self.setFocus()

    def _activate(self, active: CardList) -> None:
        self._active = active
        self.setFocusProxy(active)
        for cards in self.columns:
            if cards is not active:
                cards.clearSelection()
            elif cards.current:
                selection = cards.selectionModel()
                selection.select(cards.currentIndex(), selection.SelectionFlag.Select)
        self._show()

    def _cross(self, by: int) -> None:
        onward = self.columns[self.columns.index(self._active) :: by][1:]
        if following := next((cards for cards in onward if cards.rows), None):
            following.setFocus()

    def _show(self) -> None:
        if self._filling:
            return
        pilot = self.current
        for command in (*self._moves.values(), *self._uses):
            command.setEnabled(pilot is not None)
        if pilot:
            for stage, move in self._moves.items():
                move.setChecked(stage is stage_of(pilot))
            save = partial(edits.set_result, self.workspace, pilot.id)
            self.result.show_stored(pilot.id, pilot.triage.pilot_result, save)
            plan = partial(pilot_plan, self.workspace, pilot.id)
            self.context.read(self, plan, self._show_plan, key="plan")

    def _show_plan(self, plan: str) -> None:
        same_title = plan.partition("\n")[0] == self.plan.markdown.partition("\n")[0]
        self.plan.set_markdown(plan, keep_scroll=same_title)

    def _move(self, stage: PilotStage) -> None:
        if pilot := self.current:
            move = partial(edits.move_pilot, self.workspace, pilot.id, stage)
            self.context.edit(move, toast=f"The pilot of {pilot.label} is {stage}.")

    def _open(self) -> None:
        if pilot := self.current:
            self.context.show_hypothesis(pilot.id)

    def _export(self) -> None:
        if pilot := self.current:
            export_plan(self.context, self, pilot)


def _board(workspace: Workspace) -> list[list[Row]]:
    found = pilots(workspace)
    raised = flags(workspace, found)
    topics = {topic.id: topic.name for topic in workspace.notebook.topics.all()}
    columns: list[list[Row]] = [[] for _ in _COLUMNS]
    for pilot in found:
        place = _COLUMN_OF.get(stage_of(pilot), _FINISHED)
        outcome = [stage_tag(pilot)] if place == _FINISHED else []
        columns[place].append(
            Row(
                pilot.id,
                pilot.card.heading,
                body=pilot.triage.pilot_result,
                meta=f"{pilot.label} · {topics[pilot.topic_id]}",
                tags=(*outcome, *flag_tags(raised[pilot.id])),
                dimmed=stage_of(pilot) is PilotStage.ABANDONED,
                value=pilot,
            )
        )
    return columns
