"""How near an anticipated insight comes to the real one, from 1 to 10, by a language model."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from ckm_desktop.bundled import prompt
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import one_line, shorten
from ckm_desktop.domain.verdict import Judgement
from ckm_desktop.insight.summaries import summary
from ckm_desktop.models.language_model import LanguageModel, Request
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE

_LONGEST_TEXT = 4_000
_ANSWER_TOKENS = 500


class Similarity(BaseModel):
    reasoning: str
    score: float = Field(ge=1, le=10)


def target_of(child: Paper) -> str:
    """What a paper says that it contributes."""
    return one_line(" ".join(summary(child).contribution))


def judge_similarity(
    model: LanguageModel, pairs: Sequence[tuple[str, str]], job: Job
) -> list[Judgement]:
    """For each candidate and its target."""
    requests = [
        Request(prompt("insight_judge"), _material(*pair), Similarity, _ANSWER_TOKENS, 0)
        for pair in pairs
    ]
    return [as_judgement(model, a) for a in model.ask_all(requests, job, "Judging similarity")]


def as_judgement(model: LanguageModel, answer: object) -> Judgement:
    """A failure has no score: it is missing, not low."""
    if isinstance(answer, Similarity):
        return Judgement(answer.score, one_line(answer.reasoning), model.name)
    return Judgement(None, str(answer), model.name)


def judge_against(
    model: LanguageModel, candidate: str, parents: Sequence[Paper], child: Paper, job: Job
) -> Judgement:
    if not all(map(model.disclosure().allows_paper, (*parents, child))):
        return Judgement(None, PRIVATE_NOTICE, model.name)
    if not (target := target_of(child)):
        return Judgement(None, f"{child.public_id} has no abstract to compare with.", model.name)
    return judge_similarity(model, [(candidate, target)], job)[0]


def _material(candidate: str, target: str) -> str:
    texts = {"Target": target, "Candidate": candidate}
    return "\n\n".join(
        f"{name}: {shorten(one_line(t), _LONGEST_TEXT)}" for name, t in texts.items()
    )
