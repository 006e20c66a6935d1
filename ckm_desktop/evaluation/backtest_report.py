"""A backtest's figures, and their report in the order of the CKM paper."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles

from pydantic_core import to_json

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR, Trigger
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import counted, file_stem
from ckm_desktop.core.verdict import NOVELTY_DIMENSIONS, Arm, Backtest
from ckm_desktop.evaluation import charts
from ckm_desktop.evaluation.backtest import ArmResult, TopicResult
from ckm_desktop.evaluation.charts import Chart, Series
from ckm_desktop.evaluation.report import Report, document, figure, table
from ckm_desktop.evaluation.tally import (
    MISSING,
    HypothesisResult,
    MatchRecord,
    Rate,
    SignedRankTest,
    Tally,
    mean,
    tally,
    wilcoxon,
)
from ckm_desktop.evaluation.track_record import SAME_FAMILY_NOTICE
from ckm_desktop.hypotheses.shortlist import ALERT_SCORE
from ckm_desktop.notebook.files import saving
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.workspace import Workspace

_RELIABLE_PAIRS = 10  # for the normal approximation of the signed-rank test


@dataclass(frozen=True, slots=True)
class Grades:
    """How a set of cards fared against a set of papers."""

    cards: int
    hit_rate: Rate | None
    coverage: Rate | None
    mean_lead_days: float | None
    median_lead_days: float | None
    best_score: float | None
    best_match: float | None
    close_matches: Rate  # cards that the matcher alone would raise an alert for
    failed_judgements: int


@dataclass(frozen=True, slots=True)
class Drift:
    topics: int
    least: float
    quartiles: tuple[float, float, float]
    most: float

    @property
    def median(self) -> float:
        return self.quartiles[1]


@dataclass(frozen=True, slots=True)
class ArmSummary:
    mean_yield: float
    tokens_per_topic: float
    novelty: dict[str, float | None]
    later: Grades
    earlier: Grades
    drift: Drift | None
    by_trigger: dict[str, dict[Trigger, Rate]]  # for "low" and "high" drift, split at the median
    test: SignedRankTest | None  # of the first arm against this one
    revert: bool  # F1: this arm covers at most half the topics that CKM-Lite does


@dataclass(frozen=True, slots=True)
class BacktestSummary:
    backtest: Backtest
    judged: bool
    same_family: bool
    arms: dict[Arm, ArmSummary]
    restated: Grades
    topics: dict[str, TopicResult]


def summarise(workspace: Workspace, backtest: Backtest) -> BacktestSummary:
    """The figures of the topics that are finished."""
    by_name = workspace.notebook.backtests.results(backtest.id, TopicResult)
    topics, design = list(by_name.values()), backtest.design
    judged = Role.JUDGE in design.engines
    runs = (run for topic in topics for run in topic.arms.values())
    return BacktestSummary(
        backtest=backtest,
        judged=judged,
        same_family=any(result.later.same_family for run in runs for result in run.results),
        arms={arm: _arm(topics, arm, design.arms, judged) for arm in design.arms},
        restated=_grades([_later(t.restated) for t in topics if t.later_papers], judged),
        topics=by_name,
    )


def backtest_report(summary: BacktestSummary) -> Report:
    backtest = summary.backtest
    design = backtest.design
    chosen = {Role.EXTRACT: BUILT_IN_AUTHOR, Role.GENERATE: BUILT_IN_AUTHOR, **design.engines}
    engines = ", ".join(f"{role}: {chosen.get(role, 'none')}" for role in Role)
    heading = (
        f"# Backtest of {escape_markdown(design.title)}",
        f"###### Windows from {design.since} to {design.until} · {escape_markdown(engines)}",
    )
    if not summary.topics:
        return Report(document(*heading, "No topic is finished yet. Run it again to resume."))
    sections = (_warnings, _table_1, _tests, _controls, _drift, _triggers, _topics)
    blocks = (block for section in sections for block in section(summary))
    return Report(document(*heading, *blocks), _charts(summary))


def write_backtest(summary: BacktestSummary, folder: Path) -> Path:
    """Returns the Markdown file. Names begin with the backtest's number."""
    report, stem = backtest_report(summary), f"backtest-{summary.backtest.id}"
    pictures = {f"{stem}-{file_stem(chart.title)}.png": chart for chart in report.charts}
    links = (f"![{chart.title}]({name})" for name, chart in pictures.items())
    page = folder / f"{stem}.md"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CkmError(f"{folder} cannot be written ({error.strerror}); choose another.") from error
    with saving(page) as draft:
        draft.write_text(document(report.markdown.strip(), *links), encoding="utf-8")
    with saving(folder / f"{stem}.json") as draft:
        draft.write_bytes(to_json(summary, indent=1))
    for name, chart in pictures.items():
        with saving(folder / name) as draft:
            draft.write_bytes(charts.draw(chart, charts.Canvas()))
    return page


