"""Commands for topics, and for adding single papers."""

import shlex
from dataclasses import asdict, replace
from typing import Any

import click

from ckm_desktop.cli.library import paper_json, paper_line
from ckm_desktop.cli.support import DATE, emit, terminal_job
from ckm_desktop.core.source import Source
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Schedule, Topic, Variant
from ckm_desktop.library import topics
from ckm_desktop.library.adding import add_papers
from ckm_desktop.library.topic_query import other_reading
from ckm_desktop.workspace import Workspace

SOURCE = click.Choice(Source, case_sensitive=False)
QUERY_HELP = "In arXiv's syntax. By default it is built from the name."
ALL_FIELDS_HELP = "With OpenAlex, also take papers that are not on arXiv."
BAR_WIDTH = 40


@click.group()
def topic() -> None:
    """Add, list and change the topics that you track."""


@topic.command("add")
@click.argument("name")
@click.option("--query", help=QUERY_HELP)
@click.option("--since", type=DATE, help="Earlier papers initialise it. Default: six months ago.")
@click.option("--source", type=SOURCE, default="arxiv", show_default=True)
@click.option("--all-fields", is_flag=True, help=ALL_FIELDS_HELP)
@click.option("--seed", "seeds", multiple=True, help="The id, link or DOI of a typical paper.")
def add_topic(name: str, **options: Any) -> None:
    """Track a topic. `ckm run` then reads its papers."""
    added = topics.add_topic(Workspace(), name, terminal_job(), **options)
    lines = [f"Added {_describe(added)}", *_doubt(added), "Read its papers with `ckm run`."]
    emit(added, "\n".join(lines))


def _doubt(topic: Topic) -> list[str]:
    other = other_reading(topic.name, topic.query)
    return [other.taken, f"{other.offer}: --query {shlex.quote(other.query)}"] if other else []


@topic.command("list")
@click.option("--trash", is_flag=True, help="List the removed topics instead.")
def list_topics(trash: bool) -> None:
    """List the topics."""
    store = Workspace().notebook.topics
    found = store.trashed() if trash else store.visible()
    none = "The trash is empty." if trash else "No topics yet; add one with `ckm topic add NAME`."
    emit(found, "\n".join(map(_describe, found)) or none)


@topic.command("set")
@click.argument("topic_name", metavar="TOPIC")
@click.option("--name")
@click.option("--query", help="In arXiv's syntax.")
@click.option("--source", type=SOURCE)
@click.option("--all-fields/--arxiv-only", default=None, help=ALL_FIELDS_HELP)
@click.option("--schedule", type=click.Choice(Schedule, case_sensitive=False))
@click.option("--pause/--resume", "paused", default=None)
@click.option("--window-months", type=int, help="The width of a window.")
@click.option("--initial-papers", type=int, help="Earlier papers read at the start.")
@click.option("--window-papers", type=int, help="Papers read in a full window.")
@click.option("--window-hypotheses", type=int, help="Hypotheses from a full window.")
@click.option("--variant", type=click.Choice(Variant, case_sensitive=False))
@click.option("--use-forecasts/--no-forecasts", default=None, help="Show them to the generator.")
def set_topic(topic_name: str, **options: Any) -> None:
    """Change a topic's query, source, schedule, widths or caps."""
    workspace = Workspace()
    current = workspace.notebook.topics.named(topic_name)
    given = {name: value for name, value in options.items() if value is not None}
    plan = {name: given.pop(name) for name in asdict(current.plan) if name in given}
    edited = replace(current, plan=replace(current.plan, **plan), **given)
    topics.edit_topic(workspace, current, edited)
    saved = workspace.notebook.topics.get(current.id)
    emit(saved, _describe(saved))


@topic.command("preview")
@click.argument("name")
@click.option("--query", help=QUERY_HELP)
@click.option("--source", type=SOURCE, default="arxiv", show_default=True)
@click.option("--all-fields", is_flag=True, help=ALL_FIELDS_HELP)
def preview_topic(name: str, **options: Any) -> None:
    """Show the papers and monthly volume that a topic would bring."""
    workspace = Workspace()
    draft = topics.draft_topic(workspace, name, **options)
    found = topics.preview(workspace, draft, terminal_job())
    tallest = max(month.papers for month in found.months) or 1
    bars = [
        f"{month.start:%Y-%m} {month.number:>7} " + "#" * round(BAR_WIDTH * month.papers / tallest)
        for month in found.months
    ]
    lines = [f"Query: {draft.query}", *_doubt(draft), found.summary, found.advice, *bars]
    lines += map(paper_line, found.papers[:10])
    value = {**asdict(found), "query": draft.query, "papers": list(map(paper_json, found.papers))}
    value["other_reading"] = other_reading(draft.name, draft.query)
    emit(value, "\n".join(filter(None, lines)))


@topic.command("remove")
@click.argument("name", metavar="TOPIC")
def remove_topic(name: str) -> None:
    """Move a topic to the trash, with all that it knows."""
    workspace = Workspace()
    found = workspace.notebook.topics.named(name)
    topics.trash_topic(workspace, found)
    text = f"Moved “{found.name}” to the trash; `ckm topic restore` brings it back."
    emit(workspace.notebook.topics.get(found.id), text)


@topic.command("restore")
@click.argument("name", metavar="TOPIC")
def restore_topic(name: str) -> None:
    """Bring a topic back from the trash."""
    workspace = Workspace()
    found = topics.trashed_topic(workspace, name)
    topics.restore_topic(workspace, found)
    emit(workspace.notebook.topics.get(found.id), f"Restored “{found.name}”.")


@topic.command("empty-trash")
def delete_trashed() -> None:
    """Make a backup, then delete the topics in the trash. Their papers stay in the library."""
    from ckm_desktop.app.trash import empty_trash

    deleted = empty_trash(Workspace(), terminal_job())
    told = f"Made a backup and deleted {counted(deleted, 'topic')}."
    emit({"deleted": deleted}, told if deleted else "The trash is empty.")


@click.command()
@click.argument("references", metavar="PAPER...", nargs=-1, required=True)
def add(references: tuple[str, ...]) -> None:
    """Add papers to the library by arXiv id, link, DOI or PDF file."""
    added = add_papers(Workspace(), references, terminal_job())
    emit(list(map(paper_json, added)), "\n".join(map(paper_line, added)))


def _describe(topic: Topic) -> str:
    schedule = "paused" if topic.paused else topic.schedule
    return f"“{topic.name}” ({topic.source}, {schedule}, since {topic.since})\n  {topic.query}"
