"""The whole notebook as a folder: Markdown to read, and JSON from which it can be restored."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

from ckm_desktop.asking.documents import as_document
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import CARD_FIELDS, Hypothesis, Status
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim
from ckm_desktop.core.paper import Paper, Shelf
from ckm_desktop.core.strings import file_stem
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.cycle.briefing.documents import as_markdown
from ckm_desktop.cycle.files import sync_files
from ckm_desktop.cycle.pages import Edition, changes_page
from ckm_desktop.hypotheses.cards import provenance
from ckm_desktop.hypotheses.plan import matching_papers, pilot_plan, plan_name
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.backups import scratch_folder
from ckm_desktop.notebook.files import draft_beside, put_in_place, unused_path, write_files
from ckm_desktop.notebook.tables import dump_notebook
from ckm_desktop.text.markdown import as_text, cited, escape_markdown, typed_lines
from ckm_desktop.workspace import Workspace

_ABOUT = (
    "The Markdown is for reading. `notebook.json` and `tables/` hold every row of the notebook; "
    "`ckm restore` with this folder, or the window's File menu, brings it all back."
)


def export_notebook(workspace: Workspace, destination: Path, job: Job) -> Path:
    """To a new folder at the destination, or inside it if it exists. Nothing is overwritten."""
    notebook, today = workspace.notebook, workspace.today()
    topics = [topic for topic in notebook.topics.all() if topic.kind is not TopicKind.BACKTEST]
    for topic in topics:
        sync_files(notebook, topic)
    folder = destination.absolute()
    try:
        if folder.exists():
            folder = unused_path(folder, f"ckm-notebook-{today}")
        with scratch_folder(draft_beside(folder)) as draft:
            job.report("Writing the tables")
            workspace.compute.run(job, dump_notebook, notebook.database.path, draft)
            for done, topic in enumerate(topics):
                job.report("Writing the topics", done, len(topics))
                workspace.compute.run(job, _write_topic, notebook.folder, topic, today, draft)
            pages = {"notes.md": _notes(notebook), "answers.md": _answers(notebook)}
            _write({"README.md": _index(workspace, topics), **pages}, draft)
            put_in_place(draft, folder)
    except OSError as error:
        raise CkmError(
            f"{destination} cannot be written ({error.strerror}); choose another place."
        ) from error
    return folder


def _write_topic(notebook_folder: Path, topic: Topic, today: date, export: Path) -> None:
    workspace = Workspace(notebook_folder, today=lambda: today)
    with closing(workspace.notebook):
        _write(_topic_pages(workspace, topic), export / _folder_of(topic))


def _write(pages: dict[str, Iterable[str]], folder: Path) -> None:
    texts = {name: "\n\n".join(filter(None, blocks)).strip() for name, blocks in pages.items()}
    write_files({name: f"{text}\n".encode() for name, text in texts.items()}, folder)


def _folder_of(topic: Topic) -> str:
    return f"topics/{file_stem(topic.name)}-{topic.id}"


def _index(workspace: Workspace, topics: list[Topic]) -> Iterator[str]:
    yield from (
        f"# Notebook, exported on {workspace.today()}",
        _ABOUT,
        "[Notes on papers](notes.md) · [Answers](answers.md)",
    )
    for topic in topics:
        yield f"## {as_text(topic.name)}{' (in the trash)' * topic.trashed}"
        yield f"Since {topic.since}, from {topic.source}: {escape_markdown(topic.query)}"
        pages = ("hypotheses", "papers", "history")
        yield " · ".join(f"[{name.title()}]({_folder_of(topic)}/{name}.md)" for name in pages)
        files = workspace.notebook.files.of_topic(topic.id).values()
        yield "\n".join(f"- [{as_text(file.theme)}]({file.path})" for file in files)


def _notes(notebook: Notebook) -> Iterator[str]:
    yield "# Notes on papers"
    for paper in notebook.papers.with_notes():
        yield from (f"## {cited(paper)}", typed_lines(notebook.reading.note(paper.id)))


def _answers(notebook: Notebook) -> Iterator[str]:
    for answer in notebook.answers.latest():
        yield as_markdown(as_document(notebook, answer), quotes=True)


def _topic_pages(workspace: Workspace, topic: Topic) -> dict[str, Iterable[str]]:
    notebook = workspace.notebook
    hypotheses = notebook.hypotheses.of_topic(topic.id, superseded=True)
    pilots = [hypothesis for hypothesis in hypotheses if hypothesis.status is Status.PROMOTED]
    return {
        "hypotheses.md": (block for each in hypotheses for block in _card(notebook, each)),
        "papers.md": _papers(notebook, topic),
        "history.md": _history(notebook, topic),
        **{f"{plan_name(pilot)}.md": [pilot_plan(workspace, pilot.id)] for pilot in pilots},
    }


def _card(notebook: Notebook, hypothesis: Hypothesis) -> Iterator[str]:
    card, triage = hypothesis.card, hypothesis.triage
    scores = hypothesis.score_line and f"{hypothesis.score_line}, each of 5."
    yield f"# {hypothesis.label}: {as_text(card.heading)}"
    yield as_text(
        f"{hypothesis.status.title()}. {provenance(hypothesis)} Trigger: {card.trigger.label}. "
        f"{scores}"
    )
    sections = {
        "Statement": as_text(card.statement),
        "Rationale": as_text(card.rationale),
        **{title: as_text(getattr(card, name)) for name, title in CARD_FIELDS.items()},
        "Notes": typed_lines(triage.notes),
        "Why it was discarded": typed_lines(triage.discard_reason),
        "Result": typed_lines(triage.pilot_result),
        "Sources": _listed(notebook.papers.many(card.sources)),
        "Matching papers": matching_papers(notebook, hypothesis.id),
    }
    yield from (f"## {title}\n\n{text}" for title, text in sections.items() if text)


def _papers(notebook: Notebook, topic: Topic) -> Iterator[str]:
    yield f"# Papers of {as_text(topic.name)}"
    for shelf in (Shelf.SAVED, Shelf.DISMISSED, Shelf.ALL):
        if listed := notebook.reading.shelf(topic.id, shelf):
            yield from (f"## {shelf.title()}", _listed(item.paper for item in listed))


def _history(notebook: Notebook, topic: Topic) -> Iterator[str]:
    """What each window changed, newest first. The knowledge files hold the evidence."""
    latest = Edition.load(notebook, topic.id)
    for count in range(len(latest.windows), 0, -1):
        yield changes_page(replace(latest, windows=latest.windows[:count]), _claim)


def _claim(edition: Edition, claim: Claim) -> str:
    return f"{as_text(edition.attributed(claim))} *({claim.label})*"


def _listed(papers: Iterable[Paper]) -> str:
    return "\n".join(f"- {cited(paper)}" for paper in papers)
