"""Choosing among candidates by the two parents alone, so that no later paper can sway it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.latex import readable
from ckm_desktop.insight.candidate import Candidate, Grounding
from ckm_desktop.insight.pairs import Parents
from ckm_desktop.retrieval.words import word_similarity, words
from ckm_desktop.workspace import Workspace

NEAR_COPY = 0.5
_RUN = 4  # words


@dataclass(frozen=True, slots=True)
class Rated:
    candidate: Candidate
    closeness: float  # the cosine to the parent that it is further from
    copied: float  # the share of its four-word runs that a parent has too

    @property
    def merit(self) -> float:
        return self.closeness - self.copied

    @property
    def misquotations(self) -> int:
        return sum(q.grounding is Grounding.REPLACED for q in self.candidate.quotations)


def best_first(
    workspace: Workspace, parents: Parents, candidates: Sequence[Candidate], job: Job
) -> list[Rated]:
    """Those that quote truly come first. A text that was written twice is listed once."""
    distinct = list({candidate.text: candidate for candidate in reversed(candidates)}.values())
    texts = [candidate.text for candidate in distinct]
    sources = [paper.text for paper in parents]
    if (vectors := workspace.vectors.of_texts([*sources, *texts], job)) is not None:
        cosines = vectors[2:] @ vectors[:2].T
    else:
        cosines = workspace.compute.run(job, word_similarity, texts, sources)
    rated = [
        Rated(candidate, float(row.min()), copied_share(candidate.text, parents))
        for candidate, row in zip(distinct, cosines, strict=True)
    ]
    return sorted(rated, key=lambda one: (one.misquotations, -one.merit, one.candidate.sample))


def copied_share(text: str, parents: Parents) -> float:
    runs, known = _runs(text), {run for paper in parents for run in _runs(paper.text)}
    return sum(run in known for run in runs) / max(len(runs), 1)


def _runs(text: str) -> list[tuple[str, ...]]:
    said = words(readable(text))
    return [tuple(said[start : start + _RUN]) for start in range(len(said) - _RUN + 1)]
