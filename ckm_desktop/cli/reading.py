"""Ranking, the reading list, votes, notes and rules."""

from collections.abc import Callable
from dataclasses import asdict, fields
from datetime import date

import click

from ckm_desktop.app.update import follow_votes
from ckm_desktop.cli.library import paper_json, paper_line
from ckm_desktop.cli.support import DATE, emit, terminal_job
from ckm_desktop.core.dates import Span
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.paper import Paper, Shelf, sample_id
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Rule, Topic, TopicKind
from ckm_desktop.library import reading_list, rules
from ckm_desktop.library.ranking import rank_library
from ckm_desktop.library.search import similar_papers
from ckm_desktop.workspace import Workspace

_TOPIC = click.argument("topic_name", metavar="TOPIC")
_PAPERS = click.argument("references", metavar="ID...", nargs=-1, required=True)
_LIMIT = click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True)


@click.command()
@_TOPIC
@click.option("--from", "start", type=DATE, help="Default: the topic's start.")
@click.option("--to", "end", type=DATE, help="Default: today.")
@_LIMIT
def rank(topic_name: str, start: date | None, end: date | None, limit: int) -> None:
    """Rank the library's papers of a span for a topic, best first."""
    workspace = Workspace()
    topic = workspace.notebook.topics.named(topic_name)
    end = end or workspace.today()
    span = Span(start or (topic.since if topic.since <= end else date.min), end)
    if span.start > span.end:
        raise CkmError(f"The span ends on {span.end}, before it starts; swap --from and --to.")
    ranked = rank_library(workspace, topic, span, terminal_job())[:limit]
    emit(
        (
            {**paper_json(item.paper), "score": round(item.score, 4), "reason": item.reason}
            for item in ranked
        ),
        lambda: (
            "\n".join(_explained(item.paper, item.reason) for item in ranked)
            or f"The library has no paper to rank for {span}."
        ),
    )


@click.group()
def paper() -> None:
    """Read, save, dismiss and annotate papers, and set a topic's rules."""


@paper.command("list")
@_TOPIC
@click.option(
    "--show", type=click.Choice([which.value for which in Shelf]), default=Shelf.UNREAD.value
)
@_LIMIT
def list_papers(topic_name: str, show: str, limit: int) -> None:
    """A topic's reading list; by default, its unread papers."""
    workspace = Workspace()
    topic = workspace.notebook.topics.named(topic_name)
    listed, _ = reading_list.shelf(workspace, topic, Shelf(show), limit, terminal_job())
    left = reading_list.what_is_left(workspace.notebook, topic.id) if show == Shelf.UNREAD else ""
    emit(
        (
            {**paper_json(item.paper), "reason": item.reason, "vote": item.vote, "read": item.read}
            for item in listed
        ),
        "\n".join(_explained(item.paper, item.reason) for item in listed)
        or f"No papers. {left}".rstrip(),
    )


@paper.command()
@_TOPIC
@_PAPERS
def save(topic_name: str, references: tuple[str, ...]) -> None:
    """Save papers, so that the topic ranks and fetches more like them."""
    _vote(topic_name, references, reading_list.save, "Saved")


@paper.command()
@_TOPIC
@_PAPERS
def dismiss(topic_name: str, references: tuple[str, ...]) -> None:
    """Hide papers from the topic, and rank those like them lower."""
    _vote(topic_name, references, reading_list.dismiss, "Dismissed")


@paper.command()
@_TOPIC
@_PAPERS
def clear(topic_name: str, references: tuple[str, ...]) -> None:
    """Take back a save, a dismissal or a seed."""
    _vote(topic_name, references, reading_list.clear_vote, "Cleared the vote on")


@paper.command()
@_TOPIC
@_PAPERS
def seed(topic_name: str, references: tuple[str, ...]) -> None:
    """Give the topic example papers. Those not in the library are fetched."""
    from ckm_desktop.library.adding import fetch_papers

    workspace, job = Workspace(), terminal_job()
    topic = workspace.notebook.topics.named(topic_name)
    if topic.kind is TopicKind.SAMPLE:
        papers = _papers_in(workspace, topic, references)
    else:
        papers = fetch_papers(workspace, references, job)
    reading_list.add_seeds(workspace, topic, [seed.id for seed in papers])
    follow_votes(workspace, topic, job)
    _report(papers, "Seeded the topic with")


