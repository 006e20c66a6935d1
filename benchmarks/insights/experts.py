"""The similarity judge against the scores of MOOSE-Chem's expert, beside two references."""

import numpy as np
from scipy.stats import spearmanr

from benchmarks.insights.lineages import FOLDER, records
from ckm_desktop.core.job import Job
from ckm_desktop.evaluation.judge_check import check_on_experts
from ckm_desktop.text.weighting import word_similarity

FILE = "chemistry-expert-scores.jsonl"


def report(workspace):
    """Given a workspace, its final judge is asked about every pair."""
    rows = records(FILE)
    expert, published = ([row[key] for row in rows] for key in ("expert_score", "gpt4o_score"))
    cosines = word_similarity(*([row[key] for row in rows] for key in ("candidate", "reference")))
    print(f"\n{len(rows)} pairs scored 0-5 by an expert: rank correlation, bias")
    print(f"word cosine {spearmanr(cosines.diagonal(), expert).statistic:.2f}")
    bias = np.mean(published) - np.mean(expert)
    print(f"GPT-4o, as published {spearmanr(published, expert).statistic:.2f} {bias:+.2f}")
    if workspace:
        found = check_on_experts(workspace, FOLDER / FILE, Job(), similarity=True)
        print(found.judge, found.rank_correlation, found.bias, f"missing {found.failed}")
