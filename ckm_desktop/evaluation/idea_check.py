"""Has this been done? An idea's closest papers, graded by the matcher and read by the judge.

A search can show that an idea has been done, but never that it is new. So a result always says
what was searched.
"""

import re
from dataclasses import dataclass, replace
from datetime import date

from ckm_desktop.core.errors import CkmError, ModelError
from ckm_desktop.core.hypothesis import USER_AUTHOR, Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import Scope
from ckm_desktop.core.settings import Role
from ckm_desktop.core.source import ONLINE_SOURCES
from ckm_desktop.core.strings import counted, one_line
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.core.verdict import Closeness, Finding, IdeaVerdict
from ckm_desktop.evaluation.idea_judge import ClosePaper, judge_idea
from ckm_desktop.hypotheses.cards import add_card
from ckm_desktop.hypotheses.own import MAX_FIELD_CHARACTERS, add_own
from ckm_desktop.hypotheses.prior_work import nearest_work, search_sources
from ckm_desktop.hypotheses.shortlist import SHORTLIST_LENGTH, ScoredPaper
from ckm_desktop.library.adding import sources_of
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.text.query import UNTRANSLATED, seems_foreign
from ckm_desktop.text.words import terms
from ckm_desktop.workspace import Workspace

SHOWN = 10
CANDIDATES = 20  # a judge reads more than are shown, since it sees through different wording
_FUSION = 60  # the usual constant of reciprocal rank fusion

_SUMMARIES = {
    Closeness.VERY_CLOSE: "A paper may have this idea. Read it before you go on.",
    Closeness.CLOSE: "A paper shares much of this idea, and may have all of it.",
    Closeness.RELATED: "The closest papers probably share its problem or its method.",
    Closeness.DISTANT: "No paper is worded much like it, though one may have it in other words.",
    Finding.DONE: "A paper has this problem, mechanism and kind of outcome.",
    Finding.PARTLY_DONE: "Parts of this idea have been published.",
    Finding.NOT_FOUND: "The search found no paper with this idea. It may have been done elsewhere.",
}


@dataclass(frozen=True, slots=True)
class IdeaCheck:
    card: Card
    topic: Topic | None
    candidates: tuple[ClosePaper, ...]  # closest first
    searched: str  # in a sentence
    unsent: tuple[str, ...]  # what would be sent to whom, if the user agreed
    judged: IdeaVerdict | None = None  # None if no model read the papers

    @property
    def papers(self) -> tuple[ClosePaper, ...]:
        return self.candidates[:SHOWN]

    @property
    def verdict(self) -> Finding | Closeness:
        if self.judged:
            return self.judged.finding
        return self.papers[0].closeness if self.papers else Finding.NOT_FOUND

    @property
    def summary(self) -> str:
        return _SUMMARIES[self.verdict]


def check_idea(
    workspace: Workspace, idea: str, job: Job, topic: Topic | None = None, *, agreed: bool = False
) -> IdeaCheck:
    """Search one topic's papers, or the whole library, and the sources behind them.

    The idea is the user's own, so it leaves the machine only with `share_own_words`, or if they
    `agreed` for this check.
    """
    found = closest_work(workspace, idea, job, topic, agreed=agreed)
    return with_verdict(workspace, found, job, agreed=agreed)


def closest_work(
    workspace: Workspace, idea: str, job: Job, topic: Topic | None = None, *, agreed: bool = False
) -> IdeaCheck:
    """The first half of a check, which asks no model."""
    if len(idea) > MAX_FIELD_CHARACTERS:
        raise CkmError(
            f"The idea is over {MAX_FIELD_CHARACTERS:,} characters; say it in a paragraph."
        )
    if not terms(idea):
        raise CkmError("There is no idea to check; say in a sentence what you would try.")
    card = Card(statement=one_line(idea))
    return _search(workspace, card, date.max, topic, job, within=topic, agreed=agreed)


def with_verdict(
    workspace: Workspace, check: IdeaCheck, job: Job, *, agreed: bool = False
) -> IdeaCheck:
    """The second half. The grades stand if there is no judge, or if it fails."""
    model = workspace.model(Role.JUDGE, check.topic.id if check.topic else None)
    if model is None:
        return check
    if not (agreed or model.disclosure().unrestricted):
        return replace(check, unsent=(*check.unsent, f"its text to {model.name}"))
    try:
        judged, papers = judge_idea(model, check.card, check.candidates, job)
    except ModelError as error:
        job.notice(f"The papers are graded without a model. {error}")
        return check
    return replace(check, judged=judged, candidates=tuple(papers))


def check_hypothesis(workspace: Workspace, hypothesis: Hypothesis, job: Job) -> IdeaCheck:
    """Check a card that was just added against the whole library up to its date, and keep that."""
    topic = workspace.notebook.topics.get(hypothesis.topic_id)
    within = topic if topic.kind is TopicKind.SAMPLE else None
    found = _search(workspace, hypothesis.card, hypothesis.generated, topic, job, within=within)
    found = with_verdict(workspace, found, job)
    _keep(workspace, hypothesis, found)
    return found


