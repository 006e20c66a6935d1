"""The insight that a paper building on two others would have."""

from dataclasses import dataclass
from datetime import date

from ckm_desktop.domain.errors import CkmError, ModelError
from ckm_desktop.domain.hypothesis import BUILT_IN_AUTHOR
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import counted
from ckm_desktop.domain.topic import Topic
from ckm_desktop.insight.candidate import Candidate
from ckm_desktop.insight.key_sentences import open_question
from ckm_desktop.insight.pairs import Parents, in_order
from ckm_desktop.insight.parents import check_parents
from ckm_desktop.insight.prior_work import Precedent, nearest_work
from ckm_desktop.insight.selection import NEAR_COPY, Rated, best_first, copied_share
from ckm_desktop.insight.writing import write_samples
from ckm_desktop.models.language_model import LanguageModel, UnusableAnswerError
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE
from ckm_desktop.workspace import Workspace

HOSTED_SAMPLES, LOCAL_SAMPLES, MOST_SAMPLES = 4, 2, 16


@dataclass(frozen=True, slots=True)
class Insight:
    parents: Parents
    as_of: date
    author: str
    samples: int  # how many were asked for
    ranked: tuple[Rated, ...]  # the usable ones, best first
    prior_work: tuple[Precedent, ...]  # of the best

    @property
    def best(self) -> Candidate:
        return self.ranked[0].candidate

    @property
    def is_unwritten(self) -> bool:
        """Whether it only quotes the papers, for want of a language model."""
        return self.author == BUILT_IN_AUTHOR

    @property
    def is_exhausted(self) -> bool:
        return self.samples >= MOST_SAMPLES

    @property
    def origin(self) -> str:
        if self.is_unwritten:
            return "The authors' own sentences, for an idea of yours; no language model wrote it."
        left_out = self.samples - len(self.ranked)
        told = f"Written by {self.author}"
        told += f"; the best of {self.samples} samples." if self.samples > 1 else "."
        if left_out:
            told += f" Left out as unusable, copied or repeated: {counted(left_out, 'sample')}."
        return told


def next_samples(model: LanguageModel, written: int = 0) -> int:
    """How many to ask for in all. Saved answers are reused, so only the new ones cost."""
    return min(written + (HOSTED_SAMPLES if model.hosted else LOCAL_SAMPLES), MOST_SAMPLES)


def anticipate(
    workspace: Workspace,
    model: LanguageModel | None,
    papers: Parents,
    job: Job,
    *,
    topic: Topic | None = None,
    as_of: date | None = None,
    samples: int | None = None,
) -> Insight:
    """Without a model, only an open question. The order of the two papers does not matter."""
    today = workspace.today()
    past = as_of if as_of and as_of < today else None
    check_parents(*papers, topic, past)
    if samples is not None and not 1 <= samples <= MOST_SAMPLES:
        raise CkmError(f"Choose between 1 and {MOST_SAMPLES} samples.")
    parents = in_order(*papers)
    if model and not all(map(model.disclosure().allows_paper, parents)):
        job.notice(PRIVATE_NOTICE)
        model = None
    _warn(parents, model, past, job)
    ranked = ranked_candidates(workspace, model, parents, job, samples)
    samples = (samples or next_samples(model)) if model else len(ranked)
    prior_work = nearest_work(workspace, ranked[0].candidate.card, parents, past or today, job)
    author = model.name if model else BUILT_IN_AUTHOR
    return Insight(parents, past or today, author, samples, tuple(ranked), tuple(prior_work))


def ranked_candidates(
    workspace: Workspace,
    model: LanguageModel | None,
    parents: Parents,
    job: Job,
    samples: int | None = None,
) -> list[Rated]:
    """Best first. Nothing but the two parents is read."""
    if model:
        candidates = _usable_samples(model, parents, samples or next_samples(model), job)
    else:
        candidates = [open_question(parents)]
    return best_first(workspace, parents, candidates, job)


def _usable_samples(
    model: LanguageModel, parents: Parents, samples: int, job: Job
) -> list[Candidate]:
    answers = write_samples(model, parents, samples, job)
    written = [answer for answer in answers if isinstance(answer, Candidate)]
    if not written:
        raise next(answer for answer in answers if isinstance(answer, ModelError))
    if original := [one for one in written if copied_share(one.text, parents) < NEAR_COPY]:
        return original
    raise UnusableAnswerError(
        f"{model.name} only copied from the two papers; "
        "ask for more samples, or choose a stronger model in Settings."
    )


def _warn(parents: Parents, model: LanguageModel | None, past: date | None, job: Job) -> None:
    for paper in parents:
        if paper.withdrawn:
            job.notice(f"{paper.public_id} has been withdrawn.")
        if past and (paper.text_version or 1) > 1:
            job.notice(
                f"The abstract of {paper.public_id} is a revision, perhaps from after {past}."
            )
    if past and model:
        job.notice(f"{model.name} may remember papers from after {past}.")
