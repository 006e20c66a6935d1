"""Three papers, two of which disagree, and a scripted model that answers from them."""

import re

from tests.support.builders import paper

QUESTION = "Do ensembles reduce reward hacking?"
HELPS = "Ensembles reduce reward hacking by 40% on summaries."
FAILS = "Ensembles do not reduce reward hacking when members share a seed."
PAPERS = [
    paper(1, "Ensembles of rewards", f"Training is costly. {HELPS}", authors=("A. Okafor",)),
    paper(2, "Herding", f"We train five members. {FAILS}", authors=("B. Lindqvist",)),
    paper(3, "Steel beams", "Beams bend under load.", authors=("C. Tanaka",)),
]


def number_of(sentence, call):
    return int(re.search(rf"^\[(\d+)\] .*{re.escape(sentence)}", call.material, re.MULTILINE)[1])


def answer_from(call):
    helps = {"text": "They cut it by 40% on summaries.", "cites": [number_of(HELPS, call)]}
    fails = {"text": "With a shared seed they do not help.", "cites": [number_of(FAILS, call)]}
    both = {"text": "It depends on the members.", "cites": helps["cites"] + fails["cites"]}
    return {
        "answered": "partly",
        "statements": [both],
        "disagreements": [{"about": "Whether they help", "sides": [helps, fails]}],
        "missing": "None of them tests large models.",
    }
