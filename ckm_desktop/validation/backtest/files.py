"""A backtest as files: Markdown, JSON and a picture for each plot. No window is needed."""

from pathlib import Path

from pydantic_core import to_json

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.text import file_stem
from ckm_desktop.notebook.files import saving
from ckm_desktop.validation.backtest.summary import Summary
from ckm_desktop.validation.backtest.write_up import backtest_report
from ckm_desktop.validation.report import Chart, document


def write_backtest(summary: Summary, folder: Path) -> Path:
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
            _draw(chart, draft)
    return page


def _draw(chart: Chart, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=150, layout="constrained")
    axes = figure.add_subplot(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
    axes.spines[["top", "right"]].set_visible(False)
    for series in chart.series:
        style = "o-" if series.style == "line" else "o"
        [line] = axes.plot(series.x, series.y, style, markersize=4, label=series.label or None)
        if series.intervals:
            lows, highs = zip(*series.intervals, strict=True)
            axes.vlines(series.x, lows, highs, line.get_color())
        for note, *point in zip(series.notes, series.x, series.y, strict=False):
            axes.annotate(note, (point[0], point[1]), (4, 4), textcoords="offset points")
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories, rotation=30, ha="right")
    if chart.threshold is not None:
        axes.axvline(chart.threshold, color="grey", linestyle="--")
    if any(series.label for series in chart.series):
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, format="png")
