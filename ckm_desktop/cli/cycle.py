"""Running the cycle: the demo, a run and a rereading."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

import click

from ckm_desktop.app.demo import sample_topic
from ckm_desktop.app.schedule import backing_up, due_topics, recorded
from ckm_desktop.app.update import run_topic
from ckm_desktop.cli.hypotheses import card_text
from ckm_desktop.cli.support import DATE, emit, require_consent, terminal_job
from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.strings import counted, dollars
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.estimate import Estimate, estimate_cycle, estimate_reread
from ckm_desktop.cycle.running import reread as reread_topic
from ckm_desktop.workspace import Workspace

_estimate_option = click.option(
    "--estimate", is_flag=True, help="Print the expected tokens and cost, and stop."
)


@click.command()
def demo() -> None:
    """Run the bundled sample of RLHF papers, offline, and print its hypotheses."""
    workspace = Workspace()
    notebook, topic = workspace.notebook, sample_topic(workspace)
    run_topic(workspace, topic, terminal_job())
    cards = notebook.hypotheses.of_topic(topic.id)
    emit({"topic": topic.name}, lambda: "\n\n".join(card_text(notebook, card) for card in cards))


@click.command()
@click.argument("name", metavar="[TOPIC]", required=False)
@click.option("--until", type=DATE, help="Stands in for today.")
@click.option("--due", is_flag=True, help="Only the topics whose schedule says so.")
@_estimate_option
def run(name: str | None, until: date | None, due: bool, estimate: bool) -> None:
    """Read what is new for one topic, or for every topic that is not paused."""
    workspace = Workspace()
    store = workspace.notebook.topics
    topics = [t for t in store.visible() if not t.paused] if name is None else [store.named(name)]
    if due:
        topics = [topic for topic in due_topics(workspace) if topic in topics]
    expected = [estimate_cycle(workspace, topic, until or workspace.today()) for topic in topics]
    if _announce(sum(expected, Estimate()), only=estimate):
        return
    ran, failed = [], defaultdict[str, list[str]](list)  # topics, by the cause
    with backing_up(workspace, terminal_job()):
        for topic in topics:
            job = terminal_job()
            job.unattended |= due
            try:
                windows = run_topic(workspace, topic, job, until)
                ran += [(topic, window) for window in windows]
            except CancelledError:
                raise
            except CkmError as error:
                # One topic's failure must not keep cron from the others.
                failed[str(error)].append(f"“{topic.name}”")
    if failed:
        lines = (why if name else f"{', '.join(names)}: {why}" for why, names in failed.items())
        raise CkmError("\n".join(lines))
    if not store.visible():
        click.echo("There are no topics yet; add one with `ckm topic add NAME`.", err=True)
    _emit_windows(workspace, ran)


@click.command()
@click.argument("name", metavar="TOPIC")
@_estimate_option
@click.option("--yes", is_flag=True, help="Do not ask before spending.")
def reread(name: str, estimate: bool, yes: bool) -> None:
    """Read a topic's papers again with the current engines. Your edits and triage are kept."""
    workspace = Workspace()
    topic, job = workspace.notebook.topics.named(name), terminal_job()
    expected = estimate_reread(workspace, topic)
    if _announce(expected, only=estimate):
        return
    if expected.cost != 0:
        require_consent(yes)
    with recorded(workspace, f"Read “{topic.name}” again", topic.id, job):
        windows = reread_topic(workspace, topic, job)
    _emit_windows(workspace, [(topic, window) for window in windows])


def _announce(expected: Estimate, *, only: bool) -> bool:
    price = dollars(expected.cost)
    sentence = f"Estimate: about {counted(expected.tokens, 'token')}, {price}."
    if only:
        emit(expected, sentence)
    elif expected.tokens:
        click.echo(sentence, err=True)
    return only


def _emit_windows(workspace: Workspace, ran: Sequence[tuple[Topic, Window]]) -> None:
    """Window 0, the initial reading, is not one of the paper's windows, so JSON leaves it out."""
    rows, lines = [], []
    for topic, window in ran:
        cards = workspace.notebook.hypotheses.of_topic(topic.id)
        labels = [card.label for card in cards if card.window == window.number]
        proposed = f"; proposed {', '.join(labels)}" if labels else ""
        lines.append(
            f"{topic.name} · {window.title}: read {counted(window.papers, 'paper')}{proposed}. "
            f"{window.summary}"
        )
        if window.number:
            rows.append(
                {
                    "topic": topic.name,
                    "window": window.number,
                    "start": window.span.start,
                    "end": window.span.end,
                    "candidates": window.candidates,
                    "papers": window.papers,
                    "hypotheses": labels,
                    "dropped": window.dropped,
                    "summary": window.summary,
                }
            )
    emit(rows, "\n".join(lines) or "Nothing new to read.")