@paper.command()
@_PAPERS
@click.option("--undo", is_flag=True, help="Mark them unread instead.")
def read(references: tuple[str, ...], undo: bool) -> None:
    """Mark papers read, in every topic."""
    workspace = Workspace()
    papers = [workspace.notebook.papers.resolve(reference) for reference in references]
    reading_list.mark_read(workspace, [item.id for item in papers], read=not undo)
    _report(papers, "Marked unread:" if undo else "Marked read:")


@paper.command()
@click.argument("reference", metavar="ID")
@click.argument("text", required=False)
def note(reference: str, text: str | None) -> None:
    """Show your note on a paper, or replace it with TEXT. An empty TEXT deletes it."""
    workspace = Workspace()
    found = workspace.notebook.papers.resolve(reference)
    if text is not None:
        reading_list.write_note(workspace, found.id, text)
    stored = workspace.notebook.reading.note(found.id)
    emit({"id": found.public_id, "note": stored}, stored or "No note.")


@paper.command()
@click.argument("reference", metavar="ID")
@_LIMIT
def similar(reference: str, limit: int) -> None:
    """The library's papers that are most like this one."""
    workspace = Workspace()
    example = workspace.notebook.papers.resolve(reference)
    found = similar_papers(workspace, example, terminal_job(), limit)
    emit(map(paper_json, found), "\n".join(map(paper_line, found)) or "No similar paper.")


def _rule_options(command: Callable[..., None]) -> Callable[..., None]:
    for side, meaning in (
        ("exclude", "Hide papers with any"),
        ("include", "Keep only those with one"),
    ):
        for kind in reversed(fields(Rule)):
            name, text = f"--{side}-{kind.name}", f"{meaning} of these {kind.name}."
            command = click.option(name, multiple=True, metavar="A,B", help=text)(command)
    return command


@paper.command("rules")
@_TOPIC
@_rule_options
@click.option("--preview", is_flag=True, help="List what the rules would hide; change nothing.")
def edit_rules(topic_name: str, preview: bool, **typed: tuple[str, ...]) -> None:
    """Show or change a topic's rules. Each option replaces its list; "" empties it."""
    workspace, job = Workspace(), terminal_job()
    topic = workspace.notebook.topics.named(topic_name)
    sides = {
        side: rules.make_rule(*(typed[f"{side}_{k}"] or old for k, old in asdict(rule).items()))
        for side, rule in (("include", topic.include), ("exclude", topic.exclude))
    }
    effect = rules.preview_rules(workspace, topic, sides["include"], sides["exclude"], job)
    if any(typed.values()) and not preview:
        rules.set_rules(workspace, topic, **sides)
        reading_list.refresh(workspace, topic, job)
    lines = [
        f"{side.capitalize()} {kind}: {', '.join(entries)}"
        for side, rule in sides.items()
        for kind, entries in asdict(rule).items()
        if entries
    ]
    listed = [_explained(*item) for item in effect.hidden] if preview else []
    hidden = [{"id": p.public_id, "title": p.title, "reason": why} for p, why in effect.hidden]
    emit(
        {**sides, "papers": effect.papers, "hidden": hidden},
        "\n".join([*lines, effect.summary, *listed]) if lines else "The topic has no rules.",
    )


def _vote(
    topic_name: str,
    references: tuple[str, ...],
    vote: Callable[[Workspace, Topic, str], Edit],
    done: str,
) -> None:
    workspace = Workspace()
    topic = workspace.notebook.topics.named(topic_name)
    papers = _papers_in(workspace, topic, references)
    with workspace.notebook.transaction():
        for chosen in papers:
            vote(workspace, topic, chosen.id)
    follow_votes(workspace, topic, terminal_job())
    _report(papers, done)


def _papers_in(workspace: Workspace, topic: Topic, references: tuple[str, ...]) -> list[Paper]:
    """An id may name both a real paper and the sample's record of it."""
    store = workspace.notebook.papers
    papers = [store.resolve(reference) for reference in references]
    if topic.kind is TopicKind.SAMPLE:
        return [store.find(sample_id(found.public_id)) or found for found in papers]
    return papers


def _report(papers: list[Paper], done: str) -> None:
    emit(map(paper_json, papers), f"{done} {counted(len(papers), 'paper')}.")


def _explained(shown: Paper, reason: str) -> str:
    return paper_line(shown) + (f"\n    {reason}" if reason else "")
