"""A topic's entries as a literature table: its columns, its order, and CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.knowledge import Entry, Statement
from ckm_desktop.core.latex import readable
from ckm_desktop.core.strings import one_line
from ckm_desktop.cycle.pages import Edition
from ckm_desktop.library.articles import latex_text, long_table, save_article
from ckm_desktop.library.citations import citation_keys
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.files import saving
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import escape_markdown, reference

FORMATS = {"CSV": ".csv", "Markdown": ".md", "LaTeX": ".tex"}

# A spreadsheet runs a cell that begins with one of these, or with its full-width form.
_FORMULA = re.compile(r"[=+\-@＝＋－＠]")
# Where a semicolon separates cells, as in much of Europe, a formula could also begin after one.
_INNER_FORMULA = re.compile(rf";(?=[\s\"]*{_FORMULA.pattern})")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Column(StrEnum):
    PAPER = "Paper"
    NAME = "Name"
    APPROACH = "Approach"
    RESULT = "Result"
    LIMITATION = "Limitation"
    DATASETS = "Datasets"
    MODELS = "Models"
    CODE = "Code"
    DATE = "Date"
    THEME = "Sub-theme"


def table_entries(notebook: Notebook, topic_id: int) -> list[Entry]:
    """Newest first, without the papers that the user has dismissed."""
    dismissed = notebook.reading.dismissed(topic_id)
    every = Edition.load(notebook, topic_id).entries.values()
    kept = (entry for entry in every if entry.paper.id not in dismissed)
    return sorted(kept, key=lambda entry: entry.paper.published, reverse=True)


def statements(entry: Entry, column: Column) -> tuple[Statement, ...]:
    """What a cell says, with its quotations. A paper's own details have none."""
    return entry.parts.get(column, ())


def cell(entry: Entry, column: Column) -> str:
    """Plain text, with its maths readable."""
    match column:
        case Column.PAPER:
            return reference(entry.paper)
        case Column.DATE:
            return known_date(entry.paper)
        case Column.CODE:
            return entry.code.text if entry.code else ""
        case Column.NAME:
            return readable(entry.name)
        case Column.THEME:
            return entry.theme
    return one_line(readable(", ".join(each.text for each in statements(entry, column))))


def sorted_by(entries: Iterable[Entry], column: Column, *, descending: bool = False) -> list[Entry]:
    """Empty cells come last either way."""
    keyed = [(cell(entry, column).casefold(), entry) for entry in entries]
    keyed.sort(key=lambda pair: pair[0], reverse=descending)
    return [entry for _, entry in sorted(keyed, key=lambda pair: not pair[0])]


def matching(entries: Iterable[Entry], words: str) -> list[Entry]:
    """Those that have every word somewhere in their title or their cells."""
    wanted = words.casefold().split()

    def matches(entry: Entry) -> bool:
        text = " ".join([entry.paper.title, *(cell(entry, column) for column in Column)]).casefold()
        return all(word in text for word in wanted)

    return [entry for entry in entries if not wanted or matches(entry)]


def as_json(entry: Entry) -> dict[str, object]:
    return {
        "paper": entry.paper.public_id,
        "reference": reference(entry.paper),
        "title": entry.paper.title,
        "date": known_date(entry.paper),
        "theme": entry.theme,
        "name": cell(entry, Column.NAME),
        "approach": cell(entry, Column.APPROACH),
        "result": cell(entry, Column.RESULT),
        "limitation": cell(entry, Column.LIMITATION),
        "datasets": [each.text for each in entry.datasets],
        "models": [each.text for each in entry.models],
        "code": cell(entry, Column.CODE),
        "quotes": {heading.lower(): quotations(said) for heading, said in entry.parts.items()},
    }


def quotations(said: Iterable[Statement]) -> list[str]:
    return list(dict.fromkeys(item.quote for each in said for item in each.evidence))


def as_markdown(entries: Sequence[Entry]) -> str:
    """Columns that are empty throughout are left out."""
    columns = _filled(entries, Column)

    def written(entry: Entry, column: Column) -> str:
        text, url = escape_markdown(cell(entry, column)), entry.paper.url
        return f"[{text}]({url.replace('|', '%7C')})" if column is Column.PAPER and url else text

    rows = [list(map(str, columns)), ["---"] * len(columns)]
    rows += [[written(entry, column) for column in columns] for entry in entries]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def as_csv(entries: Iterable[Entry]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow([*Column, "Title", "Link"])
    for entry in entries:
        paper = entry.paper
        cells = [*(cell(entry, column) for column in Column), readable(paper.title), paper.url]
        writer.writerow(_inert(text or "") for text in cells)
    return output.getvalue()


def save_table(title: str, entries: Sequence[Entry], path: Path) -> list[Path]:
    """The file's ending chooses the format. Returns the files written."""
    match path.suffix.lower():
        case ".csv":
            text = "\N{BYTE ORDER MARK}" + as_csv(entries)  # or Excel would not read it as UTF-8
        case ".md" | ".markdown":
            text = f"# {escape_markdown(title)}\n\n{as_markdown(entries)}"
        case ".tex":
            papers = [entry.paper for entry in entries]
            body = [_latex_table(entries, citation_keys(papers))]
            return save_article(path, title, body, papers, landscape=True)
        case _:
            raise CkmError(f"End the name of {path} in .csv, .md or .tex, to choose its format.")
    with saving(path) as draft:
        draft.write_text(text, encoding="utf-8")
    return [path]


def _filled(entries: Sequence[Entry], columns: Iterable[Column]) -> list[Column]:
    return [c for c in columns if c is Column.PAPER or any(cell(entry, c) for entry in entries)]


def _inert(text: str) -> str:
    """As a spreadsheet must have it to show it as text."""
    plain = _INNER_FORMULA.sub(";'", one_line(_CONTROL.sub(" ", text)))
    return f"'{plain}" if _FORMULA.match(plain) else plain


# Shares of a printed line. The name goes with the paper, and the date is in its reference.
_WIDTHS = {
    Column.PAPER: 3,
    Column.APPROACH: 7,
    Column.RESULT: 7,
    Column.LIMITATION: 4,
    Column.DATASETS: 3,
    Column.MODELS: 3,
    Column.CODE: 3,
}


def _latex_table(entries: Sequence[Entry], keys: Mapping[str, str]) -> str:
    columns = _filled(entries, _WIDTHS)

    def written(entry: Entry, column: Column) -> str:
        if column is Column.PAPER:
            name = cell(entry, Column.NAME) or cell(entry, column)
            return f"{latex_text(name)} \\cite{{{keys[entry.paper.id]}}}"
        if column is Column.CODE:  # a link has no spaces at which to break
            pieces = re.findall(r".{1,8}", cell(entry, column).partition("://")[2])
            return "\\allowbreak{}".join(map(latex_text, pieces))
        return latex_text(cell(entry, column))

    rows = ([written(entry, column) for column in columns] for entry in entries)
    return "\\footnotesize\n" + long_table({column: _WIDTHS[column] for column in columns}, rows)
