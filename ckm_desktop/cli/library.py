"""Commands for the library: import, list, search and export."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import click

from ckm_desktop.cli.support import F, emit, emit_each, emit_long, terminal_job
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.core.search import Hit, HitKind, Scope
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.hypotheses.details import claim_reference
from ckm_desktop.library import citations
from ckm_desktop.library import search as searching
from ckm_desktop.notebook.files import saving
from ckm_desktop.text.identity import known_date
from ckm_desktop.workspace import Workspace

_SCOPE_OPTIONS = (
    click.option("--topic", metavar="NAME", help="Look only in this topic."),
    click.option("--mine", is_flag=True, help="Only in papers that you added, saved or noted."),
    click.option("--paper", metavar="ID", multiple=True, help="Only in this paper; repeat it."),
)


def scope_options(command: F) -> F:
    """Give a command the options that `chosen_scope` takes."""
    for option in reversed(_SCOPE_OPTIONS):
        command = option(command)
    return command


def chosen_scope(
    workspace: Workspace, topic: str | None, mine: bool, paper: tuple[str, ...]
) -> Scope:
    notebook = workspace.notebook
    topic_id = None if topic is None else notebook.topics.named(topic).id
    return Scope(topic_id, mine, tuple(notebook.papers.resolve(each).id for each in paper))


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--topic", metavar="NAME", help="Seed this topic with the papers; add it if new.")
def import_files(files: tuple[Path, ...], topic: str | None) -> None:
    """Add papers from BibTeX, RIS, CSL-JSON, CSV, JSON Lines or PDF files."""
    from ckm_desktop.library import importing

    workspace, job = Workspace(), terminal_job()
    report = importing.import_files(workspace, files, job)
    if topic is not None:
        _seed(workspace, topic, report.seeds, job)
    emit(
        {"added": report.added, "merged": report.merged, "skipped": report.skipped},
        "\n".join([report.summary, *report.skipped]),
    )


@click.command()
@click.argument("topic", required=False)
def papers(topic: str | None) -> None:
    """List the library, or all that a topic has gathered."""
    emit_each(_papers_of(Workspace(), topic), paper_json, paper_line, "No papers yet.")


@click.command()
@click.argument("text", nargs=-1, required=True)
@scope_options
@click.option("--only", type=click.Choice([kind.value for kind in HitKind]), help="One kind only.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, show_default=True)
@click.option("--discarded", is_flag=True, help="Find discarded hypotheses too.")
@click.option("--meaning", is_flag=True, help="First embed what has no vector, if that is little.")
@click.option("--embed-all", is_flag=True, help="First embed all that has no vector yet.")
def search(
    text: tuple[str, ...],
    only: str | None,
    limit: int,
    discarded: bool,
    meaning: bool,
    embed_all: bool,
    **where: Any,
) -> None:
    """Find papers, claims, hypotheses and notes by a question, a phrase, an author or an id."""
    workspace, job = Workspace(), terminal_job()
    if embed_all:
        from ckm_desktop.library.semantic_search import embed_everything

        embed_everything(workspace, job)
    hits = searching.search(
        workspace,
        " ".join(text),
        job,
        scope=chosen_scope(workspace, **where),
        kinds=[HitKind(only)] if only else HitKind,
        limit=limit,
        discarded=discarded,
        embed=meaning,
    ).hits
    emit(
        map(hit_json, hits),
        lambda: "\n".join(_hit_line(workspace, hit) for hit in hits) or "Nothing found.",
    )


@click.group()
def export() -> None:
    """Export a pilot plan, citations or the whole notebook."""


@export.command()
@click.argument("references", metavar="[ID]...", nargs=-1)
@click.option("--topic", metavar="NAME", help="All that this topic has gathered.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file instead of printing; if that fails, the file stays as it was.",
)
def bibtex(references: tuple[str, ...], topic: str | None, output: Path | None) -> None:
    """Print these papers as BibTeX; with none named, the whole library."""
    workspace = Workspace()
    named = [workspace.notebook.papers.resolve(reference) for reference in references]
    chosen = chain(named, _papers_of(workspace, topic) if topic or not named else ())
    if output is None:
        emit_long("bibtex", citations.bibtex_entries(chosen))
        return
    with saving(output) as draft:
        citations.write_bibtex(chosen, draft)
    emit({"file": output}, f"Wrote {output}.")


@export.command()
@click.argument("label", metavar="HYPOTHESIS")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    help="Write to this file, or into this folder, instead of printing.",
)
def pilot(label: str, output: Path | None) -> None:
    """Print a promoted hypothesis as a Markdown pilot plan."""
    from ckm_desktop.hypotheses.plan import pilot_plan, plan_name, save_plan

    workspace = Workspace()
    hypothesis = workspace.notebook.hypotheses.named(label)
    if output is None:
        plan = pilot_plan(workspace, hypothesis.id)
        emit({"id": hypothesis.label, "markdown": plan}, plan.rstrip())
    else:
        path = output / f"{plan_name(hypothesis)}.md" if output.is_dir() else output
        save_plan(workspace, hypothesis.id, path)
        emit({"id": hypothesis.label, "file": path}, f"Wrote {path}.")


@export.command("notebook")
@click.argument("folder", type=click.Path(path_type=Path))
def whole_notebook(folder: Path) -> None:
    """Write everything as Markdown and JSON, which `ckm restore` reads back.

    FOLDER is created. If it exists, the export goes into a new folder inside it.
    """
    from ckm_desktop.app.export import export_notebook

    written = export_notebook(Workspace(), folder, terminal_job())
    emit({"folder": written}, f"Exported the notebook to {written}.")


def paper_json(paper: Paper) -> dict[str, object]:
    shown = ("title", "abstract", "published", "authors", "categories", "doi", "venue")
    return {
        "id": paper.public_id,
        **{name: getattr(paper, name) for name in shown},
        "date_precision": paper.precision,
        "text_version": paper.text_version,
        "withdrawn": paper.withdrawn,
        "sample": paper.sample,
        **({"private": True} if paper.private else {}),
        **({"notice": SAMPLE_NOTICE} if paper.sample else {}),
    }


def paper_line(paper: Paper) -> str:
    flags = " (sample)" * paper.sample + " (withdrawn)" * paper.withdrawn
    return f"{paper.public_id}  {known_date(paper):10}  {one_line(readable(paper.title))}{flags}"


def _papers_of(workspace: Workspace, topic: str | None) -> Iterator[Paper]:
    papers = workspace.notebook.papers
    if topic is None:
        return papers.all()
    return papers.in_rows(papers.topic_rows(workspace.notebook.topics.named(topic).id))


def _seed(workspace: Workspace, name: str, seeds: list[str], job: Job) -> None:
    from ckm_desktop.library.reading_list import add_seeds
    from ckm_desktop.library.topics import add_topic

    if topic := workspace.notebook.topics.find(name):
        add_seeds(workspace, topic, seeds)
    else:
        add_topic(workspace, name, job, seeds=seeds)


def hit_json(hit: Hit) -> dict[str, object]:
    common = {"kind": hit.kind, "id": hit.label, "text": hit.text, "score": round(hit.score, 4)}
    if hit.paper:
        quotes = [quote.text for quote in hit.quotes]
        excerpt = shorten(readable(quotes[0]), 300) if quotes else ""
        return {**common, **paper_json(hit.paper), "excerpt": excerpt, "quotes": quotes}
    return {**common, "topic": hit.topic, "status": hit.status}


def _hit_line(workspace: Workspace, hit: Hit) -> str:
    if hit.paper:
        # What the record does not show is quoted, to say why the paper is here.
        beyond = [quote for quote in hit.quotes[:1] if quote.place]
        lines = (f"    {quote.place}: {one_line(quote.text)}" for quote in beyond)
        return "\n".join([paper_line(hit.paper), *lines])
    name, facts = hit.label, [hit.topic, hit.status]
    if hit.kind is HitKind.CLAIM:
        claim = workspace.notebook.knowledge.claim(hit.topic_id, hit.number)
        name, facts = claim_reference(workspace.notebook, claim), [hit.label, *facts]
    return f"{name} ({', '.join(filter(None, facts))})  {one_line(readable(hit.text))}"
