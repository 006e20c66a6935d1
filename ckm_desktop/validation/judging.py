"""Taking shortlisted pairs through the pre-filter and the final judge, once each."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.topic import Topic
from ckm_desktop.domain.verdict import Judgement, Match, Outcome
from ckm_desktop.models.catalogue import family
from ckm_desktop.models.language_model import LanguageModel
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE, Disclosure
from ckm_desktop.validation.judges import confirm, paper_material, screen
from ckm_desktop.validation.shortlist import SHORTLIST_LENGTH, Listed, listed
from ckm_desktop.workspace import Workspace


def judgeable(workspace: Workspace, matches: Iterable[Match]) -> list[Match]:
    """Those that a judge is set for, may read and has yet to see."""
    models = (workspace.model(role) for role in (Role.PREFILTER, Role.JUDGE))
    prefilter, judge = (model.disclosure() if model else None for model in models)
    return [
        item.match
        for item in listed(workspace, matches if prefilter or judge else ())
        if _unjudged(item)
        and any(
            disclosure and _allowed(disclosure, item)
            for disclosure in (None if item.match.prefilter else prefilter, judge)
        )
    ]


def judge_matches(
    workspace: Workspace,
    topic: Topic,
    matches: Sequence[Match],
    job: Job,
    *,
    finals: int | None = None,
) -> None:
    """Ask the configured judges about those of the stored matches that they have not seen.

    `finals` limits how many of one shortlist's passes, the best first, reach the final judge.
    """
    verdicts = workspace.notebook.verdicts
    wanted = {(match.hypothesis_id, match.paper_id) for match in matches}

    def readable_by(model: LanguageModel) -> list[Listed]:
        stored = verdicts.matches({hypothesis_id for hypothesis_id, _ in wanted})
        found = listed(workspace, (m for m in stored if (m.hypothesis_id, m.paper_id) in wanted))
        disclosure = model.disclosure()
        allowed = [item for item in found if _allowed(disclosure, item)]
        if len(allowed) < len(found):
            job.notice(PRIVATE_NOTICE)
        return allowed

    if wanted and (prefilter := workspace.model(Role.PREFILTER, topic.id)):
        _screen(workspace, prefilter, readable_by(prefilter), job)
    if wanted and (judge := workspace.model(Role.JUDGE, topic.id)):
        _confirm(workspace, topic, judge, readable_by(judge), finals, job)


def _screen(workspace: Workspace, model: LanguageModel, items: list[Listed], job: Job) -> None:
    batches = [
        shortlist[start : start + SHORTLIST_LENGTH]
        for shortlist in _shortlists(i for i in items if _unjudged(i) and not i.match.prefilter)
        for start in range(0, len(shortlist), SHORTLIST_LENGTH)
    ]
    shown = [
        (batch[0].hypothesis.card, [_material(workspace, i, job, fetch=False) for i in batch])
        for batch in batches
    ]
    for batch, judgements in zip(batches, screen(model, shown, job), strict=True):
        _save(workspace, model, "prefilter", batch, judgements)


def _confirm(
    workspace: Workspace,
    topic: Topic,
    model: LanguageModel,
    items: list[Listed],
    finals: int | None,
    job: Job,
) -> None:
    passed = (i for i in items if i.match.final or i.match.outcome is Outcome.WAITING)
    chosen = [
        item
        for shortlist in _shortlists(passed)
        for item in sorted(shortlist, key=_screened_score, reverse=True)[:finals]
        if _unjudged(item)
    ]
    shown = [(i.hypothesis.card, _material(workspace, i, job, fetch=topic.online)) for i in chosen]
    _save(workspace, model, "final", chosen, confirm(model, shown, job))


def _allowed(disclosure: Disclosure, item: Listed) -> bool:
    return disclosure.allows_paper(item.paper) and disclosure.allows_hypothesis(item.hypothesis)


def _unjudged(item: Listed) -> bool:
    return item.match.final is None and item.match.outcome is Outcome.WAITING


def _screened_score(item: Listed) -> float:
    return (item.match.prefilter and item.match.prefilter.score) or 0


def _shortlists(items: Iterable[Listed]) -> list[list[Listed]]:
    """Each hypothesis's later papers, and apart from them its earlier ones."""

    def key(item: Listed) -> tuple[int, bool]:
        return item.hypothesis.id, item.match.earlier

    return [list(group) for _, group in groupby(sorted(items, key=key), key)]


def _material(workspace: Workspace, item: Listed, job: Job, *, fetch: bool) -> str:
    from ckm_desktop.reading.passages import body_opening

    return paper_material(item.paper, body_opening(workspace, item.paper, job, fetch=fetch))


def _save(
    workspace: Workspace,
    model: LanguageModel,
    stage: str,
    items: Sequence[Listed],
    judgements: Sequence[Judgement],
) -> None:
    with workspace.notebook.transaction():
        for item, judgement in zip(items, judgements, strict=True):
            said = replace(judgement, same_family=family(item.hypothesis.author) == model.family)
            workspace.notebook.verdicts.update(item.match, **{stage: said})
