"""One forecast: its chance, its paths, and the sentences behind whichever edge is chosen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from ckm_desktop.domain.concept import Quote
from ckm_desktop.domain.forecast import Edge, Explanation, Forecast, Issued, Outcome, Path, chance
from ckm_desktop.domain.identity import known_date
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import SAMPLE_NOTICE
from ckm_desktop.domain.text import counted, escape_markdown
from ckm_desktop.notebook import Notebook
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.places import paper_link
from ckm_desktop.ui.widgets.basics import MARGIN, column, label
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.path_diagram import PathDiagram

if TYPE_CHECKING:
    from ckm_desktop.forecast.model import Forecaster


class ForecastPane(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._model: Forecaster | None = None
        self.title = label(role="heading", wrap=True)
        self.chances = label(role="muted", wrap=True)
        self.diagram = PathDiagram()
        self.diagram.chosen.connect(self._show_edge)
        self.view = MarkdownView(context, "Evidence")
        top = column(self.title, self.chances, self.diagram, gap=6)
        top.setContentsMargins(MARGIN, 12, MARGIN, 0)
        layout = column(top, self.view, gap=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def clear(self) -> None:
        self._model = None
        self._head("", "")
        self._context.read(self, lambda: "", self._show_text)

    def show_forecast(self, model: Forecaster, forecast: Forecast) -> None:
        notebook = self._context.notebook
        self._model = model

        def explained(_: Job) -> tuple[Explanation, str]:
            from ckm_desktop.forecast.explaining import explain, quotations

            found = explain(notebook, model, forecast)
            if forecast.linked:
                quotes = quotations(notebook, model, forecast.subject, forecast.object)
                return found, _page("### Papers that name both", *_quoted(notebook, quotes))
            hint = " Choose an edge's number to read its papers." if found.paths else ""
            return found, _page(
                f"###### {found.summary}{hint}",
                f"### Latest on {escape_markdown(forecast.subject.name)}",
                *_quoted(notebook, [found.subject_evidence]),
                f"### Latest on {escape_markdown(forecast.object.name)}",
                *_quoted(notebook, [found.object_evidence]),
            )

        def show(result: tuple[Explanation, str]) -> None:
            self._head(_title(forecast), _chances(forecast, model.months), result[0].paths)
            self._show_text(result[1])

        self._context.look_up(self, explained, show)

    def show_issued(self, issued: Issued) -> None:
        notebook, forecast = self._context.notebook, issued.forecast
        odds = "" if forecast.link is None else f" at {chance(forecast.link)}"
        self._head(_title(forecast), f"Forecast as of {issued.as_of}{odds}, due {issued.due}.")
        told = {
            Outcome.OPEN: "No paper has named both yet.",
            Outcome.MISSED: "No paper named both in time.",
            Outcome.LINKED: "### The first paper to name both",
        }[issued.outcome]
        self._context.read(
            self, lambda: _page(told, *_quoted(notebook, issued.evidence)), self._show_text
        )

    def _head(self, title: str, chances: str, paths: tuple[Path, ...] = ()) -> None:
        self.title.setText(title)
        self.chances.setText(chances)
        self.diagram.show_paths(paths)

    def _show_text(self, markdown: str) -> None:
        self.view.set_markdown(markdown)

    def _show_edge(self, path: Path, edge: Edge) -> None:
        from ckm_desktop.forecast.explaining import quotations

        if model := self._model:
            notebook = self._context.notebook
            self._context.read(
                self,
                lambda: _page(
                    f"### {escape_markdown(edge.text)}",
                    f"###### {counted(edge.papers, 'paper')} · this path: {path.influence}",
                    *_quoted(notebook, quotations(notebook, model, edge.subject, edge.object)),
                ),
                self._show_text,
            )


def _title(forecast: Forecast) -> str:
    return f"{forecast.subject.label} + {forecast.object.label}"


def _chances(forecast: Forecast, months: int) -> str:
    if forecast.linked:
        told = f"Already named together in {counted(forecast.linked, 'paper')}."
    elif forecast.link is None or forecast.by_popularity is None:
        told = "No paper here names both yet."
    else:
        told = (
            f"{chance(forecast.link).capitalize()} that a paper names both within {months} months;"
            f" by popularity alone, {chance(forecast.by_popularity)}."
        )
    stated = [f"“{r.label}” {chance(p)}" for r, p in forecast.relations.items() if p >= 0.01]
    return f"{told} Stated as {', '.join(stated[:2])}." if stated else told


def _quoted(notebook: Notebook, quotes: Sequence[Quote]) -> Iterator[str]:
    for paper_id, group in groupby(quotes, lambda quote: quote.paper_id):
        paper = notebook.papers.get(paper_id)
        notice = f" · {SAMPLE_NOTICE}" if paper.sample else ""
        yield f"###### {known_date(paper)} · {paper_link(paper.title, paper.id)}{notice}"
        if sentences := [quote.sentence for quote in group if quote.sentence != paper.title]:
            yield "> " + " … ".join(map(escape_markdown, sentences))


def _page(*blocks: str) -> str:
    return "\n\n".join(blocks)
