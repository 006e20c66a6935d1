"""How far a topic's hypotheses move from the first window to the last (the CKM paper's F2)."""

from collections.abc import Sequence

from dateutil.relativedelta import relativedelta

from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EmbedderChoice
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import Trajectory
from ckm_desktop.workspace import Workspace

# The median over the paper's fifty topics, with the default embedder and the built-in engine.
HIGH_DRIFT = 0.45


def trajectory(
    workspace: Workspace, topic: Topic, hypotheses: Sequence[Hypothesis], job: Job
) -> Trajectory | None:
    """None until the cycle has proposed hypotheses in two periods of a full window's width."""
    proposed = [h for h in hypotheses if h.window is not None]
    periods = [_period(topic, hypothesis) for hypothesis in proposed]
    if len(set(periods)) < 2:
        return None
    import numpy as np

    from ckm_desktop.text.weighting import tfidf

    texts = [hypothesis.card.text for hypothesis in proposed]
    embedded = workspace.vectors.of_texts(texts, job)
    rows = workspace.compute.run(job, tfidf, texts).toarray() if embedded is None else embedded
    members = [np.flatnonzero(np.equal(periods, period)) for period in sorted(set(periods))]
    centres = np.array([rows[numbers].mean(axis=0) for numbers in members])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-9)
    drift = max(0.0, 1 - float(centres[0] @ centres[-1]))
    directions, spread, _ = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)
    points = directions[:, :2] * spread[:2]
    points *= np.where(points[0] > 0, -1, 1)  # a component's sign is arbitrary
    calibrated = embedded is not None and workspace.settings.embedder == EmbedderChoice()
    return Trajectory(
        drift=drift,
        high=drift > HIGH_DRIFT if calibrated else None,
        dates=tuple(max(proposed[n].generated for n in numbers) for numbers in members),
        points=tuple((float(x), float(y)) for x, y in points),
    )


def describe(path: Trajectory | None) -> str:
    if path is None:
        return "not yet known"
    return f"{path.drift:.2f}" + {True: " (high)", False: " (low)", None: ""}[path.high]


def _period(topic: Topic, hypothesis: Hypothesis) -> int:
    """Daily windows are pooled, because a centre of fewer hypotheses wanders further."""
    age = relativedelta(hypothesis.generated, topic.since)
    return (age.years * 12 + age.months) // topic.plan.window_months
