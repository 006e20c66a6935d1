"""Add, edit, trash and restore topics."""

from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import date

from dateutil.relativedelta import relativedelta

from ckm_desktop.domain.edit import Edit
from ckm_desktop.domain.errors import CkmError, NotFoundError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.query import parse_query
from ckm_desktop.domain.text import one_line
from ckm_desktop.domain.topic import CyclePlan, Source, Topic, TopicKind
from ckm_desktop.reading.adding import fetch_papers
from ckm_desktop.reading.feedback import add_seeds
from ckm_desktop.reading.queries import build_query
from ckm_desktop.workspace import Workspace

MAX_NAME_LENGTH = 200
EARLIEST_START = date(1991, 1, 1)  # arXiv's first year


def draft_topic(
    workspace: Workspace,
    name: str,
    *,
    query: str | None = None,
    since: date | None = None,
    source: Source = Source.ARXIV,
    all_fields: bool = False,
    kind: TopicKind = TopicKind.TRACKED,
    plan: CyclePlan | None = None,
) -> Topic:
    """A valid topic with its defaults filled in, not yet in the notebook."""
    today, plan = workspace.today(), plan or workspace.settings.plan
    name = _valid_name(name)
    since = since or today - relativedelta(months=plan.look_back_months)
    if not EARLIEST_START <= since <= today:
        raise CkmError(
            f"A topic cannot start on {since}; choose a day from {EARLIEST_START.year} to today."
        )
    workspace.sources.require(source)
    query = _valid_query(build_query(name) if query is None else query)
    return Topic(0, name, query, since, today, source, kind, plan, all_fields=all_fields)


def add_topic(
    workspace: Workspace,
    name: str,
    job: Job,
    *,
    query: str | None = None,
    since: date | None = None,
    source: Source = Source.ARXIV,
    all_fields: bool = False,
    seeds: Sequence[str] = (),
    kind: TopicKind = TopicKind.TRACKED,
    plan: CyclePlan | None = None,
) -> Topic:
    """Seeds are ids, links or DOIs. If one cannot be found, no topic is added."""
    draft = draft_topic(
        workspace,
        name,
        query=query,
        since=since,
        source=source,
        all_fields=all_fields,
        kind=kind,
        plan=plan,
    )
    _require_free_name(workspace, draft)
    papers = fetch_papers(workspace, seeds, job)
    with workspace.notebook.transaction():
        _require_free_name(workspace, draft)
        topic = workspace.notebook.topics.add(draft)
        add_seeds(workspace, topic, [paper.id for paper in papers])
    return topic


def edit_topic(workspace: Workspace, topic: Topic, edited: Topic) -> Edit:
    """Save the fields in which `edited` differs. Papers already gathered stay."""
    edited = replace(edited, name=_valid_name(edited.name), query=_valid_query(edited.query))
    if edited.source is not topic.source:
        workspace.sources.require(edited.source)
    fetching = (edited.query, edited.source) != (topic.query, topic.source)
    if fetching and topic.kind is TopicKind.SAMPLE:
        raise CkmError("The sample always reads its own papers; add a topic to use another query.")
    return _change(workspace, topic, edited, "Edit Topic")


def pause_topic(workspace: Workspace, topic: Topic, *, paused: bool = True) -> Edit:
    label = "Pause Topic" if paused else "Resume Topic"
    return _change(workspace, topic, replace(topic, paused=paused), label)


def trash_topic(workspace: Workspace, topic: Topic) -> Edit:
    return _change(workspace, topic, replace(topic, trashed=True), "Move Topic to Trash")


def restore_topic(workspace: Workspace, topic: Topic) -> Edit:
    return _change(workspace, topic, replace(topic, trashed=False), "Restore Topic")


def trashed_topic(workspace: Workspace, name: str) -> Topic:
    """The newest of that name."""
    wanted = one_line(name).casefold()
    for topic in reversed(workspace.notebook.topics.trashed()):
        if topic.name.casefold() == wanted:
            return topic
    raise NotFoundError(f"The trash has no topic named “{name}”; see `ckm topic list --trash`.")


def _require_free_name(workspace: Workspace, topic: Topic) -> None:
    if topic.trashed or topic.kind is TopicKind.BACKTEST:
        return
    if (other := workspace.notebook.topics.find(topic.name)) and other.id != topic.id:
        raise CkmError(f"There is already a topic named “{other.name}”; rename one of the two.")


def _change(workspace: Workspace, before: Topic, after: Topic, label: str) -> Edit:
    """Writes only what differs, so that neither it nor its undo overwrites another edit."""
    names = [f.name for f in fields(Topic) if getattr(before, f.name) != getattr(after, f.name)]
    topics = workspace.notebook.topics

    def write(values: Topic) -> None:
        changed = {name: getattr(values, name) for name in names}
        with workspace.notebook.transaction():
            _require_free_name(workspace, replace(topics.get(before.id), **changed))
            if changed:
                topics.update(before.id, **changed)

    write(after)
    return Edit(label, lambda: write(before))


def _valid_name(text: str) -> str:
    name = one_line("".join(c for c in one_line(text) if c.isprintable()))
    if not any(character.isalnum() for character in name):
        raise CkmError("A topic needs a name with a letter or digit; type a few words.")
    if len(name) > MAX_NAME_LENGTH:
        raise CkmError(f"A topic's name can have {MAX_NAME_LENGTH} characters; shorten it.")
    return name


def _valid_query(text: str) -> str:
    parse_query(text)
    return one_line(text)
