"""A topic's include and exclude rules, with the papers that they would hide."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QLineEdit

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.topic import Rule, Topic
from ckm_desktop.reading.rules import RulesPreview, make_rule, preview_rules, set_rules
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.reranking import reranking
from ckm_desktop.ui.widgets.basics import GAP, label, rule
from ckm_desktop.ui.widgets.card_list import CardList, Row

_PAUSE_MS = 250
_HINTS = {
    "words": "Words or phrases",
    "authors": "Full or family names",
    "categories": "cs.CL, math",
}
_HELP = (
    "Separate entries with commas. Hidden papers are neither listed nor read into the knowledge. "
    "Saved and seed papers are never hidden."
)


class RulesDialog(Dialog):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, "Rules", subject=topic.id)
        self._topic = topic
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._preview)
        grid = QGridLayout()
        grid.setSpacing(GAP)
        for line, kind in enumerate(_HINTS, 1):
            grid.addWidget(label(kind.capitalize()), line, 0)
        self.include = self._add_column(grid, 1, "Keep only papers with one of", topic.include)
        self.exclude = self._add_column(grid, 2, "Hide papers with any of", topic.exclude)
        self.summary = label(role="strong")
        self.hidden = CardList("Papers that the rules hide", title_lines=1, body_lines=0)
        self.hidden.empty.say("Nothing is hidden", "Papers that the rules hide are listed here.")
        self.body.addWidget(label(f"Rules for “{topic.name}”", "heading", wrap=True))
        self.body.addWidget(label(_HELP, "muted", wrap=True))
        self.body.addLayout(grid)
        self.body.addWidget(rule())
        self.body.addWidget(self.summary)
        self.body.addWidget(self.hidden, 1)
        self.apply = self.add_primary("Apply Rules", self._apply)
        self.set_size(42, 34)
        self._preview()

    def _add_column(
        self, grid: QGridLayout, place: int, heading: str, stored: Rule
    ) -> dict[str, QLineEdit]:
        grid.addWidget(label(heading, "strong"), 0, place)
        grid.setColumnStretch(place, 1)
        fields = {}
        for line, (kind, hint) in enumerate(_HINTS.items(), 1):
            field = fields[kind] = QLineEdit(", ".join(getattr(stored, kind)), placeholderText=hint)
            field.setAccessibleName(f"{heading} these {kind}")
            field.textEdited.connect(lambda: self._pause.start())
            grid.addWidget(field, line, place)
        return fields

    def _typed(self) -> tuple[Rule, Rule] | None:
        try:
            include, exclude = (
                make_rule(*([field.text()] for field in fields.values()))
                for fields in (self.include, self.exclude)
            )
        except CkmError as error:
            self.show_error(error)
            return None
        self.show_error("")
        return include, exclude

    def _preview(self) -> None:
        if rules := self._typed():
            look = partial(preview_rules, self.workspace, self._topic, *rules)
            self.context.look_up(self, look, self._show, failed=self.show_error)

    def _show(self, preview: RulesPreview) -> None:
        self.summary.setText(preview.summary)
        rows = (Row(paper.id, paper.title, meta=reason) for paper, reason in preview.hidden)
        self.hidden.set_rows(rows, restart=True)

    def _apply(self) -> None:
        if rules := self._typed():
            edit = partial(set_rules, self.workspace, self._topic, *rules)
            self.context.edit(
                reranking(self.context, self._topic.id, edit),
                self.accept,
                toast="Rules applied.",
                failed=self.show_error,
            )
