"""The language-model judges: of matches with papers, of novelty, and of insights.

A match goes through a cheap pre-filter and then the final judge, and through each only once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any

from pydantic import BaseModel, Field, create_model

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.errors import CkmError, ModelError
from ckm_desktop.core.hypothesis import CARD_FIELDS, Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import Judgement, Match, MatchOutcome, Novelty
from ckm_desktop.hypotheses.insight_writing import summary
from ckm_desktop.hypotheses.shortlist import SHORTLIST_LENGTH, MatchedPaper, with_papers
from ckm_desktop.llm.catalogue import family
from ckm_desktop.llm.language_model import LanguageModel, Request, estimate_tokens
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE, Disclosure
from ckm_desktop.workspace import Workspace

NO_JUDGE = "No final judge is set; choose a model in Settings or with `ckm engine choose`."

_LONGEST_INSIGHT = 4_000
_ANSWER_TOKENS = 500
_SCREENING_TOKENS = 150  # for each paper of a shortlist
_LONGEST_TEXT = 6000  # characters of a card or a paper; a long abstract and its body fit
_CHARACTERS_PER_TOKEN = 3  # fewer than English has, so that a shortened paper fits
_SOURCES = 6
_ABSTRACT_LENGTH = 800


class Similarity(BaseModel):
    reasoning: str
    score: float = Field(ge=1, le=10)


class Alignment(Similarity):
    pass  # a class of its own, because the model is shown the schema's name


class NoveltyScores(BaseModel):
    reasoning: str
    originality: float = Field(ge=1, le=10)
    cross_field: float = Field(ge=1, le=10)
    gap_precision: float = Field(ge=1, le=10)
    falsifiability: float = Field(ge=1, le=10)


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

    def readable_by(model: LanguageModel) -> list[MatchedPaper]:
        stored = verdicts.matches({hypothesis_id for hypothesis_id, _ in wanted})
        found = with_papers(
            workspace, (m for m in stored if (m.hypothesis_id, m.paper_id) in wanted)
        )
        disclosure = model.disclosure()
        allowed = [item for item in found if _allowed(disclosure, item)]
        if len(allowed) < len(found):
            job.notice(PRIVATE_NOTICE)
        return allowed

    if wanted and (prefilter := workspace.model(Role.PREFILTER, topic.id)):
        _screen(workspace, prefilter, readable_by(prefilter), job)
    if wanted and (judge := workspace.model(Role.JUDGE, topic.id)):
        _confirm(workspace, topic, judge, readable_by(judge), finals, job)


def has_judge(workspace: Workspace) -> bool:
    return any(workspace.model(role) for role in (Role.PREFILTER, Role.JUDGE))


def judgeable(workspace: Workspace, matches: Iterable[Match]) -> list[Match]:
    """The matches that a configured judge may read and has not yet seen."""
    models = (workspace.model(role) for role in (Role.PREFILTER, Role.JUDGE))
    prefilter, judge = (model.disclosure() if model else None for model in models)
    return [
        item.match
        for item in with_papers(workspace, matches if prefilter or judge else ())
        if _unjudged(item)
        and any(
            disclosure and _allowed(disclosure, item)
            for disclosure in (None if item.match.prefilter else prefilter, judge)
        )
    ]


def screen(
    model: LanguageModel, shortlists: Sequence[tuple[Card, Sequence[str]]], job: Job
) -> list[list[Judgement]]:
    """The pre-filter's score for each paper of each shortlist, in one call per shortlist."""
    requests = [_screening_request(model, card, papers) for card, papers in shortlists]
    answers = model.ask_all(requests, job, "Screening shortlisted papers")
    return [
        [_judgement(model, getattr(answer, name, answer)) for name in request.schema.model_fields]
        for request, answer in zip(requests, answers, strict=True)
    ]


