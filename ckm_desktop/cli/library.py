"""Commands for the library: import, list, search and cite."""

from pathlib import Path

import click

from ckm_desktop.cli.support import emit, json_option, terminal_job
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper
from ckm_desktop.workspace import Workspace


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@json_option
def import_files(files: tuple[Path, ...]) -> None:
    """Add papers from JSON Lines files."""
    from ckm_desktop.reading import importing

    report = importing.import_files(Workspace(), files, terminal_job())
    emit(
        {"added": report.added, "merged": report.merged, "skipped": report.skipped},
        "\n".join([report.summary, *report.skipped]),
    )


@click.command()
@click.argument("topic", required=False)
@json_option
def papers(topic: str | None) -> None:
    """List the library, or all that a topic has gathered."""
    notebook = Workspace().notebook
    store = notebook.papers
    found = store.of_topic(notebook.topics.named(topic).id) if topic else list(store.all())
    emit(map(paper_json, found), lambda: "\n".join(map(paper_line, found)))


def paper_json(paper: Paper) -> dict[str, object]:
    shown = ("title", "abstract", "published", "authors", "categories", "doi", "venue")
    return {
        "id": paper.public_id,
        **{name: getattr(paper, name) for name in shown},
        "date_precision": paper.precision,
        "text_version": paper.text_version,
        "withdrawn": paper.withdrawn,
        "sample": paper.sample,
    }


def paper_line(paper: Paper) -> str:
    return f"{paper.public_id}  {paper.published}  {readable(paper.title)}"
