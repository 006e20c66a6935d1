"""A topic's Insights tab: pairs of parent papers, and what a paper building on both would say."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ckm_desktop.domain.errors import CancelledError, CkmError
from ckm_desktop.domain.hypothesis import Hypothesis, Trigger
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.topic import Topic
from ckm_desktop.insight.pairs import Pair, in_order, pool_version, suggest_pairs
from ckm_desktop.ui.actions import add_command
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.new_hypothesis import NewHypothesisDialog
from ckm_desktop.ui.dialogs.parents import ParentsDialog
from ckm_desktop.ui.page import TopicTab
from ckm_desktop.ui.theme import Tone
from ckm_desktop.ui.topic.insight_text import insight_text, pair_text
from ckm_desktop.ui.widgets.basics import GAP, ElidedLabel, column, row, rule, split, tool_button
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.progress import JobProgress

if TYPE_CHECKING:
    from ckm_desktop.insight.anticipation import Insight

_SUGGESTIONS = 30


class InsightsPanel(TopicTab):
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
        self.list.current_changed.connect(self._show)
        self.list.opened.connect(self._write)
        self.view = MarkdownView(context, "Insight")
        self.view.followed.connect(self._save_other)
        self.engine = ElidedLabel(role="muted")
        self.progress = JobProgress()
        self.choose = add_command(self, "Choose Papers…", self._choose, "P", icon="files")
        self.write = add_command(self, "Anticipate", self._write, "A", icon="sparkle")
        self.save = add_command(self, "Make Card", self._save, "C", icon="lightbulb")
        self.list.addActions([self.write, self.save])
        self._write_button = tool_button(self.write)
        bar = row(tool_button(self.choose), self.engine, self._write_button, tool_button(self.save))
        bar.setStretch(1, 1)
        top = column(bar, self.progress, margin=GAP)
        self.setLayout(column(top, rule(), split((self.list, 2), (self.view, 3)), gap=0))
        self.setFocusProxy(self.list)
        self._show()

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

    @property
    def _pair(self) -> Pair | None:
        return self.list.current.value if self.list.current else None

    def _take_state(self, state: tuple[str | None, int]) -> None:
        model, pool = state
        self.engine.setText(
            f"Written by {model}, when you ask."
            if model
            else "Key sentences, for an idea of yours. A language model (Settings) writes insights."
        )
        if model != self._model:
            self._model = model
            self._show()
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
        self.list.set_rows(rows)

    def _row(self, pair: Pair) -> Row:
        first, second = pair.papers
        tags = (Tag("Insight", Tone.ACCENT),) if pair.ids in self._written else ()
        meta = " · ".join(pair.subjects)
        return Row(pair.ids, first.title, f"with {second.title}", meta, tags, value=pair)

    def _show(self) -> None:
        pair = self._pair
        self.view.setVisible(pair is not None)
        self._display(self._written.get(pair.ids) if pair else None)
        if pair and not self._shown and not self._model:
            fill = partial(self._key_sentences, pair)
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
        self.write.setEnabled(bool(self._model and self._pair) and is_free)
        self.write.setText("Sample Again" if before else "Anticipate")
        if insight:
            self.view.set_markdown(insight_text(insight))

    def _explain(self, pair: Pair, status: str | CkmError) -> None:
        if pair == self._pair:
            self.view.set_markdown(pair_text(pair, str(status)))

    def _key_sentences(self, pair: Pair, job: Job) -> Insight:
        from ckm_desktop.insight.anticipation import anticipate

        return anticipate(self.workspace, None, pair.papers, job, topic=self.topic)

    def _take_key_sentences(self, insight: Insight) -> None:
        if self._pair and self._pair.papers == insight.parents and not self._model:
            self._display(insight)

    def _write(self) -> None:
        if not self.write.isEnabled() or not (pair := self._pair):
            return
        workspace, topic, shown = self.workspace, self.topic, self._shown
        written = shown.samples if shown and shown.author == self._model else 0

        def work(job: Job) -> Insight:
            from ckm_desktop.insight.anticipation import anticipate, next_samples

            model = workspace.model(Role.GENERATE, topic.id)
            samples = next_samples(model, written) if model else None
            return anticipate(workspace, model, pair.papers, job, topic=topic, samples=samples)

        self._writing = self._own[pair.ids] = pair
        running = self.context.start(
            "Anticipate an insight", work, self._wrote, topic_id=topic.id, failed=self._failed
        )
        self.progress.follow(running)
        self._show()

    def _wrote(self, insight: Insight) -> None:
        self._written[Pair(insight.parents).ids] = insight
        self._writing = None
        self._fill()
        self._show()

    def _failed(self, error: CkmError) -> None:
        self._writing = None
        self.context.toast(str(error), error=not isinstance(error, CancelledError))
        self._show()

    def _choose(self, first: Paper | None = None) -> None:
        dialog = ParentsDialog(self.context, self.topic, first)
        dialog.chosen.connect(self.reveal)
        dialog.show()

    def _save_other(self, place: str) -> None:
        self._save(int(place))

    def _save(self, place: int = 0) -> None:
        from ckm_desktop.insight.cards import save_card

        if (insight := self._shown) and insight.is_unwritten:
            dialog = NewHypothesisDialog(self.context, self.topic)
            dialog.sources.setText(" ".join(paper.public_id for paper in insight.parents))
            dialog.trigger.setCurrentText(Trigger.BRIDGE.label)
            dialog.added.connect(self.context.show_hypothesis)
            dialog.show()
        elif insight:
            candidate = insight.ranked[place].candidate
            save = partial(save_card, self.workspace, self.topic, insight, candidate)
            self.context.write(save, self._saved)

    def _saved(self, card: Hypothesis) -> None:
        opening = "Open", partial(self.context.show_hypothesis, card.id)
        self.context.toast(f"The insight is now hypothesis {card.label}.", button=opening)
