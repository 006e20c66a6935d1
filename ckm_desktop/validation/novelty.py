"""The novelty judge of the paper's Appendix H. It sees the card and its sources, nothing later."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from ckm_desktop.bundled import prompt
from ckm_desktop.domain.errors import CkmError, ModelError
from ckm_desktop.domain.hypothesis import Hypothesis
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.text import one_line, shorten
from ckm_desktop.domain.verdict import Novelty
from ckm_desktop.models.language_model import LanguageModel, Request
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE
from ckm_desktop.validation.judges import card_material
from ckm_desktop.workspace import Workspace

NO_JUDGE = "No final judge is set; choose a language model for that role in Settings."
_SOURCES = 6
_ABSTRACT_LENGTH = 800
_OUTPUT_TOKENS = 500


class NoveltyScores(BaseModel):
    reasoning: str
    originality: float = Field(ge=1, le=10)
    cross_field: float = Field(ge=1, le=10)
    gap_precision: float = Field(ge=1, le=10)
    falsifiability: float = Field(ge=1, le=10)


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
    """Score those that have no scores. Where the judge fails, they stay missing."""
    verdicts = workspace.notebook.verdicts
    known = verdicts.novelty(h.id for h in hypotheses)
    allowed = filter(model.disclosure().allows_hypothesis, hypotheses)
    wanted = [h for h in allowed if h.id not in known]
    requests = [
        Request(prompt("novelty_judge"), _material(workspace, h), NoveltyScores, _OUTPUT_TOKENS, 0)
        for h in wanted
    ]
    answers = model.ask_all(requests, job, "Judging novelty")
    for hypothesis, answer in zip(wanted, answers, strict=True):
        if isinstance(answer, NoveltyScores):
            verdicts.save_novelty(hypothesis.id, Novelty(**answer.model_dump(), model=model.name))


def _material(workspace: Workspace, hypothesis: Hypothesis) -> str:
    sources = workspace.notebook.papers.many(hypothesis.card.sources)
    cited = [
        f"Cited: {shorten(one_line(paper.text), _ABSTRACT_LENGTH)}"
        for paper in sources
        if paper.published <= hypothesis.generated
    ]
    return "\n\n".join([card_material(hypothesis.card), *cited[:_SOURCES]])
