"""The pilot plan: a promoted hypothesis as Markdown that a colleague could run."""

from collections.abc import Iterator
from pathlib import Path

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.hypothesis import CARD_FIELDS, Card, Hypothesis, Status
from ckm_desktop.domain.identity import known_date
from ckm_desktop.domain.markdown import as_text, cited, linked_title, typed_lines
from ckm_desktop.domain.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.domain.text import escape_markdown, file_stem
from ckm_desktop.domain.verdict import Outcome
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.files import saving
from ckm_desktop.triage.cards import provenance
from ckm_desktop.triage.dossier import Dossier, dossier
from ckm_desktop.triage.pilots import open_fields, pilot_card, stage_of
from ckm_desktop.triage.steps import pilot_steps, stop_criteria
from ckm_desktop.workspace import Workspace

_OPEN = "**Open.** The card does not say; decide this before you start."
_TIME = {
    True: "Allow one day.",
    False: "Allow two days; shrink the setting if even that is too little.",
    None: "Allow one or two days.",
}


def pilot_plan(workspace: Workspace, hypothesis_id: int) -> str:
    found = dossier(workspace, hypothesis_id)
    if found.hypothesis.status is not Status.PROMOTED:
        label = found.hypothesis.label
        raise CkmError(f"{label} is not promoted, so it has no plan; run `ckm promote {label}`.")
    return "\n\n".join(_blocks(found, matching_papers(workspace.notebook, hypothesis_id))) + "\n"


def plan_name(hypothesis: Hypothesis) -> str:
    """A safe name for the plan's file, without its suffix."""
    return file_stem(f"pilot {hypothesis.label} {hypothesis.card.heading}")


def save_plan(workspace: Workspace, hypothesis_id: int, path: Path) -> None:
    plan = pilot_plan(workspace, hypothesis_id)
    with saving(path) as draft:
        draft.write_text(plan, encoding="utf-8")


def matching_papers(notebook: Notebook, hypothesis_id: int) -> str:
    """A list of the shortlisted papers that nobody has rejected, closest first."""
    return "\n".join(
        f"- {cited(notebook.papers.get(m.paper_id))}. {m.timing}. {as_text(m.verdict)}."
        for m in notebook.verdicts.matches([hypothesis_id])
        if m.notable and m.outcome is not Outcome.REJECTED
    )


def _blocks(found: Dossier, matching: str) -> Iterator[str]:
    hypothesis, triage = found.hypothesis, found.hypothesis.triage
    card = pilot_card(hypothesis)
    yield f"# Pilot plan {hypothesis.label}: {as_text(card.heading)}"
    yield from ("## Claim", as_text(card.statement))
    if card.rationale:
        yield from ("## Rationale", as_text(card.rationale))
    yield from (f"> **{flag.label}.** {as_text(flag.text)}" for flag in found.flags)
    if missing := open_fields(card):
        yield f"> **Open before you start:** {', '.join(missing).lower()}."
    for name in CARD_FIELDS:
        if name != "failure_mode":
            yield from _field(hypothesis, card, name)
    yield "## Steps"
    yield from _steps(found, card)
    yield "## Stop criteria"
    yield "\n".join(f"- {as_text(criterion)}" for criterion in stop_criteria(card))
    yield from _field(hypothesis, card, "failure_mode")
    yield from ("## Compute", as_text(found.compute) or "Not described.")
    yield from ("## Notes", typed_lines(triage.notes) or "None.")
    if result := typed_lines(triage.pilot_result):
        yield from (f"## Result: {stage_of(hypothesis)}", result)
    yield "## Sources"
    yield "\n".join(_source(found, paper) for paper in found.sources).rstrip() or "None cited."
    if any(paper.sample and found.quotations(paper) for paper in found.sources):
        yield f"Where the quotations come from: {SAMPLE_NOTICE}"
    if matching:
        yield from ("## Matching papers", matching)
    yield from ("## About this card", _about(hypothesis, found.topic.name))


def _field(hypothesis: Hypothesis, card: Card, name: str) -> Iterator[str]:
    yield f"## {CARD_FIELDS[name]}"
    text = getattr(card, name)
    yield (typed_lines if name in hypothesis.triage.pilot_edits else as_text)(text) or _OPEN


def _steps(found: Dossier, card: Card) -> Iterator[str]:
    triage = found.hypothesis.triage
    days = pilot_steps(card, found.sources, one_day=bool(triage.fits_one_day))
    yield _TIME[triage.fits_one_day]
    if card.pilot_steps and triage.pilot_edits and "pilot_steps" not in triage.pilot_edits:
        yield "The steps predate the edits made in triage; where they differ, follow the sections."
    first = 1
    for day, steps in enumerate(days, 1):
        if len(days) > 1:
            yield f"### Day {day}"
        yield "\n".join(f"{number}. {as_text(step)}" for number, step in enumerate(steps, first))
        first += len(steps)


def _source(found: Dossier, paper: Paper) -> str:
    facts = [f"arXiv:{paper.arxiv_id}" if paper.arxiv_id else paper.public_id]
    if day := known_date(paper):
        facts.append(day)
    if paper.withdrawn:
        facts.append("withdrawn")
    if paper.id in found.hypothesis.triage.checked_sources:
        facts.append("checked in triage")
    quotes = [f"  > {as_text(quote)}\n" for quote in found.quotations(paper)]
    return "\n".join([f"- {linked_title(paper)} ({escape_markdown(', '.join(facts))})", *quotes])


def _about(hypothesis: Hypothesis, topic: str) -> str:
    card = hypothesis.card
    facts = [
        f"Topic: {topic}.",
        provenance(hypothesis),
        f"Trigger: {card.trigger.label}. {card.trigger_reason}",
        f"The pilot is {stage_of(hypothesis)}.",
    ]
    if scores := hypothesis.score_line:
        facts.append(f"{scores}, each of 5. {card.score_reason}")
    if edited := hypothesis.triage.pilot_edits:
        facts.append(f"Edited in triage: {', '.join(sorted(edited)).replace('_', ' ')}.")
    return "\n".join(f"- {as_text(fact)}" for fact in facts)
