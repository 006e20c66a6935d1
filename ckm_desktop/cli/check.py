"""Checking an idea against the literature."""

import sys
from collections.abc import Iterator

import click

from ckm_desktop.cli.support import emit, offer_model, terminal_job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import SAMPLE_NOTICE
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import counted, one_line
from ckm_desktop.evaluation.idea_check import IdeaCheck, check_idea
from ckm_desktop.text.identity import known_date
from ckm_desktop.workspace import Workspace


@click.command()
@click.argument("idea")
@click.option("--topic", help="Search this topic's papers and source, not the whole library.")
@click.option(
    "--send",
    is_flag=True,
    help="Agree, this once, to send the idea's words to the source and a hosted model.",
)
def check(idea: str, topic: str | None, send: bool) -> None:
    """Find the closest work to an idea, given as a sentence or a paragraph.

    A model says whether it is already done, partly done or not found. Without one, the papers are
    graded from distant to very close. No search can show that an idea is new.
    """
    workspace, job = Workspace(), terminal_job()
    within = workspace.notebook.topics.named(topic) if topic is not None else None
    found = check_idea(workspace, idea, job, within, agreed=send)
    emit(check_json(found), lambda: check_text(found))
    offer_model(workspace, "say what is done and what is left open", Role.JUDGE)
    if found.unsent:
        sent = " and ".join(found.unsent)
        print(f"The idea stayed on this machine; --send sends {sent}.", file=sys.stderr)


def check_json(found: IdeaCheck) -> dict[str, object]:
    return {
        "verdict": found.verdict.lower(),
        "summary": found.summary,
        "left_open": found.judged and found.judged.left_open,
        "model": found.judged and found.judged.model,
        "searched": found.searched,
        "papers": [
            {
                "id": one.paper.public_id,
                "title": one.paper.title,
                "published": one.paper.published,
                "closeness": one.closeness.lower(),
                "score": round(one.score, 4),
                "verdict": one.finding,
                "shared": one.shared,
                "quotes": one.quotes,
                **({"notice": SAMPLE_NOTICE} if one.paper.sample else {}),
            }
            for one in found.papers
        ],
    }


def check_text(found: IdeaCheck, papers: int | None = None) -> str:
    return "\n".join(readable(line) for line in _lines(found, papers))


def _lines(found: IdeaCheck, papers: int | None) -> Iterator[str]:
    yield f"{found.verdict.capitalize()}. {found.summary}"
    if found.judged and found.judged.left_open:
        yield f"Left open: {found.judged.left_open}"
    yield found.searched
    if found.judged:
        yield f"{found.judged.model} read the closest {counted(found.judged.papers_read, 'paper')}."
    for one in found.papers[:papers]:
        paper = one.paper
        yield ""
        yield f"{one.grade}: {one_line(paper.title)}"
        yield f"  {paper.public_id}, {known_date(paper) or 'undated'}{' (sample)' * paper.sample}"
        if one.shared:
            yield f"  {one.shared}"
        yield from (f"  “{one_line(quote)}”" for quote in one.quotes)