def watch_idea(workspace: Workspace, check: IdeaCheck, topic: Topic, job: Job) -> Hypothesis:
    """Store the idea as the user's own hypothesis, so that each update checks new papers."""
    hypothesis = add_own(workspace, topic, {"statement": check.card.statement}, job)
    _keep(workspace, hypothesis, check)
    return hypothesis


def card_recipients(workspace: Workspace, topic: Topic) -> list[str] | None:
    """Who must first be allowed to see an idea to write its card. None if no model would."""
    if not (model := workspace.model(Role.GENERATE, topic.id)):
        return None
    if Disclosure.to_sources(workspace.notebook).unrestricted:
        return []
    sources = [ONLINE_SOURCES[source].name for source in sources_of(workspace, topic)]
    return [model.name] * model.hosted + sources


def write_card(workspace: Workspace, check: IdeaCheck, topic: Topic, job: Job) -> Hypothesis:
    """Have the model write out the idea, once the user has allowed its `card_recipients`.

    The statement keeps the user's words, and so the card is theirs.
    """
    from ckm_desktop.cycle.requests import develop

    card, author = develop(workspace, topic, check.card, job)
    if not author:
        raise CkmError("The model wrote no card that passed the checks; fill in the form yourself.")
    card = replace(card, statement=check.card.statement)
    hypothesis = add_card(workspace, topic, card, author=USER_AUTHOR)
    _keep(workspace, hypothesis, check)
    return hypothesis


def _search(
    workspace: Workspace,
    card: Card,
    as_of: date,
    topic: Topic | None,
    job: Job,
    *,
    within: Topic | None,
    agreed: bool = False,
) -> IdeaCheck:
    notebook = workspace.notebook
    workspace.vectors.ensure(job)
    # Counted first, because the sources' papers join the library.
    count = notebook.verdicts.count_searched(within.id) if within else notebook.papers.count()
    places = [f"{counted(count, 'paper')} in {f'“{within.name}”' if within else 'your library'}"]
    fetched: list[Paper] = []
    unsent = []
    if agreed or Disclosure.to_sources(notebook).unrestricted:
        answers = search_sources(workspace, card, min(as_of, workspace.today()), topic, job)
        for source, papers in answers.items():
            places.append(f"{counted(len(papers), 'result')} from {ONLINE_SOURCES[source].name}")
            fetched += papers
    elif sources := sources_of(workspace, topic):
        names = " and ".join(ONLINE_SOURCES[source].name for source in sources)
        unsent.append(f"its key words to {names}")
    job.report("Comparing the idea with the closest papers")
    nearest = nearest_work(
        workspace,
        card,
        as_of,
        job,
        sources=notebook.papers.many(card.sources),
        fetched=fetched,
        # A real topic's hypothesis is never compared with the sample's summaries.
        sample=False if topic and not within else None,
        within=within.id if within else None,
        limit=CANDIDATES,
    )
    nearest = _reordered(workspace, card, nearest, job)
    searched = f"Searched the titles and abstracts of {' and '.join(places)}"
    searched += "" if as_of >= workspace.today() else f", as far as they are from {as_of} or before"
    searched += "." if places[1:] else ", and nothing beyond."
    if seems_foreign(card.statement):
        searched += f" {UNTRANSLATED}"
    return IdeaCheck(card, topic, tuple(map(ClosePaper.of, nearest)), searched, tuple(unsent))


def _reordered(
    workspace: Workspace, card: Card, nearest: list[ScoredPaper], job: Job
) -> list[ScoredPaper]:
    """Within each grade, by the matcher's rank and the search's together.

    The matcher was built for whole cards. One sentence gives it little to go on, and the search
    makes other mistakes.
    """
    from ckm_desktop.library.retrieval import Retrieval

    if not nearest:
        return []
    scope = Scope(paper_ids=tuple(one.paper.id for one in nearest))
    text = re.sub('["“”]', " ", card.statement)  # a search would require a quoted phrase
    retrieval = Retrieval(workspace, text, "", scope, False, job)
    retrieval.use_meaning()
    hits, _ = retrieval.papers(len(nearest), quotes=1)
    fused = {one.paper.id: 1 / (_FUSION + rank) for rank, one in enumerate(nearest)}
    for rank, hit in enumerate(hits):
        if hit.paper:
            fused[hit.paper.id] += 1 / (_FUSION + rank)
    grades = list(Closeness)
    return sorted(nearest, key=lambda one: (grades.index(one.closeness), -fused[one.paper.id]))


def _keep(workspace: Workspace, hypothesis: Hypothesis, check: IdeaCheck) -> None:
    """The closest papers become the hypothesis's prior art."""
    notebook = workspace.notebook
    is_sample = notebook.topics.get(hypothesis.topic_id).kind is TopicKind.SAMPLE
    papers = [one for one in check.candidates if one.paper.sample == is_sample]
    with notebook.transaction():
        notebook.verdicts.shortlist(one.match(hypothesis) for one in papers[:SHORTLIST_LENGTH])
        if check.judged:
            notebook.verdicts.save_idea_verdict(hypothesis.id, check.judged)
