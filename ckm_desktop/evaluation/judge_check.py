"""Scoring the configured judges against labels that the user supplies."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import CARD_FIELDS, Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.core.verdict import HIT_SCORE, PREFILTER_PASS, Judgement
from ckm_desktop.evaluation.judges import (
    NO_JUDGE,
    confirm,
    judge_similarity,
    paper_material,
    screen,
)
from ckm_desktop.hypotheses.shortlist import SHORTLIST_LENGTH
from ckm_desktop.llm.language_model import LanguageModel
from ckm_desktop.workspace import Workspace

T = TypeVar("T", bound=BaseModel)

MAX_FILE_BYTES = 50_000_000


@dataclass(frozen=True, slots=True)
class LabelledHypothesis:
    card: Card
    topic: str
    generated: date
    scores: dict[str, float]  # from 1 to 10, by paper


@dataclass(frozen=True, slots=True)
class Agreement:
    """Scores are compared on the labels' scale. A figure is None where it is undefined."""

    judge: str
    labels: str
    pairs: int
    failed: int
    rank_correlation: float | None
    bias: float | None  # the judge's mean minus the labels'
    precision: float | None = None  # of passing the judge's threshold, for hits
    recall: float | None = None


class _PairsLine(BaseModel, extra="allow"):
    statement: str
    scores: dict[str, float]
    topic: str = ""
    generated: date = date.min


class _ExpertLine(BaseModel):
    candidate: str
    reference: str
    expert_score: float = Field(ge=0, le=5)


def read_labelled_pairs(path: Path) -> list[LabelledHypothesis]:
    labelled = []
    for line in _read(path, _PairsLine, "statement and scores"):
        fields = {name: str(getattr(line, name, "")) for name in CARD_FIELDS}
        card = TypeAdapter(Card).validate_python({"statement": line.statement, **fields})
        labelled.append(LabelledHypothesis(card, line.topic, line.generated, line.scores))
    return labelled


def check_on_pairs(
    workspace: Workspace, path: Path, job: Job, limit: int | None = None
) -> list[Agreement]:
    """Each judge that is set, on the first `limit` labelled pairs whose papers the library has."""
    prefilter, final = workspace.model(Role.PREFILTER), workspace.model(Role.JUDGE)
    if not prefilter and not final:
        raise CkmError(NO_JUDGE)
    wanted = [(i.card, *pair) for i in read_labelled_pairs(path) for pair in i.scores.items()]
    pairs = [
        (card, paper_material(paper), grade)
        for card, reference, grade in wanted
        if (paper := workspace.notebook.papers.find(reference))
    ]
    if not pairs:
        raise CkmError(f"The library has none of the papers in {path.name}; import them first.")
    if len(pairs) < len(wanted):
        job.notice(f"The library lacks the papers of {len(wanted) - len(pairs):,} pairs.")
    shown = [(card, text) for card, text, _ in pairs[:limit]]
    grades = [grade for _, _, grade in pairs[:limit]]
    found = []
    if prefilter:
        judged = _screened(prefilter, shown, job)
        found.append(_agreement(prefilter, "pairs, as pre-filter", judged, grades, PREFILTER_PASS))
    if final:
        judged = [judgement.score for judgement in confirm(final, shown, job)]
        found.append(_agreement(final, "pairs, as final judge", judged, grades, HIT_SCORE))
    return found


def check_on_experts(
    workspace: Workspace,
    path: Path,
    job: Job,
    limit: int | None = None,
    *,
    similarity: bool = False,
) -> Agreement:
    """The final judge on pairs of hypotheses that an expert scored from 0 to 5.

    With `similarity` it is asked as the judge of insights is, and not as the judge of matches.
    """
    if (final := workspace.model(Role.JUDGE)) is None:
        raise CkmError(NO_JUDGE)
    lines = _read(path, _ExpertLine, "candidate, reference and expert_score")[:limit]
    pairs = [(line.candidate, line.reference) for line in lines]
    if similarity:
        labels, judgements = "expert scores, on insights", judge_similarity(final, pairs, job)
    else:
        shown = [(Card(statement=text), f"Abstract: {target}") for text, target in pairs]
        labels, judgements = "expert scores", confirm(final, shown, job)
    judged = [_on_expert_scale(judgement) for judgement in judgements]
    return _agreement(final, labels, judged, [line.expert_score for line in lines])


def _screened(model: LanguageModel, pairs: list[tuple[Card, str]], job: Job) -> list[float | None]:
    """In shortlists of the usual length, since that is how the pre-filter works."""
    shortlists: list[tuple[Card, list[str]]] = []
    for card, text in pairs:
        if (
            not shortlists
            or shortlists[-1][0] != card
            or len(shortlists[-1][1]) == SHORTLIST_LENGTH
        ):
            shortlists.append((card, []))
        shortlists[-1][1].append(text)
    return [judgement.score for each in screen(model, shortlists, job) for judgement in each]


def _on_expert_scale(judgement: Judgement) -> float | None:
    return None if judgement.score is None else (judgement.score - 1) * 5 / 9


def _agreement(
    model: LanguageModel,
    labels: str,
    judged: list[float | None],
    grades: list[float],
    threshold: float | None = None,
) -> Agreement:
    from scipy.stats import spearmanr

    pairs = [(said, grade) for said, grade in zip(judged, grades, strict=True) if said is not None]
    said, true = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    varied = len(set(said)) > 1 and len(set(true)) > 1
    passed = [grade >= HIT_SCORE for score, grade in pairs if threshold and score >= threshold]
    hits = sum(grade >= HIT_SCORE for grade in true) if threshold else 0
    return Agreement(
        judge=model.name,
        labels=labels,
        pairs=len(pairs),
        failed=len(judged) - len(pairs),
        rank_correlation=float(spearmanr(said, true).statistic) if varied else None,
        bias=fmean(said) - fmean(true) if pairs else None,
        precision=fmean(passed) if passed else None,
        recall=sum(passed) / hits if hits else None,
    )


def _read(path: Path, kind: type[T], fields: str) -> list[T]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CkmError(f"{path} cannot be read ({error.strerror}); check the path.") from error
    if len(content) > MAX_FILE_BYTES:
        raise CkmError(f"{path.name} is over {MAX_FILE_BYTES // 10**6} MB; give a part of it.")
    found = []
    for number, line in enumerate(content.decode("utf-8-sig", "replace").split("\n"), 1):
        try:
            found += [kind.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise CkmError(
                f"Line {number} of {path.name} is not a JSON object with {fields}; correct it."
            ) from error
    if not found:
        raise CkmError(f"{path.name} is empty; give a file with one JSON object on each line.")
    return found
