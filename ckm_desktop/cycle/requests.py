"""Hypotheses on request, between cycles: more on one subject, or a card refined by instruction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError, NotFoundError
from ckm_desktop.core.hypothesis import USER_AUTHOR, Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Change, ChangeKind, Claim, Knowledge, Window
from ckm_desktop.core.paper import Paper, Vote, title_key
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import one_line
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.engine import Brief
from ckm_desktop.cycle.prompted.generator import PromptedGenerator
from ckm_desktop.cycle.prompted.withholding import shown_brief
from ckm_desktop.cycle.running import history_of, metabolism_for
from ckm_desktop.cycle.themes import relevant_claims
from ckm_desktop.cycle.windows import current_knowledge, first_window_within
from ckm_desktop.hypotheses.cards import add_card, select_cards, with_fitting_trigger
from ckm_desktop.llm.language_model import LanguageModel
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE
from ckm_desktop.workspace import Workspace

LONGEST_REQUEST = 1000  # characters
NOTHING_NEW = (
    "No idea survived the checks and the review; ask about another subject, or wait for new papers."
)

_CLAIMS_ON_A_PROBLEM = 24
_SAVED_PAPERS = 12
_PROBLEMS_OFFERED = 10


@dataclass(frozen=True, slots=True)
class Focus:
    """What the user wants ideas on. With nothing set, it is the whole topic."""

    theme: str = ""
    problem: str = ""  # a claim's label, or the problem in words
    saved: bool = False


def propose_more(
    workspace: Workspace, topic: Topic, focus: Focus, job: Job, count: int | None = None
) -> list[Hypothesis]:
    """Add up to `count` hypotheses, dated today. By default, as many as a window proposes."""
    count = count or topic.plan.window_hypotheses
    model = _model(workspace, topic)
    brief = _shown(current_brief(workspace, topic, job), model)
    if not brief.papers and not focus.saved:
        raise CkmError(f"“{topic.name}” has read no papers yet; run it first.")
    brief = _focused(workspace, brief, focus, model)
    proposals = PromptedGenerator(workspace, model).propose(brief, count, job)
    # Read again, so that a cycle that ended meanwhile is not repeated.
    earlier = [
        h.card for h in (*workspace.notebook.hypotheses.of_topic(topic.id), *brief.elsewhere)
    ]
    cards = select_cards(workspace, topic, proposals.cards, brief.knowledge, earlier, count, job)
    return [add_card(workspace, topic, card, author=model.name) for card in cards]


def refine(workspace: Workspace, original: Hypothesis, instruction: str, job: Job) -> Hypothesis:
    """Add a revision, dated today, that follows the instruction. The original stays as it is."""
    if not (instruction := _typed(instruction)):
        raise CkmError("The instruction is empty; say what should change.")
    topic = workspace.notebook.topics.get(original.topic_id)
    model = _model(workspace, topic)
    if not model.disclosure().allows_hypothesis(original):
        raise CkmError(PRIVATE_NOTICE)
    # Earlier hypotheses are left out, or the critic would call the revision a repeat.
    brief = replace(current_brief(workspace, topic, job), earlier=(), elsewhere=())
    brief = _shown(brief, model)
    card = PromptedGenerator(workspace, model).refine(brief, original.card, instruction, job)
    # A revision of the user's card still holds their words, and so stays as private as they are.
    author = USER_AUTHOR if original.author == USER_AUTHOR else model.name
    fitted = with_fitting_trigger(card, brief.knowledge)
    return add_card(workspace, topic, fitted, author=author, revises=original.id)


def develop(
    workspace: Workspace, topic: Topic, card: Card, job: Job, as_of: date | None = None
) -> tuple[Card, str]:
    """An unsaved card of an insight or a forecast, criticised and written up, with its author.

    It keeps its sources and trigger. It is left as it is, with no author, if there is no model,
    if the model may not see it, or if what the model writes fails the checks.
    """
    brief = _bare_brief(workspace, topic, as_of or workspace.today())
    model = workspace.model(Role.GENERATE, topic.id)
    unsaved = Hypothesis(topic_id=topic.id, card=card, generated=brief.window.span.end, author="")
    if not model or not model.disclosure().allows_hypothesis(unsaved):
        return card, ""
    if not (written := PromptedGenerator(workspace, model).develop(brief, card, job)):
        return card, ""
    sources = tuple(dict.fromkeys([*card.sources, *written.sources]))
    return replace(
        written,
        sources=sources,
        claims=card.claims,
        trigger=card.trigger,
        trigger_reason=card.trigger_reason,
    ), model.name


def subjects(workspace: Workspace, topic: Topic) -> dict[Focus, str]:
    """The topic's sub-themes and its foremost open problems, each with its description."""
    history = history_of(workspace.notebook, topic)
    knowledge = current_knowledge(history.knowledge, history.windows)
    problems = knowledge.open_problems[:_PROBLEMS_OFFERED]
    return {
        **{Focus(theme=theme): f"Sub-theme: {theme}" for theme in knowledge.themes()},
        **{Focus(problem=claim.label): f"Open problem: {claim.text}" for claim in problems},
    }


