"""The charts of the track record and of backtests, and drawing them for a window or a file."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Literal

from ckm_desktop.core.hypothesis import Trigger
from ckm_desktop.core.verdict import HIT_SCORE, Trajectory
from ckm_desktop.evaluation.tally import MatchRecord, Rate

_BINS = 10
_APART = 0.18  # between neighbouring series within one category
_MARKERS = "os^Dv*"  # so that series differ by more than colour


@dataclass(frozen=True, slots=True)
class Series:
    label: str  # empty keeps it out of the legend
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["line", "points"] = "points"
    notes: Sequence[str] = ()  # one beside each point
    intervals: Sequence[tuple[float, float]] = ()  # of y


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    categories: Sequence[str] = ()  # the names of x = 0, 1, 2 and so on
    threshold: float | None = None  # marked on x


@dataclass(frozen=True, slots=True)
class Canvas:
    """The size and colours of a picture. The defaults suit a saved report."""

    inches: tuple[float, float] = (7, 4)
    dpi: float = 150
    titled: bool = True
    background: str = "white"
    text: str = "#333333"
    axes: str = "grey"
    series: Sequence[str] = ("C0", "C1", "C2", "C3", "C4", "C5")


def draw(chart: Chart, canvas: Canvas) -> bytes:
    """The chart as a PNG file. It needs no display, and may run on any thread."""
    from matplotlib.figure import Figure

    text = canvas.text
    figure = Figure(canvas.inches, canvas.dpi, facecolor=canvas.background, layout="constrained")
    axes = figure.add_subplot(facecolor=canvas.background)
    axes.set_title(chart.title if canvas.titled else "", color=text)
    axes.set_xlabel(chart.x_label, color=text)
    axes.set_ylabel(chart.y_label, color=text)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(canvas.axes)
    axes.tick_params(color=canvas.axes, labelcolor=text, labelsize="small")
    for series, colour, marker in zip(chart.series, cycle(canvas.series), cycle(_MARKERS)):
        style = f"{marker}-" if series.style == "line" else marker
        axes.plot(series.x, series.y, style, color=colour, markersize=5, label=series.label or None)
        if series.intervals:
            lows, highs = zip(*series.intervals, strict=True)
            axes.vlines(series.x, lows, highs, colour)
        for note, x, y in zip(series.notes, series.x, series.y, strict=False):
            axes.annotate(note, (x, y), (4, 4), textcoords="offset points", color=text)
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories, rotation=25, ha="right")
    if chart.threshold is not None:
        axes.axvline(chart.threshold, color=canvas.axes, linestyle="--")
    if any(series.label for series in chart.series):
        figure.legend(loc="outside lower center", ncols=3, frameon=False, labelcolor=text)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def best_match_chart(groups: Mapping[str, Sequence[MatchRecord]]) -> list[Chart]:
    """The left of the paper's Figure 3, by the judges' scores or else by the matcher's."""
    if any(record.best_score for records in groups.values() for record in records):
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


def hit_scores_chart(groups: Mapping[str, Sequence[MatchRecord]]) -> list[Chart]:
    """The right of Figure 3. Equal scores stand side by side."""
    series = []
    for position, records in enumerate(groups.values()):
        counts = Counter(s.best_score for s in records if s.judge_hit and s.best_score)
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
