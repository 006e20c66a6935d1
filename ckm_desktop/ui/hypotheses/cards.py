"""A card as a row, as a page and as a saved plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from ckm_desktop.core.hypothesis import (
    ASSISTANT_AUTHOR,
    BUILT_IN_AUTHOR,
    CARD_FIELDS,
    SCORES,
    USER_AUTHOR,
    Hypothesis,
    PilotStage,
    Status,
    Trigger,
)
from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.core.verdict import Novelty
from ckm_desktop.evaluation.triggers import ordered
from ckm_desktop.hypotheses.cards import Standing, provenance, standing
from ckm_desktop.hypotheses.details import (
    Flag,
    FlagKind,
    HypothesisDetails,
    flags,
    hypothesis_details,
)
from ckm_desktop.hypotheses.plan import pilot_plan, plan_name
from ckm_desktop.hypotheses.shortlist import alerted_ids
from ckm_desktop.hypotheses.triage import TRIGGER_MEANINGS, stage_of
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base.actions import claim_link, hypothesis_link, local_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.widgets.basics import choice, row
from ckm_desktop.ui.widgets.card_list import Row, Tag
from ckm_desktop.workspace import Workspace

_STATUSES = {
    "Active cards": (Standing.WAITING, Standing.PROMOTED, Standing.RECEDED),
    **{each.value: (each,) for each in Standing},
    "All cards": tuple(Standing),
}
_TRIGGERS = {"Any trigger": None, **{trigger.label: trigger for trigger in Trigger}}
_HIGH_RISK, _NEWEST = "High-risk first", "Newest first"
_SCORE_SORTS = {f"By {name}": name for name in SCORES}
_ORIGINS = {BUILT_IN_AUTHOR: "Draft", ASSISTANT_AUTHOR: "Assistant"}
_STAGE_TONES = {PilotStage.SUPPORTED: Tone.GOOD, PilotStage.REFUTED: Tone.BAD}
REVISE, REFINE, JUDGE = "revise", "refine", "judge"  # the card's local links


@dataclass(frozen=True, slots=True)
class CardFilter:
    words: str
    standings: tuple[Standing, ...]
    trigger: Trigger | None
    sort: str

    def admits(self, hypothesis: Hypothesis, now: Standing) -> bool:
        card = hypothesis.card
        fields = (getattr(card, name) for name in ("title", "statement", "rationale", *CARD_FIELDS))
        text = " ".join([hypothesis.label, *fields, hypothesis.triage.notes]).casefold()
        return (
            now in self.standings
            and self.trigger in (None, card.trigger)
            and all(word in text for word in self.words.casefold().split())
        )


@dataclass(frozen=True, slots=True)
class CardListing:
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
        self.sort = self._menu("Order", ["Best first", _HIGH_RISK, _NEWEST, *_SCORE_SORTS])
        self.setLayout(row(self.words, self.status, self.trigger, self.sort))

    @property
    def chosen(self) -> CardFilter:
        standings, trigger = self.status.currentText(), self.trigger.currentText()
        return CardFilter(
            self.words.text(), _STATUSES[standings], _TRIGGERS[trigger], self.sort.currentText()
        )

    def show_all(self) -> None:
        self.words.clear()
        self.trigger.setCurrentIndex(0)
        self.status.setCurrentIndex(self.status.count() - 1)

    def _menu(self, name: str, entries: list[str]) -> QComboBox:
        menu = choice(name, entries)
        menu.currentIndexChanged.connect(self.changed)
        return menu


def listing(workspace: Workspace, topic_id: int, chosen: CardFilter) -> CardListing:
    """The chosen cards, with those to triage first and in the chosen order within each status."""
    today, groups = workspace.today(), list(Standing)
    cards = workspace.notebook.hypotheses.of_topic(topic_id, superseded=True)
    alerted = alerted_ids(workspace)
    now = {h.id: standing(h, today, alerted=h.id in alerted) for h in cards}
    admitted = [h for h in cards if chosen.admits(h, now[h.id])]
    shown = ordered(workspace, admitted, high_risk=chosen.sort == _HIGH_RISK)
    if chosen.sort == _NEWEST:
        shown.sort(key=lambda h: h.generated, reverse=True)
    elif score := _SCORE_SORTS.get(chosen.sort):
        shown.sort(key=lambda h: h.scores.get(score, 0), reverse=True)
    shown.sort(key=lambda h: groups.index(now[h.id]))
    raised = flags(workspace, shown)
    rows = [card_row(h, raised[h.id], now[h.id]) for h in shown]
    return CardListing({h.id: h for h in cards}, rows)


def card_row(hypothesis: Hypothesis, raised: list[Flag], now: Standing) -> Row:
    card = hypothesis.card
    origin = [Tag(_ORIGINS[hypothesis.author])] if hypothesis.author in _ORIGINS else []
    return Row(
        hypothesis.id,
        card.heading,
        body=card.subheading,
        meta=" · ".join(filter(None, [hypothesis.label, hypothesis.score_line])),
        tags=(_status_tag(hypothesis, now), *flag_tags(raised), *origin, Tag(card.trigger.label)),
        dimmed=now not in (Standing.WAITING, Standing.PROMOTED),
        value=hypothesis,
    )


def flag_tags(raised: list[Flag]) -> list[Tag]:
    tones = {f.label: Tone.BAD if f.kind is FlagKind.SCOOP else Tone.WARNING for f in raised}
    return [Tag(text, tone) for text, tone in tones.items()]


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


@dataclass(frozen=True, slots=True)
class CardPage:
    details: HypothesisDetails
    novelty: Novelty | None
    has_judge: bool
    has_writer: bool


def card_page(workspace: Workspace, hypothesis_id: int) -> CardPage:
    verdicts = workspace.notebook.verdicts
    return CardPage(
        hypothesis_details(workspace, hypothesis_id),
        novelty=verdicts.novelty([hypothesis_id]).get(hypothesis_id),
        has_judge=workspace.settings.engine(Role.JUDGE).provider is not Provider.BUILT_IN,
        has_writer=workspace.settings.engine(Role.GENERATE).provider is not Provider.BUILT_IN,
    )


def card_markdown(shown: CardPage) -> str:
    found = shown.details
    return "\n\n".join([*_claim(found), *_grounds(found), *_scores(shown)])


def _claim(found: HypothesisDetails) -> Iterator[str]:
    hypothesis, card = found.hypothesis, found.hypothesis.card
    facts = [hypothesis.label, card.trigger.label, str(hypothesis.generated)]
    if hypothesis.retrospective:
        facts.append("Retrospective")
    yield f"###### {' · '.join(facts)}"
    yield f"## {escape_markdown(card.heading)}"
    yield escape_markdown(card.subheading)
    yield f"###### {escape_markdown(provenance(hypothesis))}"
    yield from (f"> **{flag.label}.** {escape_markdown(flag.text)}" for flag in found.flags)
    if any(flag.kind is FlagKind.SCOOP for flag in found.flags):
        yield "###### Confirm, reject or dismiss the alert on Today."
    if any(flag.kind is FlagKind.CONTRADICTED for flag in found.flags):
        yield local_link("Draft a revised hypothesis (V)", REVISE)
    if found.revisions:
        yield f"Revised as {', '.join(hypothesis_link(f'H{n}', n) for n in found.revisions)}."
    if hypothesis.author in (USER_AUTHOR, ASSISTANT_AUTHOR):  # no critic has weighed these
        yield from _earlier_work(found)
    if card.rationale:
        yield from ("### Rationale", escape_markdown(card.rationale))
    for name, heading in CARD_FIELDS.items():
        yield f"### {heading}"
        edited = hypothesis.triage.pilot_edits.get(name)
        yield escape_markdown(getattr(card, name)) or "*Open; fill it in at step 4.*" * (not edited)
        if edited:
            yield f"> In your pilot: {escape_markdown(edited)}"


def _earlier_work(found: HypothesisDetails) -> Iterator[str]:
    if not found.prior_art:
        return
    closest, verdict = found.prior_art[0], found.verdict
    yield f"### Earlier work: {(verdict.finding if verdict else closest.match.closeness).lower()}"
    yield f"The closest paper found is {paper_link(closest.paper.title, closest.paper.id)}."
    yield f"> {escape_markdown(closest.match.quote)}"
    if verdict and verdict.left_open:
        yield escape_markdown(f"Left open, in {verdict.model}'s reading: {verdict.left_open}")


def _grounds(found: HypothesisDetails) -> Iterator[str]:
    card = found.hypothesis.card
    yield f"### Trigger: {card.trigger.label.lower()}"
    yield escape_markdown(card.trigger_reason) or TRIGGER_MEANINGS[card.trigger]
    yield "### Sources"
    sources = (
        f"- {paper_link(paper.title, paper.id)} {escape_markdown(f'({paper.public_id})')}"
        for paper in found.sources
    )
    yield "\n".join(sources) or "None cited."
    if found.claims:
        yield "### Claims that it rests on"
        yield "\n".join(
            f"- {claim_link(found.references[claim.number], found.topic.id, claim.number)}"
            f" {escape_markdown(claim.text)}"
            for claim in found.claims
        )


def _scores(shown: CardPage) -> Iterator[str]:
    hypothesis = shown.details.hypothesis
    if hypothesis.scores:
        yield "### Scores, out of 5"
        yield hypothesis.score_line
        yield escape_markdown(hypothesis.card.score_reason)
    if novelty := shown.novelty:
        yield f"### Judged by {escape_markdown(novelty.model)}"
        yield " · ".join(novelty.ratings)
        yield escape_markdown(novelty.reasoning)
    elif shown.has_judge:
        yield local_link("Ask the judge to score its novelty", JUDGE)
    if shown.has_writer:
        yield local_link("Refine it by instruction (F)", REFINE)


def export_plan(context: Context, parent: QWidget, hypothesis: Hypothesis) -> None:
    if hypothesis.status is not Status.PROMOTED:
        context.toast(f"{hypothesis.label} has no plan yet; promote it first, with P.")
        return
    plan = partial(pilot_plan, context.workspace, hypothesis.id)
    parent.setFocus()  # which saves any field being typed in
    context.after_writes(partial(context.save_text, parent, plan_name(hypothesis), ".md", plan))
