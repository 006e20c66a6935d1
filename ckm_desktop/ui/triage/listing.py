"""The list of cards: its filters, its orders and its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from ckm_desktop.domain.hypothesis import CARD_FIELDS, SCORES, Hypothesis, PilotStage, Trigger
from ckm_desktop.triage.cards import Standing, standing
from ckm_desktop.triage.flags import Flag, flags
from ckm_desktop.triage.pilots import stage_of
from ckm_desktop.ui.theme import Tone
from ckm_desktop.ui.widgets import inputs
from ckm_desktop.ui.widgets.basics import row
from ckm_desktop.ui.widgets.card_list import Row, Tag
from ckm_desktop.validation.ordering import ordered
from ckm_desktop.workspace import Workspace


def _highest_first(score: str, hypothesis: Hypothesis) -> int:
    return -hypothesis.scores.get(score, 0)


_STATUSES = {
    "Active cards": (Standing.WAITING, Standing.PROMOTED, Standing.RECEDED),
    **{each.value: (each,) for each in Standing},
    "All cards": tuple(Standing),
}
_TRIGGERS = {"Any trigger": None, **{trigger.label: trigger for trigger in Trigger}}
_HIGH_RISK = "High-risk first"
_SORTS: dict[str, Callable[[Hypothesis], int]] = {
    "Best first": lambda _: 0,
    _HIGH_RISK: lambda _: 0,
    "Newest first": lambda hypothesis: -hypothesis.generated.toordinal(),
    **{f"By {name}": partial(_highest_first, name) for name in SCORES},
}
_STAGE_TONES = {PilotStage.SUPPORTED: Tone.GOOD, PilotStage.REFUTED: Tone.BAD}


@dataclass(frozen=True, slots=True)
class Choice:
    words: str
    standings: tuple[Standing, ...]
    trigger: Trigger | None
    sort: str

    def admits(self, hypothesis: Hypothesis, today: date) -> bool:
        card = hypothesis.card
        parts = (
            hypothesis.label,
            card.title,
            card.statement,
            card.rationale,
            hypothesis.triage.notes,
        )
        text = " ".join([*parts, *(getattr(card, name) for name in CARD_FIELDS)]).casefold()
        return (
            standing(hypothesis, today) in self.standings
            and self.trigger in (None, card.trigger)
            and all(word in text for word in self.words.casefold().split())
        )


@dataclass(frozen=True, slots=True)
class Listing:
    cards: dict[int, Hypothesis]  # all of the topic's, by id
    rows: list[Row]


class Filters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.words = QLineEdit(placeholderText="Filter by words (/)", clearButtonEnabled=True)
        self.words.setAccessibleName("Filter by words")
        self.words.textChanged.connect(self.changed)
        self.status = self._menu("Status", list(_STATUSES))
        self.trigger = self._menu("Trigger", list(_TRIGGERS))
        self.sort = self._menu("Order", list(_SORTS))
        self.setLayout(row(self.words, self.status, self.trigger, self.sort))

    @property
    def choice(self) -> Choice:
        standings, trigger = self.status.currentText(), self.trigger.currentText()
        return Choice(
            self.words.text(), _STATUSES[standings], _TRIGGERS[trigger], self.sort.currentText()
        )

    def show_all(self) -> None:
        self.words.clear()
        self.trigger.setCurrentIndex(0)
        self.status.setCurrentIndex(self.status.count() - 1)

    def _menu(self, name: str, entries: list[str]) -> QComboBox:
        menu = inputs.choice(name, entries)
        menu.currentIndexChanged.connect(self.changed)
        return menu


def listing(workspace: Workspace, topic_id: int, choice: Choice) -> Listing:
    """The chosen cards, with those to triage first and in the chosen order within each status."""
    today, groups = workspace.today(), list(Standing)
    cards = workspace.notebook.hypotheses.of_topic(topic_id, superseded=True)
    admitted = [hypothesis for hypothesis in cards if choice.admits(hypothesis, today)]
    shown = ordered(workspace, admitted, high_risk=choice.sort == _HIGH_RISK)
    shown.sort(key=lambda h: (groups.index(standing(h, today)), _SORTS[choice.sort](h)))
    raised = flags(workspace, shown)
    return Listing({h.id: h for h in cards}, [card_row(h, raised[h.id], today) for h in shown])


def card_row(hypothesis: Hypothesis, raised: list[Flag], today: date) -> Row:
    card, now = hypothesis.card, standing(hypothesis, today)
    draft = [Tag("Draft")] if hypothesis.is_draft else []
    return Row(
        hypothesis.id,
        card.heading,
        body=card.subheading,
        meta=" · ".join(filter(None, [hypothesis.label, hypothesis.score_line])),
        tags=(_status_tag(hypothesis, now), *draft, *flag_tags(raised), Tag(card.trigger.label)),
        dimmed=now not in (Standing.WAITING, Standing.PROMOTED),
        value=hypothesis,
    )


def flag_tags(raised: list[Flag]) -> list[Tag]:
    return [Tag(text, Tone.WARNING) for text in dict.fromkeys(flag.label for flag in raised)]


def stage_tag(pilot: Hypothesis) -> Tag:
    return Tag(stage_of(pilot).title(), _STAGE_TONES.get(stage_of(pilot), Tone.NEUTRAL))


def _status_tag(hypothesis: Hypothesis, now: Standing) -> Tag:
    if now is Standing.WAITING:
        step = hypothesis.triage.step
        return Tag(f"Step {step}" if step > 1 else "New", Tone.ACCENT)
    if now is not Standing.PROMOTED:
        return Tag(now.value)
    queued = stage_of(hypothesis) is PilotStage.QUEUED
    return Tag(now.value, Tone.GOOD) if queued else stage_tag(hypothesis)
