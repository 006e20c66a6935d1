"""Read a topic's papers again with the engines now chosen, keeping all that the user did."""

from dataclasses import replace

from ckm_desktop.core.hypothesis import Hypothesis, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, Knowledge, Window
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.files import sync_files
from ckm_desktop.cycle.running import generator_for, reader_for, topic_lock
from ckm_desktop.cycle.step import FinishedWindow, History, Metabolism, publish
from ckm_desktop.notebook import Notebook
from ckm_desktop.workspace import Workspace


def reread(workspace: Workspace, topic: Topic, job: Job) -> list[Window]:
    """The old reading stands until the new one is complete, then gives way in one transaction."""
    notebook = workspace.notebook
    with topic_lock(notebook, topic):
        outcomes = _outcomes(workspace, topic, job)
        with notebook.transaction():
            held = _under_kept_cards(notebook, topic)
            notebook.knowledge.supersede_untouched(topic.id)
            for number in held:
                notebook.knowledge.update_claim(topic.id, number, superseded=False)
            for hypothesis in notebook.hypotheses.of_topic(topic.id):
                if _is_replaceable(notebook, hypothesis):
                    notebook.hypotheses.set_triage(hypothesis.id, Status.SUPERSEDED, Triage())
            for outcome in outcomes:
                publish(notebook, topic, outcome)
        job.committed()
        sync_files(notebook, topic)
    return [outcome.window for outcome in outcomes]


def _outcomes(workspace: Workspace, topic: Topic, job: Job) -> list[FinishedWindow]:
    notebook = workspace.notebook
    metabolism = Metabolism(
        workspace, topic, reader_for(workspace, topic), generator_for(workspace, topic)
    )
    held = _under_kept_cards(notebook, topic)
    # As if pinned, in memory only, so that the new reading does not add them again in other words.
    kept = [
        claim if claim.touched else replace(claim, pinned=True)
        for claim in notebook.knowledge.state(topic.id).claims
        if claim.touched or claim.number in held
    ]
    history = History(
        Knowledge(),
        (),
        tuple(
            h for h in notebook.hypotheses.of_topic(topic.id) if not _is_replaceable(notebook, h)
        ),
        notebook.knowledge.next_number(topic.id),
    )
    outcomes = []
    for window in notebook.windows.done(topic.id):
        # A kept claim returns at its own window, so that no earlier one sees it.
        returning = [_as_of(claim, window) for claim in kept if claim.window == window.number]
        history = replace(history, knowledge=Knowledge((*history.knowledge.claims, *returning)))
        outcome = metabolism.step(history, replace(window, proposed=False), job)
        outcomes.append(outcome)
        history = History(
            outcome.after,
            (*history.windows, outcome.window),
            (*history.hypotheses, *outcome.hypotheses),
            history.next_claim,
        )
    return outcomes


def _under_kept_cards(notebook: Notebook, topic: Topic) -> set[int]:
    """The numbers of the claims that the kept cards rest on, and of those that contradict them."""
    cards = (h for h in notebook.hypotheses.of_topic(topic.id) if not _is_replaceable(notebook, h))
    cited = {number for hypothesis in cards for number in hypothesis.card.claims}
    return cited.union(notebook.hypotheses.contradicting_claims(topic.id, cited))


def _as_of(claim: Claim, window: Window) -> Claim:
    return replace(claim, evidence=tuple(e for e in claim.evidence if e.window <= window.number))


def _is_replaceable(notebook: Notebook, hypothesis: Hypothesis) -> bool:
    """A cycle's card that the user has neither begun to triage nor given a verdict on."""
    untouched = hypothesis.status is Status.NEW and hypothesis.triage == Triage()
    judged = any(m.confirmed is not None for m in notebook.verdicts.matches([hypothesis.id]))
    return untouched and not judged and hypothesis.window is not None
