"""The tools of `ckm mcp`. An assistant reads their docstrings and the descriptions of arguments.

Each result names the fields that it shows, so that a field added elsewhere is not disclosed here.
"""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from ckm_desktop.app import today as morning
from ckm_desktop.app.assistant import (
    AssistantWorkspace,
    add_proposed,
    append_note,
    proposal_prompt,
)
from ckm_desktop.cli.check import check_json
from ckm_desktop.cli.hypotheses import card_json
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import (
    LONGEST_TITLE,
    TEXT_FIELDS,
    Card,
    Hypothesis,
    Status,
    Trigger,
)
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.core.search import HitKind, Scope
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.cycle.briefing.documents import as_json, plain, point_json
from ckm_desktop.cycle.briefing.overview import Overview
from ckm_desktop.evaluation.idea_check import IdeaCheck, check_hypothesis, closest_work
from ckm_desktop.evaluation.triggers import ordered
from ckm_desktop.library.search import search as search_notebook
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.text.markdown import reference

PAGE = 12_000  # characters of a full text
MOST_RESULTS = 20
CARDS_TO_A_PAGE = 8
_AUTHORS = 12
_LONGEST_FIELD = 4_000

_CARD_KEYS = {*TEXT_FIELDS, "id", "generated", "sources", "trigger", "status", "author"}
_CARD_KEYS |= {"pilot_steps", "novelty", "feasibility", "impact", "retrospective", "revises"}

Json = dict[str, Any]
TopicName = Annotated[
    str, Field(description="A topic's name, as `topics` lists it", max_length=500)
]
AnyTopic = Annotated[
    str, Field(description="A topic's name; leave it empty for the whole library", max_length=500)
]
PaperId = Annotated[str, Field(description="A paper's id, arXiv link or DOI", max_length=500)]


def _text(description: str) -> Any:
    return Field(description=description, max_length=_LONGEST_FIELD)


def topics(workspace: AssistantWorkspace) -> list[Json]:
    """List the topics that the researcher tracks."""
    notebook = workspace.notebook
    return [
        {"name": topic.name, "papers": len(notebook.papers.topic_rows(topic.id))}
        for topic in notebook.topics.visible()
    ]


def search(
    workspace: AssistantWorkspace,
    query: Annotated[str, _text("A question, words, an author, an id or a phrase in quotes")],
    topic: AnyTopic = "",
    limit: Annotated[int, Field(description=f"Up to {MOST_RESULTS}", ge=1)] = 10,
) -> Json:
    """Search the library by words and meaning. Each paper comes with its best sentences."""
    disclosure = workspace.disclosure()
    topic_id = workspace.notebook.topics.named(topic).id if topic else None
    scope = Scope(topic_id=topic_id, own_words=disclosure.unrestricted)
    # The other kinds are indexed with the user's rewordings and notes.
    kinds = list(HitKind) if disclosure.unrestricted else [HitKind.PAPER]
    results = search_notebook(
        workspace, query, Job(), scope=scope, kinds=kinds, limit=min(limit, MOST_RESULTS)
    )
    hits = [
        {"kind": hit.kind, **_paper(hit.paper), "quotes": [quote.text for quote in hit.quotes]}
        if hit.paper
        else {"kind": hit.kind, "id": hit.label, "text": hit.text, "topic": hit.topic}
        for hit in results.hits
    ]
    return {"results": hits, "papers_searched": results.searched, "on_subject": results.found}


