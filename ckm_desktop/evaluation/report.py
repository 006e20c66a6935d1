"""What a report is made of. The window draws it, and the command line prints or saves it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ckm_desktop.evaluation.charts import Chart
from ckm_desktop.evaluation.tally import MISSING
from ckm_desktop.text.markdown import escape_markdown


@dataclass(frozen=True, slots=True)
class Report:
    markdown: str
    charts: Sequence[Chart] = ()


def document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Cells are plain text."""
    lines = [[_cell(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _cell(value: object) -> str:
    """A leading plus begins no list in a cell, and a terminal would show its escape."""
    return re.sub(r"^\\\+", "+", escape_markdown(str(value)))


def figure(value: float | None, pattern: str = ".2f") -> str:
    return MISSING if value is None else format(value, pattern).replace("-", "−")