def confirm(model: LanguageModel, pairs: Sequence[tuple[Card, str]], job: Job) -> list[Judgement]:
    """The final judge's score for each pair."""
    instructions = f"{prompt('match_rubric')}\n\n{prompt('match_judge')}"
    materials = (f"{card_material(card)}\n\n{paper}" for card, paper in pairs)
    requests = [_request(instructions, text, Alignment) for text in materials]
    return [_judgement(model, a) for a in model.ask_all(requests, job, "Judging matches")]


def judge_novelty(workspace: Workspace, hypothesis: Hypothesis, job: Job) -> Novelty:
    """The stored scores, or the final judge's if there are none yet."""
    verdicts = workspace.notebook.verdicts
    if not verdicts.novelty([hypothesis.id]):
        model = workspace.model(Role.JUDGE, hypothesis.topic_id)
        if model is None:
            raise CkmError(NO_JUDGE)
        if not model.disclosure().allows_hypothesis(hypothesis):
            raise CkmError(PRIVATE_NOTICE)
        judge_novelties(workspace, model, [hypothesis], job)
    if novelty := verdicts.novelty([hypothesis.id]).get(hypothesis.id):
        return novelty
    raise ModelError(f"The judge gave no usable scores for {hypothesis.label}; try another model.")


def judge_novelties(
    workspace: Workspace, model: LanguageModel, hypotheses: Sequence[Hypothesis], job: Job
) -> None:
    """Score the hypotheses that have no scores yet. A failed call leaves them without."""
    verdicts = workspace.notebook.verdicts
    known = verdicts.novelty(h.id for h in hypotheses)
    allowed = filter(model.disclosure().allows_hypothesis, hypotheses)
    wanted = [h for h in allowed if h.id not in known]
    materials = (_novelty_material(workspace, hypothesis) for hypothesis in wanted)
    requests = [_request(prompt("novelty_judge"), text, NoveltyScores) for text in materials]
    answers = model.ask_all(requests, job, "Judging novelty")
    for hypothesis, answer in zip(wanted, answers, strict=True):
        if isinstance(answer, NoveltyScores):
            verdicts.save_novelty(hypothesis.id, Novelty(**answer.model_dump(), model=model.name))


def judge_against(
    model: LanguageModel, candidate: str, parents: Sequence[Paper], child: Paper, job: Job
) -> Judgement:
    if not all(map(model.disclosure().allows_paper, (*parents, child))):
        return Judgement(None, PRIVATE_NOTICE, model.name)
    if not (target := target_of(child)):
        return Judgement(None, f"{child.public_id} has no abstract to compare with.", model.name)
    return judge_similarity(model, [(candidate, target)], job)[0]


def judge_similarity(
    model: LanguageModel, pairs: Sequence[tuple[str, str]], job: Job
) -> list[Judgement]:
    """Score how close each candidate insight is to its target."""
    materials = (_insight_material(*pair) for pair in pairs)
    requests = [_request(prompt("insight_judge"), text, Similarity) for text in materials]
    return [_judgement(model, a) for a in model.ask_all(requests, job, "Judging similarity")]


def target_of(child: Paper) -> str:
    """What a paper says that it contributes."""
    return one_line(" ".join(summary(child).contribution))


def card_material(card: Card) -> str:
    fields = {"statement": "Hypothesis", **CARD_FIELDS}
    lines = (
        f"{heading}: {one_line(text)}"
        for name, heading in fields.items()
        if (text := getattr(card, name))
    )
    return shorten("\n".join(lines), _LONGEST_TEXT)


def paper_material(paper: Paper, body: str = "") -> str:
    """Without its date, so that a judge treats earlier and later papers alike."""
    parts = {"Title": paper.title, "Abstract": paper.abstract, "Opening of the body": body}
    lines = (f"{heading}: {one_line(text)}" for heading, text in parts.items() if text)
    return shorten("\n".join(lines), _LONGEST_TEXT)


def _screen(
    workspace: Workspace, model: LanguageModel, items: list[MatchedPaper], job: Job
) -> None:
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
    items: list[MatchedPaper],
    finals: int | None,
    job: Job,
) -> None:
    passed = (i for i in items if i.match.final or i.match.outcome is MatchOutcome.WAITING)
    chosen = [
        item
        for shortlist in _shortlists(passed)
        for item in sorted(shortlist, key=_screened_score, reverse=True)[:finals]
        if _unjudged(item)
    ]
    shown = [(i.hypothesis.card, _material(workspace, i, job, fetch=topic.online)) for i in chosen]
    _save(workspace, model, "final", chosen, confirm(model, shown, job))


