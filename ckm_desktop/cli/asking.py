"""Commands to ask the library a question, and to use the answers that are kept."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ckm_desktop.asking import questions
from ckm_desktop.asking.documents import (
    AnswerDocument,
    add_to_note,
    as_document,
    as_plain_text,
    card_basis,
)
from ckm_desktop.cli.library import chosen_scope, paper_json, paper_line, scope_options
from ckm_desktop.cli.support import emit, emit_each, offer_model, terminal_job
from ckm_desktop.core.answer import NOT_FOUND, Answer
from ckm_desktop.core.briefing import Point
from ckm_desktop.core.errors import CkmError, ModelError
from ckm_desktop.core.latex import readable
from ckm_desktop.core.search import Scope
from ckm_desktop.core.strings import one_line
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.cycle.briefing.documents import as_markdown, point_json
from ckm_desktop.workspace import Workspace


@click.command()
@click.argument("question", nargs=-1, required=True)
@scope_options
@click.option("--follow", metavar="ANSWER", help="Go on from this answer, such as A3.")
@click.option("--at-source", is_flag=True, help="Also send its key words to the source.")
@click.option("--no-model", is_flag=True, help="Only quote; send nothing to a model.")
@click.option("--anyway", is_flag=True, help="Ask the model even if no paper is close.")
def ask(
    question: tuple[str, ...],
    follow: str | None,
    at_source: bool,
    no_model: bool,
    anyway: bool,
    **where: Any,
) -> None:
    """Answer a question from the papers, with the sentences that say so."""
    workspace, job = Workspace(), terminal_job()
    earlier = None if follow is None else workspace.notebook.answers.named(follow)
    scope = chosen_scope(workspace, **where)
    if earlier and scope == Scope():
        scope = earlier.scope
    found = questions.ask(
        workspace, " ".join(question), job, scope=scope, follows=earlier, at_source=at_source
    )
    try:
        if not no_model and (anyway or found.is_worth_writing):
            offer_model(workspace, "answer from these sentences", questions.WRITER)
            found = questions.write_answer(workspace, found, job)
    except ModelError:
        _show(workspace, found)  # the papers need no model
        raise
    _show(workspace, found)


@click.group()
def answer() -> None:
    """List, export and use the answers that `ckm ask` has kept."""


@answer.command("list")
def list_answers() -> None:
    """List the questions asked, newest first."""
    emit_each(
        Workspace().notebook.answers.latest(),
        lambda each: {"id": each.label, "question": each.question, "asked": each.asked},
        lambda each: f"{each.label}  {each.asked}  {each.question}",
        "No question has been asked yet.",
    )


@answer.command()
@click.argument("label", metavar="ANSWER")
def show(label: str) -> None:
    """Print a kept answer."""
    workspace = Workspace()
    _show(workspace, workspace.notebook.answers.named(label))


@answer.command()
@click.argument("label", metavar="ANSWER")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a .md file, or a .tex file with its .bib, instead of printing.",
)
def export(label: str, output: Path | None) -> None:
    """Print an answer as Markdown, with its sources and quotations."""
    from ckm_desktop.cycle.briefing.export import save_document

    notebook = Workspace().notebook
    document = as_document(notebook, notebook.answers.named(label))
    if output is None:
        markdown = as_markdown(document, quotes=True)
        emit({"markdown": markdown}, markdown)
    else:
        files = save_document(document, output, quotes=True)
        emit({"files": files}, f"Wrote {' and '.join(map(str, files))}.")


@answer.command()
@click.argument("label", metavar="ANSWER")
@click.option("--paper", metavar="ID", help="The paper; by default, the first that is cited.")
def note(label: str, paper: str | None) -> None:
    """Add an answer to your note on a paper."""
    workspace = Workspace()
    kept, papers = workspace.notebook.answers.named(label), workspace.notebook.papers
    paper_id = papers.resolve(paper).id if paper else None
    add_to_note(workspace, kept, paper_id)
    noted = papers.get(paper_id or kept.cited[0]).public_id
    emit({"paper": noted}, f"Added {kept.label} to your note on {noted}.")


@answer.command()
@click.argument("label", metavar="ANSWER")
@click.argument("statement")
@click.option("--topic", metavar="NAME", help="The card's topic; by default, the answer's.")
def card(label: str, statement: str, topic: str | None) -> None:
    """Make a hypothesis of STATEMENT, with the answer as its rationale and sources."""
    from ckm_desktop.hypotheses.own import add_own

    workspace = Workspace()
    notebook = workspace.notebook
    kept = notebook.answers.named(label)
    if topic is not None:
        home = notebook.topics.named(topic)
    elif kept.scope.topic_id is not None:
        home = notebook.topics.get(kept.scope.topic_id)
    else:
        raise CkmError(f"{kept.label} was not asked of a topic; name one with --topic.")
    rationale, sources = card_basis(notebook, kept, sample=home.kind is TopicKind.SAMPLE)
    fields = {"statement": statement, "rationale": rationale, "sources": sources}
    added = add_own(workspace, home, fields, terminal_job())
    emit({"id": added.label}, f"Added {added.label} to “{home.name}”.")


@answer.command()
@click.argument("label", metavar="ANSWER")
def delete(label: str) -> None:
    """Delete a kept answer."""
    workspace = Workspace()
    kept = workspace.notebook.answers.named(label)
    questions.delete_answer(workspace, kept)
    emit({"id": kept.label}, f"Deleted {kept.label}.")


def _show(workspace: Workspace, kept: Answer) -> None:
    document = as_document(workspace.notebook, kept)
    emit(_json(kept, document), lambda: "\n\n".join(_blocks(kept, document)))


def _json(kept: Answer, document: AnswerDocument) -> dict[str, object]:
    writing, papers = kept.writing, document.papers
    written = writing.points if writing else ()
    return {
        "id": kept.label,
        "question": kept.question,
        "answer": _text(kept, document) if writing else None,
        "found": not kept.is_not_found,
        "notice": document.byline,
        "tally": kept.tally or None,
        "points": [point_json(Point((s,)), papers) for point in written for s in point.sentences],
        "disagreements": [point_json(p, papers) for p in writing.disagreements] if writing else [],
        "dropped": writing.dropped if writing else 0,
        "papers": [
            {
                **paper_json(papers[finding.paper_id]),
                "quotes": [quote.text for quote in finding.quotes],
                "quoted_from": [quote.place or "Abstract" for quote in finding.quotes],
            }
            for finding in kept.findings
        ],
    }


def _text(kept: Answer, document: AnswerDocument) -> str:
    """What a model wrote, without the papers' own sentences."""
    if kept.points:
        return as_plain_text(kept, document)
    missing = kept.writing.missing if kept.writing else ""
    unwritten = NOT_FOUND if kept.is_not_found else "No sentence of the answer passed the checks."
    return f"{unwritten} {missing}".strip()


def _blocks(kept: Answer, document: AnswerDocument) -> Iterator[str]:
    if kept.writing or kept.is_not_found:
        yield _text(kept, document)
    if kept.tally and not kept.points:
        yield kept.tally
    if kept.is_not_found and kept.findings:
        yield "The nearest papers:"
    for finding in kept.findings:
        key = finding.paper_id
        if kept.points and key not in kept.cited:
            continue
        cited = (item.quote for p in kept.points for item in p.evidence if item.paper_id == key)
        quotes = dict.fromkeys(cited if kept.points else (quote.text for quote in finding.quotes))
        name = f"{document.references[key]}  " if kept.points else ""
        lines = (
            f"    {'Your note: ' * kept.is_from_note(quote)}“{one_line(readable(quote))}”"
            for quote in ([] if kept.is_not_found else quotes)
        )
        yield "\n".join([name + paper_line(document.papers[key]), *lines])
    yield f"{document.byline.removeprefix(NOT_FOUND).strip()} Kept as {kept.label}."
