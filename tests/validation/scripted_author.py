"""A stand-in for the extracting and generating model, which copies from what it is shown."""

import re

from ckm_desktop.domain.hypothesis import CARD_FIELDS
from ckm_desktop.routine.demo import sample_papers

TITLES = {paper.arxiv_id: paper.title for paper in sample_papers()}


def author(call):
    papers = [
        (int(n), title)
        for n, title in re.findall(r"^Paper (\d+): (.*)", call.material, re.MULTILINE)
    ]
    match call.schema_name:
        case "Notes":
            empty = {"findings": [], "datasets": [], "open_questions": []}
            notes = [{"paper": n, "method": {"text": t, "sentence": 1}, **empty} for n, t in papers]
            return {"papers": notes}
        case "Themes":
            return {"themes": [{"name": "Alignment", "items": [0]}]}
        case "Update":
            claim = {"theme": "Alignment", "kind": "method"}
            new = [{**claim, "text": title, "cites": [f"{n}.1"]} for n, title in papers]
            empty = {"contradicted": [], "answered": [], "confirmed": [], "off_topic": []}
            return {"new": new, "summary": "Scripted.", **empty}
        case "DetectedChanges":
            return {"changes": [{"claims": [1], "trigger": "Gap", "description": "Detected."}]}
        case "Drafts":
            shown = sorted(set(re.findall(r"\b\d{4}\.\d{5}\b", call.material)), reverse=True)
            return {"hypotheses": [_draft(source) for source in shown[:2]]}
    return None


def _draft(source):
    return {
        **dict.fromkeys([*CARD_FIELDS, "trigger_reason", "stop_criteria"], ""),
        "novelty": 3,
        "feasibility": 3,
        "impact": 3,
        "claims": [],
        "pilot_steps": [],
        "statement": f"{TITLES[source]} will generalise.",
        "sources": [source],
        "trigger": "Incremental",
    }
