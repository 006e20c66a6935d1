"""The backtest command."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import click

from ckm_desktop.cli.support import DATE, emit, json_option, require_consent, terminal_job
from ckm_desktop.domain.backtest import DEFAULT_ARMS, PAPER_SINCE, PAPER_UNTIL, Arm, Backtest
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.topic import Source
from ckm_desktop.workspace import Workspace


@click.command()
@click.argument("names", metavar="[TOPIC]...", nargs=-1)
@click.option("--fifty", is_flag=True, help="The fifty topics of the CKM paper.")
@click.option(
    "--variant",
    "arms",
    type=click.Choice(Arm, case_sensitive=False),
    multiple=True,
    default=DEFAULT_ARMS,
    help="Repeat it to compare several with the first.  [default: lite, batch, full]",
)
@click.option("--since", type=DATE, default=PAPER_SINCE, show_default=True, help="The first day.")
@click.option(
    "--until",
    type=DATE,
    default=PAPER_UNTIL,
    show_default=True,
    help="The last window's end; later papers grade the hypotheses.",
)
@click.option("--source", type=click.Choice(Source, case_sensitive=False), default="library")
@click.option("--out", type=click.Path(path_type=Path), help="The folder for the report's files.")
@click.option("--estimate", is_flag=True, help="Only say what it would cost.")
@click.option("--yes", is_flag=True, help="Accept the estimate without being asked.")
@click.option("--fresh", is_flag=True, help="Replace the same backtest instead of resuming it.")
@click.option("--list", "listing", is_flag=True, help="List the notebook's backtests.")
@click.option("--show", type=int, metavar="N", help="Report on backtest N without running it.")
@json_option
def backtest(
    names: Sequence[str],
    fifty: bool,
    arms: Sequence[Arm],
    since: date,
    until: date,
    source: Source,
    out: Path | None,
    estimate: bool,
    yes: bool,
    fresh: bool,
    listing: bool,
    show: int | None,
) -> None:
    """Generate hypotheses on the past, and grade them against the papers that followed.

    TOPIC is one of yours or any other name. The same command resumes a stopped backtest.
    """
    from ckm_desktop.validation.backtest import design as designs
    from ckm_desktop.validation.backtest.running import run_backtest

    workspace = Workspace()
    if listing:
        found = workspace.notebook.backtests.all()
        return emit(found, "\n".join(f"{b.id}  {b.design.title}  {b.status}" for b in found))
    if show is not None:
        return _report(workspace, designs.numbered(workspace, show), out)
    if bool(names) == fifty:
        raise CkmError("Say what to backtest: give either topics or --fifty.")
    topics = designs.benchmark_topics() if fifty else designs.with_queries(workspace, names)
    design = designs.design_backtest(
        workspace, topics, arms=arms, since=since, until=until, source=source
    )
    expected = designs.estimate_backtest(workspace, design, fresh=fresh)
    if estimate:
        return emit(expected, str(expected))
    click.echo(expected, err=True)
    if expected.tokens:
        require_consent(yes)
    return _report(workspace, run_backtest(workspace, design, terminal_job(), fresh=fresh), out)


def _report(workspace: Workspace, backtest: Backtest, folder: Path | None) -> None:
    from ckm_desktop.validation.backtest.files import write_backtest
    from ckm_desktop.validation.backtest.summary import summarise
    from ckm_desktop.validation.backtest.write_up import backtest_report

    summary = summarise(workspace, backtest)
    page = write_backtest(summary, folder or workspace.notebook.folder / "backtests")
    click.echo(f"Wrote {page}, with its JSON and plots beside it.", err=True)
    emit(summary, lambda: backtest_report(summary).markdown)