def _arm(topics: Sequence[TopicResult], arm: Arm, arms: Sequence[Arm], judged: bool) -> ArmSummary:
    runs = [topic.arms[arm] for topic in topics]
    graded = [topic.arms[arm] for topic in topics if topic.later_papers]
    novelty = [result.novelty for run in runs for result in run.results if result.novelty]
    drift = _drift_spread([run.trajectory.drift for run in runs if run.trajectory])
    lite, own = _paired(topics, Arm.LITE, arm, judged) if judged and Arm.LITE in arms else ([], [])
    return ArmSummary(
        mean_yield=mean(len(run.results) for run in runs) or 0,
        tokens_per_topic=mean(run.tokens for run in runs) or 0,
        novelty={name: mean(getattr(n, name) for n in novelty) for name in NOVELTY_DIMENSIONS},
        later=_grades([_later(run.results) for run in graded], judged),
        earlier=_grades(
            [[r.earlier or MatchRecord() for r in run.results] for run in runs], judged
        ),
        drift=drift,
        by_trigger=_by_trigger(graded, drift.median) if drift and judged else {},
        test=wilcoxon(*_paired(topics, arms[0], arm, judged)),
        revert=sum(map(bool, lite)) >= max(2 * sum(map(bool, own)), 1),
    )


def _paired(
    topics: Sequence[TopicResult], one: Arm, other: Arm, judged: bool
) -> tuple[list[float], list[float]]:
    """Two arms' hit rates, or else matcher scores, in the topics that grade both."""
    sides = (
        [_later(t.arms[arm].results) for arm in (one, other)] for t in topics if t.later_papers
    )
    pairs = [[tally(side) for side in pair] for pair in sides]
    if judged:
        pairs = [pair for pair in pairs if all(map(_is_graded, pair))]
    figures = [[t.hit_rate.share if judged else t.best_match or 0 for t in pair] for pair in pairs]
    return [pair[0] for pair in figures], [pair[1] for pair in figures]


def _grades(by_topic: Sequence[Sequence[MatchRecord]], judged: bool) -> Grades:
    every = [record for records in by_topic for record in records]
    total = tally(every)
    covered = [t.hit_rate.hits > 0 for t in map(tally, by_topic) if _is_graded(t)]
    close = sum((record.best_match or 0) >= ALERT_SCORE for record in every)
    return Grades(
        cards=len(every),
        hit_rate=total.hit_rate if judged else None,
        coverage=Rate(sum(covered), len(covered)) if judged else None,
        mean_lead_days=total.mean_lead_days,
        median_lead_days=total.median_lead_days,
        best_score=total.best_score,
        best_match=total.best_match,
        close_matches=Rate(close, len(every)),
        failed_judgements=total.failed,
    )


def _is_graded(topic: Tally) -> bool:
    """A topic with no hypotheses counts as a miss; one with only failed judgements is left out."""
    return topic.hit_rate.trials > 0 or not topic.failed


def _later(results: Iterable[HypothesisResult]) -> list[MatchRecord]:
    return [result.later for result in results]


def _drift_spread(values: Sequence[float]) -> Drift | None:
    if not values:
        return None
    # Before Python 3.13 one value has no quantiles, but two copies of it do.
    low, middle, high = quantiles([*values] * (2 if len(values) == 1 else 1), method="inclusive")
    return Drift(len(values), min(values), (low, middle, high), max(values))