def current_brief(workspace: Workspace, topic: Topic, job: Job) -> Brief:
    """What a generator would know today. Nothing is withheld yet, and no model is asked."""
    history = history_of(workspace.notebook, topic)
    if not history.windows:
        return _bare_brief(workspace, topic, workspace.today())
    # However recently hypotheses were proposed, the last full window's papers count as recent.
    since = first_window_within(history.windows, timedelta(days=30 * topic.plan.window_months))
    *earlier, last = (replace(w, proposed=w.number < since) for w in history.windows)
    before = replace(history, windows=tuple(earlier))
    brief = metabolism_for(workspace, topic).brief(before, history.knowledge, last, job)
    until_today = Span(last.span.start, max(last.span.end, workspace.today()))
    return replace(brief, window=replace(last, span=until_today), earlier=history.hypotheses)


def _bare_brief(workspace: Workspace, topic: Topic, day: date) -> Brief:
    return Brief(
        topic=topic,
        window=Window(0, Span(day, day)),
        knowledge=Knowledge(),
        changes=(),
        recent=(),
        papers={},
        running_summary="",
        earlier=(),
        compute=workspace.settings.compute,
    )


def _focused(workspace: Workspace, brief: Brief, focus: Focus, model: LanguageModel) -> Brief:
    """The brief with the subject's papers and claims first, and a sentence that asks about it."""
    if sum(map(bool, (focus.theme, focus.problem, focus.saved))) > 1:
        raise CkmError("Ask about one subject at a time: a sub-theme, a problem or saved papers.")
    saved: list[Paper] = []
    if focus.theme:
        claims, subject = _on_theme(brief, focus.theme)
    elif focus.problem:
        claims, subject = _on_problem(brief, _typed(focus.problem))
    elif focus.saved:
        saved = _saved(workspace, brief, model)
        ids = {paper.id for paper in saved}
        claims = [claim for claim in brief.knowledge.standing if ids.intersection(claim.paper_ids)]
        subject = f"that build on their saved papers: {', '.join(p.public_id for p in saved)}"
    else:
        return brief
    papers = [*saved, *(brief.papers[key] for claim in claims for key in claim.paper_ids)]
    return replace(
        brief,
        recent=list(dict.fromkeys([*papers, *brief.recent])),
        papers={**brief.papers, **{paper.id: paper for paper in saved}},
        changes=[*(Change(ChangeKind.NEW, claim) for claim in claims), *brief.changes],
        focus=f"The researcher wants only ideas {subject}",
    )


def _on_theme(brief: Brief, name: str) -> tuple[Sequence[Claim], str]:
    themes = brief.knowledge.themes()
    for theme, claims in themes.items():
        if title_key(theme) == title_key(name):
            return claims[::-1], f"on the sub-theme “{theme}”."
    raise NotFoundError(f"There is no sub-theme “{name}”; choose from: {'; '.join(themes)}.")


def _on_problem(brief: Brief, problem: str) -> tuple[Sequence[Claim], str]:
    if not problem:
        raise CkmError("The problem is empty; describe it, or give its claim's label.")
    named = []
    if label := re.fullmatch(r"[Cc]?(\d{1,9})", problem):
        if not (claim := brief.knowledge.by_number().get(int(label[1]))):
            raise NotFoundError(
                f"{problem} is no current claim that the model may see; describe the problem."
            )
        named, problem = [claim], claim.original
    related = relevant_claims(brief.knowledge.standing, [problem], _CLAIMS_ON_A_PROBLEM)
    return [*named, *related], f"that attack this open problem: {problem}"


def _saved(workspace: Workspace, brief: Brief, model: LanguageModel) -> list[Paper]:
    """The newest of them."""
    votes = workspace.notebook.reading.votes(brief.topic.id)
    saved = workspace.notebook.papers.many(key for key in votes if votes[key] is not Vote.DISMISSED)
    if not saved:
        raise CkmError(f"No paper of “{brief.topic.name}” is saved; save a few first.")
    if not (shown := model.disclosure().papers(saved)):
        raise CkmError(PRIVATE_NOTICE)
    return sorted(shown, key=lambda paper: paper.published, reverse=True)[:_SAVED_PAPERS]


def _model(workspace: Workspace, topic: Topic) -> LanguageModel:
    if model := workspace.model(Role.GENERATE, topic.id):
        return model
    raise CkmError("This needs a language model; choose one in Settings or with `ckm engine`.")


def _shown(brief: Brief, model: LanguageModel) -> Brief:
    if shown := shown_brief(brief, model.disclosure()):
        return shown
    raise CkmError(PRIVATE_NOTICE)


def _typed(text: str) -> str:
    if len(text) > LONGEST_REQUEST:
        raise CkmError(f"The request is longer than {LONGEST_REQUEST:,} characters; shorten it.")
    return one_line(text)
