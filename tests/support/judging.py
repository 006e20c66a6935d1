"""Papers that overlap `cards.CARD` to different degrees, and judges that follow a script."""

import re
from dataclasses import replace

from ckm_desktop.app.demo import sample_papers
from tests.support.builders import paper

OVERLAP = (
    "We scale the KL penalty by the disagreement of a reward ensemble to delay reward hacking."
)


def scoop(number=50, published="2024-06-01", **more):
    abstract = (
        f"Policies exploit the errors of a single reward model. {OVERLAP} "
        "Weighting by disagreement makes the gold reward peak later and higher than under PPO."
    )
    title = f"Disagreement-weighted reward ensembles {number}"
    return paper(number, title, abstract, published, **more)


def bystander(number=60, published="2024-06-02"):
    abstract = "We release a corpus of Icelandic speech. A recogniser trained on it does well."
    return paper(number, f"Icelandic speech {number}", abstract, published)


def gather(notebook, topic, papers, day=None):
    stored = notebook.papers.add(papers)
    notebook.topics.attach(topic.id, [item.id for item in stored], day or topic.created)


def stock_library(notebook):
    """The sample's papers as ordinary first versions, for backtests."""
    papers = [replace(p, id=p.arxiv_id, sample=False, text_version=1) for p in sample_papers()]
    notebook.papers.add(papers)


def scripted_judges(prefilter=7, final=8):
    """An answer function for ModelServer. A score may be a function of the paper's text."""

    def alignment(score, text):
        return {"reasoning": "Scripted.", "score": score(text) if callable(score) else score}

    def answer(call):
        if call.schema_name == "Screening":
            papers = re.split(r"\n\nPaper \d+\n", call.material)[1:]
            return {f"paper_{n}": alignment(prefilter, text) for n, text in enumerate(papers, 1)}
        if call.schema_name in ("Alignment", "Similarity"):
            return alignment(final, call.material)
        if call.schema_name == "IdeaOverlaps":
            overlap = {"paper": 1, "sentences": [1], "shared": "Some.", "verdict": "partly done"}
            return {"overlaps": [overlap], "left_open": "The rest."}
        assert call.schema_name == "NoveltyScores"
        scores = {"originality": 4, "cross_field": 5, "gap_precision": 6, "falsifiability": 8}
        return {"reasoning": "Scripted.", **scores}

    return answer
