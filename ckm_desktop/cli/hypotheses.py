"""Hypotheses, their triage and their pilots."""

from dataclasses import asdict
from pathlib import Path

import click

from ckm_desktop.cli.support import emit, offer_model, terminal_job
from ckm_desktop.core.hypothesis import CARD_FIELDS, Hypothesis, PilotStage, Status, Trigger
from ckm_desktop.core.latex import readable
from ckm_desktop.core.strings import one_line
from ckm_desktop.evaluation.triggers import ordered
from ckm_desktop.hypotheses import edits
from ckm_desktop.hypotheses.cards import provenance, standing
from ckm_desktop.hypotheses.details import (
    PRIOR_ART,
    Flag,
    FlagKind,
    HypothesisDetails,
    flags,
    hypothesis_details,
)
from ckm_desktop.hypotheses.exhibits import exhibits
from ckm_desktop.hypotheses.triage import PILOT_FIELDS, STEPS, Leaning, advise, pilots, stage_of
from ckm_desktop.notebook import Notebook
from ckm_desktop.workspace import Workspace

_label = click.argument("label", metavar="HYPOTHESIS")
_MARKS = {Leaning.GO: "+", Leaning.NEUTRAL: " ", Leaning.CAUTION: "!"}


def card_json(notebook: Notebook, hypothesis: Hypothesis) -> dict[str, object]:
    def public(paper_ids: tuple[str, ...]) -> list[str]:
        return [paper.public_id for paper in notebook.papers.many(paper_ids)]

    card, triage = hypothesis.card, hypothesis.triage
    return {
        "id": hypothesis.label,
        "generated": hypothesis.generated,
        **asdict(card),
        "title": card.heading,
        "sources": public(card.sources),
        "claims": [f"C{number}" for number in card.claims],
        "status": hypothesis.status,
        "topic": notebook.topics.get(hypothesis.topic_id).name,
        "author": hypothesis.author,
        "retrospective": hypothesis.retrospective,
        "revises": hypothesis.revises and f"H{hypothesis.revises}",
        "triage": {**asdict(triage), "checked_sources": public(triage.checked_sources)},
    }


def card_text(notebook: Notebook, hypothesis: Hypothesis) -> str:
    card = hypothesis.card
    scores = hypothesis.score_line
    details = [
        card.subheading,
        card.rationale and f"Rationale: {card.rationale}",
        *(f"{title}: {getattr(card, name) or '(open)'}" for name, title in CARD_FIELDS.items()),
        f"Trigger: {card.trigger.label}. {card.trigger_reason}",
        scores and f"{scores}. {card.score_reason}",
        *(f"Source: {p.public_id} {p.title}" for p in notebook.papers.many(card.sources)),
        provenance(hypothesis),
    ]
    lines = [f"{hypothesis.label} ({hypothesis.status}): {card.heading}", *filter(None, details)]
    return "\n  ".join(one_line(readable(line)) for line in lines)


@click.command()
@click.argument("topic")
@click.option("--status", type=click.Choice([status.value for status in Status]))
@click.option("--trigger", type=click.Choice([t.value for t in Trigger], case_sensitive=False))
@click.option("--high-risk", is_flag=True, help="Put novelty and contradictions first.")
def hypotheses(topic: str, status: str | None, trigger: str | None, high_risk: bool) -> None:
    """List a topic's hypotheses, best first."""
    workspace = Workspace()
    notebook = workspace.notebook
    stored = notebook.hypotheses.of_topic(
        notebook.topics.named(topic).id, superseded=status == Status.SUPERSEDED
    )
    wanted = [h for h in stored if status in (None, h.status) and trigger in (None, h.card.trigger)]
    ranked = ordered(workspace, wanted, high_risk=high_risk)
    _emit_list(workspace, ranked, "No hypotheses to show; `ckm run` proposes them.")
    offer_model(workspace, "write full hypotheses")


@click.command()
@click.argument("topic")
@click.option("--theme", default="", help="A sub-theme's name.")
@click.option("--problem", default="", help="An open problem, in words or as a claim such as C12.")
@click.option("--saved", is_flag=True, help="Build on the papers that you saved.")
@click.option("--count", type=click.IntRange(1, 10), help="At most so many; a window's by default.")
def propose(topic: str, theme: str, problem: str, saved: bool, count: int | None) -> None:
    """Ask the language model for more hypotheses, on the whole topic or one subject."""
    from ckm_desktop.cycle.requests import NOTHING_NEW, Focus, propose_more

    workspace = Workspace()
    found, focus = workspace.notebook.topics.named(topic), Focus(theme, problem, saved)
    _emit_list(workspace, propose_more(workspace, found, focus, terminal_job(), count), NOTHING_NEW)


