"""An idea's closest work and its verdict, with the ways to keep the idea."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import SAMPLE_NOTICE
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.evaluation.idea_check import (
    IdeaCheck,
    card_recipients,
    closest_work,
    watch_idea,
    with_verdict,
    write_card,
)
from ckm_desktop.text.markdown import escape_markdown, reference
from ckm_desktop.ui.base.actions import add_command, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    STRETCH,
    EmptyState,
    Notice,
    boxed,
    button,
    choice,
    column,
    label,
    row,
    rule,
)
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.model_offer import ModelOffer
from ckm_desktop.ui.widgets.screens import Dialog
from ckm_desktop.workspace import Workspace

_EDGES = (MARGIN, GAP, MARGIN, GAP)


class CheckPane(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._workspace = context, context.workspace
        self.found: IdeaCheck | None = None
        self._topics: dict[str, Topic] = {}
        self.empty = EmptyState(
            "Has it been done?", "Say an idea in a sentence or a paragraph to see the closest work."
        )
        self.result = MarkdownView(context, "Closest work")
        self.remark = Notice("muted")
        self.question = label(wrap=True)
        self._answers: tuple[Callable[[], object], ...] = ()
        self.send = button("Send This Once", lambda: self._answers[0]())
        self.decline = button("Write It Myself", lambda: self._answers[1]())
        asking = row(self.question, self.decline, self.send, margin=GAP, stretch=[1])
        self._consent = boxed(asking, panel=True)
        offer = ModelOffer(context, "say what is done and what is left open", Role.JUDGE)
        self.topic = choice("Topic to keep the idea in", [])
        self.watch = button("Watch for Scoops (W)", self._watch)
        self.write = button("Make a Full Card (C)", self._write, primary=True)
        add_command(self, "Watch Idea for Scoops", self.watch.click, "W")
        add_command(self, "Make Idea a Full Card", self.write.click, "C")
        keeping = row(label("Keep it in", "muted"), self.topic, STRETCH, self.watch, self.write)
        footer = column(self.remark, offer, self._consent, keeping, margin=_EDGES)
        self._body = QStackedWidget()
        self._body.addWidget(self.empty)
        self._body.addWidget(boxed(column(self.result, rule(), footer, gap=0)))
        self.setLayout(column(self._body))
        self.setFocusProxy(self.result)

    def check(self, idea: str, topic_id: int | None, *, agreed: bool = False) -> None:
        """The grades appear first, and then the verdict of any judge."""
        workspace = self._workspace

        def search(job: Job) -> tuple[IdeaCheck, list[Topic], tuple[str, ...]]:
            topics = workspace.notebook.topics
            within = topics.get(topic_id) if topic_id else None
            found = closest_work(workspace, idea, job, within, agreed=agreed)
            return found, topics.visible(), job.progress.notices

        def searched(result: tuple[IdeaCheck, list[Topic], tuple[str, ...]]) -> None:
            found, topics, notices = result
            self._offer_topics(topics, found.topic)
            self._show((found, notices), final=False)
            judge = partial(_judged, workspace, found, notices, agreed)
            self._context.look_up(self, judge, self._show, failed=self._refuse)

        self.found = None
        self.empty.say("Looking for the closest work…")
        self._body.setCurrentIndex(0)
        self._context.look_up(self, search, searched, failed=self._refuse)

    def _refuse(self, error: CkmError) -> None:
        self.found = None
        self.empty.say("The idea was not checked", str(error))
        self._body.setCurrentIndex(0)

    def _offer_topics(self, topics: list[Topic], chosen: Topic | None) -> None:
        name = chosen.name if chosen else self.topic.currentText()
        self._topics = {topic.name: topic for topic in topics}
        self.topic.clear()
        self.topic.addItems(list(self._topics) or ["No topic yet; add one first"])
        self.topic.setCurrentText(name)

    def _show(self, result: tuple[IdeaCheck, tuple[str, ...]], *, final: bool = True) -> None:
        self.found, notices = result
        self.result.set_markdown("\n\n".join(check_markdown(self.found)))
        self.remark.say(" ".join(notices) if final else "Weighing the closest papers…")
        self._consent.hide()
        if final and (unsent := " and ".join(self.found.unsent)):
            self._ask(f"The idea has not left this machine. Send {unsent}?", self._send)
        for control in (self.topic, self.watch, self.write):
            control.setEnabled(bool(self._topics))
        self._body.setCurrentIndex(1)

    def _ask(self, question: str, *answers: Callable[[], object]) -> None:
        """The first answer is the user's agreement, and any second is what they do instead."""
        self._answers = answers
        self.question.setText(question)
        self.decline.setVisible(len(answers) > 1)
        self._consent.show()

    def _send(self) -> None:
        if found := self.found:
            self.check(found.card.statement, found.topic.id if found.topic else None, agreed=True)

    def _watch(self) -> None:
        if self.found and (topic := self._topics.get(self.topic.currentText())):
            work = partial(watch_idea, self._workspace, self.found, topic)
            self._context.start("Watch an idea", work, self._watching, topic_id=topic.id)

    def _watching(self, hypothesis: Hypothesis) -> None:
        self._context.toast(
            f"Saved as {hypothesis.label}; the topic's new papers will be checked against it.",
            button=("Open Card", partial(self._context.show_hypothesis, hypothesis.id)),
        )

    def _write(self) -> None:
        """A model writes the card, if there is one and it may see the idea. Else the user does."""
        found, topic = self.found, self._topics.get(self.topic.currentText())
        if not found or not topic:
            return

        def by_model() -> None:
            self._consent.hide()
            self.write.setEnabled(False)
            work = partial(write_card, self._workspace, found, topic)
            running = self._context.start(
                "Write a card", work, self._written, topic_id=topic.id, failed=failed
            )
            running.finished.connect(self._writing_ended)

        def failed(error: CkmError) -> None:
            if not isinstance(error, CancelledError):
                self._open_form(found, topic).show_error(str(error))

        def choose(recipients: list[str] | None) -> None:
            if recipients is None:
                self._open_form(found, topic)
            elif recipients:
                question = f"Writing the card sends the idea to {' and '.join(recipients)}."
                self._ask(question, by_model, partial(self._open_form, found, topic))
                self.send.setFocus()
            else:
                by_model()

        recipients = partial(card_recipients, self._workspace, topic)
        self._context.read(self, recipients, choose, key="card")

    def _writing_ended(self) -> None:
        self.write.setEnabled(True)

    def _written(self, hypothesis: Hypothesis) -> None:
        open_card = partial(self._context.show_hypothesis, hypothesis.id)
        if self.isVisible():
            open_card()
        else:
            self._context.toast(f"{hypothesis.label} is written.", button=("Open Card", open_card))

    def _open_form(self, found: IdeaCheck, topic: Topic) -> Dialog:
        from ckm_desktop.ui.hypotheses.tab import NewHypothesisDialog

        dialog = NewHypothesisDialog(self._context, topic)
        dialog.added.connect(self._context.show_hypothesis)
        dialog.show()
        statement = dialog.texts["statement"]
        # The form may have restored a draft, which must not be lost.
        if found.card.statement not in (drafted := statement.toPlainText()):
            statement.setPlainText(f"{found.card.statement}\n{drafted}".strip())
        return dialog


def _judged(
    workspace: Workspace, found: IdeaCheck, notices: tuple[str, ...], agreed: bool, job: Job
) -> tuple[IdeaCheck, tuple[str, ...]]:
    judged = with_verdict(workspace, found, job, agreed=agreed)
    return judged, (*notices, *job.progress.notices)


def check_markdown(found: IdeaCheck) -> Iterator[str]:
    judged, basis = found.judged, found.searched
    yield f"## {found.verdict.capitalize()}"
    yield found.summary
    if judged:
        basis += f" {judged.model} read the closest {counted(judged.papers_read, 'paper')}."
        if judged.left_open:
            yield f"**Left open:** {escape_markdown(judged.left_open)}"
    yield f"###### {escape_markdown(basis)}"
    for one in found.papers:
        paper = one.paper
        title = paper_link(paper.title, paper.id)
        yield f"**{one.grade}** · {title} ({escape_markdown(reference(paper))})"
        if paper.sample:
            yield f"###### {SAMPLE_NOTICE}"
        yield escape_markdown(one.shared)
        yield f"> {' … '.join(map(escape_markdown, one.quotes))}"