def _by_trigger(runs: Iterable[ArmResult], median: float) -> dict[str, dict[Trigger, Rate]]:
    rates = {side: dict.fromkeys(Trigger, Rate()) for side in ("low", "high")}
    for run in runs:
        if run.trajectory:
            side = rates["high" if run.trajectory.drift > median else "low"]
            for result in run.results:
                side[result.trigger] += Rate(int(result.later.hit), int(not result.later.missing))
    return rates


def _warnings(summary: BacktestSummary) -> Iterator[str]:
    if not summary.backtest.finished:
        total = len(summary.backtest.design.topics)
        yield f"**Unfinished:** {len(summary.topics)} of {total} topics. Run it again to resume."
    if not summary.judged:
        yield (
            "**No final judge is set, so nothing here is a hit.** "
            "The matcher's scores shortlist papers; they are no evidence of forecasting skill."
        )
    if Role.GENERATE in summary.backtest.design.engines:
        yield "Every hypothesis is retrospective: the model may have been trained on what followed."
    if summary.same_family:
        yield SAME_FAMILY_NOTICE
    if failed := sum(arm.later.failed_judgements for arm in summary.arms.values()):
        yield (
            f"{counted(failed, 'judgement')} failed. A hypothesis with one, and with no hit, "
            "is left out of the rates."
        )
    if ungraded := sum(not topic.later_papers for topic in summary.topics.values()):
        yield (
            f"**{counted(ungraded, 'topic')} had no later paper** to be graded against, and so "
            "no rate; import newer papers and run it with `--fresh`, or end the windows earlier."
        )


def _table_1(summary: BacktestSummary) -> Iterator[str]:
    yield "## Results"
    yield table(
        ("System", "Yield", "Hit rate", "Coverage", "Tokens", "D1", "D2", "D3", "D4"),
        (
            (
                arm.label,
                f"{each.mean_yield:.1f}",
                _share(each.later.hit_rate),
                _fraction(each.later.coverage),
                f"{each.tokens_per_topic:,.0f}",
                *map(figure, each.novelty.values()),
            )
            for arm, each in summary.arms.items()
        ),
    )
    yield (
        "Yield and tokens are per topic; a shared answer counts for each but is paid once. "
        "D1 to D4 are originality, cross-field synthesis, gap precision and falsifiability."
    )


def _tests(summary: BacktestSummary) -> Iterator[str]:
    first, *others = summary.arms
    if not others:
        return
    measure = "hit rate" if summary.judged else "mean best matcher score, which is no hit rate"
    yield "## Variants (F1)"
    if len(summary.topics) == 1:
        yield "Variants are tested against each other topic by topic, which takes more than one."
    else:
        yield f"Wilcoxon's signed-rank test, paired by topic, on the {measure}."
        yield "\n".join(
            f"- {first.label} against {arm.label}: {_finding(summary.arms[arm].test)}"
            for arm in others
        )
    for arm, each in summary.arms.items():
        if each.revert:
            yield f"**Revert to CKM-Lite:** {arm.label} covers at most half as many topics."


def _finding(test: SignedRankTest | None) -> str:
    if test is None:
        return "no topic differs."
    few = test.wins + test.losses < _RELIABLE_PAIRS
    return f"{test}.{' Too few topics differ for p to be trusted.' * few}"


