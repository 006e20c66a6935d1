"""Running the cycle: bring a topic up to a date, or read its past windows again."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date

from filelock import FileLock, Timeout

from ckm_desktop.core.errors import CkmError, ModelError
from ckm_desktop.core.hypothesis import Hypothesis, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, Knowledge, Window
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.briefing.basis import Basis
from ckm_desktop.cycle.briefing.writer import revise
from ckm_desktop.cycle.builtin.generator import BuiltInGenerator
from ckm_desktop.cycle.builtin.reader import BuiltInReader
from ckm_desktop.cycle.engine import Generator, Reader
from ckm_desktop.cycle.files import sync_files
from ckm_desktop.cycle.prompted.generator import PromptedGenerator
from ckm_desktop.cycle.prompted.reader import PromptedReader
from ckm_desktop.cycle.prompted.withholding import WithholdingGenerator, WithholdingReader
from ckm_desktop.cycle.selection import select_windows
from ckm_desktop.cycle.step import FinishedWindow, History, Metabolism, publish
from ckm_desktop.notebook import Notebook
from ckm_desktop.workspace import Workspace


class AlreadyRunningError(CkmError):
    """Another thread or process is working on the topic."""


def run_cycle(workspace: Workspace, topic: Topic, until: date, job: Job) -> list[Window]:
    """Run every window that is due, resuming one that was stopped. Returns those published."""
    notebook = workspace.notebook
    published = []
    with topic_lock(notebook, topic), closing(select_windows(workspace, topic, until, job)) as due:
        metabolism = metabolism_for(workspace, topic)
        for window in due:
            outcome = metabolism.step(history_of(notebook, topic), window, job)
            publish(notebook, topic, outcome)
            job.committed()
            published.append(outcome.window)
    if dropped := sum(window.dropped for window in published):
        job.notice(f"Dropped {counted(dropped, 'item')} that failed the evidence checks.")
    return published


def reread(workspace: Workspace, topic: Topic, job: Job) -> list[Window]:
    """Read a topic's papers again with the engines now chosen, keeping all that the user did.

    The old reading stands until the new one is complete, then gives way in one transaction.
    """
    notebook = workspace.notebook
    with topic_lock(notebook, topic):
        outcomes = _read_again(workspace, topic, job)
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


def rewrite_briefing(workspace: Workspace, topic: Topic, job: Job) -> None:
    """Without waiting for a window: after a model is chosen, or papers are saved or dismissed."""
    notebook = workspace.notebook
    if not (model := workspace.model(Role.EXTRACT, topic.id)):
        raise CkmError("Only a language model can write the briefing; choose one in Settings.")
    with topic_lock(notebook, topic):
        if not (windows := notebook.windows.done(topic.id)):
            raise CkmError(f"“{topic.name}” has read no paper yet; run it first.")
        knowledge = notebook.knowledge.state(topic.id)
        basis = Basis.load(notebook, topic, windows, knowledge, model.disclosure())
        revision = revise(model, basis, notebook.briefings.last_rewrite(topic.id), job, afresh=True)
        if not (revision and revision.parts):
            raise ModelError(
                f"{model.name} wrote nothing that its papers bear out, so the briefing stays as it "
                "was; choose a stronger model in Settings."
            )
        notebook.briefings.save(topic.id, revision)
        job.committed()
        sync_files(notebook, topic)


@contextmanager
def topic_lock(notebook: Notebook, topic: Topic) -> Iterator[None]:
    """Held by whoever changes a topic's knowledge. One thread may take it more than once."""
    lock = FileLock(notebook.folder / "locks" / f"topic-{topic.id}", timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise AlreadyRunningError(
            f"“{topic.name}” is already being updated; wait for that run to finish."
        ) from None
    try:
        yield
    finally:
        lock.release()


def reader_for(workspace: Workspace, topic: Topic) -> Reader:
    if model := workspace.model(Role.EXTRACT, topic.id):
        reader = PromptedReader(workspace, model, own_words=model.disclosure().unrestricted)
        return WithholdingReader(reader, model)
    return BuiltInReader(workspace)


def generator_for(workspace: Workspace, topic: Topic) -> Generator:
    if model := workspace.model(Role.GENERATE, topic.id):
        generator = PromptedGenerator(workspace, model)
        return WithholdingGenerator(generator, model)
    return BuiltInGenerator(workspace)


def metabolism_for(workspace: Workspace, topic: Topic) -> Metabolism:
    reader, generator = reader_for(workspace, topic), generator_for(workspace, topic)
    return Metabolism(workspace, topic, reader, generator)


def history_of(notebook: Notebook, topic: Topic) -> History:
    return History(
        notebook.knowledge.state(topic.id),
        tuple(notebook.windows.done(topic.id)),
        tuple(notebook.hypotheses.of_topic(topic.id)),
        notebook.knowledge.next_number(topic.id),
        notebook.briefings.last_rewrite(topic.id),
    )


def _read_again(workspace: Workspace, topic: Topic, job: Job) -> list[FinishedWindow]:
    notebook = workspace.notebook
    metabolism = metabolism_for(workspace, topic)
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
        knowledge = replace(history.knowledge, claims=(*history.knowledge.claims, *returning))
        history = replace(history, knowledge=knowledge)
        outcome = metabolism.step(history, replace(window, proposed=False), job)
        outcomes.append(outcome)
        history = History(
            outcome.after,
            (*history.windows, outcome.window),
            (*history.hypotheses, *outcome.hypotheses),
            history.next_claim,
            outcome.briefing if outcome.briefing and outcome.briefing.parts else history.briefing,
        )
    return outcomes


def _under_kept_cards(notebook: Notebook, topic: Topic) -> set[int]:
    """The numbers of the claims that the kept cards rest on, and of those that contradict them."""
    cards = (h for h in notebook.hypotheses.of_topic(topic.id) if not _is_replaceable(notebook, h))
    cited = {number for hypothesis in cards for number in hypothesis.card.claims}
    return cited.union(notebook.hypotheses.contradicting_claims(topic.id, cited))


def _as_of(claim: Claim, window: Window) -> Claim:
    evidence = tuple(item for item in claim.evidence if item.window <= window.number)
    wording = claim.first_wording or claim.original
    return replace(claim, evidence=evidence, original=wording, first_wording=None)


def _is_replaceable(notebook: Notebook, hypothesis: Hypothesis) -> bool:
    """A cycle's card that the user has neither begun to triage nor given a verdict on."""
    untouched = hypothesis.status is Status.NEW and hypothesis.triage == Triage()
    judged = any(m.confirmed is not None for m in notebook.verdicts.matches([hypothesis.id]))
    return untouched and not judged and hypothesis.window is not None
