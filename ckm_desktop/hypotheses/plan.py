"""The pilot plan: a promoted hypothesis as Markdown that a colleague could run."""

from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import CARD_FIELDS, Card, Hypothesis, Status
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.core.strings import file_stem
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.core.verdict import MatchOutcome
from ckm_desktop.hypotheses.cards import provenance
from ckm_desktop.hypotheses.details import PRIOR_ART, HypothesisDetails, hypothesis_details
from ckm_desktop.hypotheses.exhibits import materials
from ckm_desktop.hypotheses.prior_work import nearest_work
from ckm_desktop.hypotheses.shortlist import MatchedPaper
from ckm_desktop.hypotheses.triage import open_fields, pilot_card, stage_of
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.files import saving
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import as_text, cited, escape_markdown, linked_title, typed_lines
from ckm_desktop.workspace import Workspace

_OPEN = "**Open.** The card does not say; decide this before you start."
_UNSIZED = (
    "**Open.** Name the models or materials, the data, the sample size, and the hours of compute"
    " or of a laboratory or clinic."
)
_NO_MATERIALS = "The sources' abstracts name no code or dataset."
_TIME = {
    True: "Allow one day.",
    False: "Allow two days; shrink the setting if even that is too little.",
    None: "Allow one or two days.",
}


def pilot_plan(workspace: Workspace, hypothesis_id: int) -> str:
    found = hypothesis_details(workspace, hypothesis_id)
    if found.hypothesis.status is not Status.PROMOTED:
        label = found.hypothesis.label
        raise CkmError(f"{label} is not promoted, so it has no plan; run `ckm promote {label}`.")
    prior = found.prior_art or _nearest_in_library(workspace, found)
    matching = matching_papers(workspace.notebook, hypothesis_id, {one.paper.id for one in prior})
    return "\n\n".join(_blocks(found, prior, matching)) + "\n"


def plan_name(hypothesis: Hypothesis) -> str:
    """A safe name for the plan's file, without its suffix."""
    return file_stem(f"pilot {hypothesis.label} {hypothesis.card.heading}")


def save_plan(workspace: Workspace, hypothesis_id: int, path: Path) -> None:
    plan = pilot_plan(workspace, hypothesis_id)
    with saving(path) as draft:
        draft.write_text(plan, encoding="utf-8")


def pilot_steps(card: Card, sources: Sequence[Paper], *, one_day: bool) -> list[list[str]]:
    """The steps of each day. A card's own steps keep their own timing, as one list."""
    if card.pilot_steps:
        return [list(card.pilot_steps)]
    papers = " and ".join(f"“{paper.title}”" for paper in sources[:2])
    borrow = f" See what {papers} used." if papers else ""
    prepare = [
        _step(
            "Set up the smallest case of the setting that could show the effect",
            card.target_setting,
            f"Choose one small task and dataset; the card leaves the setting open.{borrow}",
        ),
        _step(
            "Run the baseline there three times, to learn how much its results vary",
            card.baseline,
            f"Choose a baseline, which the card leaves open, and run it three times.{borrow}",
        ),
        _step(
            "Build the change on the baseline's code, holding all else fixed",
            card.method_delta,
            f"Build the smallest change to the baseline that tests the claim: {card.statement}",
        ),
    ]
    compare = [
        _step(
            "Give both the same budget, on the smallest part of the evaluation",
            card.evaluation_plan,
            "Give both the same data, budget and metric; the card leaves the evaluation open.",
        ),
        _step(
            "Tabulate both, with their spread, and look for the expected result",
            card.expected_observable,
            "Write down the result that would support the claim, and only then tabulate both.",
        ),
        _step(
            "Inspect the worst cases for the failure mode, then record the outcome",
            card.failure_mode,
            "Inspect the worst cases for another explanation, then record the outcome.",
        ),
    ]
    return [prepare + compare] if one_day else [prepare, compare]