def read_paper(
    workspace: AssistantWorkspace,
    paper: PaperId,
    page: Annotated[int, Field(description="Of the full text", ge=1)] = 1,
) -> Json:
    """Read a paper's record and abstract, and a page of its full text if the app has fetched it."""
    notebook, found = workspace.notebook, workspace.paper(paper)
    sections = notebook.fulltexts.get(found.id, workspace.today()) or ()
    body = "\n\n".join(f"## {section.heading}\n{section.text}" for section in sections)
    shown = _paper(found) | {
        "authors": found.authors[:_AUTHORS],
        "url": found.url,
        "abstract": found.abstract,
        "full_text": body[(page - 1) * PAGE : page * PAGE],
        "pages": -(-len(body) // PAGE),
    }
    if workspace.disclosure().unrestricted:
        shown["note"] = notebook.reading.note(found.id)
    return shown


def briefing(workspace: AssistantWorkspace, topic: TopicName) -> list[Json]:
    """Read a topic's briefing: approaches, results, disagreements, open problems and changes."""
    found = workspace.notebook.topics.named(topic)
    if not (
        overview := Overview.load(workspace.notebook, found, disclosure=workspace.disclosure())
    ):
        raise CkmError(f"“{found.name}” has read no papers yet; run it in the app first.")
    return as_json(overview)


def today(workspace: AssistantWorkspace) -> Json:
    """Read what is new across topics: scoop alerts, papers, changed claims and hypotheses."""
    notebook, disclosure = workspace.notebook, workspace.disclosure()
    news = morning.gather_digest(workspace)
    names = {topic_id: topic.name for topic_id, topic in news.topics.items()}
    shared = {
        topic_id: disclosure.knowledge(notebook.knowledge.state(topic_id)).by_number()
        for topic_id in {item.topic_id for item in news.changes}
    }
    return {
        "day": news.day,
        "alerts": [
            {"hypothesis": a.hypothesis.label, "paper": _paper(a.paper), "quote": a.match.quote}
            for a in news.alerts
            if disclosure.allows_hypothesis(a.hypothesis) and disclosure.allows_paper(a.paper)
        ],
        "papers": [
            _paper(item.paper) | {"topic": names[item.topic_id]}
            for item in news.papers
            if disclosure.allows_paper(item.paper)
        ],
        "news": [
            point_json(item.point, news.cited) | {"topic": names[item.topic_id]}
            for item in news.news
            if all(disclosure.allows_paper(news.cited[key]) for key in item.point.paper_ids)
            and disclosure.allows_text(plain(item.point))
        ],
        "changes": [
            {
                "kind": item.change.kind,
                "text": claim.text if disclosure.unrestricted else claim.original,
                "papers": [paper.public_id for paper in notebook.papers.many(claim.paper_ids)],
                "topic": names[item.topic_id],
            }
            for item in news.changes
            if (claim := shared[item.topic_id].get(item.change.claim.number))
        ],
        "hypotheses": [
            {"id": card.label, "statement": card.card.statement, "topic": names[card.topic_id]}
            for card in filter(disclosure.allows_hypothesis, news.cards)
        ],
        "topics": [{"topic": names[s.topic_id], "state": s.state} for s in news.statuses],
    }


def hypotheses(
    workspace: AssistantWorkspace,
    topic: TopicName,
    status: Annotated[Status | None, Field(description="By default, new and promoted")] = None,
    page: Annotated[int, Field(ge=1)] = 1,
) -> Json:
    """Read a topic's hypotheses, best first."""
    notebook, disclosure = workspace.notebook, workspace.disclosure()
    wanted = [status] if status else [Status.NEW, Status.PROMOTED]
    stored = notebook.hypotheses.of_topic(notebook.topics.named(topic).id, superseded=True)
    shown = [h for h in stored if h.status in wanted and disclosure.allows_hypothesis(h)]
    cards = ordered(workspace, shown)[(page - 1) * CARDS_TO_A_PAGE : page * CARDS_TO_A_PAGE]
    return {
        "hypotheses": [_card(workspace, card, disclosure) for card in cards],
        "pages": -(-len(shown) // CARDS_TO_A_PAGE),
    }


def check_idea(
    workspace: AssistantWorkspace,
    idea: Annotated[str, _text("The problem, the mechanism and the outcome, in a sentence or two")],
    topic: AnyTopic = "",
) -> Json:
    """Find the ten papers closest to an idea, each graded and with its overlap quoted.

    The grades come from a word and meaning matcher, so read the closest and judge for yourself.
    """
    within = workspace.notebook.topics.named(topic) if topic else None
    return _check(workspace, closest_work(workspace, idea, Job(), within))


def propose_hypotheses(workspace: AssistantWorkspace, topic: TopicName) -> str:
    """Get the instructions and the notebook's view of a topic, to propose hypotheses from."""
    return proposal_prompt(workspace, workspace.notebook.topics.named(topic), Job())


def add_hypothesis(
    workspace: AssistantWorkspace,
    topic: TopicName,
    statement: Annotated[str, _text("What to do, what will happen, and compared with what")],
    sources: Annotated[
        list[PaperId], Field(description="The one to four papers that it rests on", max_length=8)
    ],
    title: Annotated[str, _text("Up to ten words")] = "",
    rationale: Annotated[str, _text("What has been overlooked, and why it matters")] = "",
    problem: Annotated[str, _text("What the sources leave unsolved")] = "",
    method_delta: Annotated[str, _text("What is done differently from the baseline")] = "",
    target_setting: Annotated[str, _text("The task, models, data or population")] = "",
    baseline: Annotated[str, _text("The strongest thing to compare with")] = "",
    expected_observable: Annotated[str, _text("The measurable result that is predicted")] = "",
    evaluation_plan: Annotated[str, _text("The cheapest test that could refute it")] = "",
    failure_mode: Annotated[str, _text("The likeliest reason for it to fail")] = "",
    resources: Annotated[str, _text("The materials, data and hours that a pilot needs")] = "",
    pilot_steps: Annotated[tuple[Annotated[str, _text("A step")], ...], Field(max_length=12)] = (),
    stop_criteria: Annotated[str, _text("The result at which to give up")] = "",
) -> Json:
    """Add a hypothesis for the researcher to triage, marked as an assistant's.

    It is refused if it restates a source, repeats a card, or reports a figure or reference that
    its sources do not hold.
    """
    given = locals()
    texts: dict[str, Any] = {name: one_line(given[name]) for name in TEXT_FIELDS if name in given}
    texts["title"] = shorten(texts["title"], LONGEST_TITLE)
    steps = tuple(filter(None, map(one_line, pilot_steps)))
    card = Card(**texts, sources=tuple(sources), pilot_steps=steps, trigger=Trigger.CONVERGENCE)
    added = add_proposed(workspace, workspace.notebook.topics.named(topic), card, Job())
    earlier = _check(workspace, check_hypothesis(workspace, added, Job()), papers=3)
    return _card(workspace, added, workspace.disclosure()) | {"closest_work": earlier}


def add_note(
    workspace: AssistantWorkspace, paper: PaperId, text: Annotated[str, _text("The note")]
) -> Json:
    """Add to the researcher's note on a paper, marked as an assistant's. Nothing is replaced."""
    found = workspace.paper(paper)
    append_note(workspace, found, text)
    return {"noted": found.public_id}


READING = (topics, search, read_paper, briefing, today, hypotheses, check_idea, propose_hypotheses)
ADDING = (add_hypothesis, add_note)


def _paper(paper: Paper) -> Json:
    shown = {"id": paper.public_id, "title": paper.title, "reference": reference(paper)}
    warnings = {"notice": SAMPLE_NOTICE * paper.sample, "withdrawn": paper.withdrawn}
    return shown | {name: value for name, value in warnings.items() if value}


def _card(workspace: AssistantWorkspace, hypothesis: Hypothesis, disclosure: Disclosure) -> Json:
    whole = card_json(workspace.notebook, hypothesis)
    return {key: whole[key] for key in whole if disclosure.unrestricted or key in _CARD_KEYS}


def _check(workspace: AssistantWorkspace, found: IdeaCheck, papers: int | None = None) -> Json:
    allows = workspace.disclosure().allows_paper
    shown = [one for one in found.candidates if allows(one.paper)]
    return check_json(replace(found, candidates=tuple(shown[:papers])))
