"""A topic's Insights tab: pairs of parent papers, and what a paper building on both would say."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ckm_desktop.app.saving import save_insight
from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.hypothesis import Hypothesis, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.core.settings import Role
from ckm_desktop.core.topic import Topic
from ckm_desktop.hypotheses.insights import (
    Insight,
    anticipate,
    next_samples,
    possible_parents,
    side_by_side,
)
from ckm_desktop.hypotheses.pairs import Pair, in_order, partners, pool_version, suggest_pairs
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base.actions import add_command, local_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.hypotheses.tab import NewHypothesisDialog
from ckm_desktop.ui.library.page import paper_row
from ckm_desktop.ui.widgets.basics import (
    ElidedLabel,
    SearchBox,
    column,
    label,
    row,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.list_page import ListTab
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.model_offer import ModelOffer
from ckm_desktop.ui.widgets.screens import Dialog

_LISTED = 50
_SUGGESTIONS = 30


class InsightsTab(ListTab):
    """Key sentences appear at once. A language model writes only when asked."""

    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self._suggested: list[Pair] = []
        self._own: dict[tuple[str, ...], Pair] = {}  # chosen or worked on, so kept in the list
        self._written: dict[tuple[str, ...], Insight] = {}  # by a language model
        self._shown: Insight | None = None
        self._model: str | None = None
        self._pool: int | None = None
        self._writing: Pair | None = None

        self.list = CardList("Pairs of papers")
        self.list.empty.say("Looking for pairs…", "")
        self.list.opened.connect(self._write)
        self.view = MarkdownView(context, "Insight")
        self.view.followed.connect(lambda place: self._save(int(place)))
        self.engine = ElidedLabel(role="muted")
        self.choose = add_command(self, "Choose Papers…", self._choose, "P", icon="files")
        self.write = add_command(self, "Anticipate", self._write, "A", icon="sparkle")
        self.save = add_command(self, "Make Card", self._save, "C", icon="lightbulb")
        self.list.addActions([self.write, self.save])
        self._write_button = tool_button(self.write)
        offer = ModelOffer(context, "write an insight from each pair")
        bar = row(tool_button(self.choose), self.engine, self._write_button, tool_button(self.save))
        bar.setStretch(1, 1)
        self.lay_out(self.toolbar(bar, offer), pane=self.view, shares=(2, 3))
        self.show_current()

    def refresh(self) -> None:
        workspace, topic = self.workspace, self.topic

        def state() -> tuple[str | None, int]:
            model = workspace.model(Role.GENERATE)
            return model.name if model else None, pool_version(workspace, topic)

        self.context.read(self, state, self._take_state, key="state")

    def reveal(self, item: object) -> None:
        """The ids of two papers, or of one that needs a partner."""
        if isinstance(item, tuple):
            read = partial(self.notebook.papers.many, item)
            self.context.read(self, read, self._take_papers, key="papers")

    def _take_state(self, state: tuple[str | None, int]) -> None:
        model, pool = state
        self.engine.setText(
            f"Written by {model}, when you ask."
            if model
            else "Key sentences, for an idea of yours."
        )
        if model != self._model:
            self._model = model
            self.show_current()
        if pool != self._pool:
            self._pool, today = pool, self.workspace.today()
            suggest = partial(suggest_pairs, self.workspace, self.topic, today, limit=_SUGGESTIONS)
            self.context.look_up(self, suggest, self._take_suggestions, key="pairs")

    def _take_suggestions(self, pairs: list[Pair]) -> None:
        self._suggested = pairs
        self.list.empty.say(
            "No pairs to suggest yet",
            "Suggestions need related papers with abstracts in this topic.",
            ("Choose Papers…", self._choose),
        )
        self._fill()

    def _take_papers(self, papers: list[Paper]) -> None:
        if len(papers) < 2:
            self._choose(*papers)
        else:
            pair = Pair(in_order(papers[0], papers[1]))
            self._own.setdefault(pair.ids, pair)
            self._fill()
            self.list.select(pair.ids)

    def _fill(self) -> None:
        suggested = {pair.ids for pair in self._suggested}
        own = [pair for ids, pair in reversed(self._own.items()) if ids not in suggested]
        rows = []
        for heading, pairs in (("Your pairs", own), ("Suggested pairs", self._suggested)):
            rows += [Row(heading, heading, heading=True), *map(self._row, pairs)] if pairs else []
        self.show_rows(rows)

    def _row(self, pair: Pair) -> Row:
        first, second = pair.papers
        tags = (Tag("Insight", Tone.ACCENT),) if pair.ids in self._written else ()
        meta = " · ".join(pair.subjects)
        return Row(pair.ids, first.title, f"with {second.title}", meta, tags, value=pair)

    def show_current(self) -> None:
        pair: Pair | None = self.current
        self.view.setVisible(pair is not None)
        self._display(self._written.get(pair.ids) if pair else None)
        if pair and not self._shown and not self._model:
            fill = partial(anticipate, self.workspace, None, pair.papers, topic=self.topic)
            refused = partial(self._explain, pair)
            self.context.look_up(self, fill, self._take_key_sentences, key="fill", failed=refused)
        elif pair and not self._shown:
            ready = f"Press Anticipate to have {self._model} write this pair's insight."
            self._explain(pair, "Writing…" if pair == self._writing else ready)

    def _display(self, insight: Insight | None) -> None:
        self._shown = insight
        self.save.setEnabled(insight is not None)
        self._write_button.setVisible(self._model is not None)
        before = insight if insight and insight.author == self._model else None
        is_free = not self._writing and not (before and before.is_exhausted)
        self.write.setEnabled(bool(self._model and self.current) and is_free)
        self.write.setText("Sample Again" if before else "Anticipate")
        if insight:
            self.view.set_markdown(insight_text(insight))

    def _explain(self, pair: Pair, status: str | CkmError) -> None:
        if pair == self.current:
            self.view.set_markdown(pair_text(pair, str(status)))

    def _take_key_sentences(self, insight: Insight) -> None:
        if self.current and self.current.papers == insight.parents and not self._model:
            self._display(insight)

    def _write(self) -> None:
        if not self.write.isEnabled() or not (pair := self.current):
            return
        workspace, topic, shown = self.workspace, self.topic, self._shown
        written = shown.samples if shown and shown.author == self._model else 0

        def work(job: Job) -> Insight:
            model = workspace.model(Role.GENERATE, topic.id)
            samples = next_samples(model, written) if model else None
            return anticipate(workspace, model, pair.papers, job, topic=topic, samples=samples)

        self._writing = self._own[pair.ids] = pair
        self.start("Anticipate an insight", work, self._wrote, self._failed)
        self.show_current()

    def _wrote(self, insight: Insight) -> None:
        self._written[Pair(insight.parents).ids] = insight
        self._writing = None
        self._fill()
        self.show_current()

    def _failed(self, error: CkmError) -> None:
        self._writing = None
        self.context.toast(str(error), error=not isinstance(error, CancelledError))
        self.show_current()

    def _choose(self, first: Paper | None = None) -> None:
        dialog = ParentsDialog(self.context, self.topic, first)
        dialog.chosen.connect(self.reveal)
        dialog.show()

    def _save(self, place: int = 0) -> None:
        if (insight := self._shown) and insight.is_unwritten:
            dialog = NewHypothesisDialog(self.context, self.topic)
            dialog.sources.setText(" ".join(paper.public_id for paper in insight.parents))
            dialog.trigger.setCurrentText(Trigger.BRIDGE.label)
            dialog.added.connect(self.context.show_hypothesis)
            dialog.show()
        elif insight:
            candidate = insight.ranked[place].candidate
            save = partial(save_insight, self.workspace, self.topic, insight, candidate)
            self.context.start("Make a card", save, self._saved, topic_id=self.topic.id)

    def _saved(self, card: Hypothesis) -> None:
        opening = "Open", partial(self.context.show_hypothesis, card.id)
        self.context.toast(f"The insight is now hypothesis {card.label}.", button=opening)


class _Chooser(QWidget):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__()
        self.list = CardList(name)
        self.filter = SearchBox(f"Search for the {name.lower()}", hint, self.list)
        self.list.empty.say("No papers", "Search by other words, or by an id.")
        self.setLayout(column(label(name, "strong"), self.filter, self.list))

    @property
    def paper(self) -> Paper | None:
        return self.list.current.value if self.list.current else None

    def offer(self, papers: Sequence[Paper]) -> None:
        self.list.set_rows(map(paper_row, papers), restart=True)


class ParentsDialog(Dialog):
    chosen = Signal(object)  # two paper ids

    def __init__(self, context: Context, topic: Topic, first: Paper | None = None) -> None:
        super().__init__(context, "Choose Two Papers")
        self._topic = topic
        self.first = _Chooser("First paper", "The topic's latest; type to search the library")
        self.second = _Chooser("Second paper", "Suggested partners; type to search the library")
        self.body.addLayout(row(self.first, self.second, gap=16))
        self.choose = self.add_primary("Choose", self._choose)
        self.first.filter.settled.connect(self._list_first)
        self.first.list.current_changed.connect(self._change_first)
        self.second.filter.settled.connect(self._list_second)
        self.second.list.current_changed.connect(self._enable)
        self.first.list.opened.connect(self._go_to_second)
        self.second.list.opened.connect(self._choose)
        self.set_size(62, 42)
        self._enable()
        if first:
            self.first.offer([first])
            self._go_to_second()
        else:
            self._list_first()

    def _search(self, text: str) -> Callable[[Job], list[Paper]]:
        return partial(possible_parents, self.workspace, self._topic, text, _LISTED)

    def _list_first(self) -> None:
        self.context.look_up(self.first, self._search(self.first.filter.text()), self.first.offer)

    def _change_first(self) -> None:
        self._enable()
        if not self.second.filter.text().strip():
            self._list_second()

    def _list_second(self) -> None:
        text, first = self.second.filter.text(), self.first.paper
        find = self._search(text)
        if first and not text.strip():
            find = partial(partners, self.workspace, self._topic, first, _LISTED)
        self.context.look_up(self.second, find, self.second.offer)

    def _go_to_second(self) -> None:
        self.second.list.setFocus()

    def _enable(self) -> None:
        first, second = self.first.paper, self.second.paper
        self.choose.setEnabled(bool(first and second and first.id != second.id))

    def _choose(self) -> None:
        if self.choose.isEnabled():
            self.chosen.emit(tuple(p.id for p in (self.first.paper, self.second.paper) if p))
            self.accept()


def pair_text(pair: Pair, status: str) -> str:
    """The two abstracts, shown while the pair has no insight."""
    blocks = [f"**{escape_markdown(status)}**"]
    for paper in pair.papers:
        blocks += [f"## {paper_link(paper.title, paper.id)}", f"###### {_meta(paper)}"]
        blocks += [escape_markdown(paper.abstract)]
        blocks += [f"###### {SAMPLE_NOTICE}"] * paper.sample
    return "\n\n".join(blocks)


def insight_text(insight: Insight) -> str:
    return "\n\n".join(_key_sentences(insight) if insight.is_unwritten else _blocks(insight))


def _key_sentences(insight: Insight) -> Iterator[str]:
    rows = [["", *(paper_link(paper.title, paper.id) for paper in insight.parents)], ["---"] * 3]
    for heading, sentences in side_by_side(insight.parents).items():
        rows.append([f"**{heading}**", *map(escape_markdown, sentences)])
    yield "## What follows from the two?"
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield f"###### {insight.origin}"
    yield from _prior_work(insight)


def _blocks(insight: Insight) -> Iterator[str]:
    best = insight.best
    yield f"## {escape_markdown(best.card.statement)}"
    yield escape_markdown(best.text.removeprefix(best.card.statement))
    yield f"###### {escape_markdown(insight.origin)}"
    yield "## Parents"
    quoted = zip(insight.parents, best.quotations, insight.remarks, strict=True)
    for paper, quotation, remark in quoted:
        yield paper_link(paper.title, paper.id)
        yield f"> {escape_markdown(quotation.text)}"
        yield f"###### {_meta(paper)} · {remark}"
    yield from _prior_work(insight)
    if others := insight.ranked[1:]:
        yield "## Other samples"
        for number, rated in enumerate(others, 1):
            save = local_link("Make a card of this one", str(number))
            yield f"{escape_markdown(rated.candidate.text)} {save}"


def _prior_work(insight: Insight) -> Iterator[str]:
    yield "## Nearest prior work"
    for one in insight.prior_work:
        yield paper_link(one.paper.title, one.paper.id)
        yield f"###### {_meta(one.paper)} · “{escape_markdown(one.quote)}”"
    if not insight.prior_work:
        yield "No other paper in the library uses these words."


def _meta(paper: Paper) -> str:
    facts = (escape_markdown(paper.public_id), known_date(paper), "Withdrawn" * paper.withdrawn)
    return " · ".join(filter(None, facts))