@click.command()
@_label
@click.argument("instruction")
def refine(label: str, instruction: str) -> None:
    """Add a revision of a hypothesis that follows your instruction. The original stays."""
    from ckm_desktop.cycle import requests

    workspace = Workspace()
    original = workspace.notebook.hypotheses.named(label)
    refined = requests.refine(workspace, original, instruction, terminal_job())
    _emit_card(workspace, refined.id, card_text(workspace.notebook, refined))


@click.group()
def hypothesis() -> None:
    """Add, read and triage one hypothesis."""


@hypothesis.command()
@click.argument("topic")
@click.option("--file", required=True, type=click.Path(path_type=Path), help="A JSON object.")
def add(topic: str, file: Path) -> None:
    """Add your own, with the fields of `ckm hypotheses --json`; only `statement` is required."""
    from ckm_desktop.cli.check import check_json, check_text
    from ckm_desktop.evaluation.idea_check import check_hypothesis
    from ckm_desktop.hypotheses.own import add_own, read_fields

    workspace, job = Workspace(), terminal_job()
    found = workspace.notebook.topics.named(topic)
    added = add_own(workspace, found, read_fields(file), job)
    check = check_hypothesis(workspace, added, job)
    told = f"Saved as {added.label} in “{found.name}”.\n\n{check_text(check, PRIOR_ART)}"
    _emit_card(workspace, added.id, told, check=check_json(check))


@hypothesis.command()
@_label
def show(label: str) -> None:
    """Print the whole card, with its flags."""
    workspace = Workspace()
    found = hypothesis_details(workspace, workspace.notebook.hypotheses.named(label).id)
    lines = [
        card_text(workspace.notebook, found.hypothesis),
        *(f"Claim of {found.references[c.number]}: {c.text} ({c.label})" for c in found.claims),
        *(f"! {flag.text}" for flag in found.flags),
    ]
    _emit_card(workspace, found.hypothesis.id, "\n  ".join(lines))


@hypothesis.command()
@_label
@click.option("--passed", type=click.IntRange(1, len(STEPS) - 1), help="The last step done.")
@click.option("--check", metavar="PAPER", multiple=True, help="Tick off a source.")
@click.option("--uncheck", metavar="PAPER", multiple=True, help="Untick a source.")
@click.option(
    "--set",
    "rewordings",
    type=(click.Choice(list(PILOT_FIELDS)), str),
    metavar="FIELD TEXT",
    multiple=True,
    help=f"Edit the pilot. The fields are {', '.join(PILOT_FIELDS)}.",
)
@click.option("--fits/--too-long", default=None, help="Whether the pilot fits one day.")
@click.option("--compute", help="What you can run pilots on; asked once for all topics.")
@click.option("--notes", help="Replace your notes.")
def triage(
    label: str,
    passed: int | None,
    check: tuple[str, ...],
    uncheck: tuple[str, ...],
    rewordings: tuple[tuple[str, str], ...],
    fits: bool | None,
    compute: str | None,
    notes: str | None,
) -> None:
    """Print the five steps' advice, after recording any progress given."""
    workspace = Workspace()
    notebook = workspace.notebook
    found = notebook.hypotheses.named(label)
    # The sample's papers share their public ids with the real ones.
    cited = {paper.public_id: paper.id for paper in notebook.papers.many(found.card.sources)}
    with notebook.transaction():
        for reference in (*check, *uncheck):
            public_id = notebook.papers.resolve(reference).public_id
            paper_id = cited.get(public_id, public_id)
            edits.check_source(workspace, found.id, paper_id, reference in check)
        for field, text in rewordings:
            edits.edit_pilot(workspace, found.id, field, text)
        if passed:
            edits.pass_step(workspace, found.id, passed)
        if fits is not None:
            edits.set_fit(workspace, found.id, fits)
        if compute is not None:
            edits.describe_compute(workspace, compute)
        if notes is not None:
            edits.set_notes(workspace, found.id, notes)
    _emit_card(workspace, found.id, _checklist(hypothesis_details(workspace, found.id)))


