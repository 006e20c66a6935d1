"""Which papers a question is put to.

Most questions name a subject, and a search finds its papers. "Where do people disagree?" and
"Which of these need the weights?" name none: they are about the scope, or about the last answer.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ckm_desktop.core.answer import Answer, FoundPaper
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import HitKind, Quote, Scope
from ckm_desktop.core.strings import counted
from ckm_desktop.library.search import search
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.abstract import parse
from ckm_desktop.text.mentions import common_datasets, sentence_naming
from ckm_desktop.text.query import search_words
from ckm_desktop.text.sentences import sentences
from ckm_desktop.text.words import STOP_WORDS, stem
from ckm_desktop.workspace import Workspace

PAPERS, QUOTES = 10, 2

_ALL_SENTENCES = 100
_CARRIED = 4  # of the last answer's papers, when a follow-up does not point at them
_MOST_COUNTED = 2_000  # abstracts
_TALLIED = 12  # datasets
_REFERS_BACK = re.compile(r"\b(?:these|those|they|them|their)\b", re.IGNORECASE)


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


_DATASETS = _stems("benchmark dataset corpora cohort")
_LIMITS = _stems("limitation weakness gap open unsolved")
_FILLERS = _stems(
    """main key major common commonly popular standard typically usually often most use used
    evaluate people researcher author paper study work literature field topic tell give list"""
)
# What can be asked of any literature.
_GENERAL = (_DATASETS | _LIMITS | _FILLERS) | _stems(
    """summarise summarize summary overview compare differ agree disagree disagreement contradict
    controversy finding found result conclusion conclude takeaway problem question challenge remain
    approach method know known say"""
)


@dataclass(frozen=True, slots=True)
class Findings:
    papers: tuple[FoundPaper, ...]  # best first
    searched: int
    found: bool | None
    tally: str = ""


def find(
    workspace: Workspace, question: str, scope: Scope, earlier: Sequence[Answer], job: Job
) -> Findings:
    """`earlier` is the conversation so far, oldest first."""
    asked = {stem(word) for word in search_words(question) if word not in STOP_WORDS}
    is_general = asked <= _GENERAL
    if is_general and not earlier:
        wants_datasets = asked & _DATASETS and asked <= _DATASETS | _FILLERS
        if wants_datasets and (tallied := _by_datasets(workspace, scope, job)):
            return tallied
        if scope.is_narrow:
            return _overview(workspace, scope, asked, job)

    context = " ".join(answer.question for answer in reversed(earlier))
    fresh = _searched(workspace, question, scope, job, context)
    if scope.is_selection and fresh.searched <= PAPERS:
        # The user chose each of these, so none is left out for lack of a shared word.
        fresh = replace(
            fresh, papers=_first(fresh.papers, _overview(workspace, scope, asked, job).papers)
        )
    if not earlier or (last := earlier[-1]).is_not_found:
        return fresh
    papers = workspace.notebook.papers.many(last.cited)
    if scope != last.scope:
        papers = [paper for paper in papers if workspace.notebook.search.includes(scope, paper.id)]
    if not papers:
        return fresh
    selection = replace(scope, topic_id=None, own=False, paper_ids=tuple(p.id for p in papers))
    again = _searched(workspace, question, selection, job, context).papers
    carried = _first(again, (_summarised(paper, asked) for paper in papers))
    if is_general or _REFERS_BACK.search(question):
        beyond = fresh.papers if fresh.found else ()
        return replace(fresh, papers=_first(carried, beyond), found=fresh.found or None)
    # The model is told the last answer, and can build on it only if it can cite its papers.
    chosen = _first(fresh.papers[: PAPERS - _CARRIED], carried[:_CARRIED], fresh.papers)
    return replace(fresh, papers=chosen)


def _searched(
    workspace: Workspace, text: str, scope: Scope, job: Job, context: str = ""
) -> Findings:
    results = search(
        workspace,
        text,
        job,
        scope=scope,
        kinds=[HitKind.PAPER],
        limit=PAPERS,
        quotes=_ALL_SENTENCES,
        context=context,
    )
    papers = (
        FoundPaper(
            hit.paper.id, hit.quotes[:QUOTES], tuple(q for q in hit.quotes[QUOTES:] if q.place)
        )
        for hit in results.hits
        if hit.paper
    )
    return Findings(tuple(papers), results.searched, results.found)


def _overview(workspace: Workspace, scope: Scope, asked: set[str], job: Job) -> Findings:
    """The papers nearest to the topic's name, and then those added last."""
    notebook = workspace.notebook
    rows = sorted(notebook.search.rows_in(scope), reverse=True)
    papers = list(notebook.papers.in_rows(rows[:PAPERS]))
    if scope.topic_id is not None:
        nearest = _searched(workspace, notebook.topics.get(scope.topic_id).name, scope, job)
        papers = [*notebook.papers.many(each.paper_id for each in nearest.papers), *papers]
    return Findings(_first(_summarised(paper, asked) for paper in papers), len(rows), bool(rows))


