"""Anticipated insights and their baselines, scored by retrieval and, given one, by a judge."""

import numpy as np
from pydantic import BaseModel

from benchmarks.insights.lineages import chemistry_lineages, vis_lineages
from ckm_desktop.core.job import Job
from ckm_desktop.evaluation.judges import judge_similarity
from ckm_desktop.hypotheses.insight_writing import TEMPERATURE, summary
from ckm_desktop.hypotheses.insights import ranked_candidates
from ckm_desktop.hypotheses.pairs import shared_subjects
from ckm_desktop.llm.language_model import Request, UnusableAnswerError
from ckm_desktop.text.weighting import word_similarity

MOST_WORDS = 120  # for every system alike
REFERENCE = "concatenated parents"
TOPIC_PROMPT = "In three to ten sentences, anticipate the central insight of a new paper on this."


class TopicInsight(BaseModel):
    insight: str


def report(workspace, model, judge, limit, trained_until):
    workspace.vectors.ensure(Job())
    for name, lineages in (
        ("VIS, cited parents", vis_lineages(limit)),
        ("VIS, inferred parents", vis_lineages(limit, inferred=True)),
        ("Chemistry", chemistry_lineages(limit)),
    ):
        written = [
            outputs(workspace, model, lineage, lineages[at - 1].parents[1])
            for at, lineage in enumerate(lineages)
        ]
        subsets = {
            "unseen parents": [one.unseen for one in lineages],
            "after training": [
                bool(trained_until) and one.year > trained_until for one in lineages
            ],
        }
        measures = {"reciprocal rank": reciprocal_rank}
        if judge:
            measures[f"score by {judge.name}"] = lambda text, one: judge_score(judge, text, one)
        for label, measure in measures.items():
            print(f"\n{name}, {len(lineages)} lineages: {label}; gain over concatenation (95%)")
            _table(scores(written, lineages, measure), subsets)


def outputs(workspace, model, lineage, stranger):
    """Each system's texts. Only an oracle has several, and a failure has none."""
    parents = lineage.parents
    said = [" ".join(summary(paper).contribution) for paper in parents]
    topic = ", ".join(shared_subjects(*parents, 3)) or parents[0].title
    texts = {
        REFERENCE: [" ".join(_cut(text, MOST_WORDS // 2) for text in said)],
        "one parent": said[1:],
        "topic alone": [topic],
    }
    if model:
        name, ranked = model.name, _candidates(workspace, model, parents)
        mismatched = _candidates(workspace, model, (parents[0], stranger))
        texts |= {
            f"{name}, mismatched parent": _texts(mismatched[:1]),
            f"{name}, first": _texts(sorted(ranked, key=lambda one: one.sample)[:1]),
            f"{name}, selected": _texts(ranked[:1]),
            f"{name}, oracle ceiling": _texts(ranked),
        }
        request = Request(TOPIC_PROMPT, topic, TopicInsight, 500, TEMPERATURE)
        [answer] = model.ask_all([request], Job(), "")
        written = [answer.insight] if isinstance(answer, TopicInsight) else []
        texts[f"{model.name}, topic alone"] = written
    return {name: [_cut(text, MOST_WORDS) for text in found] for name, found in texts.items()}


def scores(written, lineages, measure):
    """By system, a score for each lineage, which is NaN where it is missing."""
    return {
        system: np.array(
            [
                np.fmax.reduce([np.nan, *(measure(text, lineage) for text in texts[system])])
                for texts, lineage in zip(written, lineages, strict=True)
            ]
        )
        for system in written[0]
    }


def reciprocal_rank(text, lineage):
    """Of the true child among its distractors. A tie counts against it."""
    [cosines] = word_similarity([text], [lineage.target, *lineage.distractors])
    return 1 / np.sum(cosines >= cosines[0])


def judge_score(judge, text, lineage):
    [judgement] = judge_similarity(judge, [(text, lineage.target)], Job())
    return np.nan if judgement.score is None else judgement.score


def _candidates(workspace, model, parents):
    try:
        return [rated.candidate for rated in ranked_candidates(workspace, model, parents, Job())]
    except UnusableAnswerError:
        return []


def _texts(candidates):
    return [candidate.text for candidate in candidates]


def _cut(text, words):
    return " ".join(text.split()[:words])


def _table(by_system, subsets):
    for system, found in by_system.items():
        gains = found - by_system[REFERENCE]
        if not len(gains := gains[~np.isnan(gains)]):
            print(f"{system:42} all missing")
            continue
        resampled = np.random.default_rng(0).choice(gains, (2_000, len(gains))).mean(axis=1)
        low, high = np.percentile(resampled, [2.5, 97.5])
        parts = (
            f"{name} ({sum(chosen)}) {np.nanmean(found[chosen]):.3f}"
            for name, chosen in subsets.items()
            if any(chosen)
        )
        gain = f"{gains.mean():+.3f} ({low:+.3f} to {high:+.3f})"
        missing = f"missing {np.isnan(found).sum()}"
        print(f"{system:42} {np.nanmean(found):.3f}", gain, missing, *parts, sep="  ", flush=True)