@hypothesis.command()
@_label
def reopen(label: str) -> None:
    """Take back a promotion or a discard."""
    workspace = Workspace()
    found = workspace.notebook.hypotheses.named(label)
    edits.reopen(workspace, found.id)
    _emit_card(workspace, found.id, f"Reopened {found.label}.")


@click.command()
@_label
def promote(label: str) -> None:
    """Queue a hypothesis for a pilot."""
    workspace = Workspace()
    found = workspace.notebook.hypotheses.named(label)
    edits.promote(workspace, found.id)
    told = f"Promoted {found.label}; `ckm export pilot {found.label}` prints its plan."
    _emit_card(workspace, found.id, told)


@click.command()
@_label
@click.option("--reason", default="", help="Why; it informs the next hypotheses.")
def discard(label: str, reason: str) -> None:
    """Discard a hypothesis."""
    workspace = Workspace()
    found = workspace.notebook.hypotheses.named(label)
    edits.discard(workspace, found.id, reason)
    _emit_card(workspace, found.id, f"Discarded {found.label}.")


@click.group()
def pilot() -> None:
    """Follow promoted hypotheses to their outcome."""


@pilot.command("list")
def list_pilots() -> None:
    """List the pilots of every topic, by stage."""
    workspace = Workspace()
    _emit_list(workspace, pilots(workspace), "No pilots yet; `ckm promote` queues one.")


@pilot.command("set")
@_label
@click.argument("stage", type=click.Choice([s.value for s in PilotStage], case_sensitive=False))
@click.option("--result", help="What the pilot showed.")
def set_pilot(label: str, stage: str, result: str | None) -> None:
    """Move a pilot to a stage."""
    workspace = Workspace()
    found = workspace.notebook.hypotheses.named(label)
    with workspace.notebook.transaction():
        edits.move_pilot(workspace, found.id, PilotStage(stage))
        if result is not None:
            edits.set_result(workspace, found.id, result)
    _emit_card(workspace, found.id, f"The pilot of {found.label} is {stage}.")


def _emit_card(workspace: Workspace, hypothesis_id: int, text: str, **more: object) -> None:
    found = hypothesis_details(workspace, hypothesis_id)
    emit({**card_json(workspace.notebook, found.hypothesis), "flags": found.flags, **more}, text)


def _emit_list(workspace: Workspace, listed: list[Hypothesis], if_empty: str) -> None:
    raised = flags(workspace, listed)
    emit(
        [{**card_json(workspace.notebook, h), "flags": raised[h.id]} for h in listed],
        lambda: "\n".join(_entry(workspace, h, raised[h.id]) for h in listed) or if_empty,
    )


def _entry(workspace: Workspace, hypothesis: Hypothesis, raised: list[Flag]) -> str:
    card = hypothesis.card
    promoted = hypothesis.status is Status.PROMOTED
    alerted = any(flag.kind is FlagKind.SCOOP for flag in raised)
    now = standing(hypothesis, workspace.today(), alerted=alerted)
    facts = [
        f"Pilot {stage_of(hypothesis)}" if promoted else now,
        card.trigger.label,
        "Draft" if hypothesis.is_draft else hypothesis.score_line,
        *(flag.label for flag in raised),
    ]
    lines = [
        f"{hypothesis.label}  {card.heading}",
        card.subheading,
        " · ".join(filter(None, facts)),
    ]
    return "\n    ".join(one_line(readable(line)) for line in lines if line)


def _checklist(found: HypothesisDetails) -> str:
    hypothesis = found.hypothesis
    advised = advise(hypothesis, found.concerns)
    lines = [f"{hypothesis.label}: {one_line(readable(hypothesis.card.heading))}"]
    for number, (step, advice) in enumerate(zip(STEPS, advised, strict=True), 1):
        done = "x" if number < hypothesis.triage.step else " "
        lines.append(f"[{done}] {number}. {step}: {advice.summary}")
        lines.append(f"     {_MARKS[advice.tone]} {advice.text}")
        for exhibit in exhibits(found, number):
            lines.append(f"       {exhibit.heading}")
            lines += (f"         {one_line(readable(line))}" for line in exhibit.lines)
    return "\n".join(lines)
