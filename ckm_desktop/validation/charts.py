"""The plots that the track record and the backtest share."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ckm_desktop.domain.hypothesis import Trigger
from ckm_desktop.domain.verdict import HIT_SCORE, Trajectory
from ckm_desktop.validation.report import Chart, Series
from ckm_desktop.validation.statistics import Rate
from ckm_desktop.validation.tally import Showing

DRIFT_NAMES = {False: "Low drift", True: "High drift", None: "Drift unknown"}
_BINS = 10
_APART = 0.18  # between neighbouring series within one category


def best_match_chart(groups: Mapping[str, Sequence[Showing]]) -> list[Chart]:
    """The left of the paper's Figure 3, by the judges' scores or else by the matcher's."""
    if any(showing.best_score for showings in groups.values() for showing in showings):
        scores = {k: [int(s.best_score) for s in v if s.best_score] for k, v in groups.items()}
        x, x_label = [float(n + 1) for n in range(_BINS)], "Best judge's score"
    else:
        scores = {
            name: [min(int(s.best_match * _BINS) + 1, _BINS) for s in v if s.best_match]
            for name, v in groups.items()
        }
        x, x_label = [(n + 0.5) / _BINS for n in range(_BINS)], "Best matcher score (not a verdict)"
    series = [
        Series(name, x, [100 * counts[n + 1] / counts.total() for n in range(_BINS)], "line")
        for name, found in scores.items()
        if (counts := Counter(found))
    ]
    threshold = HIT_SCORE if x[-1] == _BINS else None
    return [Chart("Best matches", x_label, "% of hypotheses", series, (), threshold)] * bool(series)


def hit_scores_chart(groups: Mapping[str, Sequence[Showing]]) -> list[Chart]:
    """The right of Figure 3. Equal scores stand side by side."""
    series = []
    for position, showings in enumerate(groups.values()):
        counts = Counter(s.best_score for s in showings if s.judge_hit and s.best_score)
        step = min(0.04, 0.7 / max(counts.values(), default=1))
        x = [
            position + step * (n - (many - 1) / 2) for many in counts.values() for n in range(many)
        ]
        series.append(Series("", x, list(counts.elements())))
    chart = Chart("Scores of the hits", "", "Judge's score", series, list(groups))
    return [chart] if any(each.x for each in series) else []


def trajectory_chart(path: Trajectory) -> Chart:
    x, y = zip(*path.points, strict=True)
    series = Series("", x, y, "line", notes=[f"{day:%Y-%m}" for day in path.dates])
    return Chart("Trajectory", "First principal component", "Second", [series])


def trigger_chart(
    rates: Mapping[str, Mapping[Trigger, Rate]], priors: Mapping[Trigger, float] | None = None
) -> Chart:
    """F3. Each group's hit rate by trigger, with its 95% interval."""
    place = {trigger: number for number, trigger in enumerate(Trigger)}
    series = []
    for number, (name, by_trigger) in enumerate(rates.items()):
        known = {trigger: rate for trigger, rate in by_trigger.items() if rate.trials}
        x = [place[trigger] + _APART * (number - (len(rates) - 1) / 2) for trigger in known]
        bounds = [(100 * r.interval[0], 100 * r.interval[1]) for r in known.values()]
        series.append(Series(name, x, [100 * r.share for r in known.values()], intervals=bounds))
    if priors:
        x = [place[trigger] + _APART for trigger in priors]
        series.append(Series("The paper's prior", x, [100 * rate for rate in priors.values()]))
    shown = [each for each in series if each.x]
    return Chart("Hit rate by trigger", "", "Hit rate, %", shown, [t.label for t in Trigger])