def _controls(summary: BacktestSummary) -> Iterator[str]:
    rows: dict[str, Grades] = {}
    for arm, each in summary.arms.items():
        rows |= {f"{arm.label}, later": each.later, f"{arm.label}, earlier": each.earlier}
    rows["Restated abstracts, later"] = summary.restated
    yield "## Controls"
    if summary.judged:
        yield table(
            ("Cards and papers", "Hit rate", "Coverage", "Best score", "Mean lead", "Median lead"),
            (
                (
                    name,
                    g.hit_rate,
                    _fraction(g.coverage),
                    figure(g.best_score),
                    _days(g.mean_lead_days),
                    _days(g.median_lead_days),
                )
                for name, g in rows.items()
            ),
        )
    yield table(
        ("Cards and papers", "Best matcher score", f"At {ALERT_SCORE} or more"),
        ((name, figure(g.best_match), g.close_matches) for name, g in rows.items()),
    )
    topics = summary.topics.values()
    yield (
        "A match among earlier papers was no prediction, and a restated abstract predicts nothing "
        "new: hypotheses show skill only where they beat both. The topics hold "
        f"{sum(t.earlier_papers for t in topics):,} papers up to the last window and "
        f"{sum(t.later_papers for t in topics):,} after it, and more papers give closer matches."
    )


def _drift(summary: BacktestSummary) -> Iterator[str]:
    known = {arm: each.drift for arm, each in summary.arms.items() if each.drift}
    if known:
        yield "## Drift (F2)"
    if known and len(summary.topics) == 1:
        yield table(("System", "Drift"), ((a.label, figure(d.median)) for a, d in known.items()))
    elif known:
        yield table(
            ("System", "Topics", "Least", "Lower quartile", "Median", "Upper quartile", "Most"),
            (
                (arm.label, d.topics, *(figure(v, ".3f") for v in (d.least, *d.quartiles, d.most)))
                for arm, d in known.items()
            ),
        )


def _triggers(summary: BacktestSummary) -> Iterator[str]:
    for arm, each in summary.arms.items():
        if sides := each.by_trigger:
            yield f"## Triggers of {arm.label} (F3)"
            rows = ((t.label, sides["low"][t], sides["high"][t]) for t in Trigger)
            used = (row for row in rows if row[1].trials or row[2].trials)
            yield table(("Trigger", "Drift up to the median", "Drift above it"), used)


def _topics(summary: BacktestSummary) -> Iterator[str]:
    first = next(iter(summary.arms))
    rows = []
    for name, topic in summary.topics.items():
        run = topic.arms[first]
        total = tally(result.later for result in run.results)
        hits = total.hit_rate.hits if total.hit_rate.trials else MISSING
        drift = figure(run.trajectory.drift if run.trajectory else None)
        rows.append((name, len(run.results), hits, figure(total.best_match), drift))
    yield f"## Topics, with {first.label}"
    yield table(("Topic", "Yield", "Hits", "Best matcher score", "Drift"), rows)


def _charts(summary: BacktestSummary) -> list[Chart]:
    first, topics = next(iter(summary.arms)), summary.topics.values()
    later = {
        arm.label: [result.later for topic in topics for result in topic.arms[arm].results]
        for arm in summary.arms
    }
    controls: dict[str, list[MatchRecord]] = {
        "Earlier papers": [r.earlier for t in topics for r in t.arms[first].results if r.earlier],
        "Restated abstracts": [result.later for topic in topics for result in topic.restated],
    }
    found = [
        *charts.best_match_chart(later | controls),
        *charts.hit_scores_chart(later),
    ]
    paths = [(run, run.trajectory) for t in topics if (run := t.arms[first]).trajectory]
    if len(paths) == 1:
        found.append(charts.trajectory_chart(paths[0][1]))
    elif paths and (drift := summary.arms[first].drift):
        totals = [tally(result.later for result in run.results) for run, _ in paths]
        y = [100 * t.hit_rate.share if summary.judged else t.best_match or 0 for t in totals]
        y_label = "Hit rate, %" if summary.judged else "Best matcher score"
        series = [Series("", [path.drift for _, path in paths], y)]
        found.append(Chart("Drift by topic", "Drift", y_label, series, threshold=drift.median))
    if sides := summary.arms[first].by_trigger:
        found.append(charts.trigger_chart({"Low drift": sides["low"], "High drift": sides["high"]}))
    return found


def _days(lead: float | None) -> str:
    return MISSING if lead is None else f"{figure(lead, '.0f')} days"


def _share(rate: Rate | None) -> str:
    return figure(rate.share if rate and rate.trials else None, ".1%")


def _fraction(rate: Rate | None) -> str:
    return rate.fraction if rate else MISSING
