"""Step 3: each source's abstract to tick off, and then the closest earlier papers."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.hypothesis import Hypothesis
from ckm_desktop.domain.identity import known_date
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.domain.text import escape_markdown, shorten
from ckm_desktop.domain.verdict import Outcome
from ckm_desktop.triage import edits
from ckm_desktop.ui.actions import add_command
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.places import paper_link
from ckm_desktop.ui.triage.card_text import Details, details
from ckm_desktop.ui.widgets.basics import STRETCH, boxed, column, label, row, rule, tool_button
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.validation.prior_art import prior_art
from ckm_desktop.validation.shortlist import Listed, overrule


class SourcesStep(QWidget):
    """Its keys work anywhere in `scope` while it is on show."""

    def __init__(self, context: Context, scope: QWidget) -> None:
        super().__init__()
        self._context = context
        self._hypothesis: Hypothesis | None = None
        self._details: Details | None = None
        self._page = 0  # the sources come first, then the prior art
        self._searching: int | None = None
        self._searched: dict[int, str] = {}  # by hypothesis, with any remark on the search
        self.commands = [
            add_command(
                scope, "Previous Paper", partial(self._turn, -1), "Left", icon="caret-left"
            ),
            add_command(scope, "Next Paper", partial(self._turn, 1), "Right", icon="caret-right"),
            add_command(scope, "Tick Paper", self._tick, "T"),
        ]
        self.tick = QCheckBox()
        self.tick.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tick.clicked.connect(self._tick)
        self.position = label(role="muted")
        self.paper = MarkdownView(context, "Abstract")
        self.paper.document().setDocumentMargin(0)
        self.closest = label(role="muted", wrap=True)
        back, onward = (tool_button(command, text=False) for command in self.commands[:2])
        self._bar = boxed(row(self.tick, STRETCH, back, self.position, onward, gap=2))
        self.setLayout(column(self._bar, self.paper, rule(), self.closest, gap=4))

    def show_card(self, hypothesis: Hypothesis) -> None:
        if self._hypothesis is None or hypothesis.id != self._hypothesis.id:
            ticked = [key in hypothesis.triage.checked_sources for key in hypothesis.card.sources]
            self._page = ticked.index(False) if False in ticked else 0
            self._details = None
        self._hypothesis = hypothesis
        self._render()

    def show_details(self, shown: Details) -> None:
        if self._hypothesis and shown.dossier.hypothesis.id == self._hypothesis.id:
            self._details = shown
            self._render()

    def look_for_prior_art(self) -> None:
        hypothesis, workspace = self._hypothesis, self._context.workspace
        if hypothesis is None or hypothesis.id in (self._searching, *self._searched):
            return
        self._searching = hypothesis.id

        def search(job: Job) -> tuple[Details, str]:
            prior_art(workspace, hypothesis, job)
            return details(workspace, hypothesis.id), " ".join(job.progress.notices)

        def found(result: tuple[Details, str]) -> None:
            self._searched[hypothesis.id] = result[1]
            self.show_details(result[0])

        def failed(error: CkmError) -> None:
            self._searched[hypothesis.id] = str(error)
            self._render()

        self._context.look_up(self, search, found, failed=failed)

    def _pages(self) -> list[Paper | Listed]:
        return [*self._details.dossier.sources, *self._details.prior_art] if self._details else []

    def _turn(self, by: int) -> None:
        self._page = max(0, min(self._page + by, len(self._pages()) - 1))
        self._render()

    def _tick(self) -> None:
        if self._hypothesis is None or self._page >= len(pages := self._pages()):
            return
        workspace, page = self._context.workspace, pages[self._page]
        ticked = not self._is_ticked(page)
        if isinstance(page, Listed):
            self._context.edit(partial(overrule, workspace, page.match, ticked))
            return
        tick = partial(edits.check_source, workspace, self._hypothesis.id, page.id, ticked)
        self._context.edit(tick)
        if ticked:
            self._turn(1)

    def _is_ticked(self, page: Paper | Listed) -> bool:
        if isinstance(page, Listed):
            return page.match.outcome is Outcome.HIT
        return self._hypothesis is not None and page.id in self._hypothesis.triage.checked_sources

    def _render(self) -> None:
        pages = self._pages()
        self._bar.setVisible(bool(pages))
        self.closest.setText(self._about_prior_art())
        if self._details is None or not pages:
            self.paper.set_markdown("")
            return
        self._page = min(self._page, len(pages) - 1)
        page, found = pages[self._page], self._details.dossier
        self.tick.setChecked(self._is_ticked(page))
        if isinstance(page, Listed):
            earlier = self._details.prior_art
            self.tick.setText("Already does this (T)")
            self.position.setText(f"Prior art {earlier.index(page) + 1} of {len(earlier)}")
            remark = f"Match {page.match.score:.2f}. {page.match.verdict}."
            self.paper.set_markdown(_abstract(page.paper, [page.match.quote], remark))
        else:
            self.tick.setText("Backs the idea (T)")
            self.position.setText(f"Source {self._page + 1} of {len(found.sources)}")
            self.paper.set_markdown(_abstract(page, found.quotations(page)))

    def _about_prior_art(self) -> str:
        remark = self._searched.get(self._hypothesis.id) if self._hypothesis else None
        if self._details and self._details.prior_art:
            best = self._details.prior_art[0]
            nearness = "worth a look" if best.match.worth_a_look else "not close"
            title = shorten(readable(best.paper.title), 70)
            return f"Closest prior art, {nearness}: “{title}” {remark or ''}"
        return "Looking for prior art…" if remark is None else remark or "No prior art was found."


def _abstract(paper: Paper, quotations: list[str], remark: str = "") -> str:
    """The abstract with the quoted sentences in bold. Those from the full text follow it."""
    text, apart = escape_markdown(paper.abstract), []
    for quote in filter(None, map(escape_markdown, quotations)):
        if quote in text:
            text = text.replace(quote, f"**{quote}**", 1)
        else:
            apart.append(f"> {quote}")
    remark = f"{remark} {SAMPLE_NOTICE * paper.sample}".strip()
    about = f"{known_date(paper)[:4] or 'undated'}{', withdrawn' * paper.withdrawn}"
    return "\n\n".join(
        [
            f"{paper_link(paper.title, paper.id)} ({about})",
            f"###### {escape_markdown(remark)}" if remark else "",
            text or "*The library has no abstract for this paper.*",
            *apart,
        ]
    )
