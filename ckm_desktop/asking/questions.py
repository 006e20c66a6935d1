"""Ask the library a question: find the papers, have a model answer from them, and keep both."""

from dataclasses import replace
from datetime import date
from itertools import combinations

from ckm_desktop.asking.finding import find
from ckm_desktop.core.answer import Answer
from ckm_desktop.core.dates import Span
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError, SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.search import NOTE, Scope
from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.core.source import ONLINE_SOURCES
from ckm_desktop.core.strings import counted, one_line
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.query import LONGEST_SEARCH, search_words
from ckm_desktop.text.words import stem
from ckm_desktop.workspace import Workspace

WRITER = Role.GENERATE

_TURNS_RECALLED = 4
_SOURCE_WORDS, _SOURCE_RESULTS = 4, 30
_WITHHELD = (
    "Your notes and unpublished PDFs were not sent to the model; "
    "Settings can allow that, under sharing your own words."
)


def ask(
    workspace: Workspace,
    question: str,
    job: Job,
    *,
    scope: Scope = Scope(),  # noqa: B008 (frozen)
    follows: Answer | None = None,
    at_source: bool = False,
) -> Answer:
    """The best papers, each with the sentences that answer. `write_answer` adds a model's text.

    Nothing leaves the machine unless `at_source` asks for a search there.
    """
    notebook, question = workspace.notebook, _checked(question)
    earlier = [*conversation(notebook, follows), follows] if follows else []
    context = " ".join(answer.question for answer in reversed(earlier))
    also, sources = tuple[str, ...](), list[str]()
    if at_source:
        also, sources = _from_sources(workspace, f"{question} {context}", scope, job)
    widened = replace(scope, paper_ids=(*scope.paper_ids, *also)) if scope.is_narrow else scope
    results = find(workspace, question, widened, earlier, job)
    where = " and ".join([_name_of(notebook, scope), *sources])
    answer = Answer(
        question=question,
        asked=workspace.today(),
        scope=scope,
        follows=follows.id if follows else None,
        searched=f"{counted(results.searched, 'paper')} from {where}",
        found=results.found,
        findings=results.papers,
        tally=results.tally,
    )
    return notebook.answers.save(answer)


def has_model(workspace: Workspace) -> bool:
    return workspace.settings.engine(WRITER).provider is not Provider.BUILT_IN


def write_answer(workspace: Workspace, answer: Answer, job: Job) -> Answer:
    """With the model's text, if there is a model and a paper that it may read.

    Calling this is the user's request to send the question. Their notes and PDFs need consent.
    """
    notebook = workspace.notebook
    if not answer.findings or not (model := workspace.model(WRITER, answer.scope.topic_id)):
        return answer
    from ckm_desktop.asking.writer import write

    disclosure = model.disclosure()
    found = notebook.papers.many(finding.paper_id for finding in answer.findings)
    papers = disclosure.papers(found)
    places = {q.place for each in answer.findings for q in (*each.quotes, *each.passages)}
    if papers != found or (NOTE in places and not disclosure.unrestricted):
        job.notice(_WITHHELD)
    if not papers:
        return answer
    earlier = conversation(notebook, answer)
    written = replace(answer, writing=write(model, answer, papers, earlier, job))
    with notebook.transaction():  # it may have been deleted while the model wrote
        return notebook.answers.save(written) if notebook.answers.find(answer.id) else written


def conversation(notebook: Notebook, answer: Answer) -> list[Answer]:
    """The last few answers that led to this one, oldest first."""
    turns: list[Answer] = []
    while answer.follows and (earlier := notebook.answers.find(answer.follows)):
        turns.insert(0, answer := earlier)
    # The opening question usually names the subject, which later ones leave unsaid.
    return turns if len(turns) <= _TURNS_RECALLED else [turns[0], *turns[1 - _TURNS_RECALLED :]]


def delete_answer(workspace: Workspace, answer: Answer) -> Edit:
    answers = workspace.notebook.answers
    answers.delete(answer.id)
    return Edit("Delete Answer", lambda: answers.save(answer))


def _checked(question: str) -> str:
    question = one_line("".join(c if c.isprintable() else " " for c in question))
    if len(question) > LONGEST_SEARCH:
        raise CkmError(f"The question is longer than {LONGEST_SEARCH:,} characters; shorten it.")
    if not search_words(question):
        raise CkmError("The question has no words; type what you want to know.")
    return question


def _name_of(notebook: Notebook, scope: Scope) -> str:
    names = ["your own"] * scope.own
    if scope.topic_id is not None:
        names.append(f"“{notebook.topics.get(scope.topic_id).name}”")
    chosen = ["your selection"] if scope.paper_ids else []
    return " and ".join(filter(None, [" in ".join(names), *chosen])) or "the library"


def _from_sources(
    workspace: Workspace, question: str, scope: Scope, job: Job
) -> tuple[tuple[str, ...], list[str]]:
    """The ids of papers with two of the question's rarest words, and the sources that answered."""
    from ckm_desktop.library.adding import search_source, sources_of
    from ckm_desktop.text.weighting import background_idf

    words = sorted(search_words(question), key=lambda w: -background_idf(stem(w)))
    groups = combinations(words[:_SOURCE_WORDS], min(2, len(words)))
    query = " OR ".join("(" + " AND ".join(f'all:"{w}"' for w in group) + ")" for group in groups)
    topic = None if scope.topic_id is None else workspace.notebook.topics.get(scope.topic_id)
    sources = sources_of(workspace, topic) or sources_of(workspace, None)
    ever, ids, answered = Span(date(1900, 1, 1), workspace.today()), list[str](), []
    for source, all_fields in sources.items():
        name = ONLINE_SOURCES[source].name
        try:
            papers = search_source(
                workspace, query, ever, _SOURCE_RESULTS, job, source=source, all_fields=all_fields
            )
        except SourceError as error:
            job.notice(f"{name} was not searched. {error}")
        else:
            ids += [paper.id for paper in papers]
            answered.append(name)
    return tuple(ids), answered