def stop_criteria(card: Card) -> list[str]:
    if card.stop_criteria:
        return [line for line in card.stop_criteria.splitlines() if line.strip()]
    return [
        _step(
            "Supported, if this holds by more than the baseline's runs vary",
            card.expected_observable,
            "Supported, if the change beats the baseline by more than the baseline's runs vary.",
        ),
        "Refuted, if the change does no better than the baseline at the same budget.",
        "Inconclusive, if the runs disagree or the time is up: do not go past the second day.",
        "Abandoned, if the baseline does not run by the end of the first day.",
    ]


def matching_papers(notebook: Notebook, hypothesis_id: int, without: Container[str] = ()) -> str:
    """A list of the shortlisted papers that nobody has rejected, closest first."""
    return "\n".join(
        f"- {cited(notebook.papers.get(m.paper_id))}. {m.timing}. {as_text(m.verdict)}."
        for m in notebook.verdicts.matches([hypothesis_id])
        if m.notable and m.outcome is not MatchOutcome.REJECTED and m.paper_id not in without
    )


def _nearest_in_library(workspace: Workspace, found: HypothesisDetails) -> list[MatchedPaper]:
    """For a card that was promoted without triage's search."""
    hypothesis = found.hypothesis
    nearest = nearest_work(
        workspace,
        hypothesis.card,
        hypothesis.generated,
        Job(urgent=True),
        sources=found.sources,
        sample=found.topic.kind is TopicKind.SAMPLE,
        limit=PRIOR_ART,
    )
    return [MatchedPaper(hypothesis, one.paper, one.match(hypothesis)) for one in nearest]


def _step(instruction: str, field: str, if_open: str) -> str:
    return f"{instruction}: {field}" if field else if_open


def _blocks(found: HypothesisDetails, prior: list[MatchedPaper], matching: str) -> Iterator[str]:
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
    yield from ("## What it needs", _text(hypothesis, card, "resources") or _UNSIZED)
    yield from ("## Compute", as_text(found.compute) or "Not described.")
    yield "## Code and data"
    offered = filter(None, map(materials, found.sources))
    yield "\n".join(f"- {as_text(line)}" for line in offered) or _NO_MATERIALS
    yield "## Steps"
    yield from _steps(found, card)
    yield "## Stop criteria"
    yield "\n".join(f"- {as_text(criterion)}" for criterion in stop_criteria(card))
    yield from _field(hypothesis, card, "failure_mode")
    yield from ("## Notes", typed_lines(triage.notes) or "None.")
    if result := typed_lines(triage.pilot_result):
        yield from (f"## Result: {stage_of(hypothesis)}", result)
    yield "## Sources"
    yield "\n".join(_source(found, paper) for paper in found.sources).rstrip() or "None cited."
    if any(paper.sample and found.quotations(paper) for paper in found.sources):
        yield f"Where the quotations come from: {SAMPLE_NOTICE}"
    yield "## Closest prior work"
    yield "\n".join(map(_prior_work, prior)).rstrip() or "The library holds none."
    if matching:
        yield from ("## Matching papers", matching)
    yield from ("## About this card", _about(hypothesis, found.topic.name))


def _field(hypothesis: Hypothesis, card: Card, name: str) -> Iterator[str]:
    yield f"## {CARD_FIELDS[name]}"
    yield _text(hypothesis, card, name) or _OPEN


def _text(hypothesis: Hypothesis, card: Card, name: str) -> str:
    return (typed_lines if name in hypothesis.triage.pilot_edits else as_text)(getattr(card, name))


def _prior_work(item: MatchedPaper) -> str:
    verdict = f" {as_text(item.match.verdict)}." if item.match.notable else ""
    return f"- {cited(item.paper)}.{verdict}\n  > {as_text(item.match.quote)}\n"


def _steps(found: HypothesisDetails, card: Card) -> Iterator[str]:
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


def _source(found: HypothesisDetails, paper: Paper) -> str:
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
