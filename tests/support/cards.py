"""A topic with one complete hypothesis, and the claim and papers that it rests on."""

from datetime import date

from ckm_desktop.core.hypothesis import Card, Trigger
from ckm_desktop.core.knowledge import Claim, ClaimKind, Evidence, Knowledge
from tests.conftest import TODAY
from tests.support.builders import add_hypothesis, add_topic, paper

QUOTE = "An ensemble of five reward models delays overoptimisation."
CARD = Card(
    statement="Weighting a reward ensemble by its disagreement will delay reward hacking.",
    problem="Policies exploit the errors of a single reward model.",
    method_delta="Scale the KL penalty by the disagreement of the reward ensemble.",
    target_setting="Summarisation with a 1B policy.",
    baseline="PPO with a fixed KL penalty.",
    expected_observable="Gold reward peaks later and higher.",
    evaluation_plan="Compare gold reward against KL on TL;DR.",
    failure_mode="The members may share their errors.",
    sources=("2401.00001", "2401.00002"),
    claims=(1,),
    trigger=Trigger.CONVERGENCE,
    trigger_reason="Two papers find that ensembles help.",
    novelty=4,
    feasibility=4,
    impact=5,
    score_reason="Both sources release their code.",
)


def add_claim(notebook, topic, text, paper_id, window=1, **fields):
    before = notebook.knowledge.state(topic.id)
    number = notebook.knowledge.next_number(topic.id)
    evidence = (Evidence(paper_id, text, window),)
    claim = Claim(number, "Ensembles", ClaimKind.FINDING, text, window, evidence, **fields)
    notebook.knowledge.advance(topic.id, window, before, Knowledge((*before.claims, claim)))
    return claim


def stock_topic(notebook, **fields):
    papers = [paper(1, "Reward ensembles", QUOTE), paper(2), paper(3, published=date(2024, 4, 2))]
    topic = add_topic(notebook, papers=papers)
    add_claim(notebook, topic, QUOTE, "2401.00001")
    return topic, add_hypothesis(notebook, topic, CARD, window=1, arrived=TODAY, **fields)