def _allowed(disclosure: Disclosure, item: MatchedPaper) -> bool:
    return disclosure.allows_paper(item.paper) and disclosure.allows_hypothesis(item.hypothesis)


def _unjudged(item: MatchedPaper) -> bool:
    return item.match.final is None and item.match.outcome is MatchOutcome.WAITING


def _screened_score(item: MatchedPaper) -> float:
    return (item.match.prefilter and item.match.prefilter.score) or 0


def _shortlists(items: Iterable[MatchedPaper]) -> list[list[MatchedPaper]]:
    """Each hypothesis's later papers, and apart from them its earlier ones."""

    def key(item: MatchedPaper) -> tuple[int, bool]:
        return item.hypothesis.id, item.match.earlier

    return [list(group) for _, group in groupby(sorted(items, key=key), key)]


def _material(workspace: Workspace, item: MatchedPaper, job: Job, *, fetch: bool) -> str:
    from ckm_desktop.library.passages import body_opening

    return paper_material(item.paper, body_opening(workspace, item.paper, job, fetch=fetch))


def _save(
    workspace: Workspace,
    model: LanguageModel,
    stage: str,
    items: Sequence[MatchedPaper],
    judgements: Sequence[Judgement],
) -> None:
    with workspace.notebook.transaction():
        for item, judgement in zip(items, judgements, strict=True):
            said = replace(judgement, same_family=family(item.hypothesis.author) == model.family)
            workspace.notebook.verdicts.update(item.match, **{stage: said})


def _request(instructions: str, material: str, schema: type[BaseModel]) -> Request[Any]:
    """At temperature zero, so that a verdict can be repeated."""
    return Request(instructions, material, schema, _ANSWER_TOKENS, 0)


def _judgement(model: LanguageModel, answer: object) -> Judgement:
    """A failed call gets no score, so that it cannot count as a low one."""
    if isinstance(answer, Similarity):
        return Judgement(answer.score, one_line(answer.reasoning), model.name)
    return Judgement(None, str(answer), model.name)


def _screening_request(model: LanguageModel, card: Card, papers: Sequence[str]) -> Request[Any]:
    instructions = f"{prompt('match_rubric')}\n\n{prompt('match_prefilter')}"
    schema, output = _screening(len(papers)), _SCREENING_TOKENS * (len(papers) + 1)
    hypothesis = card_material(card)
    room = model.room(instructions, schema, output) - estimate_tokens(hypothesis)
    each = max(room * _CHARACTERS_PER_TOKEN // len(papers), 200)
    numbered = (f"Paper {n}\n{shorten(paper, each)}" for n, paper in enumerate(papers, 1))
    return Request(instructions, "\n\n".join([hypothesis, *numbered]), schema, output, 0)


@cache
def _screening(papers: int) -> type[BaseModel]:
    """A field for each paper, because a model can leave an item out of a list."""
    fields: dict[str, Any] = {f"paper_{n}": Alignment for n in range(1, papers + 1)}
    return create_model("Screening", **fields)


def _novelty_material(workspace: Workspace, hypothesis: Hypothesis) -> str:
    sources = workspace.notebook.papers.many(hypothesis.card.sources)
    cited = [
        f"Cited: {shorten(one_line(paper.text), _ABSTRACT_LENGTH)}"
        for paper in sources
        if paper.published <= hypothesis.generated
    ]
    return "\n\n".join([card_material(hypothesis.card), *cited[:_SOURCES]])


def _insight_material(candidate: str, target: str) -> str:
    texts = {"Target": target, "Candidate": candidate}
    return "\n\n".join(
        f"{name}: {shorten(one_line(t), _LONGEST_INSIGHT)}" for name, t in texts.items()
    )
