"""Reading a topic's knowledge, and editing its claims."""

import re
from collections.abc import Callable, Iterator

import click

from ckm_desktop.cli.support import emit
from ckm_desktop.core.errors import CkmError, NotFoundError
from ckm_desktop.core.knowledge import Claim
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.briefing.documents import linked, with_synthesis
from ckm_desktop.cycle.briefing.overview import Overview
from ckm_desktop.cycle.files import pin_claim, retract_claim, reword_claim
from ckm_desktop.cycle.pages import Edition, changes_page, claim_with_evidence, theme_page
from ckm_desktop.notebook import Notebook
from ckm_desktop.workspace import Workspace


@click.command()
@click.argument("name", metavar="TOPIC")
@click.option("--window", type=click.IntRange(0, 10**6), help="As it stood after this window.")
@click.option("--changes", is_flag=True, help="Only what that window, or the latest, changed.")
def knowledge(name: str, window: int | None, changes: bool) -> None:
    """Print a topic's claims with their evidence."""
    notebook = Workspace().notebook
    topic = notebook.topics.named(name)
    edition = Edition.load(notebook, topic.id, window)
    if not edition.windows:
        emit([], "Nothing has been read yet; `ckm run` reads the topic's papers.")
    elif changes:
        found = edition.knowledge.changes(edition.windows[-1].number)
        emit(
            [{"change": change.kind, **_claim_json(edition, change.claim)} for change in found],
            lambda: changes_page(edition, claim_with_evidence),
        )
    else:
        claims = [_claim_json(edition, claim) for claim in edition.knowledge.standing]
        emit(claims, lambda: "\n\n".join(_pages(notebook, topic, edition)))


def _pages(notebook: Notebook, topic: Topic, edition: Edition) -> Iterator[str]:
    overview = Overview.of_edition(notebook, topic, edition)
    for theme in edition.themes():
        page = theme_page(edition, theme, claim_with_evidence)
        yield with_synthesis(page, overview, theme, linked)


@click.group()
def claim() -> None:
    """Edit, pin or retract a claim. No later cycle undoes it."""


@claim.command()
@click.argument("name", metavar="TOPIC")
@click.argument("label", metavar="CLAIM")
@click.argument("text")
def edit(name: str, label: str, text: str) -> None:
    """Put a claim in your own words."""
    _change(name, label, lambda workspace, topic, n: reword_claim(workspace, topic, n, text))


@claim.command()
@click.argument("name", metavar="TOPIC")
@click.argument("label", metavar="CLAIM")
@click.option("--undo", is_flag=True, help="Unpin it.")
def pin(name: str, label: str, undo: bool) -> None:
    """Keep a claim at the top of its sub-theme, and from receding."""
    _change(name, label, lambda workspace, topic, n: pin_claim(workspace, topic, n, not undo))


@claim.command()
@click.argument("name", metavar="TOPIC")
@click.argument("label", metavar="CLAIM")
@click.option("--undo", is_flag=True, help="Restore it.")
def retract(name: str, label: str, undo: bool) -> None:
    """Take a claim out of the knowledge."""
    _change(name, label, lambda workspace, topic, n: retract_claim(workspace, topic, n, not undo))


def _change(name: str, label: str, action: Callable[[Workspace, Topic, int], object]) -> None:
    if not (digits := re.fullmatch(r"[Cc]?(\d{1,9})", label.strip())):
        raise CkmError(f"“{label}” does not name a claim; write it as C12.")
    workspace, number = Workspace(), int(digits[1])
    topic = workspace.notebook.topics.named(name)
    if all(c.number != number for c in workspace.notebook.knowledge.state(topic.id).claims):
        raise NotFoundError(f"This topic has no claim C{number}; `ckm knowledge` lists them.")
    action(workspace, topic, number)
    edition = Edition.load(workspace.notebook, topic.id)
    changed = workspace.notebook.knowledge.claim(topic.id, number)
    text = f"{edition.reference(changed)}: {claim_with_evidence(edition, changed)}"
    emit(_claim_json(edition, changed), text)


def _claim_json(edition: Edition, claim: Claim) -> dict[str, object]:
    return {
        "id": claim.label,
        "text": claim.text,
        "reference": edition.reference(claim),
        "theme": claim.theme,
        "kind": claim.kind,
        "window": claim.window,
        "contradicts": claim.contradicts and f"C{claim.contradicts}",
        "answers": claim.answers and f"C{claim.answers}",
        "pinned": claim.pinned,
        "retracted": claim.retracted,
        "evidence": [
            {"paper": edition.papers[item.paper_id].public_id, "quote": item.quote}
            for item in claim.evidence
        ],
    }