def _summarised(paper: Paper, asked: set[str]) -> FoundPaper:
    abstract = parse(paper)
    limits = (*abstract.limitations, *abstract.problems) if asked & _LIMITS else ()
    best = [*limits, abstract.contribution, *abstract.results, *sentences(paper.abstract)]
    return FoundPaper(paper.id, _quotes(best))


def _by_datasets(workspace: Workspace, scope: Scope, job: Job) -> Findings | None:
    """Papers that between them name the commonest datasets.

    A search for "benchmarks" would find papers that each offer a new one, which nobody uses yet.
    """
    notebook = workspace.notebook
    rows = notebook.search.rows_in(scope)
    papers = _countable(notebook, rows)
    others = _countable(notebook, notebook.search.rows_in(Scope())) if scope.is_narrow else []
    counted_in, named_in = ([paper.abstract for paper in group] for group in (papers, others))
    holders = workspace.compute.run(job, common_datasets, counted_in, named_in, _TALLIED)
    if not holders:
        return None
    worth = {name: float(len(places)) for name, places in holders.items()}
    named: dict[int, list[str]] = {}
    for name, places in holders.items():
        for place in places:
            named.setdefault(place, []).append(name)
    chosen: list[FoundPaper] = []
    while named and len(chosen) < PAPERS:
        place = max(named, key=lambda place: sum(worth[name] for name in named[place]))
        paper, names = papers[place], named.pop(place)
        said = sentences(paper.abstract)
        spellings = [holders[name][place] for name in sorted(names, key=lambda name: -worth[name])]
        # "MATH" is a benchmark in one sentence, and "math" a subject in another.
        naming = (
            sentence_naming(name, (s for s in said if name in readable(s))) for name in spellings
        )
        chosen.append(FoundPaper(paper.id, _quotes(naming)))
        for name in names:
            worth[name] /= len(papers)  # so that the next paper brings other names
    counts = ", ".join(f"{name} ({len(places)})" for name, places in holders.items())
    tally = f"Named most often in {counted(len(papers), 'abstract')}: {counts}."
    return Findings(tuple(chosen), len(rows), True, tally)


def _countable(notebook: Notebook, rows: list[int]) -> list[Paper]:
    """Those added last. A tally may go to a hosted model, so no unpublished PDF is among them."""
    latest = notebook.papers.in_rows(sorted(rows, reverse=True)[:_MOST_COUNTED])
    return [paper for paper in latest if not paper.private]


def _quotes(texts: Iterable[str]) -> tuple[Quote, ...]:
    return tuple(map(Quote, dict.fromkeys(filter(None, texts))))[:QUOTES]


def _first(*groups: Iterable[FoundPaper]) -> tuple[FoundPaper, ...]:
    """Each paper once, as the earliest group has it."""
    papers: dict[str, FoundPaper] = {}
    for group in groups:
        for each in group:
            papers.setdefault(each.paper_id, each)
    return tuple(papers.values())[:PAPERS]
