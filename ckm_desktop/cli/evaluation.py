"""Matching, verdicts, the track record, backtests and the comparison of topics."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path

import click

from ckm_desktop.cli.support import DATE, emit, require_consent, terminal_job
from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import SAMPLE_NOTICE
from ckm_desktop.core.source import Source
from ckm_desktop.core.strings import one_line
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import (
    DEFAULT_ARMS,
    PAPER_SINCE,
    PAPER_UNTIL,
    Arm,
    Backtest,
)
from ckm_desktop.evaluation import track_record as records
from ckm_desktop.evaluation.compare import comparison_markdown, topic_figures
from ckm_desktop.evaluation.report import document, figure, table
from ckm_desktop.evaluation.triggers import trigger_rates
from ckm_desktop.hypotheses import shortlist
from ckm_desktop.hypotheses.prior_work import prior_art
from ckm_desktop.hypotheses.shortlist import MatchedPaper
from ckm_desktop.library.adding import fetch_papers
from ckm_desktop.workspace import Workspace

_hypothesis = click.argument("label", metavar="HYPOTHESIS")
_paper = click.argument("reference", metavar="PAPER")
_topics = click.argument("names", metavar="[TOPIC]...", nargs=-1)
_FILE = click.Path(path_type=Path)


@click.command()
@_hypothesis
@click.option(
    "--paper",
    "references",
    metavar="ID",
    multiple=True,
    help="Score just these, fetching any that is new.",
)
@click.option("--later", is_flag=True, help="Only papers from after the hypothesis.")
@click.option("--earlier", is_flag=True, help="Prior art, also looked for at the source.")
@click.option("--limit", type=click.IntRange(1, 200), default=10, show_default=True)
def match(label: str, references: Sequence[str], later: bool, earlier: bool, limit: int) -> None:
    """Score papers against a hypothesis with the local matcher.

    A grade, from distant to very close, is not a verdict. `--json` gives the score behind it:
    the chance, from 0 to 1, that the paper has the same idea.
    """
    if bool(references) + later + earlier > 1:
        raise CkmError("Give only one of --paper, --later and --earlier.")
    workspace, job = Workspace(), terminal_job()
    hypothesis = workspace.notebook.hypotheses.named(label)
    known = {reference: workspace.notebook.papers.find(reference) for reference in references}
    fetched = fetch_papers(workspace, [key for key, paper in known.items() if not paper], job)
    papers = list(dict.fromkeys([*filter(None, known.values()), *fetched]))
    workspace.vectors.ensure(job)
    if earlier:
        found = [item.match for item in prior_art(workspace, hypothesis, job, limit)]
    elif papers:
        [scored] = shortlist.score_papers(workspace, [hypothesis.card], papers, job, len(papers))
        found = [one.match(hypothesis) for one in scored]
    else:
        span = Span(hypothesis.generated + DAY if later else date.min, date.max)
        found = shortlist.matches_of(workspace, hypothesis, span, job, limit)
    items = shortlist.with_papers(workspace, shortlist.with_verdicts(workspace, found))
    _emit_matches(items, "The library has no paper to compare it with.")


@click.command()
@_topics
@click.option("--until", type=DATE, help="Look at no paper after this day.")
def validate(names: Sequence[str], until: date | None) -> None:
    """Check every hypothesis now, against later papers and for prior art.

    Lists the shortlisted papers with their verdicts. Judges are asked if they are set.
    """
    from ckm_desktop.evaluation.watch import validate_topic

    workspace, job = Workspace(), terminal_job()
    topics = _named(workspace, names)
    for topic in topics:
        validate_topic(workspace, topic, until or workspace.today(), job)
    _emit_matches(records.shortlisted(workspace, topics), "No paper is close to a hypothesis.")


@click.command()
@_topics
def record(names: Sequence[str]) -> None:
    """Show the track record, drift and hit rates by trigger."""
    workspace = Workspace()
    topics = _named(workspace, names)
    found = records.track_record(workspace, topics)
    known = workspace.notebook.verdicts.trajectories()
    paths = {topic.name: known.get(topic.id) for topic in topics}
    drifts = list(dict.fromkeys(path.high if path else None for path in paths.values()))
    triggers = [
        {**asdict(cell), "expected": cell.expected, "interval": cell.record.interval}
        for cell in trigger_rates(workspace).values()
        if cell.high_drift in drifts
    ]
    reports = records.reports(workspace, topics, found)
    value = {**asdict(found), "drift": paths, "triggers": triggers}
    emit(value, document(*(report.markdown.strip() for report in reports)))


@click.command()
@_topics
def compare(names: Sequence[str]) -> None:
    """Set topics side by side, as Markdown."""
    workspace = Workspace()
    compared = [topic_figures(workspace, topic) for topic in _named(workspace, names)]
    emit(compared, lambda: comparison_markdown(compared))


@click.group(invoke_without_command=True)
@click.pass_context
def alerts(context: click.Context) -> None:
    """List later papers that overlap your promoted and your own hypotheses."""
    if context.invoked_subcommand is None:
        _emit_matches(shortlist.open_alerts(Workspace()), "No alerts.")


@alerts.command()
@_hypothesis
@_paper
def dismiss(label: str, reference: str) -> None:
    """Close an alert without a verdict."""
    workspace = Workspace()
    notebook = workspace.notebook
    key = notebook.hypotheses.named(label).id, notebook.papers.resolve(reference).id
    [alert] = shortlist.with_papers(workspace, [notebook.verdicts.match(*key)])
    shortlist.dismiss_alert(workspace, alert)
    emit(_match_json(alert), "Dismissed.")


@click.group()
def judge() -> None:
    """Give verdicts, score novelty, revise a hypothesis, or test the judges."""


def _verdict_command(name: str, confirmed: bool | None, summary: str) -> None:
    @judge.command(name, help=summary)
    @_hypothesis
    @_paper
    def command(label: str, reference: str) -> None:
        workspace = Workspace()
        hypothesis = workspace.notebook.hypotheses.named(label)
        paper = workspace.notebook.papers.resolve(reference)
        pair = shortlist.pair(workspace, hypothesis, paper, terminal_job())
        shortlist.overrule(workspace, pair, confirmed)
        [item] = shortlist.with_papers(workspace, shortlist.with_verdicts(workspace, [pair]))
        emit(_match_json(item), _match_text(item))


_verdict_command(
    "confirm", True, "Say that a paper has the hypothesis's idea, whatever a judge said."
)
_verdict_command("reject", False, "Say that a paper does not have the hypothesis's idea.")
_verdict_command("withdraw", None, "Take back your verdict, leaving any judge's.")


@judge.command()
@_hypothesis
def novelty(label: str) -> None:
    """Have the final judge score a hypothesis on four dimensions, blind to later papers."""
    from ckm_desktop.evaluation.judges import judge_novelty

    workspace = Workspace()
    scores = judge_novelty(workspace, workspace.notebook.hypotheses.named(label), terminal_job())
    emit(scores, "\n".join([*scores.ratings, f"{scores.model}: {one_line(scores.reasoning)}"]))


@judge.command()
@_hypothesis
def revise(label: str) -> None:
    """Add a revision of a hypothesis whose claims were contradicted."""
    from ckm_desktop.cli.hypotheses import card_json, card_text
    from ckm_desktop.evaluation import revision

    workspace = Workspace()
    notebook = workspace.notebook
    revised = revision.revise(workspace, notebook.hypotheses.named(label), terminal_job())
    emit(card_json(notebook, revised), card_text(notebook, revised))


@judge.command()
@click.option(
    "--pairs", type=_FILE, help="JSON Lines of cards, with `scores` from 1 to 10 by paper."
)
@click.option("--experts", type=_FILE, help="JSON Lines of candidate, reference and expert_score.")
@click.option("--limit", type=click.IntRange(1), help="Use only the first pairs of each file.")
@click.option("--similarity", is_flag=True, help="On --experts, test the judge of insights.")
def score(pairs: Path | None, experts: Path | None, limit: int | None, similarity: bool) -> None:
    """Score the configured judges against labels. The final judge makes one call a pair."""
    from ckm_desktop.evaluation.judge_check import check_on_experts, check_on_pairs

    if not pairs and not experts:
        raise CkmError("There are no labels to score against; give --pairs, --experts or both.")
    workspace, job = Workspace(), terminal_job()
    found = check_on_pairs(workspace, pairs, job, limit) if pairs else []
    if experts:
        found.append(check_on_experts(workspace, experts, job, limit, similarity=similarity))
    headings = ("Judge", "Labels", "Pairs", "Failed", "Spearman", "Bias", "Precision", "Recall")
    rows = (
        (
            *(each.judge, each.labels, each.pairs, each.failed),
            *map(figure, (each.rank_correlation, each.bias, each.precision, each.recall)),
        )
        for each in found
    )
    emit(found, table(headings, rows))


def _named(workspace: Workspace, names: Sequence[str]) -> list[Topic]:
    store = workspace.notebook.topics
    if topics := list(dict.fromkeys(map(store.named, names))) or store.visible():
        return topics
    raise CkmError("There are no topics yet; add one with `ckm topic add`, or try `ckm demo`.")


def _emit_matches(items: Sequence[MatchedPaper], nothing: str) -> None:
    emit(
        [_match_json(item) for item in items], lambda: "\n".join(map(_match_text, items)) or nothing
    )


def _match_json(item: MatchedPaper) -> dict[str, object]:
    found = item.match
    return {
        "id": item.paper.public_id,
        "score": found.score,
        "closeness": found.closeness.lower(),
        "hypothesis": item.hypothesis.label,
        "title": item.paper.title,
        "published": item.paper.published,
        "earlier": found.earlier,
        "lead_days": found.lead_days,
        "quote": found.quote,
        "outcome": found.outcome,
        "your_verdict": found.confirmed,
        "prefilter": found.prefilter,
        "judge": found.final,
    }


def _match_text(item: MatchedPaper) -> str:
    found, paper = item.match, item.paper
    lines = (
        f"{item.hypothesis.label} {paper.public_id} {paper.title}",
        f"{found.closeness}. {found.timing}. {found.verdict}.",
        f"“{found.quote}” {SAMPLE_NOTICE * paper.sample}",
    )
    return "\n  ".join(one_line(readable(line)) for line in lines)


@click.command()
@_topics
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
    from ckm_desktop.evaluation import backtest as designs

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
    finished = designs.run_backtest(workspace, design, terminal_job(), fresh=fresh)
    return _report(workspace, finished, out)


def _report(workspace: Workspace, backtest: Backtest, folder: Path | None) -> None:
    from ckm_desktop.evaluation.backtest_report import backtest_report, summarise, write_backtest

    summary = summarise(workspace, backtest)
    page = write_backtest(summary, folder or workspace.notebook.folder / "backtests")
    click.echo(f"Wrote {page}, with its JSON and plots beside it.", err=True)
    emit(summary, lambda: backtest_report(summary).markdown)
